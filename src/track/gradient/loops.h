#pragma once

#include <array>
#include <compare>

#include "base/archive.h"

namespace covey::tracking {

// The feedback loops of agents and their trackers, linearized along some moves. If the trackers
// answer a move with the gain h, the direction changes by (A + Bh + Ch²) times the move. Of loops
// with like proportions only the strongest is kept.
class Loops {
 public:
  static constexpr double kMargin = 1.4;  // By which a chosen step could grow and still settle.

  void add(double a, double b, double c);
  void merge(const Loops& other);

  // Whether all would settle with this step, on a graph with halved weights and this
  // spectral gap. A loop that no step could settle, as where the cost is not convex, is left out.
  bool settle(double step, double gap) const;
  // Whether the drift would leave a swing that lasts much longer than any without it.
  bool ring(double step, double drift, double gap) const;

  double longest_step() const;  // A first guess at one; infinite if there is no loop.

  void keep(Archive& archive) { archive("loops", loops_); }

 private:
  struct Loop {
    double size = 0, a = 0, b = 0, c = 0;
    auto operator<=>(const Loop&) const = default;
    // Whether every swing loses at least the share `decay` at each step.
    bool settles(double step, double drift, double gap, double decay = 0) const;
    void keep(Archive& archive) { archive("size", size)("a", a)("b", b)("c", c); }
  };

  static constexpr int kClasses = 8;
  std::array<Loop, kClasses * kClasses> loops_{};
};

}  // namespace covey::tracking
