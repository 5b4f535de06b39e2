#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/archive.h"
#include "base/graph.h"
#include "track/algorithm/roll.h"

namespace covey::tracking {

// Mixing that survives lost, repeated and late messages. Agent i keeps a flow f_ij for each
// neighbour, and sends it with its trackers y_i = (s_i, r_i). On news from j,
//
//   f_ij ← (f_ij − f_ji)/2 + w_ij (y_j − y_i),   and always   y_i = (φ_i, ∇₂f̂_i) + Σ_j f_ij.
//
// At rest f_ij = −f_ji and y_i = y_j, so the trackers are the exact means. With no fault this is
// the paper's update. The flow to a neighbour who has long been silent is dropped, which gives the
// means over those who remain.
class Flows {
 public:
  struct Link {
    std::int32_t neighbour = 0;
    double weight = 0;          // The most that this end allows.
    double agreed = 0;          // The lesser of both ends' weights, if there is news; else 0.
    std::int32_t round = -1;    // Of the newest message heard, if any.
    std::int32_t silence = 0;   // Steps since then, until the link goes down.
    std::int32_t patience = 0;  // It grows for a neighbour that proves slow, and not gone.

    bool up() const { return round >= 0 && silence < patience; }
  };

  // `width` is the number of an agent's trackers.
  Flows(const Graph& graph, const Roll& roll, std::size_t width, int patience);

  // A lane's links are those from first(lane) to first(lane + 1), by neighbour.
  std::size_t first(std::size_t lane) const { return starts_[lane]; }
  std::optional<std::size_t> find(std::size_t lane, int neighbour) const;
  const Link& link(std::size_t index) const { return links_[index]; }
  std::span<const double> flow(std::size_t link) const {
    return std::span(flows_).subspan(link * width_, width_);
  }

  // `values` are the neighbour's trackers and then its flow. False if newer ones have come.
  bool hear(std::size_t link, int round, double weight, std::span<const double> values);

  // Takes in the news, and adds Σ_j f_ij to `sums`. Component k of both is at [k * stride].
  void update(std::size_t lane, const double* trackers, double* sums, std::size_t stride);

  // No link of the lane then has a weight above `total` / (1 + their number).
  void connect(std::size_t lane, int neighbour, double total);
  void disconnect(std::size_t lane, int neighbour);

  void keep(Archive& archive);

 private:
  std::size_t width_;
  int patience_;
  std::vector<std::uint64_t> starts_{0};
  std::vector<Link> links_;
  std::vector<double> flows_, heard_;
};

}  // namespace covey::tracking
