#include "charge/plan.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/fail.h"
#include "base/workers.h"
#include "charge/checks.h"
#include "charge/controller.h"

namespace covey::charging {
namespace {

// Without an arrival, a car is taken to be on the same stay for at least this long.
constexpr Time kSameStay = 16 * kHour;
// An arrival so far after all else is more likely mistyped than the end of a quiet spell.
constexpr Time kLongestLeap = 7 * kDay;

using Stays = std::vector<const Stay*>;

void check_cars(const Problem& problem, const Options& options) {
  const double most_kw = most_power(problem.site, options);
  for (std::size_t i = 0; i < problem.cars.size(); ++i) {
    const Car& car = problem.cars[i];
    const auto refuse = [&](std::string_view fault) {
      fail(fmt::format("car {}", i), "{}. Correct it, or leave it out.", fault);
    };
    if (car.driver < 0 || car.driver >= std::ssize(problem.drivers)) refuse("it has no driver");
    for (const std::optional<Time> time : {car.arrival, car.departure, car.due}) {
      if (time && (*time < -kDay || *time > kLastTime)) refuse("a time is not from 1970 to 2099");
    }
    const double kw = car.power_kw.value_or(most_kw);
    if (const auto fault = power_fault(kw)) refuse(*fault);
    for (const std::optional<double> kwh : {car.energy_kwh, car.delivered_kwh}) {
      if (const auto fault = energy_fault(kwh.value_or(0), kw)) refuse(*fault);
    }
  }
}

// For want of a given time: the latest arrival, or failing that the end of the log.
Time guess_now(const Problem& problem, const Stays& history, const Options& options) {
  std::optional<Time> latest;
  for (const Car& car : problem.cars) latest = std::max(latest, car.arrival);
  if (latest) return round_up(*latest, 60);
  if (!problem.cars.empty() && !options.at)
    fail("", "the cars have no arrivals, so the time is not known. Add them, or give --now.");
  return std::max(history.empty() ? 0 : history.back()->departure, Series(problem.prices).begin());
}

// A folder's time never goes back, so one arrival alone must not take it far ahead.
void check_latest_arrival(const Problem& problem, const Stays& history, Time earlier_plan) {
  const auto latest = std::ranges::max_element(problem.cars, {}, &Car::arrival);
  if (latest == problem.cars.end()) return;
  Time known = std::max(earlier_plan, history.empty() ? 0 : history.back()->departure);
  for (const Car& car : problem.cars) {
    if (&car != &*latest) known = std::max(known, car.arrival.value_or(0));
  }
  const Time arrival = latest->arrival.value_or(0);
  if (arrival <= known + kLongestLeap) return;
  fail("",
       "{} arrives at {}, over a week after the earlier plan and every other stay. Correct that, "
       "or give --now.",
       quote(problem.drivers[latest->driver]), problem.clock.text(arrival));
}

Time find_start(const Problem& problem, const Stays& history, const Options& options,
                const State& state) {
  if (problem.now && (*problem.now < 0 || *problem.now > kLastTime))
    fail("", "now is {}. Give seconds since 1970, before the year 2100.", *problem.now);
  if (!problem.now && state.start) check_latest_arrival(problem, history, *state.start);
  const Time now = problem.now
                       ? *problem.now
                       : std::max(guess_now(problem, history, options), state.start.value_or(0));
  Time start = plan_start(problem.clock, now, options.at);
  if (!state.start) return start;
  // A daily plan that still has slots to run takes in a late car at once.
  const Time next = round_up(round_down(now, 60), kSlot);
  const auto runs = [&](const Visit& visit) {
    return *state.start + std::ssize(visit.kw) * kSlot > next;
  };
  if (options.at && next >= *state.start && std::ranges::any_of(state.visits, runs)) start = next;
  if (*state.start > start) {
    fail("",
         "the earlier plan starts at {}, after this one at {}. Give a later --now, or a new --out.",
         problem.clock.text(*state.start), problem.clock.text(start));
  }
  return start;
}

class Planner {
 public:
  Planner(const Problem& problem, const Stays& history, State state, PlanSummary& summary)
      : problem_(problem),
        summary_(summary),
        start_(summary.start),
        controller_(problem, summary.options, std::move(state), start_, start_),
        ended_(summary.drivers.size()) {
    for (const Stay* stay : history) {
      if (stay->departure > start_) break;
      controller_.learn(*stay);
      controller_.count_at_once(*stay);
      ended_[stay->driver].push_back(stay);
    }
    for (int c = 0; c < std::ssize(problem.site.chargers); ++c)
      chargers_.emplace(problem.site.chargers[c].name, c);
  }

