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
  static constexpr std::size_t kWidth = 5;    // Numbers in a message.
  static constexpr std::size_t kStretch = 8;  // Lanes that are served together: a cache line.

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
  // A tile, which must start at a stretch, is served between these two.
  void receive(Tile tile);
  void send(Tile tile);
  // Calls answer(stretch). That must replace the parents' messages with the answers to them, and
  // the children's likewise if they are chained, or else with the lanes' totals.
  template <class Answer>
  void serve(std::size_t first, Answer answer);

  // The last message of a lane to a neighbour in the graph. False if their edge is not the tree's.
  bool find_sent(std::size_t lane, int neighbour, std::span<double> message) const;

  void keep(Archive& archive);

  // A large fleet waits on memory. This fetches the stretch of a row that is due in about as long
  // as memory takes to answer.
  static void fetch_later(const double* row) { __builtin_prefetch(row + kLanesAhead); }

 private:
  static constexpr std::size_t kLanesAhead = 96;

  struct Child {
    std::uint32_t lane, slot;  // The lane is its parent's, within the stretch.
  };
  struct Layout {
    std::uint32_t first_child = 0;  // In the list, which has none of a stretch that is chained.
    std::uint32_t first_slot = 0;   // Of the children if it is chained, and else a guess at that.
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

template <class Answer>
void TreeSlots::serve(std::size_t first, Answer answer) {
  const Layout* layout = &layouts_[first / kStretch];
  const Rows above{slots_[first_row(true)] + first, stride_};
  const Rows below{slots_[first_row(false)], stride_};
  for (std::size_t k = 0; k < kWidth; ++k) {
    fetch_later(&above(k, 0));
    fetch_later(&below(k, layout->first_slot));
  }
  const std::span children(children_.data() + layout->first_child,
                           children_.data() + layout[1].first_child);
  alignas(64) std::array<double, kWidth * kStretch> spare;
  if (!layout->chained) spare.fill(0);
  const Rows sums =
      layout->chained ? Rows{&below(0, layout->first_slot), stride_} : Rows{spare.data(), kStretch};
  for (const auto [lane, slot] : children) {
    for (std::size_t k = 0; k < kWidth; ++k) spare[k * kStretch + lane] += below(k, slot);
  }
  answer(Stretch{above, sums, layout->chained});
  // A difference rounds at the size of the total, to which the child will add it up again.
  for (const auto [lane, slot] : children) {
    for (std::size_t k = 0; k < kWidth; ++k)
      below(k, slot) = spare[k * kStretch + lane] - below(k, slot);
  }
}

}  // namespace covey::tracking
