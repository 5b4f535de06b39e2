#include "track/curves/spanning_tree.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace covey::tracking {
namespace {

// The centre is taken to be the agent nearest to this many that lie far apart.
constexpr int kFarAgents = 6;

void search_from(const Graph& graph, int root, std::vector<int>& parents,
                 std::vector<int>& depths) {
  parents.assign(graph.agents(), -1);
  depths.assign(graph.agents(), -1);
  depths[root] = 0;
  std::vector<int> queue{root};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int neighbour : graph.neighbours(queue[next])) {
      if (depths[neighbour] >= 0) continue;
      parents[neighbour] = queue[next];
      depths[neighbour] = depths[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
}

void add(std::span<const double> terms, std::span<double> sum) {
  std::ranges::transform(sum, terms, sum.begin(), std::plus());
}

}  // namespace

TreePlan::TreePlan(const Graph& graph) {
  std::vector<int> farthest(graph.agents());
  const auto rank = [&](int agent) {
    return std::pair(farthest[agent], -std::ssize(graph.neighbours(agent)));
  };
  for (int pass = 0; pass < kFarAgents; ++pass) {
    search_from(graph, root, parents, depths);
    search_from(graph, std::ranges::max_element(depths) - depths.begin(), parents, depths);
    for (int agent = 0; agent < graph.agents(); ++agent)
      farthest[agent] = std::max(farthest[agent], depths[agent]);
    for (int agent = 0; agent < graph.agents(); ++agent)
      root = rank(agent) < rank(root) ? agent : root;
  }
  search_from(graph, root, parents, depths);
  height = std::ranges::max(depths);
}

Graph TreePlan::edges() const {
  Network network{Network::Shape::kEdges};
  for (int agent = 0; agent < std::ssize(parents); ++agent) {
    if (agent != root) network.edges.push_back({agent, parents[agent]});
  }
  return {network, static_cast<int>(parents.size()), 0};
}

bool SpanningTree::Label::beats(const Label& other) const {
  return std::tuple(-epoch, root, depth) < std::tuple(-other.epoch, other.root, other.depth);
}

void SpanningTree::Place::keep(Archive& archive) {
  archive("epoch", label.epoch)("root", label.root)("depth", label.depth)("parent", parent);
}

SpanningTree::SpanningTree(const TreePlan& plan, const Roll& roll, Links& links, std::size_t width)
    : roll_(roll), links_(links), width_(width) {
  for (const int agent : roll.numbers) {
    // A device that the plan does not know joins any tree that it hears of.
    places_.push_back(
        agent < std::ssize(plan.parents)
            ? Place{{0, 1.0 * plan.root, 1.0 * plan.depths[agent]}, plan.parents[agent]}
            : Place{{-1, 1.0 * agent, 0}});
  }
}

SpanningTree::Label SpanningTree::label_of(std::size_t link) const {
  const std::span<const double> heard = links_.heard(link);
  return {heard[kEpoch], heard[kRoot], heard[kDepth]};
}

void SpanningTree::mend(std::size_t lane, int round) {
  Place& place = places_[lane];
  bool lost = place.parent >= 0;
  std::optional<std::size_t> best;
  for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
    const Links::Link& link = links_.link(e);
    const bool better = link.up() && label_of(e).beats(place.label);
    if (link.neighbour == place.parent) lost = link.round < 0 ? round > links_.patience() : !better;
    if (!better) continue;
    const bool tie = best && link.neighbour == place.parent && !label_of(*best).beats(label_of(e));
    if (!best || tie || label_of(e).beats(label_of(*best))) best = e;
  }
  if (best) {
    Label label = label_of(*best);
    ++label.depth;
    if (lost || label.beats(place.label)) place = {label, links_.link(*best).neighbour};
  } else if (lost) {
    place = {{place.label.epoch + 1, 1.0 * roll_.numbers[lane], 0}};
  }
}

bool SpanningTree::carries(std::size_t lane, std::size_t link) const {
  return links_.link(link).neighbour == places_[lane].parent ||
         (links_.link(link).up() && links_.heard(link)[kToParent] != 0);
}

void SpanningTree::add_heard(std::size_t lane, std::span<double> sum) const {
  for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
    if (carries(lane, e)) add(beyond(e), sum);
  }
}

// One pass forwards and one back, so that nothing is subtracted and no digits are lost.
void SpanningTree::send(std::size_t lane, std::span<const double> own, std::span<double> spare) {
  const Place& place = places_[lane];
  std::ranges::copy(own, spare.begin());
  for (std::size_t e = links_.first(lane); e < links_.first(lane + 1); ++e) {
    const std::span<double> message = links_.own(e);
    message[kEpoch] = place.label.epoch;
    message[kRoot] = place.label.root;
    message[kDepth] = place.label.depth;
    message[kToParent] = links_.link(e).neighbour == place.parent ? 1 : 0;
    if (carries(lane, e)) {
      std::ranges::copy(spare, message.begin() + kSum);
      add(beyond(e), spare);
    } else {
      std::fill_n(message.begin() + kSum, width_, 0);
    }
  }
  std::ranges::fill(spare, 0);
  for (std::size_t e = links_.first(lane + 1); e-- > links_.first(lane);) {
    if (!carries(lane, e)) continue;
    add(spare, links_.own(e).subspan(kSum, width_));
    add(beyond(e), spare);
  }
}

}  // namespace covey::tracking
