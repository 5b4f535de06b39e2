#pragma once

#include <span>
#include <vector>

#include "solve/relaxation/barrier.h"

namespace covey::fleet {

// The rows' part of Newton's system, for an agent's own rows and for the limits alike. Each row is
// activity − s = 0 with a multiplier y, and s between its sides. With ds eliminated, it reads
//
//   d activity + dy / H = (s − activity) + (Σ ±τ / distance − y) / H.
class SlackRows {
 public:
  void add(Interval sides, double activity);

  int size() const { return static_cast<int>(sides_.size()); }
  std::span<const double> multipliers() const { return multipliers_; }
  const Barrier& barrier() const { return barrier_; }

  struct Standing {
    double products = 0;   // Σ s z
    double violation = 0;  // The largest.
    double bound = 0;      // The least of Σ y s.
  };
  // Sets the diagonal and the right side of the system whose aim is 0.
  Standing linearize(std::span<const double> activities, std::span<double> diagonal,
                     std::span<double> right);
  void aim(double target, double weight, std::span<double> right);  // Sets the right side anew.
  StepReport follow(std::span<const double> changes);               // Takes dy.
  void step(double primal, double dual);

 private:
  void fill(std::span<double> right) const;

  Barrier barrier_;
  std::vector<int> slack_rows_;  // Those that are no equations.
  std::vector<Interval> sides_;
  std::vector<double> multipliers_, changes_, residuals_;
  std::vector<double> compliances_, pulls_;  // For each slack: 1 / H, and what 1 / H multiplies.
};

// Keeps each pivot away from zero.
inline constexpr double kRegularization = 1e-9;

}  // namespace covey::fleet
