// Many small problems of one shape are solved side by side, one in each lane of the processor's
// vectors. No lane's result depends on another's, or on how many there are.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

#include "base/wide.h"

namespace covey::newton {

// A vector that straddles two cache lines costs twice as much.
template <class T>
struct LineAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name.
  static constexpr std::align_val_t kLine{64};

  T* allocate(std::size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kLine)); }
  void deallocate(T* values, std::size_t /*count*/) { operator delete(values, kLine); }
  bool operator==(const LineAllocator&) const = default;
};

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
  // Becomes a copy of some of another's lanes.
  void copy_lanes(const LaneArray& from, std::size_t first, std::size_t lanes) {
    resize(from.rows(), lanes);
    for (std::size_t k = 0; k < rows_; ++k) std::copy_n(from[k] + first, lanes, (*this)[k]);
  }
  std::size_t rows() const { return rows_; }
  std::span<double> values() { return values_; }
  double* operator[](std::size_t row) { return values_.data() + row * lanes_; }
  const double* operator[](std::size_t row) const { return values_.data() + row * lanes_; }

 private:
  std::vector<double, LineAllocator<double>> values_;
  std::size_t rows_ = 0;
  std::size_t lanes_ = 0;
};

// A number for each lane. As a flag it is 0 or 1, so that it shares vectors with the others.
using LaneValues = std::vector<double>;

inline double flag(bool holds) { return holds ? 1 : 0; }
inline bool any(std::span<const double> flags) { return std::ranges::count(flags, 1.0) > 0; }

inline bool finite(double value) { return std::abs(value) < HUGE_VAL; }

// Calls work(lane), which must touch only that lane.
template <class Count, class Work>
void each(Count lanes, Work work) {
  const std::size_t count = lanes;
  if (count == 1) {  // A device has one lane, and skips the tests for vectors.
    work(std::size_t{0});
    return;
  }
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 1  // A loop of constant length would be unrolled first, and then not vectorized.
#endif
  for (std::size_t j = 0; j < count; ++j) work(j);
}

// Calls work(count), with a compile-time constant if the count is one of the usual ones. Its loops
// then need no tests and no tails.
template <std::size_t... kUsual, class Work>
void with_count(std::size_t count, Work work) {
  const bool usual =
      ((count == kUsual && (work(std::integral_constant<std::size_t, kUsual>()), true)) || ...);
  if (!usual) work(count);
}

// Large problems are solved this many at a time: two of the widest vectors, which hides their
// latency, while a dense matrix of a day's hours stays in the first cache.
inline constexpr std::size_t kFewLanes = 16;

// Such a loop is up to four vectors long, and is worth unrolling once it has been vectorized.
template <class Work>
void each(std::integral_constant<std::size_t, kFewLanes> /*lanes*/, Work work) {
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
  for (std::size_t j = 0; j < kFewLanes; ++j) work(j);
}

// A place in a sparse matrix.
struct Entry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
};

}  // namespace covey::newton
