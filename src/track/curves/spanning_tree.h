#pragma once

#include <optional>
#include <span>
#include <vector>

#include "track/algorithm/costs.h"
#include "track/algorithm/links.h"
#include "track/newton/lanes.h"

namespace covey::tracking {

// Calls work(width), with a constant for the widths that an aggregate of one component gives: its
// vectors are so short that a loop's own cost would be most of the work.
template <class Work>
void with_vector_width(std::size_t width, Work work) {
  newton::with_count<3, 4, 6>(width, work);
}

// Gives every agent the sum of all agents' vectors. To each neighbour on a spanning tree an agent
// sends its own vector plus the last that it heard from its other neighbours there. A lost message
// needs no repair, and the sums are exact once the news has crossed the tree.
//
// On a network that may fail, the same messages build the tree and mend it. Each agent has a label
// (epoch, root, depth), of which a later epoch is better, then a lower root, then a lower depth. It
// starts as a root, and takes the neighbour with the best label for its parent. One that loses its
// parent, and has no neighbour better than itself, becomes the root of a new epoch. Labels only
// ever improve, and a parent's is better than its child's, so there is no lasting cycle.
class SpanningTree {
 public:
  struct Origin {
    int centre = 0;  // It starts an epoch ahead, and so becomes the root if it is there.
    std::optional<int> height{};  // If the links are those of a FirstTree, which stands for good.

    // A message has this many numbers before its sum, which is zero off the tree.
    std::size_t header() const { return height ? 0 : std::size_t{kFields}; }
  };

  // Each link's own values must start with its outgoing message.
  SpanningTree(Origin origin, const Roll& roll, Links& links, std::size_t width);

  // In this order, in each round. `own` has the vectors of all the agents here.
  void mend(Tile tile);
  void find_means(Tile tile, const newton::LaneArray& own, newton::LaneArray& means,
                  std::vector<double>& spare) const;
  void send(Tile tile, const newton::LaneArray& own, std::vector<double>& spare);

  double height(std::size_t lane) const {  // As far as the agent has heard.
    return origin_.height ? *origin_.height : places_[lane].height;
  }
  bool is_up(std::size_t link) const { return origin_.height || links_.link(link).up(); }
  bool carries(std::size_t lane, std::size_t link) const {
    return origin_.height || links_.link(link).neighbour == places_[lane].parent ||
           (is_up(link) && links_.heard(link)[kToParent] != 0);
  }
  // The sum over those on the link's other side.
  std::span<const double> beyond(std::size_t link) const {
    return links_.heard(link).subspan(origin_.header(), width_);
  }

  void keep(Archive& archive) { archive.fixed("places", std::span(places_)); }

 private:
  // The height is, to a parent, the greatest depth below; to a child, the greatest of all.
  enum Field { kEpoch, kRoot, kDepth, kToParent, kHeight, kFields };

  struct Label {
    double epoch = 0, root = 0, depth = 0;
    bool beats(const Label& other) const;
  };
  struct Place {
    Label label;
    std::int32_t parent = -1;
    double height = 0;
    void keep(Archive& archive);
  };

  Label label_of(std::size_t link) const;
  void choose_parent(std::size_t lane);
  void write_headers(std::size_t lane);

  Origin origin_;
  const Roll& roll_;
  Links& links_;
  std::size_t width_;
  std::vector<Place> places_;  // Empty if the tree stands for good.
};

}  // namespace covey::tracking
