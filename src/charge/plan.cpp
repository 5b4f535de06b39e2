#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/threads.h"
#include "base/workers.h"
#include "charge/accounts/rule.h"
#include "charge/checks.h"
#include "charge/clock.h"
#include "charge/schedule/dispatch.h"

namespace covey::charging {
namespace {

void check_cars(const Problem& problem, Time start, const Options& options) {
  for (std::size_t i = 0; i < problem.cars.size(); ++i) {
    const Car& car = problem.cars[i];
    const auto refuse = [&](std::string_view fault) {
      fail(fmt::format("car {}", i), "{}. Correct it, or leave the car out.", fault);
    };
    if (car.driver < 0 || car.driver >= std::ssize(problem.drivers)) refuse("it has no driver");
    if (car.arrival && (car.arrival > start || car.arrival < 0))
      refuse("it has not arrived by the plan's start");
    if (options.on_arrival && !car.arrival) refuse("it has no arrival, which --on-arrival needs");
    for (const double kwh : {car.energy_kwh, car.delivered_kwh.value_or(0)}) {
      if (const auto fault = energy_fault(kwh, options)) refuse(*fault);
    }
    if (car.promise && car.promise->certified() &&
        !(car.promise->deadline >= 0 && car.promise->deadline <= start + 10 * kDay)) {
      refuse("it is certified, but has no deadline within 10 days");
    }
  }
}

// Whether it is declared, or evident: an arrival sets the start, and no other car has had to wait.
bool plans_on_arrival(const Problem& problem, Time start, const Options& options) {
  const auto prompt = [&](const Car& car) { return car.promise || car.arrival > start - kSlot; };
  return options.on_arrival ||
         (!options.at && problem.now_guessed && std::ranges::all_of(problem.cars, prompt));
}

double remaining_kwh(const CarPlan& car) {
  return std::max(0.0, car.energy_kwh - car.delivered_kwh);
}

std::vector<Request> make_requests(const Problem& problem, const PlanSummary& summary) {
  std::vector<Request> requests;
  for (std::size_t i = 0; i < summary.cars.size(); ++i) {
    const CarPlan& car = summary.cars[i];
    const bool behind = slots_for(remaining_kwh(car), summary.options) >
                        slots_for(problem.cars[i].reserved_kwh, summary.options);
    const Standing earlier = behind ? Standing::kBehind : Standing::kKept;
    requests.push_back({&car.promise, remaining_kwh(car), car.arrival.value_or(summary.start),
                        car.carried ? earlier : Standing::kNew});
  }
  return requests;
}

// Adds one car's grant to its own figures and the fleet's.
void settle(Grant grant, CarPlan& car, PlanSummary& summary) {
  car.slots = std::move(grant.on);
  car.shortfall_kwh = grant.shortfall_kwh;
  Promise& promise = car.promise;
  if (promise.certified() && car.shortfall_kwh > 0) {
    promise.verdict = Verdict::kLimit;
    promise.lost = summary.start;
  }
  for (std::size_t k = 0; k < car.slots.size(); ++k) {
    const double kwh = drawn_kwh(remaining_kwh(car), k, summary.options);
    car.planned_kwh += kwh;
    car.cost += kwh * summary.prices[car.slots[k]] / 1000;
    summary.cost_at_once += kwh * summary.prices[k] / 1000;
    if (std::cmp_greater_equal(car.slots[k], summary.priced_slots)) summary.unpriced_kwh += kwh;
  }
  if (promise.certified()) {
    ++summary.certified;
    summary.expected_misses += promise.epsilon;
    summary.likely_misses += (promise.left_early + 1.0) / (promise.stays + 1.0);
  } else {
    const int slots = slots_for(remaining_kwh(car), summary.options);
    car.waits = slots > std::ssize(car.slots) || (slots > 0 && car.slots.back() >= slots);
  }
  summary.cost += car.cost;
  summary.energy_kwh += car.planned_kwh;
  summary.shortfall_kwh += car.shortfall_kwh;
  if (car.waits) summary.status = std::max(summary.status, PlanStatus::kQueued);
  if (car.shortfall_kwh > 0) summary.status = PlanStatus::kShortfall;
}

void add_load(PlanSummary& summary) {
  std::vector<int> on(summary.prices.size());
  int used = 1;
  for (const CarPlan& car : summary.cars) {
    for (const int t : car.slots) ++on[t];
    if (!car.slots.empty()) used = std::max(used, car.slots.back() + 1);
    if (car.promise.certified())
      used = std::max(used, whole_slots(car.promise.deadline.value_or(0) - summary.start));
  }
  summary.prices.resize(used);
  summary.priced_slots = std::min<std::size_t>(summary.priced_slots, used);
  for (int t = 0; t < used; ++t) summary.load_kw.push_back(load_kw(on[t], summary.options));
  summary.peak_kw = std::ranges::max(summary.load_kw);
}

}  // namespace

Time plan_start(const Problem& problem, const Options& options) {
  if (problem.now < 0 || problem.now > kLastTime)
    fail("", "now is {}. Give seconds since 1970, before the year 2100.", problem.now);
  if (!options.at) return round_up(problem.now, kSlot);
  // A job started at 23:00 reads its clock some seconds later. Some minutes must not lose the
  // night.
  const Time now = round_down(problem.now, 60);
  const bool just_late = next_plan(problem.clock, now - kSlot, options.at) < now;
  return next_plan(problem.clock, now, problem.under_way || just_late ? std::nullopt : options.at);
}

PlanSummary plan(const Problem& problem, const Options& options) {
  const Stopwatch watch;
  PlanSummary summary;
  const std::vector<std::vector<Stay>> history = open_summary(problem, options, summary);
  const Time start = summary.start = plan_start(problem, options);
  const Tariff tariff(problem.prices);
  if (start < tariff.begin() || start >= tariff.end()) {
    fail("",
         "the plan starts at {}, but the prices run from {} to {}. Give newer prices, or --now.",
         problem.clock.text(start), problem.clock.text(tariff.begin()),
         problem.clock.text(tariff.end()));
  }
  check_cars(problem, start, options);

  const bool on_arrival = plans_on_arrival(problem, start, options);
  const bool daily = next_plan(problem.clock, start, options.at) == start;
  summary.rule = rule_text(daily ? options.at : std::nullopt, on_arrival);
  summary.last_plan = problem.last_plan;
  const Rule rule(problem.clock, options);
  summary.cars.resize(problem.cars.size());
  Threads(options.threads).for_each(problem.cars.size(), [&](std::size_t i, int) {
    const Car& car = problem.cars[i];
    // A second look, even at a car that was refused, would spend epsilon and beta again.
    summary.cars[i] = {
        car.driver,
        car.arrival,
        car.energy_kwh,
        car.delivered_kwh.value_or(0),
        car.promise ? *car.promise
                    : rule.promise(history[car.driver], car, start, problem.last_plan, on_arrival),
        car.promise.has_value()};
  });

  Dispatch result = dispatch(make_requests(problem, summary), start, tariff, tariff.end(), options);
  summary.prices = std::move(result.prices);
  summary.priced_slots = whole_slots(tariff.end() - start);
  for (std::size_t i = 0; i < summary.cars.size(); ++i)
    settle(std::move(result.grants[i]), summary.cars[i], summary);
  add_load(summary);
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace covey::charging
