#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "base/fail.h"
#include "base/threads.h"
#include "base/workers.h"
#include "charge/accounts/rule.h"
#include "charge/checks.h"
#include "charge/clock.h"
#include "charge/schedule/dispatch.h"

namespace covey::charging {
namespace {

constexpr Time kPricesPublished = 13 * kHour;
constexpr Time kDaylightBegins = 6 * kHour;
constexpr Time kDaylightEnds = 18 * kHour;

bool interrupted(const Options& options) {
  return options.interrupt != nullptr && *options.interrupt;
}

// Gives each stay the promise that its driver's earlier stays allowed.
void make_promises(const std::vector<std::vector<Stay>>& history, const Tariff& tariff,
                   const Options& options, BacktestSummary& summary) {
  const Rule rule(summary.clock, options);
  std::vector<std::vector<Replayed>> replayed(history.size());
  std::vector<std::size_t> unpriced(history.size());
  Threads(options.threads).for_each(history.size(), [&](std::size_t driver, int) {
    std::vector<Rule::Sample> past;
    for (const Stay& stay : history[driver]) {
      if (interrupted(options)) return;
      const Rule::Sample now = rule.sample(stay, {options.at});
      if (!now.planned) continue;
      if (now.start < tariff.begin() || now.start >= tariff.end()) {
        ++unpriced[driver];
      } else if (now.known) {
        replayed[driver].push_back({stay, rule.promise(past, now)});
      }
      past.push_back(now);
    }
  });
  for (std::size_t driver = 0; driver < history.size(); ++driver) {
    summary.unpriced += unpriced[driver];
    summary.unplanned += history[driver].size() - replayed[driver].size() - unpriced[driver];
    std::ranges::move(std::exchange(replayed[driver], {}), std::back_inserter(summary.stays));
  }
  // By name last, so that the order of the log's rows changes nothing.
  std::ranges::stable_sort(summary.stays, {}, [&](const Replayed& entry) {
    return std::tie(entry.stay.arrival, summary.drivers[entry.stay.driver]);
  });
}

// A car that is plugged in and not yet full.
struct Visit {
  Replayed* entry = nullptr;
  int slots = 0;
  int done = 0;
  double delivered_kwh = 0;
  double cost = 0;
  bool on = false;
  std::vector<Time> plan{};  // Its slots to come, the last first.
};

// Steps through the slots in which any car is waiting. `choose(now, cars, fresh, left)` switches
// each on or off: the last `fresh` are new, and `left` says that one has gone without its charge.
// `finish(car)` sees each as it goes.
template <class Choose, class Finish>
Policy replay(std::vector<Replayed>& stays, const Clock& clock, const Tariff& tariff,
              const Options& options, Choose choose, Finish finish) {
  Policy policy;
  policy.daily_kw.resize(kDaySlots);
  std::vector<Visit> cars;
  const auto close = [&](const Visit& car) {
    const double missing = std::max(0.0, car.entry->stay.energy_kwh - car.delivered_kwh);
    const bool unready = missing > 1e-8 * options.power_kw;
    policy.cost += car.cost;
    policy.energy_kwh += car.delivered_kwh;
    policy.unserved_kwh += unready ? missing : 0;
    if (car.entry->promise.certified()) {
      policy.certified_cost += car.cost;
      policy.certified_kwh += car.delivered_kwh;
      policy.certified_unready += unready ? 1 : 0;
    }
    finish(car);
  };
  const Time first = stays[0].promise.made;
  const double days = std::floor((stays.back().promise.made - first) / kDay) + 1;
  bool left = false;
  auto next = stays.begin();
  for (Time now = first; (next != stays.end() || !cars.empty()) && !interrupted(options);
       now += kSlot) {
    if (cars.empty()) now = next->promise.made;
    const std::size_t old = cars.size();
    for (; next != stays.end() && next->promise.made <= now; ++next)
      cars.push_back({&*next, slots_for(next->stay.energy_kwh, options)});
    choose(now, cars, cars.size() - old, std::exchange(left, false));

    const double price = tariff.slots(now, 1, tariff.end())[0] / 1000;
    double& mean_kw = policy.daily_kw[modulo(clock.local(now), kDay) / kSlot];
    int on = 0;
    for (Visit& car : cars) {
      if (!car.on) continue;
      const Stay& stay = car.entry->stay;
      const double kwh = std::min(drawn_kwh(stay.energy_kwh, car.done++, options),
                                  options.power_kw * (stay.departure - now) / kHour);
      car.delivered_kwh += kwh;
      car.cost += kwh * price;
      mean_kw += kwh * kHour / kSlot / days;
      if (now >= tariff.end()) policy.unpriced_kwh += kwh;
      ++on;
    }
    policy.peak_kw = std::max(policy.peak_kw, load_kw(on, options));
    std::erase_if(cars, [&](const Visit& car) {
      if (car.done < car.slots && car.entry->stay.departure > now + kSlot) return false;
      left = left || car.done < car.slots;
      close(car);
      return true;
    });
  }
  return policy;
}

// covey's own policy.
class Planner {
 public:
  Planner(const Clock& clock, const Tariff& tariff, const Options& options)
      : clock_(clock), tariff_(tariff), options_(options) {}

