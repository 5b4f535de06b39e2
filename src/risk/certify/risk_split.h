#pragma once

#include <span>
#include <vector>

#include "risk/certify/certified_group.h"

namespace covey::certify {

struct Share {
  double epsilon = 0;
  double beta = 0;
};

// The paper's problem (30): the split of ε and β for which Theorem 1 needs the fewest samples in
// all. Each share is for one copy of an agent.
std::vector<Share> allocate(std::span<const Facts> agents, double epsilon, double beta);

// The split of β for which Theorem 1 gives the least Σ ε_i with the samples at hand.
std::vector<double> split_confidence(std::span<const Facts> agents, double beta);

}  // namespace covey::certify
