#include "covey/charging.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "charge/clock.h"
#include "support.h"

namespace covey::test {
namespace {

using namespace charging;

constexpr Time kMonday = 1736121600;  // 2025-01-06T00:00

Time hours(double count) { return std::llround(count * kHour); }

// 100 a MWh, but 20 from 02:00 to 05:00.
std::vector<Price> cheap_nights(int days) {
  std::vector<Price> prices(24L * days);
  for (int hour = 0; hour < 24 * days; ++hour)
    prices[hour] = {kMonday + hours(hour), hour % 24 >= 2 && hour % 24 < 5 ? 20.0 : 100.0};
  return prices;
}

// Drivers who keep a habit until it is trusted, and then break it for a while.
Problem fickle_site(Dice& dice, int drivers, int days) {
  Problem problem;
  for (Price price : cheap_nights(days + 2)) {
    price.per_mwh += dice.roll(-25, 15);
    problem.prices.push_back(price);
  }
  for (int d = 0; d < drivers; ++d) {
    problem.drivers.push_back(fmt::format("driver{}", d));
    const double power = dice.chance(0.5) ? 7.2 : dice.roll(23, 70) / 10.0;
    const int cars = dice.chance(0.3) ? 2 : 1;
    bool hasty = false;
    for (int k = 0; k < cars * days; ++k) {
      if (dice.chance(hasty ? 0.2 : 0.08)) hasty = !hasty;
      const Time arrival =
          kMonday + k / cars * kDay + hours(16 + k % cars * 2) + 60 * dice.roll(0, 110);
      const Time stay = 60 * (hasty ? dice.roll(5, 400) : dice.roll(700, 800));
      problem.history.push_back({d, arrival, arrival + stay, dice.roll(10, 300) / 10.0, power});
    }
  }
  return problem;
}

// The features that need no solver, by turns.
Options vary(int seed, Problem& problem) {
  if (seed % 3 == 1) problem.site.usual.min_power_kw = 1.4;
  if (seed % 3 != 2) return {.epsilon = seed % 2 == 0 ? 0.05 : 0.2, .threads = 1};
  for (Stay& stay : problem.history) stay.power_kw.reset();
  return {.limit_kw = 15, .threads = 1};
}

// Returns how many stays were short.
int check_promise(const BacktestSummary& summary) {
  const double epsilon = summary.options.epsilon;
  std::map<int, std::vector<int>> sums;  // Of each driver's short stays so far.
  for (const Replayed& each : summary.stays) {
    std::vector<int>& own = sums.try_emplace(each.stay.driver, 1, 0).first->second;
    own.push_back(own.back() + (each.is_short() ? 1 : 0));
    if (each.standing == Standing::kProtected) REQUIRE(!each.is_short());
  }
  int all = 0;
  double worst_first = -kInfinity;
  double worst_run = -kInfinity;
  for (const auto& [driver, own] : sums) {
    all += own.back();
    for (int n = 1; n < std::ssize(own); ++n) {
      worst_first = std::max(worst_first, own[n] - epsilon * n);
      for (int from = 0; from < n; ++from)
        worst_run = std::max(worst_run, own[n] - own[from] - epsilon * (n - from));
    }
  }
  CHECK(worst_first <= 1 + 1e-9);
  CHECK(worst_run <= 3 + 1e-9);
  return all;
}

TEST_CASE("The fourth like stay is the first to wait, as by hand") {
  Problem problem{{"ann"}, {}, cheap_nights(7)};
  for (int day = 0; day < 4; ++day)
    problem.history.push_back(
        {0, kMonday + day * kDay + hours(18), kMonday + day * kDay + hours(31), 7.2});
  const BacktestSummary summary = backtest(problem, {.floor_kwh = 0});
  CHECK(!summary.stays[2].deadline);
  CHECK_THAT(summary.stays[2].cost, WithinAbs(0.72, 1e-9));
  CHECK(summary.stays[3].deadline == kMonday + 4 * kDay + hours(3));
  CHECK_THAT(summary.stays[3].cost, WithinAbs(0.144, 1e-9));
  CHECK_THAT(summary.least_cost, WithinAbs(4 * 0.144, 1e-9));
  CHECK_THAT(summary.least_monthly_peaks_kw, WithinAbs(7.2 / 13, 1e-9));
  CHECK_THAT(backtest(problem, {.floor_kwh = 3.6}).stays[3].cost, WithinAbs(0.36 + 0.072, 1e-9));
}

TEST_CASE("Both bounds of the promise hold for drivers who break their habits") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Problem problem = fickle_site(dice, 5, 150);
    const Options options = vary(seed, problem);
    const BacktestSummary summary = backtest(problem, options);
    CHECK(check_promise(summary) > 10);
    CHECK(summary.peak_kw <= options.limit_kw);
  }
}

