// Runs a site through time. A plan and a backtest both drive one of these, and so do the same.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "charge/accounts/habits.h"
#include "charge/accounts/state.h"
#include "charge/schedule/grid.h"

namespace covey::charging {

class Controller {
 public:
  // It will plan from `first` to `last`. The options are settled, and the state has each driver.
  Controller(const Problem& problem, const Options& options, State state, Time first, Time last);

  State& state() { return state_; }
  const Grid& grid() const { return grid_; }
  const Series& prices() const { return prices_; }
  Connection connection(const Visit& visit) const;

  void learn(const Stay& ended) { habits_.learn(ended); }

  // Adds to the load that charging at once would have drawn, which sets the aim for the peak.
  void count_at_once(const Stay& stay);

  // Takes the chargers along the last schedule to `until`, and tells `draw` each visit's kWh in
  // each slot. A visit with a record leaves when that says.
  using Draw = std::function<void(const Visit&, Time slot, double kwh)>;
  void follow(Time until, const Draw& draw = {});

  void settle(const Visit& gone);

  // Takes what is known of a car now. For a new one, admit() then decides how it stands.
  void update(Visit& visit, const Car& car, int charger);
  void admit(Visit visit, Time priced_until);

  struct Replanned {
    double aim_kw = kInfinity;
    double gap = 0;
  };
  enum class Proof { kNone, kWanted };  // Of the gap. It changes no schedule.
  Replanned replan(Time priced_until, Proof proof);

  // Leaves each charger on after its last slot, from when the limits have room for good.
  void open_chargers();

 private:
  Time now() const { return state_.start.value_or(0); }
  Job job_of(const Visit& visit) const;
  double aim_kw(const std::vector<double>& building, const std::vector<Job>& jobs) const;

  const Clock& clock_;
  Options options_;
  Grid grid_;
  Series prices_;
  Habits habits_;
  State state_;
  bool rethink_ = true;  // Whether a car has come since the last schedule.

  // For each slot from `origin_`.
  Time origin_;
  std::vector<double> building_kw_;
  std::vector<std::int64_t> at_once_watts_;  // Whole, so that the order of adding has no effect.
};

// The ready-by time of a car that may wait, or when it is due.
std::optional<Time> deadline_of(const Visit& visit);

}  // namespace covey::charging
