#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace covey::scenario {

// The positions of the corners of the convex hull of the points (x[j], y[j]), in increasing order.
std::vector<std::size_t> convex_hull(std::span<const double> x, std::span<const double> y);

}  // namespace covey::scenario