  void run() {
    const Time priced_until = controller_.prices().end();
    std::vector<std::size_t> newcomers = follow_on();
    std::ranges::stable_sort(newcomers, {}, [&](std::size_t i) {
      const Car& car = problem_.cars[i];
      return std::pair(car.arrival.value_or(start_),
                       std::string_view(problem_.drivers[car.driver]));
    });
    for (const std::size_t i : newcomers) {
      Visit visit{
          .driver = problem_.cars[i].driver, .arrival = problem_.cars[i].arrival, .position = i};
      update(visit);
      controller_.admit(std::move(visit), priced_until);
    }
    State& state = controller_.state();
    for (const Visit& visit : state.visits) {
      controller_.count_at_once({.driver = visit.driver,
                                 .arrival = visit.arrival.value_or(visit.first_plan),
                                 .departure = kLastTime,
                                 .energy_kwh = visit.need_kwh,
                                 .power_kw = visit.stated_kw,
                                 .charger = visit.charger});
    }
    const auto [aim_kw, gap] = controller_.replan(priced_until, Controller::Proof::kWanted);
    controller_.open_chargers();
    summary_.aim_kw = aim_kw;
    summary_.gap = gap;
    summary_.limited = controller_.grid().limited();
    summary_.last_plan = state.plan_before;
    summary_.accounts = to_json(state, summary_.drivers, summary_.clock);
    describe();
    warn();
  }

 private:
  const Stay* record_of(int driver, std::optional<Time> arrival, Time seen) const {
    const auto found =
        std::find_if(ended_[driver].rbegin(), ended_[driver].rend(), [&](auto* stay) {
          return arrival ? stay->arrival == *arrival
                         : stay->arrival <= seen && stay->departure > seen;
        });
    return found == ended_[driver].rend() ? nullptr : *found;
  }

  // Finds the earlier plan's cars among today's, runs that plan up to the start, and settles with
  // those that have gone. Returns the cars that are new.
  std::vector<std::size_t> follow_on() {
    State& state = controller_.state();
    std::multimap<std::pair<int, std::optional<Time>>, std::size_t> listed;
    for (std::size_t i = 0; i < problem_.cars.size(); ++i) {
      const Car& car = problem_.cars[i];
      if (car.arrival && record_of(car.driver, car.arrival, 0)) {
        left_.push_back(quote(problem_.drivers[car.driver]));
      } else {
        listed.emplace(std::pair(car.driver, car.arrival), i);
      }
    }
    std::vector<Visit> staying;
    std::vector<bool> stays;
    for (Visit& visit : state.visits) {
      visit.record = record_of(visit.driver, visit.arrival, visit.first_plan);
      const Time planned = visit.finished() ? 0 : std::ssize(visit.kw) * kSlot;
      const Time busy_until =
          std::max({visit.first_plan + kSameStay, deadline_of(visit).value_or(0),
                    state.start.value_or(0) + planned});
      const auto [car, end] = listed.equal_range({visit.driver, visit.arrival});
      stays.push_back(car != end && visit.record == nullptr &&
                      (visit.arrival || start_ < busy_until));
      if (stays.back()) {
        visit.position = car->second;
        listed.erase(car);
      } else if (!visit.record) {
        // It may have left at any time since the earlier plan, so nothing after that counts for it.
        visit.kw.clear();
        visit.open_from.reset();
      }
    }
    controller_.follow(start_);
    for (std::size_t v = 0; v < stays.size(); ++v) {
      if (stays[v]) {
        update(staying.emplace_back(std::move(state.visits[v])));
      } else {
        controller_.settle(state.visits[v]);
      }
    }
    state.visits = std::move(staying);
    std::vector<std::size_t> newcomers;
    newcomers.reserve(listed.size());
    for (const auto& [key, i] : listed) newcomers.push_back(i);
    return newcomers;
  }

