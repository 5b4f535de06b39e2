#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace covey::report {

// Keeps traces of any length within Plot::kMostPoints. Past that, each stretch of positions becomes
// two points, at its ends, that hold each trace's low and high in the order in which they came.
class Thinner {
 public:
  explicit Thinner(std::size_t traces = 0) : traces_(traces) {}

  void add(double at, std::span<const double> values);  // One a trace. NaN is a gap.

  const std::vector<double>& at() const { return at_; }
  std::vector<double> trace(std::size_t index) const;
  // How many positions two points stand for. Nothing is lost while it is 2.
  std::size_t stretch() const { return stretch_; }

 private:
  void halve();

  std::size_t traces_;
  std::size_t stretch_ = 2;
  std::size_t filled_ = 0;  // Positions in the last stretch, or 0 if it is full.
  std::vector<double> at_;
  std::vector<double> values_;  // Trace k of point p is at [p * traces_ + k].
};

}  // namespace covey::report