  void operator()(Time now, std::vector<Visit>& cars, std::size_t fresh, bool left) {
    const Time published =
        clock_.instant(round_down(reached(clock_, now) - kPricesPublished, kDay) + 2 * kDay);
    const bool news = published != known_;
    const bool limited = options_.limit_kw < kInfinity;
    if (options_.at ? next_plan(clock_, now, options_.at) == now
                    : fresh > 0 || news || (left && limited)) {
      known_ = published;
      // With no limit and the same prices, the others' plans are still their best.
      const std::size_t count = limited || news ? cars.size() : fresh;
      replan(now, std::span(cars).last(count));
    }
    for (Visit& car : cars) {
      car.on = !car.plan.empty() && car.plan.back() == now;
      if (car.on) car.plan.pop_back();
    }
  }

 private:
  void replan(Time now, std::span<Visit> cars) const {
    std::vector<Request> requests;
    for (const Visit& car : cars) {
      const auto& [stay, promise, delivered_kwh, cost] = *car.entry;
      requests.push_back({&promise, stay.energy_kwh - car.done * slot_kwh(options_), stay.arrival,
                          promise.made < now ? Standing::kKept : Standing::kNew});
    }
    const Dispatch result = dispatch(requests, now, tariff_, known_, options_);
    for (std::size_t i = 0; i < cars.size(); ++i) {
      const auto& [on, shortfall_kwh] = result.grants[i];
      Promise& promise = cars[i].entry->promise;
      if (promise.certified() && shortfall_kwh > 0) {
        if (promise.made < now) throw std::logic_error("a promise was broken. Please report this.");
        promise.verdict = Verdict::kLimit;
      }
      cars[i].plan.resize(on.size());
      std::ranges::transform(on, cars[i].plan.rbegin(), [&](int t) { return now + t * kSlot; });
    }
  }

  const Clock& clock_;
  const Tariff& tariff_;
  const Options& options_;
  Time known_ = 0;
};

// Switches on the `most` cars whose deadlines are nearest. An uncertified car's is when it would
// be full if it charged at once.
void earliest_first(std::vector<Visit>& cars, std::size_t most) {
  std::vector<std::pair<Time, Visit*>> queue;
  for (Visit& car : cars) {
    car.on = cars.size() <= most;
    const Promise& promise = car.entry->promise;
    const Time full = promise.made + car.slots * kSlot;
    if (!car.on)
      queue.emplace_back(promise.certified() ? promise.deadline.value_or(full) : full, &car);
  }
  if (queue.empty()) return;
  std::ranges::nth_element(queue, queue.begin() + most);
  for (const auto& [deadline, car] : std::span(queue).first(most)) car->on = true;
}

void count(BacktestSummary& summary) {
  for (const Replayed& entry : summary.stays) {
    const Time hour = modulo(summary.clock.local(entry.stay.arrival), kDay);
    Tally& tally = hour >= kDaylightBegins && hour < kDaylightEnds ? summary.day : summary.night;
    ++tally.stays;
    tally.certified += entry.promise.certified() ? 1 : 0;
    tally.missed += entry.missed() ? 1 : 0;
  }
  summary.certified = summary.day.certified + summary.night.certified;
  summary.missed = summary.day.missed + summary.night.missed;
  const Policy& ours = summary.planned;
  summary.cost = ours.cost;
  summary.peak_kw = ours.peak_kw;
  summary.unpriced_kwh = ours.unpriced_kwh;
  // By the kWh, so that charge which a car left without is no saving.
  const Policy& plain = summary.on_arrival;
  if (ours.certified_kwh > 0 && plain.certified_cost != 0) {
    const double before = plain.certified_cost / plain.certified_kwh;
    summary.saving = (before - ours.certified_cost / ours.certified_kwh) / std::abs(before);
  }
}

void compare_policies(const Tariff& tariff, const Options& options, BacktestSummary& summary) {
  std::size_t done = 0;
  summary.planned = replay(summary.stays, summary.clock, tariff, options,
                           Planner(summary.clock, tariff, options), [&](const Visit& car) {
                             car.entry->delivered_kwh = car.delivered_kwh;
                             car.entry->cost = car.cost;
                             if (options.on_progress)
                               options.on_progress(++done, summary.stays.size());
                           });
  const auto by_deadline = [&](std::vector<Replayed>& stays, std::size_t most) {
    const auto choose = [most](Time, std::vector<Visit>& cars, std::size_t, bool) {
      earliest_first(cars, most);
    };
    return replay(stays, summary.clock, tariff, options, choose, [](const Visit&) {});
  };
  summary.from_arrival = summary.on_arrival = by_deadline(summary.stays, summary.stays.size());
  summary.earliest_deadline = by_deadline(summary.stays, sockets(options));
  if (!options.at) return;
  std::vector<Replayed> unplanned = summary.stays;
  for (Replayed& entry : unplanned)
    entry.promise.made = std::max(tariff.begin(), round_up(entry.stay.arrival, kSlot));
  summary.from_arrival = by_deadline(unplanned, unplanned.size());
}

}  // namespace

BacktestSummary backtest(const Problem& problem, const Options& options) {
  const Stopwatch watch;
  BacktestSummary summary;
  const std::vector<std::vector<Stay>> history = open_summary(problem, options, summary);
  summary.rule = rule_text(options.at, !options.at);
  const Summary opened = summary;
  const Tariff tariff(problem.prices);
  make_promises(history, tariff, options, summary);
  if (!summary.stays.empty()) compare_policies(tariff, options, summary);
  if (interrupted(options)) {
    summary = {};
    static_cast<Summary&>(summary) = opened;
    summary.interrupted = true;
  } else if (summary.stays.empty() && summary.unpriced > 0) {
    fail("",
         "no stay is within the prices, which run from {} to {}. Give prices for the log's dates.",
         problem.clock.text(tariff.begin()), problem.clock.text(tariff.end()));
  }
  count(summary);
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace covey::charging
