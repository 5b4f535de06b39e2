#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/workers.h"
#include "charge/baselines.h"
#include "charge/checks.h"
#include "charge/controller.h"

namespace covey::charging {
namespace {

constexpr Time kPublication = 13 * kHour;  // Of the next day's prices.

using Stays = std::vector<const Stay*>;

Time published_until(const Clock& clock, Time now) {
  return clock.instant(round_down(clock.local(now) + kDay - kPublication, kDay) + kDay);
}

// Lists the stays that get a plan, in the order in which they do.
void choose_stays(const Problem& problem, Stays stays, BacktestSummary& summary) {
  std::ranges::stable_sort(stays, {}, [&](const Stay* stay) {
    return std::pair(stay->arrival, std::string_view(problem.drivers[stay->driver]));
  });
  const Series prices(problem.prices);
  for (const Stay* stay : stays) {
    const Time first_plan = next_plan(problem.clock, stay->arrival, summary.options.at);
    if (first_plan < prices.begin() || first_plan >= prices.end()) {
      ++summary.unpriced;
    } else if (stay->departure <= first_plan || stay->energy_kwh == 0) {
      ++summary.unplanned;
    } else {
      summary.stays.push_back({*stay, first_plan});
    }
  }
}

class Backtest {
 public:
  Backtest(const Problem& problem, const Options& options, Time end, BacktestSummary& summary)
      : problem_(problem),
        options_(options),
        summary_(summary),
        slots_(whole_slots(end - summary.start)),
        controller_(problem, summary.options,
                    {.accounts = std::vector<Account>(problem.drivers.size())}, summary.start,
                    end) {
    summary.limited = controller_.grid().limited();
    summary.prices = controller_.prices().slots(summary.start, slots_);
    summary.building_kw = controller_.grid().building_kw(summary.start, slots_);
    for (int t = 0; t < slots_; ++t) months_.push_back(month_of(problem.clock, time_of(t)));
  }

  // False if it is interrupted.
  bool replay(const Stays& history) {
    // Only the load of slots that have begun is ever looked at.
    for (const Stay* stay : history) controller_.count_at_once(*stay);
    summary_.planned.load_kw.resize(slots_);
    auto ended = history.begin();
    controller_.follow(summary_.start);
    for (int t = 0; t < slots_; ++t) {
      if (options_.interrupt && *options_.interrupt) return false;
      const Time now = time_of(t);
      for (; ended != history.end() && (*ended)->departure <= now; ++ended)
        controller_.learn(**ended);
      if (next_plan(problem_.clock, now, options_.at) == now) {
        const Time priced_until =
            std::min(published_until(problem_.clock, now), controller_.prices().end());
        admit_arrivals(now, priced_until);
        controller_.replan(priced_until, Controller::Proof::kNone);
      }
      run_slot(t);
      if (options_.on_progress && t % kDaySlots == 0)
        options_.on_progress(parked_.size(), summary_.stays.size());
    }
    return true;
  }

  void compare() {
    const Served at_once = first_come(parked_, slots_, {});
    const Served queued =
        first_come(parked_, slots_, controller_.grid().room(summary_.start, slots_));
    for (std::size_t k = 0; k < parked_.size(); ++k) summary_.stays[k].at_once_kwh = queued.kwh[k];
    summary_.on_arrival.load_kw = at_once.load_kw;
    summary_.first_come.load_kw = queued.load_kw;
    for (Policy* policy : {&summary_.planned, &summary_.on_arrival, &summary_.first_come})
      add_up(*policy);
    summary_.cost = summary_.planned.cost;
    summary_.peak_kw = summary_.planned.peak_kw;
    std::vector<double> cheapest = summary_.prices;
    for (int t = 0; t < slots_; ++t) {
      if (summary_.building_kw[t] < 0)
        cheapest[t] = std::min(cheapest[t], controller_.grid().export_per_mwh());
    }
    summary_.least_cost = least_cost(parked_, cheapest);
    summary_.least_monthly_peaks_kw =
        sum_of_monthly_peaks(least_peaks(parked_, summary_.building_kw, months_));
  }

 private:
  Time time_of(int t) const { return summary_.start + t * kSlot; }

