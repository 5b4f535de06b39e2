// One moment's scheduling problem. With p[i][t] the kW of job i in slot t:
//
//   minimize    Σ weight(i, t) × its kWh  +  weight of what is unserved  −  solar used
//               + peak_weight × the kW by which the aim is passed
//   subject to  p[i][t] = 0, or min_kw ≤ p[i][t] ≤ power_kw;   Σ use × p ≤ room in each row and
//   slot.
//
// Protected jobs and floors are placed first, by rule, and are no part of the choice.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "charge/clock.h"

namespace covey::charging {

inline constexpr double kTinyKw = 1e-7;
inline constexpr double kTinyKwh = 1e-5;  // A shortfall this small is a solver's tolerance.

inline int slots_for(double kwh, double slot_kwh) {
  return static_cast<int>(std::ceil(kwh / slot_kwh - kTinyKw));
}

struct Connection {
  struct Use {
    int row = 0;
    double per_kw = 1;  // Reserved, for each kW that is planned.
  };

  double power_kw = 0;
  double min_kw = 0;  // As much, for a charger that is on or off.
  std::vector<Use> uses{};

  bool modulates() const { return min_kw < power_kw; }
  double slot_kwh() const { return power_kw * kSlotHours; }
};

// Its times are slots from the start.
struct Job {
  static constexpr int kNever = std::numeric_limits<int>::max();

  Connection connection;
  Standing standing = Standing::kProtected;
  double need_kwh = 0;
  double floor_kwh = 0;
  int ready = 0;        // Before this only prices count; after it, only how late it is.
  int likely = 0;       // By this it may well have left.
  int latest = kNever;  // To be full by this, it may pass the aim.
  int expected = 0;     // By this it has left as often as not.
};

struct Instance {
  std::vector<double> prices;             // Per MWh, for each slot.
  std::vector<std::vector<double>> room;  // kW, for each row and slot.
  std::vector<double> aim_room;           // kW under the aim. It may be infinite.
  std::vector<double> surplus;            // kW of solar that the building does not use.
  double export_per_mwh = 0;
  std::optional<double> demand_charge{};
  std::vector<Job> jobs{};  // In order of arrival.

  int slots() const { return static_cast<int>(prices.size()); }
};

using Schedule = std::vector<std::vector<double>>;  // kW, for each job and slot.

// The objective's coefficients, in currency.
class Weights {
 public:
  explicit Weights(const Instance& instance);

  double of(const Job& job, int t) const;  // For a kWh. At t = slots(), one that is unserved.
  double solar_gain(int t) const;          // For a kWh that is used, and not exported.
  double peak() const { return peak_; }    // For a kW above the aim.
  bool peak_may_pay() const;  // Whether a night of low prices could be worth a higher peak.

 private:
  const Instance& instance_;
  double scale_ = 0;  // A usual price of a kWh.
  double dearest_ = 0, peak_ = 0;
};

// What a job has left to choose, once `fixed` is placed.
struct Remainder {
  Remainder(const Job& job, const std::vector<double>& fixed);

  double kwh = 0;
  // A charger that is on or off takes whole slots, and each is costed for an equal share of the
  // kWh.
  double kw_slots = 0;
  double kwh_per_kw = kSlotHours;
};

double objective(const Instance& instance, const Schedule& fixed, const Schedule& schedule);

// The room that a schedule leaves.
class Ledger {
 public:
  explicit Ledger(const Instance& instance)
      : room_(instance.room), aim_room_(instance.aim_room), surplus_(instance.surplus) {}
  Ledger(const Instance& instance, const Schedule& schedule);

  void add(const Connection& connection, int t, double kw);  // Or take away.

  double room(const Connection& connection, int t) const;  // The most kW that the limits allow it.
  double room(int row, int t) const { return room_[row][t]; }
  double aim_room(int t) const { return aim_room_[t]; }
  double surplus(int t) const { return std::max(0.0, surplus_[t]); }
  bool holds() const;  // Whether every limit does.

 private:
  std::vector<std::vector<double>> room_;
  std::vector<double> aim_room_, surplus_;
};

}  // namespace covey::charging
