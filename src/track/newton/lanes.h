// Many small problems of one shape are solved side by side, one in each lane of the processor's
// vectors. No lane's result depends on another's, or on how many there are.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace covey::newton {

// Rows of one value a lane.
class LaneArray {
 public:
  void resize(std::size_t rows, std::size_t lanes) {  // Its values are then arbitrary.
    rows_ = rows;
    lanes_ = lanes;
    values_.resize(rows * lanes);
  }
  void assign(std::size_t rows, std::size_t lanes, double value) {
    rows_ = rows;
    lanes_ = lanes;
    values_.assign(rows * lanes, value);
  }
  std::size_t rows() const { return rows_; }
  std::span<double> values() { return values_; }
  double* operator[](std::size_t row) { return values_.data() + row * lanes_; }
  const double* operator[](std::size_t row) const { return values_.data() + row * lanes_; }

 private:
  std::vector<double> values_;
  std::size_t rows_ = 0;
  std::size_t lanes_ = 0;
};

// A number for each lane. As a flag it is 0 or 1, so that it shares vectors with the others.
using LaneValues = std::vector<double>;

inline double flag(bool holds) { return holds ? 1 : 0; }
inline bool any(const LaneValues& flags) { return std::ranges::count(flags, 1.0) > 0; }

// Unlike std::min and std::max these return values, and so compile to one vector instruction.
inline double lesser(double a, double b) { return b < a ? b : a; }
inline double greater(double a, double b) { return b > a ? b : a; }
inline bool finite(double value) { return std::abs(value) < HUGE_VAL; }

// Calls work(lane), which must touch only that lane.
template <class Work>
void each(std::size_t lanes, Work work) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::size_t j = 0; j < lanes; ++j) work(j);
}

// A place in a sparse matrix.
struct Entry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
};

}  // namespace covey::newton
