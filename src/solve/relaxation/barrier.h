#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "solve/presolve/program.h"
#include "solve/relaxation/lanes.h"

namespace covey::fleet {

// What an interior point method must know of a direction, from each part of the problem.
template <class Real>
struct Steps {
  Real primal = kInfinity, dual = kInfinity;  // The longest steps that stay inside.
  // Σ (s + α ds)(z + β dz) = Σ s z + α × primal_slope + β × dual_slope + α β × curvature.
  Real primal_slope = 0, dual_slope = 0, curvature = 0;

  void add(const Steps& other, double count) {
    primal = lesser(primal, other.primal);
    dual = lesser(dual, other.dual);
    primal_slope += count * other.primal_slope;
    dual_slope += count * other.dual_slope;
    curvature += count * other.curvature;
  }
};
using StepReport = Steps<double>;

// Variables that stay strictly between their bounds. Each bound has a distance s and a multiplier
// z, and Newton's step aims at s z = τ:
//
//   z ds + s dz = τ − s z,   so that   H dv = Σ ±τ / s − (slope of the Lagrangian),   H = Σ z / s.
template <class Real>
class Barrier {
 public:
  void reserve(int variables);
  // Starts the multipliers so that they about match this slope.
  void add(Interval bounds, double value, double slope);
  Real last_multiplier() const;  // Of the lower bound less that of the upper one.

  void describe(std::vector<int>& shape) const;      // Appends which bounds there are.
  void place(const Barrier<double>& one, int lane);  // The other lanes must have its shape.

  std::span<const Real> values() const { return values_; }
  std::span<Real> direction() { return direction_; }
  double bounds() const { return static_cast<double>(sides_.size()); }

  // Sets H, and returns Σ s z. The aim becomes τ = 0.
  Real linearize(std::span<Real> curvatures);
  // τ = target − weight × ds dz, of the direction at hand (Mehrotra). Adds Σ ±τ / s to `right`.
  void aim(double target, double weight, std::span<Real> right);
  Steps<Real> measure() const;
  void step(const Real& primal, const Real& dual);

 private:
  template <class>
  friend class Barrier;

  struct Side {
    int variable;
    double sign;  // +1 for a lower bound.
  };
  struct Pair {
    Real distance, inverse, multiplier, aim;

    Real change(const Real& move) const { return (aim - multiplier * move) * inverse - multiplier; }
  };

  std::vector<Real> values_, direction_;
  std::vector<Side> sides_;
  std::vector<Pair> pairs_;  // For each side.
};

// A start for a row's slack: its activity, moved inside the sides.
double inside(Interval sides, double activity);

// The least of slope × v within the range. On an open side, a slope that is dust counts at `value`.
inline double least_product(double slope, Range<double> range, double value) {
  constexpr double kDust = 1e-9;
  const double end = slope > 0 ? range.lower : range.upper;
  const double open_end = std::abs(slope) <= kDust ? value : end;
  return slope * (std::abs(end) == kInfinity ? open_end : end);
}

}  // namespace covey::fleet
