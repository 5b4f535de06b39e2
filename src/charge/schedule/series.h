#pragma once

#include <utility>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

// Prices or loads, slot by slot. With no points it is 0 throughout.
class Series {
 public:
  template <class Point>
  explicit Series(const std::vector<Point>& points) {
    for (const auto& [from, value] : points) points_.emplace_back(from, value);
    find_span();
  }

  // The whole slots that it covers.
  Time begin() const { return begin_; }
  Time end() const { return end_; }

  // Means over slots, to one who knows it up to `known`. A slot that is not covered takes the same
  // time of the nearest day that is, or failing that the highest value.
  std::vector<double> slots(Time start, int count, Time known) const;
  std::vector<double> slots(Time start, int count) const { return slots(start, count, end_); }

  // The least within each slot. Its first and last values hold outside it.
  std::vector<double> least(Time start, int count) const;

 private:
  void find_span();
  double mean(Time slot) const;

  std::vector<std::pair<Time, double>> points_;
  Time begin_ = 0;
  Time end_ = 0;
};

}  // namespace covey::charging
