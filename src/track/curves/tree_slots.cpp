#include "track/curves/tree_slots.h"

#include <algorithm>

namespace covey::tracking {
namespace {

// Rows start on a cache line, and a few lines apart within a page, or they would evict each other.
constexpr std::size_t kPage = 512;
constexpr std::size_t kStagger = 40;
constexpr std::size_t kNoLink = SIZE_MAX;

}  // namespace

TreeSlots::TreeSlots(const Graph& graph, const FirstTree& tree, const Roll& roll, Links& links)
    : parents_(tree.parents), roll_(roll), links_(links) {
  std::size_t slots = roll.size();
  for (std::size_t first = 0; first < roll.size(); first += kStretch)
    add_stretch(graph, {first, std::min(kStretch, roll.size() - first)}, slots);
  layouts_.push_back({static_cast<std::uint32_t>(children_.size())});
  stride_ = (slots + kPage - 1) / kPage * kPage + kStagger;
  slots_.assign(2 * kWidth, stride_, 0);
}

// Each lane's children are added in the order of their numbers, wherever they are held.
void TreeSlots::add_stretch(const Graph& graph, Tile lanes, std::size_t& slots) {
  const std::size_t start = children_.size();
  for (std::size_t lane = lanes.first; lane < lanes.first + lanes.count; ++lane) {
    const int agent = roll_.numbers[lane];
    if (const int parent = parents_[agent]; parent == agent || !roll_.lane(parent))
      borders_.push_back({lane, lane, true, links_.find(lane, parent).value_or(kNoLink)});
    for (const int other : graph.neighbours(agent)) {
      if (parents_[other] != agent) continue;
      const std::optional<std::size_t> here = roll_.lane(other);
      if (!here)
        borders_.push_back({lane, slots, false, links_.find(lane, other).value_or(kNoLink)});
      children_.emplace_back(lane % kWindow, here ? *here : slots++);
    }
  }
  const auto added = std::span(children_).subspan(start);
  const auto skips = [](Child a, Child b) { return b.lane != a.lane + 1 || b.slot != a.slot + 1; };
  const bool chained =
      added.size() == lanes.count && std::ranges::adjacent_find(added, skips) == added.end();
  layouts_.emplace_back(start, chained ? added[0].slot : 0, chained);
  if (chained) children_.resize(start);
}

std::span<const TreeSlots::Border> TreeSlots::borders(Tile tile) const {
  return {std::ranges::lower_bound(borders_, tile.first, {}, &Border::lane),
          std::ranges::lower_bound(borders_, tile.first + tile.count, {}, &Border::lane)};
}

void TreeSlots::receive(Tile tile) {
  for (const auto& [lane, slot, to_parent, link] : borders(tile)) {
    for (std::size_t k = 0; k < kWidth; ++k)
      slots_[first_row(to_parent) + k][slot] = link != kNoLink ? links_.heard(link)[k] : 0;
  }
}

void TreeSlots::send(Tile tile) {
  for (const auto& [lane, slot, to_parent, link] : borders(tile)) {
    for (std::size_t k = 0; link != kNoLink && k < kWidth; ++k)
      links_.own(link)[k] = slots_[first_row(to_parent) + k][slot];
  }
}

bool TreeSlots::find_sent(std::size_t lane, int neighbour, std::span<double> message) const {
  if (const std::optional<std::size_t> link = links_.find(lane, neighbour)) {
    std::ranges::copy(links_.own(*link), message.begin());
    return true;
  }
  const int agent = roll_.numbers[lane];
  const bool to_parent = parents_[agent] == neighbour;
  if (!to_parent && parents_[neighbour] != agent) return false;
  const std::size_t slot = to_parent ? lane : roll_.lane(neighbour).value_or(0);
  for (std::size_t k = 0; k < kWidth; ++k) message[k] = slots_[first_row(to_parent) + k][slot];
  return true;
}

void TreeSlots::keep(Archive& archive) {
  archive("side", side_).fixed("slots", slots_.values());
  archive.expect(side_ <= 1);
}

}  // namespace covey::tracking
