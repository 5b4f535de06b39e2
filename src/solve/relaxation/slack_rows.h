#pragma once

#include <span>
#include <vector>

#include "solve/relaxation/barrier.h"

namespace covey::fleet {

// The rows' part of Newton's system, for an agent's own rows and for the limits alike. Each row is
// activity − s = 0 with a multiplier y, and s between its sides. With ds eliminated, it reads
//
//   d activity + dy / H = (s − activity) + (Σ ±τ / distance − y) / H.
template <class Real>
class SlackRows {
 public:
  void reserve(int rows);
  void add(Interval sides, double activity);

  void describe(std::vector<int>& shape) const;        // Appends which sides there are.
  void place(const SlackRows<double>& one, int lane);  // The other lanes must have its shape.

  int size() const { return static_cast<int>(sides_.size()); }
  std::span<const Real> multipliers() const { return multipliers_; }
  const Barrier<Real>& barrier() const { return barrier_; }

  struct Standing {
    Real products = 0;   // Σ s z
    Real violation = 0;  // The largest.
    Real bound = 0;      // The least of Σ y s.
  };
  // Sets the diagonal and the right side of the system whose aim is 0.
  Standing linearize(std::span<const Real> activities, std::span<Real> diagonal,
                     std::span<Real> right);
  void aim(double target, double weight, std::span<Real> right);  // Sets the right side anew.
  Steps<Real> follow(std::span<const Real> changes);              // Takes dy.
  void step(const Real& primal, const Real& dual);

 private:
  template <class>
  friend class SlackRows;

  void fill(std::span<Real> right) const;

  Barrier<Real> barrier_;
  std::vector<int> slack_rows_;  // Those that are no equations.
  std::vector<Range<Real>> sides_;
  std::vector<Real> multipliers_, changes_, residuals_;
  std::vector<Real> compliances_, pulls_;  // For each slack: 1 / H, and what 1 / H multiplies.
};

// Keeps each pivot away from zero.
inline constexpr double kRegularization = 1e-9;

}  // namespace covey::fleet