  void admit_arrivals(Time now, Time priced_until) {
    for (std::size_t k = parked_.size(); k < summary_.stays.size(); ++k) {
      Replayed& replayed = summary_.stays[k];
      if (replayed.first_plan > now) return;
      const Stay& stay = replayed.stay;
      Visit visit{.driver = stay.driver, .arrival = stay.arrival, .record = &stay, .position = k};
      controller_.update(visit,
                         {.driver = stay.driver,
                          .energy_kwh = stay.energy_kwh,
                          .power_kw = stay.power_kw,
                          .departure = stay.stated_departure,
                          .due = stay.due},
                         stay.charger);
      parked_.push_back({controller_.connection(visit), whole_slots(now - summary_.start),
                         static_cast<double>(stay.departure - summary_.start) / kSlot,
                         stay.energy_kwh});
      controller_.admit(std::move(visit), priced_until);
      replayed.standing = controller_.state().visits.back().standing;
      replayed.deadline = deadline_of(controller_.state().visits.back());
    }
  }

  void run_slot(int t) {
    std::vector<std::pair<std::size_t, double>> draws;
    double& load = summary_.planned.load_kw[t];
    controller_.follow(time_of(t + 1), [&](const Visit& visit, Time, double kwh) {
      draws.emplace_back(visit.position, kwh);
      load += kwh / kSlotHours;
    });
    const double cost =
        controller_.grid().added_cost(summary_.building_kw[t], load, summary_.prices[t]);
    for (const auto& [k, kwh] : draws) summary_.stays[k].cost += cost * kwh / (load * kSlotHours);
    if (time_of(t) >= controller_.prices().end()) summary_.unpriced_kwh += load * kSlotHours;
    std::erase_if(controller_.state().visits, [&](const Visit& visit) {
      if (visit.record->departure > time_of(t + 1)) return false;
      controller_.settle(visit);
      summary_.stays[visit.position].delivered_kwh = visit.delivered_kwh;
      summary_.stays[visit.position].held = visit.held;
      return true;
    });
  }

  double sum_of_monthly_peaks(const std::vector<double>& kw) const {
    std::vector<double> peaks(months_.back() - months_[0] + 2);
    for (int t = 0; t < slots_; ++t) {
      double& peak = peaks[std::max(0, months_[t] - months_[0])];
      peak = std::max(peak, kw[t]);
    }
    return std::accumulate(peaks.begin(), peaks.end(), 0.0);
  }

  void add_up(Policy& policy) const {
    const Grid& grid = controller_.grid();
    std::vector<double> site_kw = summary_.building_kw;
    for (int t = 0; t < slots_; ++t) {
      policy.cost += grid.added_cost(site_kw[t], policy.load_kw[t], summary_.prices[t]);
      policy.energy_kwh += policy.load_kw[t] * kSlotHours;
      site_kw[t] += policy.load_kw[t];
      policy.bill += grid.cost(site_kw[t], summary_.prices[t]);
      policy.peak_kw = std::max(policy.peak_kw, site_kw[t]);
    }
    policy.monthly_peaks_kw = sum_of_monthly_peaks(site_kw);
    policy.bill += summary_.options.demand_charge.value_or(0) * policy.monthly_peaks_kw;
    double needed = 0;
    for (const Parked& stay : parked_) needed += stay.need_kwh;
    if (needed > policy.energy_kwh * (1 + 1e-9)) policy.unserved_kwh = needed - policy.energy_kwh;
  }

  const Problem& problem_;
  const Options& options_;
  BacktestSummary& summary_;
  int slots_;
  Controller controller_;
  std::vector<int> months_;     // Of each slot.
  std::vector<Parked> parked_;  // The stays that have had a plan.
};

}  // namespace

BacktestSummary backtest(const Problem& problem, const Options& options) {
  const Stopwatch watch;
  BacktestSummary summary;
  const Stays history = open_summary(problem, options, summary);
  if (problem.prices.empty()) fail("", "there are no prices. Give at least one.");
  choose_stays(problem, history, summary);
  if (summary.stays.empty()) return summary;
  summary.start = summary.stays[0].first_plan;
  Time end = 0;
  for (const Replayed& each : summary.stays)
    end = std::max(end, round_up(each.stay.departure, kSlot));
  Backtest run(problem, options, end, summary);
  summary.interrupted = !run.replay(history);
  if (summary.interrupted) {
    summary.stays.clear();
    summary.planned = {};
  } else {
    run.compare();
  }
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace covey::charging