TEST_CASE("They hold against a driver who leaves whenever the car is made to wait") {
  Problem problem{{"ann"}, {}, cheap_nights(122)};
  for (int day = 0; day < 90; ++day) {
    const Time arrival = kMonday + day * kDay + hours(18);
    problem.history.push_back({0, arrival, arrival + hours(13), 14.4});
    if (day >= 50 && backtest(problem).stays.back().held)
      problem.history.back().departure = arrival + hours(3);
  }
  CHECK(check_promise(backtest(problem)) >= 4);
}

TEST_CASE("They hold for unequal cars on circuits, against first come, first served") {
  int short_stays = 0;
  for (int seed = 0; seed < 3; ++seed) {
    Dice dice(seed);
    Problem problem = fickle_site(dice, 4, 10);
    problem.site = {.limit_kw = 12, .circuits = {{"left", 8}}};
    problem.site.chargers = {
        {"a", 0}, {.name = "b", .circuit = 0, .min_power_kw = 2}, {"c"}, {"d"}};
    for (Stay& stay : problem.history) stay.charger = stay.driver;
    const BacktestSummary summary = backtest(problem, {.threads = 1});
    short_stays += check_promise(summary);
    CHECK(summary.peak_kw <= 12 + 1e-4);
    CHECK(summary.first_come.unserved_kwh > summary.on_arrival.unserved_kwh);
  }
  CHECK(short_stays > 0);
}

TEST_CASE("Changing the future changes no earlier load") {
  for (int seed = 0; seed < 6; ++seed) {
    Dice dice(seed);
    Problem problem = fickle_site(dice, 6, 40);
    const Options options = vary(seed, problem);
    const BacktestSummary before = backtest(problem, options);
    const Time midnight = kMonday + dice.roll(20, 35) * kDay;
    const Time moment = midnight + dice.roll(0, 20) * kSlot;
    for (Stay& stay : problem.history) {
      if (stay.departure > moment)
        stay.departure = std::max(moment, stay.arrival) + hours(dice.roll(1, 30));
      if (stay.arrival > moment) stay.energy_kwh = dice.roll(1, 40);
    }
    for (Price& price : problem.prices) {
      if (price.from >= midnight + kDay) price.per_mwh = dice.roll(-50, 300);
    }
    const BacktestSummary after = backtest(problem, options);
    const auto same = std::ranges::mismatch(before.planned.load_kw, after.planned.load_kw).in1;
    CHECK(same - before.planned.load_kw.begin() >= whole_slots(moment - before.start));
    CHECK(same != before.planned.load_kw.end());
  }
}

TEST_CASE("A plan that a timer runs does just what the backtest does") {
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Problem log = fickle_site(dice, 3, 9);
    Options options = vary(seed, log);
    options.epsilon = 0.3;
    const BacktestSummary replay = backtest(log, options);
    std::map<std::pair<int, Time>, double> delivered;
    Problem problem = log;
    for (int t = 0; t < std::ssize(replay.prices); ++t) {
      const Time now = replay.start + t * kSlot;
      problem.now = now;
      problem.prices.clear();
      std::ranges::copy_if(log.prices, std::back_inserter(problem.prices), [&](const Price& price) {
        return price.from < round_down(now + hours(11), kDay) + kDay;
      });
      problem.cars.clear();
      std::vector<double> shares;  // Of the slot, for which each is there.
      for (const Stay& stay : log.history) {
        if (stay.arrival > now || stay.departure <= now) continue;
        problem.cars.push_back({.driver = stay.driver,
                                .arrival = stay.arrival,
                                .energy_kwh = stay.energy_kwh,
                                .power_kw = stay.power_kw});
        shares.push_back(std::min(1.0, static_cast<double>(stay.departure - now) / kSlot));
      }
      const PlanSummary summary = plan(problem, options);
      carry_over(summary, problem);
      double kwh = 0;
      for (std::size_t i = 0; i < shares.size(); ++i) {
        const CarPlan& car = summary.cars[i];
        if (!car.kwh.empty())
          kwh += std::min(car.kwh[0], std::min(car.power_kw, car.allowed_kw[0]) * shares[i] / 4);
      }
      REQUIRE_THAT(4 * kwh, WithinAbs(replay.planned.load_kw[t], 1e-6));
    }
    CHECK(std::ranges::count_if(replay.stays, &Replayed::held) > 5);
  }
}

