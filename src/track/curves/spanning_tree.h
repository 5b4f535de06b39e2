#pragma once

#include <span>
#include <vector>

#include "track/algorithm/links.h"

namespace covey::tracking {

// A breadth-first tree from near the graph's centre. Every agent can work it out from the problem.
struct TreePlan {
  explicit TreePlan(const Graph& graph);
  Graph edges() const;

  int root = 0;
  int height = 0;
  std::vector<int> parents, depths;  // The root's parent is −1.
};

// Gives every agent the sum of all agents' vectors. To each neighbour on a spanning tree an agent
// sends its own vector plus the last that it heard from its other neighbours there. A lost message
// needs no repair, and the sums are exact once the news has crossed the tree.
//
// The agents start from the plan, and keep the tree by messages. Each has a label (epoch, root,
// depth), of which a later epoch is better, then a lower root, then a lower depth, and takes the
// neighbour with the best for its parent. One that loses its parent, and has no neighbour better
// than itself, becomes the root of a new epoch. Labels only ever improve, and a parent's is better
// than its child's, so there is no lasting cycle.
class SpanningTree {
 public:
  // A message starts with these, and goes on with the sum, which is zero off the tree.
  enum Field { kEpoch, kRoot, kDepth, kToParent, kSum };

  // Each link's own values must start with its outgoing message.
  SpanningTree(const TreePlan& plan, const Roll& roll, Links& links, std::size_t width);

  // In this order, in each round.
  void mend(std::size_t lane, int round);
  void add_heard(std::size_t lane, std::span<double> sum) const;
  // `spare` is memory for one vector.
  void send(std::size_t lane, std::span<const double> own, std::span<double> spare);

  bool carries(std::size_t lane, std::size_t link) const;
  // The sum over those on the link's other side.
  std::span<const double> beyond(std::size_t link) const {
    return links_.heard(link).subspan(kSum, width_);
  }

  void keep(Archive& archive) { archive.fixed("places", std::span(places_)); }

 private:
  struct Label {
    double epoch = 0, root = 0, depth = 0;
    bool beats(const Label& other) const;
  };
  struct Place {
    Label label;
    std::int32_t parent = -1;
    void keep(Archive& archive);
  };

  Label label_of(std::size_t link) const;

  const Roll& roll_;
  Links& links_;
  std::size_t width_;
  std::vector<Place> places_;
};

}  // namespace covey::tracking
