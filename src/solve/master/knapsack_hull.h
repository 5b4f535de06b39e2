#pragma once

#include <span>
#include <vector>

namespace covey::fleet {

struct KnapsackItem {
  double weight = 0;  // Above 0.
  int most = 1;       // How many may be taken.
  double value = 0;   // How many the point to be cut off takes.
};

struct KnapsackCut {
  std::vector<double> coefficients{};  // Empty if there is no cut.
  double side = 0;
  double work = 0;
};

// The inequality, kept by every packing within `room`, that the point breaks by the greatest factor
// (a Fenchel cut). It is for a few items, as it enumerates.
KnapsackCut separate_from_hull(std::span<const KnapsackItem> items, double room);

}  // namespace covey::fleet
