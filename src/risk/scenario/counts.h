#pragma once

#include <cstddef>
#include <vector>

#include "risk/certify/certified_group.h"
#include "risk/scenario/sampled.h"

namespace covey::scenario {

// The model's part of the facts. No sample's value enters, only their number.
certify::Facts count(const SampledRows& sampled);

// The rows that are uncertain in their right sides alone, in groups that fail as one: either all
// with the same left side, or all tightened by one and the same feature.
struct RightSides {
  std::vector<std::vector<std::size_t>> groups;  // Of positions among the uncertain rows.
  bool by_feature = false;
};
RightSides group_right_sides(const SampledRows& sampled);

// Has the groups ignore their worst samples, `total` in all and as evenly as can be.
// Returns the samples that some row ignores.
std::vector<std::size_t> discard(SampledRows& sampled, std::size_t total);

}  // namespace covey::scenario
