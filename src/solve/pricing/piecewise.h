#pragma once

#include <span>
#include <vector>

namespace covey::fleet {

// A linear piece of a function, which may be a single point.
struct Piece {
  double from, to;
  double value;  // At `from`.
  double slope;

  double at(double x) const { return value + slope * (x - from); }
};

// A function in pieces from left to right. It is +∞ between them, and where two meet it is the
// lower.
using Piecewise = std::vector<Piece>;

// The lower envelope of any pieces. What lies less than `dust` below another piece may be dropped.
Piecewise lower_envelope(std::span<const Piece> pieces, double dust);

}  // namespace covey::fleet
