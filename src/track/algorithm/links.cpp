#include "track/algorithm/links.h"

#include <algorithm>
#include <numeric>

namespace covey::tracking {

void keep(Archive& archive, Links::Link& link) {
  archive("neighbour", link.neighbour)("weight", link.weight)("agreed", link.agreed);
  archive("round", link.round)("silence", link.silence)("patience", link.patience);
  archive.expect(link.neighbour >= 0 && link.silence >= 0 && link.silence < INT32_MAX &&
                 link.patience >= 0);
}

Links::Links(const Graph& graph, const Roll& roll, Widths widths, int patience,
             const std::function<bool(int, int)>& wanted)
    : width_(widths.own), message_(widths.message), patience_(patience) {
  for (const int i : roll.numbers) {
    // A device may join a fleet whose graph does not know it.
    for (std::size_t e = 0; i < graph.agents() && e < graph.neighbours(i).size(); ++e) {
      const int j = graph.neighbours(i)[e];
      if (wanted && !wanted(i, j)) continue;
      const auto back = graph.neighbours(j);
      const double reverse = graph.weights(j)[std::ranges::lower_bound(back, i) - back.begin()];
      const double weight = std::midpoint(graph.weights(i)[e], reverse);
      links_.push_back({j, weight});
    }
    starts_.push_back(links_.size());
  }
  own_.resize(links_.size() * width_);
  heard_.resize(links_.size() * message_);
}

std::optional<std::size_t> Links::find(std::size_t lane, int neighbour) const {
  const auto own = std::span(links_).subspan(first(lane), first(lane + 1) - first(lane));
  const auto found = std::ranges::lower_bound(own, neighbour, {}, &Link::neighbour);
  if (found == own.end() || found->neighbour != neighbour) return std::nullopt;
  return first(lane) + (found - own.begin());
}

bool Links::hear(std::size_t link, int round, double weight, std::span<const double> values) {
  Link& own = links_[link];
  if (own.up() && round <= own.round) return false;
  // A neighbour that was given up after only a few steps of its own is merely slower than we are.
  const bool slow =
      !own.up() && own.round >= 0 && round > own.round && round - own.round < patience_;
  const int patience = slow && own.patience < INT32_MAX / 2 ? 2 * own.patience : own.patience;
  own = {own.neighbour, own.weight, std::min(own.weight, weight),
         round,         0,          std::max(patience, patience_)};
  std::ranges::copy(values, heard_.data() + message_ * link);
  return true;
}

void Links::age(std::size_t lane) {
  for (std::size_t e = first(lane); e < first(lane + 1); ++e)
    links_[e].silence += links_[e].up() ? 1 : 0;
}

void Links::add_flows(std::size_t lane, const double* trackers, double* sums, std::size_t stride) {
  for (std::size_t e = first(lane); e < first(lane + 1); ++e) {
    Link& link = links_[e];
    if (!link.up()) continue;
    double* flow = own_.data() + e * width_;
    if (const double weight = std::exchange(link.agreed, 0); weight > 0) {
      const double* heard = heard_.data() + message_ * e;
      for (std::size_t k = 0; k < width_; ++k)
        flow[k] = (flow[k] - heard[width_ + k]) / 2 + weight * (heard[k] - trackers[k * stride]);
    } else if (++link.silence >= link.patience) {
      std::fill_n(flow, width_, 0);
    }
    for (std::size_t k = 0; k < width_; ++k) sums[k * stride] += flow[k];
  }
}

void Links::connect(std::size_t lane, int neighbour, double total) {
  if (find(lane, neighbour)) return;
  std::size_t at = first(lane);
  while (at < first(lane + 1) && links_[at].neighbour < neighbour) ++at;
  links_.insert(links_.begin() + at, {neighbour, 1});
  own_.insert(own_.begin() + at * width_, width_, 0);
  heard_.insert(heard_.begin() + at * message_, message_, 0);
  for (std::size_t next = lane + 1; next < starts_.size(); ++next) ++starts_[next];
  const double most = total / static_cast<double>(1 + first(lane + 1) - first(lane));
  for (std::size_t e = first(lane); e < first(lane + 1); ++e) {
    links_[e].weight = std::min(links_[e].weight, most);
    links_[e].agreed = std::min(links_[e].agreed, most);
  }
}

void Links::disconnect(std::size_t lane, int neighbour) {
  const std::optional<std::size_t> at = find(lane, neighbour);
  if (!at) return;
  links_.erase(links_.begin() + *at);
  own_.erase(own_.begin() + *at * width_, own_.begin() + (*at + 1) * width_);
  heard_.erase(heard_.begin() + *at * message_, heard_.begin() + (*at + 1) * message_);
  for (std::size_t next = lane + 1; next < starts_.size(); ++next) --starts_[next];
}

void Links::keep(Archive& archive) {
  archive.fixed("starts", std::span(starts_))("links", links_)("flows", own_)("heard", heard_);
  archive.expect(starts_[0] == 0 && std::ranges::is_sorted(starts_) &&
                 starts_.back() == links_.size() && own_.size() == links_.size() * width_ &&
                 heard_.size() == links_.size() * message_);
  for (std::size_t lane = 0; archive.reads() && lane + 1 < starts_.size(); ++lane) {
    for (std::size_t e = first(lane); e < first(lane + 1); ++e) {
      const Link& link = links_[e];
      archive.expect(link.agreed >= 0 && link.agreed <= link.weight && link.weight <= 1 &&
                     (e == first(lane) || links_[e - 1].neighbour < link.neighbour));
    }
  }
}

}  // namespace covey::tracking
