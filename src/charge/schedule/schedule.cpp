#include "charge/schedule/schedule.h"

#include <algorithm>
#include <stdexcept>

#include "charge/schedule/fleet_model.h"
#include "charge/schedule/priority_list.h"
#include "covey/solve.h"

namespace covey::charging {
namespace {

constexpr double kGap = 0.003;            // With what join_spells() may add, half a percent.
constexpr std::size_t kMostSolved = 100;  // Jobs.
constexpr double kMostSeconds = 1;
constexpr int kSpareSlots = 8;

// No schedule is better than each job's own best, with all the solar to itself.
double simple_bound(const Instance& instance, const Schedule& fixed) {
  const Weights weights(instance);
  const Ledger ledger(instance, fixed);
  double bound = 0;
  std::vector<std::pair<double, double>> offers;  // A weight, and the kW at it.
  for (std::size_t i = 0; i < instance.jobs.size(); ++i) {
    const Job& job = instance.jobs[i];
    const Remainder remainder(job, fixed[i]);
    if (remainder.kwh == 0) continue;
    offers.assign(1, {weights.of(job, instance.slots()) * remainder.kwh_per_kw, kInfinity});
    for (int t = 0; t < instance.slots(); ++t) {
      const double kw = std::min(ledger.room(job.connection, t), job.connection.power_kw);
      if (fixed[i][t] > 0 || kw < job.connection.min_kw - kTinyKw) continue;
      const double gain = ledger.surplus(t) > 0 ? weights.solar_gain(t) * kSlotHours : 0;
      offers.emplace_back(weights.of(job, t) * remainder.kwh_per_kw - gain, kw);
    }
    std::ranges::sort(offers);
    double left = remainder.kw_slots;
    double spare = job.connection.modulates() ? job.connection.min_kw : 0;
    for (const auto& [weight, kw] : offers) {
      const double taken = std::min(kw, weight < 0 ? left + spare : std::max(0.0, left));
      bound += weight * taken;
      left -= taken;
    }
  }
  return bound;
}

// Whether it has what is fixed, fits the limits, and offers no job a whole slot too much.
bool still_serves(const Instance& instance, const Schedule& fixed, const Schedule& earlier) {
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    const Job& job = instance.jobs[i];
    double kwh = 0;
    for (int t = 0; t < instance.slots(); ++t) {
      const double kw = earlier[i][t];
      const bool is_fixed = fixed[i][t] > 0 || job.standing == Standing::kProtected;
      if (is_fixed && kw != fixed[i][t]) return false;
      if (kw == 0) continue;
      if (kw < job.connection.min_kw || kw > job.connection.power_kw ||
          kwh > job.need_kwh - kTinyKw)
        return false;
      kwh += kw * kSlotHours;
    }
  }
  return Ledger(instance, earlier).holds();
}

// A backtest plans thousands of times, and must do just as a plan does. So the list alone serves
// where it is near the best: for like chargers under one limit, and for any under none.
bool needs_solver(const Instance& instance) {
  const auto is_due = [](const Job& job) { return job.standing == Standing::kDue; };
  const auto is_odd = [&](const Job& job) {
    return job.connection.modulates() ||
           job.connection.power_kw != instance.jobs[0].connection.power_kw;
  };
  return instance.room.size() > 1 ||
         (!instance.room.empty() && std::ranges::any_of(instance.jobs, is_odd)) ||
         std::ranges::any_of(instance.jobs, is_due) || std::ranges::max(instance.surplus) > 0 ||
         Weights(instance).peak_may_pay();
}

// The solver's slots end a little after every job's time, and after the list's last.
int slots_in_play(const Instance& instance, const Schedule& listed) {
  int slots = 0;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (instance.jobs[i].standing == Standing::kProtected) continue;
    double kwh = 0;
    for (int t = 0; t < instance.slots(); ++t) {
      if (listed[i][t] > 0) slots = std::max(slots, t + 1);
      kwh += listed[i][t] * kSlotHours;
    }
    const bool served = kwh > instance.jobs[i].need_kwh - kTinyKw;
    slots = std::max(slots, served ? instance.jobs[i].ready : instance.slots());
  }
  return std::min(instance.slots(), slots + kSpareSlots);
}

double gap_of(double high, double low) {
  return std::max(0.0, high - low) / std::max({std::abs(high), std::abs(low), 1e-9});
}

}  // namespace

Scheduled schedule(const Instance& instance, const ScheduleOptions& options) {
  auto [fixed, best] = list_schedule(instance);
  double value = objective(instance, fixed, best);
  double bound = simple_bound(instance, fixed);
  bool kept = false;
  if (options.earlier && still_serves(instance, fixed, *options.earlier)) {
    const double earlier = objective(instance, fixed, *options.earlier);
    kept = gap_of(earlier, value) <= kGap;
    if (kept) std::tie(best, value) = std::pair(*options.earlier, earlier);
  }
  const bool open = gap_of(value, bound) > kGap && instance.jobs.size() <= kMostSolved;
  const bool improve = open && !kept && (options.daily || needs_solver(instance));
  if (improve || (open && options.prove)) {
    // Few agents share many limits, and nothing is private: one model is several times as fast.
    const FleetModel model(instance, fixed, slots_in_play(instance, best));
    const SolveSummary solved = solve(model.fleet(), {.method = SolveMethod::kCentral,
                                                      .gap = kGap,
                                                      .time_limit = kMostSeconds,
                                                      .threads = options.threads});
    bound = std::max(bound, solved.bound.value_or(bound));
    if (improve && solved.usable() && solved.objective < value) {
      Schedule better = model.schedule(solved.plan);
      if (Ledger(instance, better).holds()) best = std::move(better);
    }
  }
  if (!kept) {
    // It weighs each car alone, and so can misjudge solar that cars share.
    Schedule joined = best;
    join_spells(instance, fixed, joined);
    if (std::ranges::max(instance.surplus) == 0 ||
        gap_of(objective(instance, fixed, joined), objective(instance, fixed, best)) <=
            kJoinAllowance)
      best = std::move(joined);
    fill_last_slots(instance, best);
  }
  if (!Ledger(instance, best).holds()) throw std::logic_error("a charging schedule breaks a limit");
  value = objective(instance, fixed, best);
  return {std::move(best), gap_of(value, bound)};
}

}  // namespace covey::charging
