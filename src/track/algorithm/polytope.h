#pragma once

#include <span>
#include <vector>

namespace covey::tracking {

// A box and some rows, lower ≤ a·x ≤ upper.
struct Polytope {
  std::vector<double> lower, upper;
  std::vector<double> rows;  // For each, its coefficients and then its two sides.

  // Moves x to the nearest point of the set. False if there is none.
  bool project(std::span<double> x) const;
};

}  // namespace covey::tracking