  void update(Visit& visit) {
    Car car = problem_.cars[visit.position];
    const std::string name = quote(problem_.drivers[car.driver]);
    // What is left to deliver, written as the need, would have the delivery taken off it twice.
    if (car.energy_kwh && !car.delivered_kwh && !visit.estimated && visit.delivered_kwh > 0 &&
        *car.energy_kwh < visit.need_kwh - kTinyKw) {
      car.energy_kwh = std::min(visit.need_kwh, visit.delivered_kwh + *car.energy_kwh);
      shrunk_.push_back(name);
    }
    const auto charger = chargers_.find(car.charger);
    if (charger == chargers_.end() && !(chargers_.empty() && problem_.site.circuits.empty()))
      unplaced_.push_back(name);
    if (car.arrival > start_) early_.push_back(name);
    controller_.update(visit, car, charger == chargers_.end() ? -1 : charger->second);
    if (visit.estimated) estimated_.push_back(name);
  }

  // What it will lack at its due time; or, of what charging at once would give, when it is expected
  // to leave.
  double shortfall(const Visit& visit, const CarPlan& car) const {
    const int median = visit.deciles[visit.deciles.size() / 2];
    const Time usual = visit.first_plan + median * kSlot;
    const Time leaves = visit.due.value_or(
        visit.stated_departure.value_or(median > 0 && usual > start_ ? usual : start_ + kDay));
    const int slots = whole_slots(std::max<Time>(0, leaves - start_));
    double missing = visit.remaining_kwh();
    if (!visit.due) missing = std::min(missing, slots * visit.power_kw * kSlotHours);
    for (int t = 0; t < std::min<int>(slots, std::ssize(car.kwh)); ++t) missing -= car.kwh[t];
    return missing > kTinyKwh ? missing : 0;
  }

  CarPlan plan_of(const Visit& visit) {
    const Car& given = problem_.cars[visit.position];
    CarPlan car{.driver = visit.driver,
                .arrival = visit.arrival,
                .energy_kwh = visit.need_kwh,
                .estimated = visit.estimated,
                .delivered_kwh = visit.delivered_kwh,
                .power_kw = visit.power_kw,
                .charger = controller_.grid().charger(visit.charger, visit.power_kw),
                .transaction = given.transaction,
                .standing = visit.standing,
                .balance = static_cast<double>(controller_.state().accounts[visit.driver].balance) /
                           Account::kStay,
                .first_plan = visit.first_plan,
                .deadline = deadline_of(visit)};
    car.charger.name = given.charger;
    for (const double kw : visit.kw) {
      if (visit.finished()) break;
      car.kwh.push_back(std::min(kw * kSlotHours, visit.remaining_kwh() - car.planned_kwh));
      car.planned_kwh += car.kwh.back();
    }
    car.allowed_kw = visit.kw;
    car.allowed_kw.resize(visit.open_from.value_or(std::ssize(visit.kw)));
    car.allowed_kw.push_back(visit.open_from ? visit.power_kw : 0);
    const double offer =
        controller_.grid().offer_kw(visit.charger, visit.stated_kw, visit.learned_kw);
    for (double& kw : car.allowed_kw)
      kw = kw == visit.power_kw ? offer : kw * (offer / visit.power_kw);
    car.shortfall_kwh = shortfall(visit, car);
    car.waits =
        visit.standing == Standing::kProtected &&
        (car.planned_kwh < visit.remaining_kwh() - kTinyKwh ||
         std::ssize(car.kwh) > slots_for(visit.remaining_kwh(), visit.power_kw * kSlotHours));
    return car;
  }

  void describe() {
    std::vector<const Visit*> visits;
    for (const Visit& visit : controller_.state().visits) visits.push_back(&visit);
    std::ranges::sort(visits, {}, &Visit::position);
    int slots = 1;
    for (const Visit* visit : visits) {
      const CarPlan& car = summary_.cars.emplace_back(plan_of(*visit));
      const Time last = std::min(car.deadline.value_or(0), start_ + 7 * kDay);
      slots = std::max({slots, static_cast<int>(car.kwh.size()), whole_slots(last - start_)});
      summary_.energy_kwh += car.planned_kwh;
      summary_.shortfall_kwh += car.shortfall_kwh;
      if (car.waits) summary_.status = std::max(summary_.status, PlanStatus::kQueued);
      if (car.shortfall_kwh > 0) summary_.status = PlanStatus::kShortfall;
    }
    const Series& prices = controller_.prices();
    summary_.prices = prices.slots(start_, slots);
    summary_.building_kw = controller_.grid().building_kw(start_, slots);
    summary_.priced_slots =
        start_ < prices.begin() ? 0 : std::clamp(whole_slots(prices.end() - start_), 0, slots);
    add_costs(slots);
  }

