#pragma once

#include <array>
#include <span>
#include <vector>

#include "track/algorithm/costs.h"
#include "track/algorithm/links.h"
#include "track/curves/first_tree.h"
#include "track/newton/lanes.h"

namespace covey::tracking {

// The sums of a SpanningTree, for a block on a FirstTree, with no message copied. Each edge has two
// slots. Its ends each read one and write their answer over it, and in the next round they swap.
// An edge belongs to its child's lane, so that a ring's or a grid's are read in whole vectors.
// Edges that leave the block are also its Links, which the driver serves as usual.
class TreeSlots {
 public:
  static constexpr std::size_t kWidth = 5;     // Numbers in a message.
  static constexpr std::size_t kStretch = 16;  // Lanes that are served together.
  static constexpr std::size_t kLine = 8;      // Lanes in a cache line.
  static constexpr std::size_t kWindow = 256;  // Lanes whose children are gathered together.

  // Number k of a stretch's j-th lane is at values[k * stride + j].
  struct Rows {
    double* values;
    std::size_t stride;
    double& operator()(std::size_t k, std::size_t j) const { return values[k * stride + j]; }
  };
  struct Stretch {
    Rows parents, children;  // What they have sent; for several children, the sum.
    bool chained;            // Whether each lane has one child, and these are its very slots.
  };

  // `links` must have just the tree's edges to agents that are not on the roll.
  TreeSlots(const Graph& graph, const FirstTree& tree, const Roll& roll, Links& links);

  void turn() { side_ = 1 - side_; }  // Before each round.
  // A tile, which must start at a window, is served between these two.
  void receive(Tile tile);
  void send(Tile tile);
  // Calls answer(stretch, offset) for each stretch of up to kWindow lanes. That must replace the
  // parents' messages with the answers to them, and the children's likewise if they are chained, or
  // else with the lanes' totals.
  template <class Answer>
  void serve(Tile window, Answer answer);

  // The last message of a lane to a neighbour in the graph. False if their edge is not the tree's.
  bool find_sent(std::size_t lane, int neighbour, std::span<double> message) const;

  void keep(Archive& archive);

  // A large fleet waits on memory. This fetches the stretch of a row that is due in about as long
  // as memory takes to answer.
  static void fetch_later(const double* row) {
    for (std::size_t j = 0; j < kStretch; j += kLine) __builtin_prefetch(row + kLanesAhead + j);
  }

 private:
  static constexpr std::size_t kLanesAhead = 48;

  struct Child {
    std::uint32_t lane, slot;  // The lane is its parent's, within its window.
  };
  struct Layout {
    std::uint32_t first_child = 0;  // In the list, which has none of a stretch that is chained.
    std::uint32_t first_slot = 0;   // Of the children, if it is chained.
    bool chained = false;
  };
  // An edge with one end here, or the root's slot.
  struct Border {
    std::size_t lane, slot;
    bool to_parent;
    std::size_t link;  // The root has none.
  };

  void add_stretch(const Graph& graph, Tile lanes, std::size_t& slots);
  std::span<const Border> borders(Tile tile) const;
  std::size_t first_row(bool to_parent) const { return (to_parent ? side_ : 1 - side_) * kWidth; }

  std::vector<int> parents_;
  const Roll& roll_;
  Links& links_;
  std::vector<Layout> layouts_;  // Of each stretch. A last one marks the list's end.
  std::vector<Child> children_;
  std::vector<Border> borders_;
  newton::LaneArray slots_;
  std::size_t stride_ = 0;
  std::uint32_t side_ = 0;  // Of its edge, which a child has in this round.
};

// Gathering a whole window first keeps many loads from memory on their way at once.
template <class Answer>
void TreeSlots::serve(Tile window, Answer answer) {
  const std::span layouts(&layouts_[window.first / kStretch],
                          (window.count + kStretch - 1) / kStretch + 1);
  const Rows below{slots_[first_row(false)], stride_};
  const std::span children(children_.data() + layouts.front().first_child,
                           children_.data() + layouts.back().first_child);
  constexpr std::size_t kStride = kWindow + kLine;  // So that the rows share no cache set.
  alignas(64) std::array<double, kWidth * kStride> spare;
  const Rows sums{spare.data(), kStride};
  for (std::size_t j = 0; j < window.count; j += kStretch) {
    for (std::size_t k = 0; !layouts[j / kStretch].chained && k < kWidth; ++k)
      std::fill_n(&sums(k, j), kStretch, 0);
  }
  for (const auto [lane, slot] : children) {
    for (std::size_t k = 0; k < kWidth; ++k) sums(k, lane) += below(k, slot);
  }
  for (std::size_t j = 0; j < window.count; j += kStretch) {
    const Layout layout = layouts[j / kStretch];
    const Rows above{slots_[first_row(true)] + window.first + j, stride_};
    for (std::size_t k = 0; k < kWidth; ++k) {
      fetch_later(&above(k, 0));
      if (layout.chained) fetch_later(&below(k, layout.first_slot));
    }
    const Rows own =
        layout.chained ? Rows{&below(0, layout.first_slot), stride_} : Rows{&sums(0, j), kStride};
    answer(Stretch{above, own, layout.chained}, j);
  }
  // A difference rounds at the size of the total, to which the child will add it up again.
  for (const auto [lane, slot] : children) {
    for (std::size_t k = 0; k < kWidth; ++k) below(k, slot) = sums(k, lane) - below(k, slot);
  }
}

}  // namespace covey::tracking
