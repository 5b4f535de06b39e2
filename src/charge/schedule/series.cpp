#include "charge/schedule/series.h"

#include <algorithm>

#include "charge/clock.h"

namespace covey::charging {
namespace {

using Point = std::pair<Time, double>;

}  // namespace

void Series::find_span() {
  if (points_.empty()) return;
  const Time last = points_.back().first;
  begin_ = round_up(points_[0].first, kSlot);
  end_ = round_up(last + (points_.size() > 1 ? last - points_.end()[-2].first : kHour), kSlot);
}

double Series::mean(Time slot) const {
  auto next = std::ranges::upper_bound(points_, slot, {}, &Point::first);
  double mean = next[-1].second;
  for (; next != points_.end() && next->first < slot + kSlot; ++next)
    mean += (next->second - next[-1].second) * (slot + kSlot - next->first) / kSlot;
  return mean;
}

std::vector<double> Series::slots(Time start, int count, Time known) const {
  std::vector<double> values(count);
  if (points_.empty()) return values;
  known = std::min(known, end_);
  std::optional<double> highest;
  for (int t = 0; t < count; ++t) {
    Time slot = start + t * kSlot;
    if (slot >= known) slot -= round_up(slot - known + 1, kDay);
    if (slot < begin_) slot += round_up(begin_ - slot, kDay);
    if (slot < known) {
      values[t] = mean(slot);
      continue;
    }
    if (!highest) {
      highest = points_[0].second;
      for (Time seen = begin_; seen < known; seen += kSlot)
        highest = std::max(*highest, mean(seen));
    }
    values[t] = *highest;
  }
  return values;
}

std::vector<double> Series::least(Time start, int count) const {
  std::vector<double> values(count, kInfinity);
  for (int t = 0; t < count && !points_.empty(); ++t) {
    const Time slot = start + t * kSlot;
    auto at = std::ranges::upper_bound(points_, slot, {}, &Point::first);
    values[t] = (at == points_.begin() ? at : at - 1)->second;
    for (; at != points_.end() && at->first < slot + kSlot; ++at)
      values[t] = std::min(values[t], at->second);
  }
  return values;
}

}  // namespace covey::charging
