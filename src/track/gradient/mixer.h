#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/graph.h"
#include "track/algorithm/block.h"

namespace covey::tracking {

// The rows of W for a block of agents. Consecutive agents whose rows are shifts of each other, as
// on rings and grids, share one row, so that they are mixed in vectors and read no weights.
class Mixer {
 public:
  static constexpr std::size_t kWindow = 512;

  Mixer() = default;
  Mixer(const Graph& graph, const Roll& roll);

  // Lays out the rows of an irregular graph for speed. Each tile then costs whole windows of
  // agents.
  void pack();

  // The agents whose values must follow the block's own in what is heard, in this order.
  const std::vector<int>& outsiders() const { return outsiders_; }

  // The inbox has m components of s and then of r. It must stay as it is while tiles are mixed.
  void hear(Messages inbox, std::size_t m);
  // mixed_i = Σ_j w_ij heard_j, for a component of s and the same of r. One pass serves both.
  void mix(Tile tile, std::size_t component, std::array<double*, 2> mixed) const;

 private:
  using Pair [[gnu::vector_size(16)]] = double;  // s and r.
  static constexpr std::size_t kRows = 4;        // Their sums are under way at once.

  // Rows of one window with about as many entries. Those of the shorter are padded with no weight.
  struct Group {
    std::array<std::uint32_t, kRows> agents;
    std::uint32_t length;
    std::size_t first;
  };
  struct Run {
    std::uint32_t agent, entry;  // Its first of each.
  };

  void mix_runs(Tile tile, std::array<const double*, 2> heard, std::array<double*, 2> mixed) const;
  void mix_groups(Tile tile, const Pair* heard, std::array<double*, 2> mixed) const;

  Messages inbox_;
  std::size_t m_ = 0;
  std::vector<Run> runs_;     // A last one marks the ends.
  std::vector<int> offsets_;  // From an agent's place to its neighbour's.
  std::vector<double> weights_;
  std::vector<int> outsiders_;
  // In place of the runs. An entry is a neighbour's place, and then a byte for one of the weights.
  std::vector<Group> groups_;
  std::vector<std::uint32_t> entries_;
  std::vector<Pair> pairs_;  // The inbox, so that one load serves s and r.
};

}  // namespace covey::tracking
