// An instance as a fleet for covey::solve: each car is an agent, and so is the site's meter.
#pragma once

#include <vector>

#include "charge/schedule/instance.h"
#include "covey/fleet.h"

namespace covey::charging {

class FleetModel {
 public:
  FleetModel(const Instance& instance, const Schedule& fixed,
             int slots);  // It uses only the first slots.

  const Fleet& fleet() const { return fleet_; }  // Its objective is objective()'s.
  Schedule schedule(const Plan& plan) const;

 private:
  struct Choice {
    int job = 0;
    std::vector<std::pair<int, int>> variables{};  // Each slot's, of power as a share of the most.
  };

  void add_car(int i, const Remainder& remainder, const Weights& weights, const Ledger& ledger);
  void add_meter(const Weights& weights, const Ledger& ledger);
  void drop_idle_limits();
  int limit(int row, int t) const { return row * slots_ + t; }

  const Instance& instance_;
  const Schedule& fixed_;
  int slots_, aim_row_, solar_row_;
  Fleet fleet_;
  std::vector<Choice> choices_;
};

}  // namespace covey::charging