// A regular, who is made to wait tonight.
struct Regular {
  Regular() {
    for (int day = 0; day < 30; ++day)
      problem.history.push_back(
          {0, kMonday + day * kDay + hours(18), kMonday + day * kDay + hours(31), 14.4});
    problem.cars = {{0, tonight, 14.4}};
  }

  // The balance at the next arrival, if the log then has this for tonight.
  double balance_after(std::optional<Stay> record) {
    carry_over(plan(problem), problem);
    if (record) problem.history.push_back(*record);
    problem.cars[0].arrival = tonight + kDay;
    return plan(problem).cars[0].balance;
  }

  Time tonight = kMonday + 30 * kDay + hours(18);
  Problem problem{{"ann"}, {}, cheap_nights(34)};
};

TEST_CASE_METHOD(Regular, "A stay costs its account unless the car is known to have left full") {
  const auto left = [&](double after, double kwh) {
    return Stay{0, tonight, tonight + hours(after), kwh};
  };
  SECTION("full") { CHECK(balance_after(left(13, 14.4)) == 1.1); }
  SECTION("early") { CHECK(balance_after(left(3, 1.8)) == 0.1); }
  SECTION("with no record") { CHECK(balance_after(std::nullopt) == 0.1); }
  SECTION("needing more, and still drawing") { CHECK(balance_after(left(11, 23.4)) == 0.1); }
  SECTION("needing more, and getting it") { CHECK(balance_after(left(13, 20)) == 1.1); }
  SECTION("slower than was thought") { CHECK(balance_after(left(11, 11.7)) == 0.1); }
}

TEST_CASE_METHOD(Regular, "A learned power sets how long a car takes, and not what it reserves") {
  problem.drivers.emplace_back("bo");
  for (Stay& stay : problem.history) stay.power_kw = 3.6;
  for (Stay stay : std::vector(problem.history)) {
    stay.driver = 1;
    problem.history.push_back(stay);
  }
  problem.cars.push_back({1, tonight, 14.4});
  const Options options{.limit_kw = 10, .demand_charge = 0};
  const PlanSummary uncapped = plan(problem, options);
  CHECK(std::ranges::max(uncapped.cars[0].kwh) == 0.9);
  CHECK(uncapped.peak_kw == 3.6);
  problem.site.usual.capped = true;
  CHECK(plan(problem, options).peak_kw == 7.2);
}

TEST_CASE("Bad charging input is refused by name") {
  Problem problem{{"ann"}, {}, cheap_nights(2)};
  problem.cars = {{0, kMonday, 5}};
  const auto refusal = [&](const Options& options = {}) {
    return error_of([&] { plan(problem, options); });
  };
  CHECK_THAT(refusal({.limit_kw = 3}), ContainsSubstring("limit is 3"));
  CHECK_THAT(refusal({.epsilon = 1}), ContainsSubstring("epsilon is 1"));
  CHECK_THAT(refusal({.floor_kwh = -1}), ContainsSubstring("floor is -1"));
  CHECK_THAT(refusal({.demand_charge = -1}), ContainsSubstring("demand_charge is -1"));
  problem.site.usual.min_power_kw = 9;
  CHECK_THAT(refusal(), ContainsSubstring("min_power is 9"));
  problem.site = {};
  problem.accounts = R"({"format": 3})";
  CHECK_THAT(refusal(), ContainsSubstring("newer covey"));
  problem.cars[0].driver = 1;
  CHECK_THAT(refusal(), ContainsSubstring("car 0: it has no driver"));
}

}  // namespace
}  // namespace covey::test
