#include "track/curves/spanning_tree.h"

#include <algorithm>
#include <tuple>

#include "base/wide.h"

namespace covey::tracking {
namespace {

using newton::each;

// Roots are ranked in a scrambled order. In that of a ring's or a grid's numbers, every agent would
// hear of a better root in every round until the best reached it.
double rank_as_root(int agent) {
  constexpr std::uint32_t kGoldenRatio = 0x9E3779B9;  // Odd, so no two ranks are equal.
  return kGoldenRatio * static_cast<std::uint32_t>(agent);
}

}  // namespace

bool SpanningTree::Label::beats(const Label& other) const {
  return std::tuple(-epoch, root, depth) < std::tuple(-other.epoch, other.root, other.depth);
}

void SpanningTree::Place::keep(Archive& archive) {
  archive("epoch", label.epoch)("root", label.root)("depth", label.depth);
  archive("parent", parent)("height", height);
}

SpanningTree::SpanningTree(Origin origin, const Roll& roll, Links& links, std::size_t width)
    : origin_(origin), roll_(roll), links_(links), width_(width) {
  for (std::size_t lane = 0; !origin.height && lane < roll.size(); ++lane) {
    const int agent = roll.numbers[lane];
    places_.push_back(
        {{.epoch = newton::flag(agent == origin.centre), .root = rank_as_root(agent)}});
    write_headers(lane);
  }
}

SpanningTree::Label SpanningTree::label_of(std::size_t link) const {
  const std::span<const double> heard = links_.heard(link);
  return {heard[kEpoch], heard[kRoot], heard[kDepth]};
}

void SpanningTree::mend(Tile tile) {
  for (std::size_t lane = tile.first; !origin_.height && lane < tile.first + tile.count; ++lane) {
    choose_parent(lane);
    write_headers(lane);
  }
}

void SpanningTree::choose_parent(std::size_t lane) {
  Place& place = places_[lane];
  bool lost = place.parent >= 0;
  std::optional<std::size_t> best;
  for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
    const Links::Link& link = links_.link(e);
    if (!link.up() || !label_of(e).beats(place.label)) continue;
    lost = lost && link.neighbour != place.parent;
    const bool tie = best && link.neighbour == place.parent && !label_of(*best).beats(label_of(e));
    if (!best || tie || label_of(e).beats(label_of(*best))) best = e;
  }
  if (best) {
    Label label = label_of(*best);
    ++label.depth;
    if (lost || label.beats(place.label)) place = {label, links_.link(*best).neighbour};
  } else if (lost) {
    place = {{.epoch = place.label.epoch + 1, .root = rank_as_root(roll_.numbers[lane])}};
  }
}

void SpanningTree::write_headers(std::size_t lane) {
  Place& place = places_[lane];
  double below = place.label.depth;
  double above = 0;
  for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
    double& height = links_.link(e).neighbour == place.parent ? above : below;
    if (carries(lane, e)) height = std::max(height, links_.heard(e)[kHeight]);
  }
  place.height = std::max(below, above);
  for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
    const bool to_parent = links_.link(e).neighbour == place.parent;
    const std::span<double> message = links_.own(e);
    message[kEpoch] = place.label.epoch;
    message[kRoot] = place.label.root;
    message[kDepth] = place.label.depth;
    message[kToParent] = newton::flag(to_parent);
    message[kHeight] = to_parent ? below : place.height;
  }
}

COVEY_WIDE void SpanningTree::find_means(Tile tile, const newton::LaneArray& own,
                                         newton::LaneArray& means,
                                         std::vector<double>& spare) const {
  spare.resize(width_);
  means.resize(width_, tile.count);
  double* sum = spare.data();
  with_vector_width(width_, [&](auto width) {
    for (std::size_t j = 0; j < tile.count; ++j) {
      const std::size_t lane = tile.first + j;
      each(width, [&](std::size_t k) { sum[k] = 0; });
      for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
        const double* heard = beyond(e).data();
        if (carries(lane, e)) each(width, [&](std::size_t k) { sum[k] += heard[k]; });
      }
      each(width, [&](std::size_t k) { means[k][j] = sum[k]; });
    }
  });
  // The first number counts the agents.
  double* share = means[0];
  each(tile.count, [&](std::size_t j) { share[j] = 1 / (share[j] + 1); });
  for (std::size_t k = 1; k < width_; ++k) {
    const double* mine = own[k] + tile.first;
    each(tile.count, [&](std::size_t j) { means[k][j] = (means[k][j] + mine[j]) * share[j]; });
  }
}

// One pass forwards and one back, so that nothing is subtracted and no digits are lost.
COVEY_WIDE void SpanningTree::send(Tile tile, const newton::LaneArray& own,
                                   std::vector<double>& spare) {
  spare.resize(width_);
  double* sum = spare.data();
  with_vector_width(width_, [&](auto width) {
    const auto pass = [&](std::size_t link, auto write) {
      double* message = links_.own(link).data() + origin_.header();
      const double* heard = beyond(link).data();
      each(width, [&](std::size_t k) {
        write(message[k], sum[k]);
        sum[k] += heard[k];
      });
    };
    for (std::size_t lane = tile.first; lane < tile.first + tile.count; ++lane) {
      const std::size_t first = links_.first(lane);
      const std::size_t end = links_.first(lane + 1);
      each(width, [&](std::size_t k) { sum[k] = own[k][lane]; });
      for (std::size_t e = first; e < end; ++e) {
        if (carries(lane, e)) {
          pass(e, [](double& into, double value) { into = value; });
        } else if (const auto message = links_.own(e).subspan(origin_.header(), width_);
                   message[0] != 0) {
          std::ranges::fill(message, 0);
        }
      }
      each(width, [&](std::size_t k) { sum[k] = 0; });
      for (std::size_t e = end; end - first > 1 && e-- > first;) {
        if (carries(lane, e)) pass(e, [](double& into, double value) { into += value; });
      }
    }
  });
  for (std::size_t j = 0; !origin_.height && j < tile.count; ++j) links_.age(tile.first + j);
}

}  // namespace covey::tracking
