#pragma once

#include <span>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

// The price of each slot. It refers to the prices that it was given.
class Tariff {
 public:
  explicit Tariff(std::span<const Price> prices);

  // The whole slots that the prices cover.
  Time begin() const { return begin_; }
  Time end() const { return end_; }

  // Means over slots, per MWh, to one who knows the prices up to `known`. Later slots take the
  // highest price of the last known day, so that a plan does not bet on them.
  std::vector<double> slots(Time start, std::size_t count, Time known) const;

 private:
  double mean(Time slot) const;

  std::span<const Price> prices_;
  Time begin_ = 0;
  Time end_ = 0;
};

}  // namespace covey::charging
