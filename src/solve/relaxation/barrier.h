#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// What an interior point method must know of a direction, from each part of the problem.
struct StepReport {
  double primal = kInfinity, dual = kInfinity;  // The longest steps that stay inside.
  // Σ (s + α ds)(z + β dz) = Σ s z + α × primal_slope + β × dual_slope + α β × curvature.
  double primal_slope = 0, dual_slope = 0, curvature = 0;

  void add(const StepReport& other, double count);
};

// Variables that stay strictly between their bounds. Each bound has a distance s and a multiplier
// z, and Newton's step aims at s z = τ:
//
//   z ds + s dz = τ − s z,   so that   H dv = Σ ±τ / s − (slope of the Lagrangian),   H = Σ z / s.
class Barrier {
 public:
  // Starts the multipliers so that they about match this slope.
  void add(Interval bounds, double value, double slope);

  std::span<const double> values() const { return values_; }
  std::span<double> direction() { return direction_; }
  double bounds() const { return static_cast<double>(sides_.size()); }
  double last_multiplier() const;  // Of the lower bound less that of the upper one.

  // Sets H, and returns Σ s z. The aim becomes τ = 0.
  double linearize(std::span<double> curvatures);
  // τ = target − weight × ds dz, of the direction at hand (Mehrotra). Adds Σ ±τ / s to `right`.
  void aim(double target, double weight, std::span<double> right);
  StepReport measure() const;
  void step(double primal, double dual);

 private:
  struct Side {
    int variable;
    float sign;  // +1 for a lower bound.
    double distance, inverse, multiplier, aim;

    double change(double move) const { return (aim - multiplier * move) * inverse - multiplier; }
  };

  std::vector<double> values_, direction_;
  std::vector<Side> sides_;
};

// A start for a row's slack: its activity, moved inside the sides.
double inside(Interval sides, double activity);

// The least of slope × v within the range. On an open side, a slope that is dust counts at `value`.
double least_product(double slope, Interval range, double value);

}  // namespace covey::fleet
