#include "charge/schedule/instance.h"

#include <algorithm>

namespace covey::charging {
namespace {

// In usual prices of a kWh. Each outweighs the one before: prices, then lateness, then the peak,
// then a stated departure, then a due time.
constexpr double kEarlier = 1e-5;  // For each slot, which settles ties.
constexpr double kLate = 1;
constexpr double kPeak = 100;  // For a kW: four days of it.
// In weights of a kW of peak, which can deliver as little as a quarter of a kWh.
constexpr double kPastLatest = 8;
constexpr double kPastDue = 32;

constexpr int kLeastSpan = 4;  // Slots over which lateness doubles.

}  // namespace

Weights::Weights(const Instance& instance) : instance_(instance) {
  for (const double price : instance.prices) scale_ += std::abs(price);
  scale_ = std::max(scale_ / instance.slots(), 1.0) / 1000;
  dearest_ = std::ranges::max(instance.prices) / 1000;
  peak_ = instance.demand_charge.value_or(kPeak * scale_);
}

double Weights::of(const Job& job, int t) const {
  double weight = 0;
  if (t < job.ready && t < instance_.slots()) {
    weight = instance_.prices[t] / 1000 + kEarlier * scale_ * t;
  } else {
    const double late = std::max(0, t - job.ready);
    weight = dearest_ + kLate * scale_ * (1 + late / std::max(kLeastSpan, job.likely - job.ready));
  }
  if (t < job.latest) return weight;
  return weight + std::max(peak_, kPeak * scale_) *
                      (job.standing == Standing::kDue ? kPastDue : kPastLatest);
}

bool Weights::peak_may_pay() const {
  constexpr double kNightHours = 12;
  return instance_.demand_charge > 0.0 && peak_ < kNightHours * scale_;
}

double Weights::solar_gain(int t) const {
  return std::max(0.0, instance_.prices[t] - instance_.export_per_mwh) / 1000;
}

Remainder::Remainder(const Job& job, const std::vector<double>& fixed) {
  if (job.standing == Standing::kProtected) return;
  kwh = job.need_kwh;
  for (const double kw : fixed) kwh -= kw * kSlotHours;
  if (kwh < kTinyKw) kwh = 0;
  kw_slots = kwh / kSlotHours;
  if (job.connection.modulates() || kwh == 0) return;
  kw_slots = std::max(1, slots_for(kwh, job.connection.slot_kwh())) * job.connection.power_kw;
  kwh_per_kw = kwh / kw_slots;
}

double objective(const Instance& instance, const Schedule& fixed, const Schedule& schedule) {
  const Weights weights(instance);
  const Ledger before(instance, fixed);
  std::vector<double> load(instance.slots());
  double total = 0;
  for (std::size_t i = 0; i < instance.jobs.size(); ++i) {
    const Job& job = instance.jobs[i];
    const Remainder remainder(job, fixed[i]);
    double left = remainder.kw_slots;
    for (int t = 0; t < instance.slots(); ++t) {
      const double kw = std::min(left, schedule[i][t] - fixed[i][t]);
      if (kw <= 0) continue;
      total += weights.of(job, t) * kw * remainder.kwh_per_kw;
      load[t] += kw;
      left -= kw;
    }
    if (left > kTinyKw) total += weights.of(job, instance.slots()) * left * remainder.kwh_per_kw;
  }
  double excess = 0;
  for (int t = 0; t < instance.slots(); ++t) {
    total -= weights.solar_gain(t) * std::min(load[t], before.surplus(t)) * kSlotHours;
    excess = std::max(excess, load[t] - std::max(0.0, before.aim_room(t)));
  }
  return total + weights.peak() * excess;
}

Ledger::Ledger(const Instance& instance, const Schedule& schedule) : Ledger(instance) {
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    for (int t = 0; t < instance.slots(); ++t) {
      if (schedule[i][t] > 0) add(instance.jobs[i].connection, t, schedule[i][t]);
    }
  }
}

void Ledger::add(const Connection& connection, int t, double kw) {
  for (const auto& [row, per_kw] : connection.uses) room_[row][t] -= per_kw * kw;
  aim_room_[t] -= kw;
  surplus_[t] -= kw;
}

double Ledger::room(const Connection& connection, int t) const {
  double kw = kInfinity;
  for (const auto& [row, per_kw] : connection.uses) kw = std::min(kw, room_[row][t] / per_kw);
  return kw;
}

bool Ledger::holds() const {
  constexpr double kTolerance = 1e-4;  // A tenth of a watt.
  return std::ranges::all_of(
      room_, [](const std::vector<double>& kw) { return std::ranges::min(kw) >= -kTolerance; });
}

}  // namespace covey::charging
