#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/graph.h"
#include "track/algorithm/costs.h"

namespace covey::tracking {

// The rows of W for a block of agents. Consecutive agents whose rows are shifts of each other, as
// on rings and grids, share one row, so that they are mixed in vectors and read no weights.
class Mixer {
 public:
  Mixer() = default;
  Mixer(const Graph& graph, const Roll& roll);

  // The agents whose values must follow the block's own in what is heard, in this order.
  const std::vector<int>& outsiders() const { return outsiders_; }

  // mixed_i = Σ_j w_ij heard_j, for a component of s and the same of r. One pass serves both.
  void mix(Tile tile, std::array<const double*, 2> heard, std::array<double*, 2> mixed) const;

 private:
  struct Run {
    std::uint32_t agent, entry;  // Its first of each.
  };

  std::vector<Run> runs_;     // A last one marks the ends.
  std::vector<int> offsets_;  // From an agent's place to its neighbour's.
  std::vector<double> weights_;
  std::vector<int> outsiders_;
};

}  // namespace covey::tracking
