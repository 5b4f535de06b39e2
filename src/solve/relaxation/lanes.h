// The interior point method is written once, for a type `Real`: a double for one agent, or Lanes
// for several of one shape, each in a lane of the processor's vectors. A lane's arithmetic is
// exactly that of a double, so no result depends on which agents go together.
#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <vector>

#include "base/wide.h"

namespace covey::fleet {

inline constexpr int kLanes = 8;  // The doubles in the widest vector, and in a cache line.

struct alignas(kLanes * sizeof(double)) Lanes {
  Lanes() = default;
  Lanes(double value) { values.fill(value); }  // NOLINT(google-explicit-constructor)

  std::array<double, kLanes> values;
};

template <class Real>
inline constexpr int kLanesOf = std::same_as<Real, Lanes> ? kLanes : 1;

inline double& lane(double& value, int /*lane*/) { return value; }
inline double lane(const double& value, int /*lane*/) { return value; }
inline double& lane(Lanes& lanes, int k) { return lanes.values[k]; }
inline double lane(const Lanes& lanes, int k) { return lanes.values[k]; }

// Applies a function of doubles to each lane.
template <class Function, class Real, std::same_as<Real>... Others>
Real by_lane(Function function, const Real& first, const Others&... others) {
  if constexpr (std::same_as<Real, double>) {
    return function(first, others...);
  } else {
    Real result;
#pragma GCC unroll 4  // Less than whole, so that it is still a loop when it is vectorized.
    for (int k = 0; k < kLanes; ++k)
      result.values[k] = function(first.values[k], others.values[k]...);
    return result;
  }
}

inline Lanes operator+(const Lanes& a, const Lanes& b) { return by_lane(std::plus(), a, b); }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return by_lane(std::minus(), a, b); }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return by_lane(std::multiplies(), a, b); }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return by_lane(std::divides(), a, b); }
inline Lanes operator-(const Lanes& a) { return by_lane(std::negate(), a); }
inline Lanes& operator+=(Lanes& a, const Lanes& b) { return a = a + b; }
inline Lanes& operator-=(Lanes& a, const Lanes& b) { return a = a - b; }

using covey::greater;
using covey::lesser;
inline Lanes lesser(const Lanes& a, const Lanes& b) {
  return by_lane([](double x, double y) { return lesser(x, y); }, a, b);
}
inline Lanes greater(const Lanes& a, const Lanes& b) {
  return by_lane([](double x, double y) { return greater(x, y); }, a, b);
}

// An Interval for each lane.
template <class Real>
struct Range {
  Real lower, upper;

  Real clamp(const Real& value) const { return lesser(greater(value, lower), upper); }
};

// These copy one agent's numbers into a lane.
template <class Real>
void put(double from, int k, Real& into) {
  lane(into, k) = from;
}
template <class Real>
void put(Range<double> from, int k, Range<Real>& into) {
  put(from.lower, k, into.lower);
  put(from.upper, k, into.upper);
}
template <class From, class Into>
void put(const std::vector<From>& from, int k, std::vector<Into>& into) {
  into.resize(from.size());
  for (std::size_t at = 0; at < from.size(); ++at) put(from[at], k, into[at]);
}

}  // namespace covey::fleet