  void add_costs(int slots) {
    std::vector<double>& load = summary_.load_kw;
    std::vector<double> at_once(slots);
    load.resize(slots);
    for (const CarPlan& car : summary_.cars) {
      double left = car.planned_kwh / kSlotHours;
      for (int t = 0; t < std::ssize(car.kwh); ++t) {
        load[t] += car.kwh[t] / kSlotHours;
        at_once[t] += std::clamp(left - t * car.power_kw, 0.0, car.power_kw);
      }
    }
    std::vector<double> per_kwh(slots);
    for (int t = 0; t < slots; ++t) {
      const auto cost_of = [&](double kw) {
        return controller_.grid().added_cost(summary_.building_kw[t], kw, summary_.prices[t]);
      };
      summary_.cost += cost_of(load[t]);
      summary_.cost_at_once += cost_of(at_once[t]);
      summary_.peak_kw = std::max(summary_.peak_kw, summary_.building_kw[t] + load[t]);
      if (load[t] > 0) per_kwh[t] = cost_of(load[t]) / (load[t] * kSlotHours);
      if (std::cmp_greater_equal(t, summary_.priced_slots))
        summary_.unpriced_kwh += load[t] * kSlotHours;
    }
    for (CarPlan& car : summary_.cars) {
      for (std::size_t t = 0; t < car.kwh.size(); ++t) car.cost += car.kwh[t] * per_kwh[t];
    }
  }

  void warn() {
    const auto name = [&](const std::vector<std::string>& cars, std::string_view what) {
      if (!cars.empty()) summary_.warnings.push_back(fmt::format("{}: {}.", what, listed(cars)));
    };
    name(estimated_, "The need is estimated from past stays for");
    name(unplaced_, "On no listed charger, and so counted on every circuit and phase");
    name(early_, "Listed with an arrival after the plan's start, and charged all the same");
    name(left_, "Not planned, as the history shows that they have left");
    name(shrunk_, "With no delivered_kwh, a need that fell is read as what is still missing for");
    const Series& prices = controller_.prices();
    if (problem_.prices.empty()) {
      summary_.warnings.emplace_back(
          "There are no prices, so no car waits for one, and costs are 0.");
    } else if (summary_.priced_slots == 0) {
      summary_.warnings.push_back(
          fmt::format("The prices run only from {} to {}, so their nearest day stands in.",
                      summary_.clock.text(prices.begin()), summary_.clock.text(prices.end())));
    }
  }

  const Problem& problem_;
  PlanSummary& summary_;
  Time start_;
  Controller controller_;
  std::vector<Stays> ended_;  // For each driver.
  std::unordered_map<std::string_view, int> chargers_;
  std::vector<std::string> estimated_, unplaced_, early_, left_, shrunk_;  // Cars to warn of.
};

}  // namespace

Time plan_start(const Clock& clock, Time now, std::optional<int> at) {
  // A job started at 23:00 reads its clock some seconds later, and must not lose the slot. Some
  // minutes must not lose the night.
  now = round_down(now, 60);
  const bool just_late = next_plan(clock, now - kSlot, at) < now;
  return next_plan(clock, now, just_late ? std::nullopt : at);
}

PlanSummary plan(const Problem& problem, const Options& options) {
  const Stopwatch watch;
  PlanSummary summary;
  const Stays history = open_summary(problem, options, summary);
  check_cars(problem, options);
  State state;
  if (!problem.accounts.empty())
    state = state_from_json(problem.accounts, summary.drivers, problem.clock);
  state.accounts.resize(summary.drivers.size());
  summary.start = find_start(problem, history, options, state);
  Planner(problem, history, std::move(state), summary).run();
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace covey::charging
