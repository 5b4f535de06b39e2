#include "covey/charging.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "charge/accounts/rule.h"
#include "charge/clock.h"
#include "charge/schedule/schedule.h"
#include "covey/solve.h"
#include "formats/times.h"
#include "support.h"

namespace covey::test {
namespace {

using namespace charging;

constexpr Time kMonday = 1736121600;  // 2025-01-06T00:00
constexpr int kEleven = 23 * 60;

Time wall(std::string_view text) { return io::parse_time(text).value_or(io::Stamp{-1}).wall; }
Time hours(double count) { return std::llround(count * kHour); }
int pick(Random& random, int low, int high) {
  return static_cast<int>(random.uniform(low, high + 1));
}

std::string reread(std::string_view text, std::optional<bool> day_first = {}) {
  const std::optional<io::Stamp> stamp = io::parse_time(text, day_first);
  return stamp ? io::to_text(*stamp) : "none";
}

TEST_CASE("Times are read in their usual spellings") {
  CHECK(wall("2025-01-06T00:00") == kMonday);
  for (const auto* text :
       {"2019-12-31T23:00", "2019-12-31 23:00:00", "2019-12-31 23:00:00.000", "2019/12/31 23:00",
        "31.12.2019 23:00", "31.12.2019, 23.00", "31/12/19 23:00", "31-12-2019 23:00",
        "12/31/2019 11:00 PM", "12/31/2019 11:00:00\u202fpm", "31-Dec-2019 23:00",
        "Dec 31, 2019 11 PM", "Tuesday, 31 December 2019 23:00", "20191231T230000"}) {
    CAPTURE(text);
    CHECK(reread(text) == "2019-12-31T23:00");
  }
  CHECK(reread("2019-12-31T23:00:07Z") == "2019-12-31T23:00:07+00:00");
  CHECK(reread("2019-12-31 23:00 UTC") == "2019-12-31T23:00+00:00");
  CHECK(reread("2019-12-31 23:00:00-0330") == "2019-12-31T23:00-03:30");
  CHECK(reread("2019-12-31 23:00+01") == "2019-12-31T23:00+01:00");
  CHECK(reread("12/31/2019 12:05 AM") == "2019-12-31T00:05");
  CHECK(reread("12/31/2019 12:05 PM") == "2019-12-31T12:05");
  CHECK(reread("2019-12-31 24:00") == "2020-01-01T00:00");
  CHECK(reread("1/2/2024 6:00", true) == "2024-02-01T06:00");
  CHECK(reread("1/2/2024 6:00", false) == "2024-01-02T06:00");
  for (const auto* text : {"", "soon", "1/2/2024 6:00", "2019-02-29 06:00", "2019-12-31 25:00",
                           "2019-12-31 13:00 PM", "2019-12-31 23:60", "19-12-31 23:00", "43830.96",
                           "1577833200", "9999-12-31 00:00", "2019-12-31 23:00 CET", "23:00"}) {
    CAPTURE(text);
    CHECK(reread(text) == "none");
  }
}

TEST_CASE("A whole file decides the order of day and month") {
  const Folder folder;
  const auto first = [&](const std::string& rows, std::optional<bool> day_first = {}) {
    const io::Sheet sheet(folder.write("t.csv", "a,b,n\n" + rows));
    return reread(sheet.text(0, 0), io::find_date_order(sheet, 0, day_first));
  };
  CHECK(first("01/02/2024 06:00,13/02/2024 06:00,1\n") == "2024-02-01T06:00");
  CHECK(first("01/02/2024 06:00,,1\n01/13/2024 06:00,,1\n", true) == "2024-01-02T06:00");
  CHECK(first("01/02/2024 06:00,,1\n", true) == "2024-02-01T06:00");
  CHECK(first("02/02/2024 06:00,,1\n") == "2024-02-02T06:00");
  CHECK_THAT(error_of([&] { first("01/02/2024 06:00,,1\n"); }),
             ContainsSubstring("t.csv:2") && ContainsSubstring("--dates"));
  CHECK_THAT(error_of([&] { first("13/02/2024 06:00,,1\n02/14/2024 06:00,,1\n"); }),
             ContainsSubstring("t.csv:2") && ContainsSubstring("t.csv:3"));
}

TEST_CASE("A deadline on the clock is passed exactly when the clock has reached it") {
  const Clock clock = zone_clock("Europe/Oslo");
  CHECK(clock.instant(wall("2025-03-31")) - clock.instant(wall("2025-03-30")) == hours(23));
  CHECK(clock.instant(wall("2025-10-27")) - clock.instant(wall("2025-10-26")) == hours(25));
  CHECK(clock.text(clock.instant(wall("2025-03-30T02:30"))) == "2025-03-30T03:00+02:00");
  CHECK(clock.text(clock.instant(wall("2025-10-26T02:30"))) == "2025-10-26T02:30+02:00");
  CHECK(clock.text(second_instant(clock, wall("2025-10-26T02:30"))) == "2025-10-26T02:30+01:00");
  int wrong = 0;
  for (const Time day : {wall("2025-03-30"), wall("2025-10-26")}) {
    for (Time time = day - hours(3); time < day + hours(5); time += 300) {
      for (Time shown = day; shown < day + hours(6); shown += kSlot)
        wrong += (time < clock.instant(shown)) == (reached(clock, time) < shown) ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
}

// ---- The schedule, against the general solver and against enumeration.

struct Site {
  std::vector<Job> jobs;
  std::vector<double> prices;
  int sockets = 0;
};

Site random_site(int seed, int slots, int most_jobs) {
  Random random(seed, Purpose::kSample);
  Site site{{}, {}, pick(random, 1, most_jobs / 3)};
  for (int t = 0; t < slots; ++t) site.prices.push_back(pick(random, -3, 9));
  for (int i = pick(random, 2, most_jobs); i > 0; --i) {
    const int due = pick(random, slots / 3, slots);
    site.jobs.push_back({pick(random, 1, slots / 3), due, true});
  }
  return site;
}

// The least of Σ weight(i, t) · on(i, t), with job i on for `least[i]` up to all of its slots.
template <class Weight>
double optimum(const Site& site, const std::vector<int>& least, Weight weight) {
  Fleet fleet;
  for (std::size_t t = 0; t < site.prices.size(); ++t)
    fleet.limits.push_back({fmt::format("site_{}", t), -kInfinity, 1.0 * site.sockets});
  fleet.limits.resize(std::ranges::max(site.jobs, {}, &Job::due).due);
  for (std::size_t i = 0; i < site.jobs.size(); ++i) {
    Agent& car = fleet.agents.emplace_back(fmt::format("car_{}", i));
    Row need{"need", {}, 1.0 * least[i], 1.0 * site.jobs[i].slots};
    for (int t = 0; t < site.jobs[i].due; ++t) {
      car.model.variables.push_back({fmt::format("on_{}", t), 0, 1, weight(i, t), true});
      car.shares.push_back({t, {{t, 1}}});
      need.terms.push_back({t, 1});
    }
    car.model.rows.push_back(need);
  }
  return value_of(
      solve(fleet, {.method = SolveMethod::kCentral, .gap = 0, .threads = 1}).objective);
}

// How many slots each job has in time. It also checks that the schedule is possible.
std::vector<int> in_time(const Site& site, const std::vector<Slots>& on) {
  std::vector<int> load(site.prices.size());
  std::vector<int> counts;
  for (std::size_t i = 0; i < on.size(); ++i) {
    REQUIRE(std::ranges::adjacent_find(on[i], std::greater_equal()) == on[i].end());
    REQUIRE(std::ssize(on[i]) <= site.jobs[i].slots);
    for (const int t : on[i]) ++load.at(t);
    counts.push_back(std::ranges::count_if(on[i], [&](int t) { return t < site.jobs[i].due; }));
  }
  REQUIRE(std::ranges::max(load) <= site.sockets);
  return counts;
}

TEST_CASE("A schedule has the least shortfall, and without one the least cost and then delay") {
  int served = 0;
  int short_of_room = 0;
  for (int seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Site site = random_site(seed, 18, 14);
    const std::vector<Slots> on = schedule(site.jobs, site.prices, site.sockets);
    const std::vector<int> counts = in_time(site, on);
    if (std::ranges::equal(counts, site.jobs, {}, {}, &Job::slots)) {
      ++served;
      const auto weight = [&](std::size_t, int t) { return 1000 * site.prices[t] + t; };
      double cost = 0;
      for (const Slots& own : on) {
        for (const int t : own) cost += weight(0, t);
      }
      CHECK_THAT(cost, WithinAbs(optimum(site, counts, weight), 1e-5));
    } else {
      ++short_of_room;
      // Each job counts for more than any later one, and so the total is greatest too.
      const auto weight = [&](std::size_t i, int) { return 1.0 * i - site.jobs.size(); };
      double worth = 0;
      for (std::size_t i = 0; i < on.size(); ++i) worth += counts[i] * weight(i, 0);
      const std::vector<int> none(on.size());
      CHECK_THAT(worth, WithinAbs(optimum(site, none, weight), 1e-5));
      CHECK_THAT(-std::reduce(counts.begin(), counts.end()),
                 WithinAbs(optimum(site, none, [](std::size_t, int) { return -1.0; }), 1e-5));
    }
  }
  CHECK(std::min(served, short_of_room) > 30);
}

// The least sliver of rank 0 is worth more than a whole slot of rank 1.
double worth_of(const Job& job) { return job.rank == 0 ? 200 : 1; }

// The most that the energy delivered in time can be worth.
double most_worth(const Site& site) {
  Fleet fleet;
  for (int t = 0; t < std::ranges::max(site.jobs, {}, &Job::due).due; ++t)
    fleet.limits.push_back({fmt::format("site_{}", t), -kInfinity, 1.0 * site.sockets});
  for (const Job& job : site.jobs) {
    Agent& car = fleet.agents.emplace_back(fmt::format("car_{}", fleet.agents.size()));
    Row drawn{"drawn", {{job.due, -1}}, 0, kInfinity};
    for (int t = 0; t < job.due; ++t) {
      car.model.variables.push_back({fmt::format("on_{}", t), 0, 1, 0, true});
      car.shares.push_back({t, {{t, 1}}});
      drawn.terms.push_back({t, 1});
    }
    car.model.variables.push_back({"energy", 0, job.slots - 1 + job.last, -worth_of(job), false});
    car.model.rows.push_back(drawn);
  }
  return -value_of(
      solve(fleet, {.method = SolveMethod::kCentral, .gap = 0, .threads = 1}).objective);
}

TEST_CASE("The shortfall is least in energy, for each rank in turn") {
  int short_of_room = 0;
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Site site = random_site(seed, 9, 7);
    Random random(seed, Purpose::kNoise);
    for (std::size_t i = 0; i < site.jobs.size(); ++i) {
      site.jobs[i].last = random.uniform(0.01, 1);
      site.jobs[i].rank = seed % 2 == 0 && i >= 3 ? 1 : 0;
    }
    const std::vector<int> counts = in_time(site, schedule(site.jobs, site.prices, site.sockets));
    if (std::ranges::equal(counts, site.jobs, {}, {}, &Job::slots)) continue;
    ++short_of_room;
    double worth = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const Job& job = site.jobs[i];
      worth += worth_of(job) * std::min<double>(counts[i], job.slots - 1 + job.last);
    }
    CHECK_THAT(worth, WithinAbs(most_worth(site), 1e-3));
  }
  CHECK(short_of_room > 10);
}

TEST_CASE("A car that needs a sliver of a slot leaves the cheap one to a car that fills it") {
  const std::vector<double> prices{10, 50};
  const Job sliver{1, 2, true, 0.1};
  const Job whole{1, 2, true, 1};
  CHECK(schedule(std::vector{sliver, whole}, prices, 1) == std::vector<Slots>{{1}, {0}});
  CHECK(schedule(std::vector{whole, sliver}, prices, 1) == std::vector<Slots>{{0}, {1}});
}

TEST_CASE("As many uncertified cars start at once as the deadlines allow") {
  int held_back = 0;
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Site site = random_site(seed, 12, 12);
    const std::size_t certified = site.jobs.size();
    site.jobs.insert(site.jobs.end(), 3, {2, 40, false});
    site.prices.resize(40);
    const std::vector<Slots> on = schedule(site.jobs, site.prices, site.sockets);
    const std::vector<int> counts = in_time(site, on);
    if (!std::ranges::equal(counts, site.jobs, {}, {}, &Job::slots)) continue;
    const auto started = std::count_if(on.begin() + certified, on.end(),
                                       [](const Slots& own) { return own[0] == 0; });
    const auto weight = [&](std::size_t i, int t) { return i >= certified && t == 0 ? -1.0 : 0.0; };
    CHECK_THAT(-started, WithinAbs(optimum(site, counts, weight), 1e-6));
    held_back += started < std::min(3, site.sockets) ? 1 : 0;
  }
  CHECK(held_back > 0);
}

TEST_CASE("With room to spare, a car that fills up within a slot pays the least possible") {
  for (int seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Site site = random_site(seed, 12, 6);
    Random random(seed, Purpose::kNoise);
    for (Job& job : site.jobs) job.last = random.uniform(0.01, 1);
    const std::vector<Slots> on = schedule(site.jobs, site.prices, 100);
    for (std::size_t i = 0; i < on.size(); ++i) {
      const Job& job = site.jobs[i];
      const auto cost = [&](unsigned mask) {
        double sum = (job.last - 1) * site.prices[std::bit_width(mask) - 1];
        for (int t = 0; t < job.due; ++t) sum += (mask >> t & 1) * site.prices[t];
        return sum;
      };
      double best = kInfinity;
      for (unsigned mask = 1; mask < 1U << job.due; ++mask) {
        if (std::popcount(mask) == job.slots) best = std::min(best, cost(mask));
      }
      unsigned chosen = 0;
      for (const int t : on[i]) chosen |= 1U << t;
      CHECK_THAT(cost(chosen), WithinAbs(best, 1e-9));
    }
  }
}

// ---- The rule, on drivers whose habits are known.

struct Trip {
  double arrival = 0;  // Hours since midnight.
  double departure = 0;
  double kwh = 0;
};
using Habit = Trip (*)(Random&);

// The small needs are the stays that end early. They are too few to stand out among all.
Trip errands_by_night(Random& random) {
  const double arrival = random.uniform(18, 22);
  if (random.uniform() < 0.05) return {arrival, random.uniform(23.5, 25), random.uniform(1, 3)};
  return {arrival, random.uniform(28, 29), random.uniform(10, 120)};
}

Trip commuter(Random& random) {
  return {random.uniform(16, 22), 31 + 0.7 * random.normal(), random.uniform(12, 40)};
}

Trip office(Random& random) {
  return {8 + 0.5 * random.normal(), 16.5 + 0.5 * random.normal(), random.uniform(12, 40)};
}

// Many needs do not fit the day, and among those that do, the early leavers come near to ε.
Trip hurried_office(Random& random) {
  const double arrival = 8 + 0.5 * random.normal();
  const double departure = random.uniform() < 0.04 ? 12 : 16.5 + 0.5 * random.normal();
  return {arrival, departure, random.uniform(12, 60)};
}

// Late arrivals are short stops, though most stays that span that hour last the night.
Trip late_stops(Random& random) {
  if (random.uniform() < 0.15) return {22, random.uniform(24, 25), 12};
  return {random.uniform(16, 18), 31 + 0.3 * random.normal(), random.uniform(12, 30)};
}

Trip shift_worker(Random& random) {
  const double arrival = random.uniform(14, 27);
  return {arrival, arrival + 8 + random.normal(), random.uniform(12, 20)};
}

Stay stay_on(int day, const Trip& trip, int driver = 0) {
  const Time midnight = kMonday + day * kDay;
  return {driver, midnight + hours(trip.arrival), midnight + hours(trip.departure), trip.kwh};
}

struct Trials {
  double misled = 0;     // The share of histories whose certified stays are missed more than ε.
  double certified = 0;  // The share of stays.
};

// `deadline(past, now)` is tried on many histories, and judged on fresh stays.
template <class Deadline>
Trials try_rule(const Rule& rule, Habit habit, std::optional<int> at, int length,
                Deadline deadline) {
  constexpr int kHistories = 150;
  constexpr int kFresh = 400;
  Trials trials;
  for (int seed = 0; seed < kHistories; ++seed) {
    Random random(seed, Purpose::kSample, length);
    const auto draw = [&](int day) { return rule.sample(stay_on(3 * day, habit(random)), {at}); };
    std::vector<Rule::Sample> past(length);
    for (int day = 0; day < length; ++day) past[day] = draw(day);
    double certified = 0;
    double missed = 0;
    for (int k = 0; k < kFresh; ++k) {
      const Rule::Sample now = draw(length + k);
      const std::optional<Time> due = now.planned ? deadline(past, now) : std::nullopt;
      certified += due ? 1 : 0;
      missed += now.departure < due ? 1 : 0;
    }
    trials.misled += missed > 0.1 * certified ? 1.0 / kHistories : 0;
    trials.certified += certified / kFresh / kHistories;
  }
  return trials;
}

TEST_CASE("Certified stays are missed no more often than promised") {
  struct Case {
    std::string name;
    Habit habit;
    std::optional<int> at;
    double least_certified;  // With a long history. It shows that the rule is not idle.
  };
  const auto [name, habit, at, least_certified] = GENERATE(values<Case>({
      {"errands", errands_by_night, kEleven, 0},
      {"commuter at 23:00", commuter, kEleven, 0.9},
      {"commuter on arrival", commuter, {}, 0.9},
      {"office at 10:00", office, 600, 0.7},
      {"office on arrival", office, {}, 0.7},
      {"hurried office at 10:00", hurried_office, 600, 0.01},
      {"hurried office on arrival", hurried_office, {}, 0.01},
      {"late stops", late_stops, {}, 0.5},
      {"shift worker", shift_worker, {}, 0.9},
  }));
  const Clock clock;
  const Options options;
  const Rule rule(clock, options);
  for (const int length : {32, 60, 150}) {
    const Trials trials = try_rule(rule, habit, at, length, [&](const auto& past, const auto& now) {
      return rule.promise(past, now).deadline;
    });
    CAPTURE(name, length, trials.misled, trials.certified);
    CHECK(trials.misled <= 0.05 + 0.036);  // β, and two standard errors.
    if (length == 150) CHECK(trials.certified >= least_certified);
  }
}

TEST_CASE("The same trial catches rules that select") {
  const Clock clock;
  const Options options;
  const Rule rule(clock, options);
  // The ninth earliest of 150 departures, as B(8; 150, 0.1) ≤ 0.05, for any need that fits.
  const auto pooled = [](const std::vector<Rule::Sample>& past, const Rule::Sample& now) {
    std::vector<int> levels(past.size());
    std::ranges::transform(past, levels.begin(), [](const auto& stay) { return stay.leaves - 1; });
    std::ranges::nth_element(levels, levels.begin() + 8);
    return now.fits <= levels[8] ? std::optional(now.origin + levels[8] * kSlot) : std::nullopt;
  };
  CHECK(try_rule(rule, errands_by_night, kEleven, 150, pooled).misled > 0.5);
}

TEST_CASE(
    "A driver whom every deadline fails too often is certified with probability at most beta") {
  const Clock clock;
  const Options options;
  const Rule rule(clock, options);
  const std::optional<int> at = GENERATE(std::optional(kEleven), std::optional<int>());
  const int length = GENERATE(30, 37, 45, 80, 200);
  constexpr int kHistories = 4000;
  int certified = 0;
  for (int seed = 0; seed < kHistories; ++seed) {
    Random random(seed, Purpose::kNoise, length);
    std::vector<Rule::Sample> past;
    for (int day = 0; day < length; ++day) {
      const double departure = random.uniform() < 0.1001 ? 23.1 : 71;
      past.push_back(rule.sample(stay_on(3 * day, {23, departure, random.uniform(13, 160)}), {at}));
    }
    const Rule::Sample now = rule.sample(stay_on(3 * length, {23, 71, 12}), {at});
    certified += rule.promise(past, now).certified() ? 1 : 0;
  }
  CAPTURE(at.value_or(-1), length, certified);
  CHECK(certified <= 0.05 * kHistories + 28);  // Two standard errors.
  CHECK(certified > 0);
}

// ---- Plans and backtests.

// Each driver has come at 18:00 and gone at 07:00 for `days`. The night is cheapest from 03:00.
Problem regulars(int drivers, int days) {
  Problem problem;
  for (int driver = 0; driver < drivers; ++driver) {
    problem.drivers.push_back(fmt::format("d{}", driver));
    for (int day = -days; day < 0; ++day)
      problem.history.push_back(stay_on(day, {18, 31, 14.4}, driver));
    problem.cars.push_back({driver, kMonday + hours(18), 14.4});
  }
  for (int hour = 0; hour < 48; ++hour)
    problem.prices.push_back({kMonday + hours(hour), hour >= 27 && hour < 33 ? 20.0 : 100.0});
  problem.now = kMonday + hours(18);
  return problem;
}

Slots run_of(int first, int count) {
  Slots slots(count);
  std::iota(slots.begin(), slots.end(), first);
  return slots;
}

TEST_CASE("Thirty like stays bring a deadline, and the car waits for the cheap hours") {
  const PlanSummary young = plan(regulars(1, 29), {.at = kEleven});
  CHECK(young.cars[0].promise.verdict == Verdict::kShortHistory);
  CHECK(young.cars[0].promise.stays_needed == 1);
  CHECK(young.cars[0].slots == run_of(0, 8));
  CHECK_THAT(young.cost, WithinRel(1.44));

  Problem problem = regulars(1, 30);
  const PlanSummary summary = plan(problem, {.at = kEleven});
  CHECK(summary.cars[0].promise.deadline == kMonday + hours(31));
  CHECK(summary.cars[0].slots == run_of(16, 8));
  CHECK_THAT(summary.cost, WithinRel(0.288));
  CHECK_THAT(summary.cost_at_once, WithinRel(1.44));
  CHECK_THAT(summary.expected_misses, WithinRel(0.1));

  SECTION("a need that would outlast the usual stay is not certified") {
    Problem usual = regulars(1, GENERATE(33, 100));
    usual.cars[0].energy_kwh = 100;
    const CarPlan car =
        plan(usual, {.at = GENERATE(std::optional(kEleven), std::optional<int>())}).cars[0];
    CHECK(car.promise.verdict == Verdict::kEarlyDeadline);
    CHECK(car.slots == run_of(0, 56));
  }
  SECTION("a repeated stay, another driver's, or one that has not ended is no evidence") {
    problem.drivers.emplace_back("other");
    problem.history[0] = GENERATE_COPY(problem.history[1], stay_on(-40, {18, 31, 14.4}, 1),
                                       stay_on(0, {18, 31, 14.4}));
    CHECK(plan(problem, {.at = kEleven}).cars[0].promise.stays == 29);
  }
  SECTION("slots after the last price are used last") {
    problem.prices.resize(24);
    const PlanSummary blind = plan(problem, {.at = kEleven});
    CHECK(blind.certified == 1);
    CHECK(blind.cars[0].slots == run_of(0, 8));
    CHECK_THAT(blind.unpriced_kwh, WithinRel(7.2));
  }
}

TEST_CASE("A car first planned long after it came is compared with those plugged in at that time") {
  Problem problem = regulars(1, 40);
  for (int day = -60; day < -40; ++day) problem.history.push_back(stay_on(day, {22.5, 23.5, 14.4}));
  problem.now = kMonday + hours(23);
  const Promise promise = plan(problem).cars[0].promise;
  CHECK(promise.deadline == kMonday + hours(31));
  CHECK(promise.stays == 40);
  problem.cars[0].arrival = kMonday + hours(22.5);
  CHECK(plan(problem).cars[0].promise.stays == 20);
  CHECK(plan(problem, {.on_arrival = true}).cars[0].promise.verdict == Verdict::kEarlyDeadline);
}

// Most stays come at 16:00 and last for `usual` hours. A few come at 22:50 and go at 01:15.
Problem rare_late_stops(double usual) {
  Problem problem = regulars(1, 0);
  for (int day = -200; day < 0; ++day) {
    const Trip trip = day % 40 == 0 ? Trip{22.8, 25.25, 12} : Trip{16, 16 + usual, 12};
    problem.history.push_back(stay_on(day, trip));
  }
  problem.cars = {{0, kMonday + hours(22.8), 12}};
  problem.now = kMonday + hours(23);
  return problem;
}

TEST_CASE("Unless the timetable is known, a car is compared with stays that came when it did") {
  // The group of arrivals would mislead a daily plan, and all those there at 23:00 one on arrival.
  Problem problem = rare_late_stops(GENERATE(5, 15));
  const Promise promise = plan(problem).cars[0].promise;
  CHECK(promise.verdict == Verdict::kShortHistory);
  CHECK(promise.stays == 5);
  CHECK(plan(problem, {.on_arrival = true}).certified == 1);

  problem.now_guessed = true;
  CHECK(plan(problem).certified == 1);
  problem.cars.push_back({0, kMonday + hours(22), 12});  // It has waited for a plan.
  CHECK(plan(problem).cars[0].promise.verdict == Verdict::kShortHistory);
}

TEST_CASE("A car that the last plan did not find is compared with stays that came since") {
  const Options options{.at = GENERATE(std::optional(kEleven), std::optional<int>())};
  Problem problem = rare_late_stops(15);
  CHECK(plan(problem, {.at = kEleven}).certified == 1);
  problem.cars[0].arrival = GENERATE(std::optional(kMonday + hours(21.5)), std::optional<Time>());
  PlanSummary earlier;
  earlier.start = kMonday + hours(20);
  carry_over(earlier, problem, options);
  const PlanSummary first = plan(problem, options);
  CHECK(first.certified == 0);
  supersede(first, problem, options);
  CHECK(plan(problem, options).certified == 0);
}

TEST_CASE("A stay with no energy counts against a deadline, and never for one") {
  const Options options = GENERATE(Options{.at = kEleven}, Options{.on_arrival = true}, Options{});
  Problem problem = regulars(1, 100);
  problem.cars[0].energy_kwh = GENERATE(1.8, 7.2, 14.4);
  for (Stay& stay : problem.history) stay.energy_kwh = problem.cars[0].energy_kwh;
  const auto blank = [&](int stays, double length) {
    for (Stay& stay : std::span(problem.history).first(stays))
      stay = {0, stay.arrival, stay.arrival + hours(length), 0};
    return plan(problem, options).cars[0].promise;
  };
  CHECK(blank(0, 8).deadline == kMonday + hours(31));
  const Promise cautious = blank(30, 8);
  CHECK(cautious.deadline == kMonday + hours(26));
  CHECK(cautious.stays <= 70);
  CHECK(blank(80, 13).stays_needed == 10);
}

TEST_CASE("A driver's overlapping stays count once for a deadline, and each against it") {
  const Options options = GENERATE(Options{.at = kEleven}, Options{.on_arrival = true});
  Problem problem = regulars(1, 3);
  for (int k = 0; k < 27; ++k)
    problem.history.push_back(stay_on(-1 - k % 3, {18.1 + k / 60.0, 31, 14.4}));
  CHECK(plan(problem, options).cars[0].promise.stays == 3);

  problem = regulars(1, 60);
  for (int day = -30; day < 0; ++day) problem.history.push_back(stay_on(day, {17.9, 26, 14.4}));
  CHECK(plan(problem, options).cars[0].promise.deadline <= kMonday + hours(26));
}

TEST_CASE("A car without an arrival keeps its deadline until then, or until it is seen to leave") {
  const Options options{.at = kEleven};
  Problem problem = regulars(1, 0);
  for (int k = 1; k <= 40; ++k) problem.history.push_back(stay_on(-3 * k, {18, 55, 14.4}));
  problem.cars[0].arrival.reset();
  const PlanSummary first = plan(problem, options);
  REQUIRE(first.cars[0].promise.deadline == kMonday + hours(55));
  problem.now = first.start + kDay;
  Problem returned = problem;
  REQUIRE(carry_over(first, problem, options) == 1);
  CHECK(plan(problem, options).cars[0].promise.deadline == kMonday + hours(55));
  returned.history.push_back(stay_on(0, {18, 31, 14.4}));
  CHECK(carry_over(first, returned, options) == 0);
}

TEST_CASE("A later plan keeps a deadline, and no newcomer displaces its car") {
  const Options options{.limit_kw = 7.2};
  Problem problem = regulars(2, 60);
  problem.cars = {{0, kMonday + hours(18), 72}};
  const PlanSummary first = plan(problem, options);
  REQUIRE(first.cars[0].promise.deadline == kMonday + hours(31));
  REQUIRE(first.cars[0].slots[23] == 23);  // Six dear hours at once, then four cheap ones.

  // A fresh look would now give the first car longer, and the second came earlier.
  for (Stay& stay : problem.history) stay.departure += stay.driver == 0 ? hours(2) : 0;
  problem.cars.push_back({1, kMonday + hours(17), 36});
  problem.now = kMonday + hours(20);
  REQUIRE(carry_over(first, problem, options) == 1);
  const PlanSummary second = plan(problem, options);
  CHECK(second.cars[0].promise.certified());
  CHECK(second.cars[0].promise.deadline == kMonday + hours(31));
  CHECK_THAT(second.cars[0].planned_kwh, WithinRel(72 - 14.4));
  CHECK(second.status == PlanStatus::kShortfall);
  CHECK(second.cars[1].promise.verdict == Verdict::kLimit);
  CHECK_THAT(second.cars[1].shortfall_kwh, WithinRel(14.4));  // 8 + 5 hours are needed, of 11.
  CHECK_THAT(second.cars[1].planned_kwh, WithinRel(36.0));
  CHECK(second.peak_kw == 7.2);
}

Problem town(int drivers, int days) {
  constexpr std::array kHabits{commuter, office, late_stops, shift_worker};
  Problem problem;
  Random random(7, Purpose::kSample);
  for (int driver = 0; driver < drivers; ++driver) {
    problem.drivers.push_back(fmt::format("d{}", driver));
    for (int day = 0; day < days; ++day)
      problem.history.push_back(stay_on(day, kHabits[driver % 4](random), driver));
  }
  for (int hour = 0; hour < 24 * (days + 2); ++hour) {
    problem.prices.push_back(
        {kMonday + hours(hour), 50 - 30 * std::cos((hour % 24 - 3) / 3.82) + 20 * random.normal()});
  }
  return problem;
}

TEST_CASE("A backtest keeps the limit and its promises, and looks at nothing ahead") {
  const Options options{.limit_kw = 22,
                        .at = GENERATE(std::optional(kEleven), std::optional<int>())};
  Problem problem = town(8, 70);
  const BacktestSummary whole = backtest(problem, options);
  CHECK(whole.on_arrival.peak_kw > 22);
  CHECK(whole.peak_kw == 21.6);
  CHECK(whole.earliest_deadline.peak_kw == 21.6);
  CHECK(whole.certified > 50);
  CHECK(whole.missed < whole.certified / 10);
  CHECK(whole.planned.certified_unready <= whole.missed);
  CHECK(std::ranges::none_of(whole.stays, [](const Replayed& entry) {
    return entry.promise.certified() && !entry.missed() &&
           entry.delivered_kwh < entry.stay.energy_kwh - 1e-9;
  }));

  // At 12:00 tomorrow's prices are not out, and nobody knows who will come or go.
  const Time noon = kMonday + 55 * kDay + hours(12);
  for (Price& price : problem.prices) price.per_mwh *= price.from >= noon + hours(12) ? -5 : 1;
  std::erase_if(problem.history, [&](const Stay& stay) { return stay.arrival > noon; });
  for (Stay& stay : problem.history) stay.departure += stay.departure > noon ? hours(5) : 0;
  std::ranges::reverse(problem.history);
  Options one_thread = options;
  one_thread.threads = 1;
  const BacktestSummary changed = backtest(problem, one_thread);
  int differing = 0;
  for (std::size_t k = 0; k < changed.stays.size() && changed.stays[k].promise.made < noon; ++k) {
    const Replayed& before = whole.stays[k];
    const Replayed& after = changed.stays[k];
    const bool same = before.promise.deadline == after.promise.deadline &&
                      (before.stay.departure > noon || before.cost == after.cost);
    differing += same ? 0 : 1;
  }
  CHECK(changed.stays.size() > 200);
  CHECK(differing == 0);
}

TEST_CASE("A backtest does not wait for a price that is not yet published") {
  Problem problem = regulars(1, 0);
  for (int day = -50; day <= 0; ++day) problem.history.push_back(stay_on(day, {9, 31, 7.2}));
  for (Price& price : problem.prices) price.per_mwh += price.from == kMonday + hours(10) ? -50 : 0;
  const BacktestSummary summary = backtest(problem);
  REQUIRE(summary.stays.size() == 1);
  CHECK(summary.unpriced == 50);
  CHECK_THAT(summary.cost, WithinRel(7.2 * 0.050));  // At 10:00, and not for 20 that night.
  CHECK_THAT(value_of(summary.saving), WithinRel(0.5));

  const std::atomic<bool> stop = true;
  CHECK_FALSE(backtest(problem, {.interrupt = &stop}).usable());
}

TEST_CASE("Bad charging input is refused by name") {
  const auto refusal = [](auto spoil) {
    Problem problem = regulars(1, 3);
    Options options;
    spoil(problem, options);
    return error_of([&] { plan(problem, options); });
  };
  const double nan = std::nan("");
  CHECK_THAT(refusal([&](Problem&, Options& o) { o.epsilon = nan; }), ContainsSubstring("epsilon"));
  CHECK_THAT(refusal([](Problem&, Options& o) { o.limit_kw = 5; }), ContainsSubstring("7.2 kW"));
  CHECK_THAT(refusal([](Problem& p, Options&) { p.cars[0].driver = 1; }),
             ContainsSubstring("car 0"));
  CHECK_THAT(refusal([&](Problem& p, Options&) { p.prices[2].per_mwh = nan; }),
             ContainsSubstring("price 2"));
  CHECK_THAT(refusal([](Problem& p, Options&) { p.now += 5 * kDay; }),
             ContainsSubstring("prices run from"));
}

}  // namespace
}  // namespace covey::test
