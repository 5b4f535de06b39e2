#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/archive.h"
#include "base/graph.h"
#include "track/algorithm/roll.h"

namespace covey::tracking {

// What some agents keep for each neighbour: values of their own, and the newest message heard.
// Messages may be lost, repeated and late. A link that has long been silent is down.
class Links {
 public:
  struct Link {
    std::int32_t neighbour = 0;
    double weight = 0;          // The most that this end allows.
    double agreed = 0;          // The lesser of both ends' weights, if there is news; else 0.
    std::int32_t round = -1;    // Of the newest message heard, if any.
    std::int32_t silence = 0;   // Rounds since then, until the link goes down.
    std::int32_t patience = 0;  // It grows for a neighbour that proves slow, and not gone.

    bool up() const { return round >= 0 && silence < patience; }
  };

  struct Widths {
    std::size_t own, message;
  };
  // With `wanted`, only those of the graph's edges for which it is true.
  Links(const Graph& graph, const Roll& roll, Widths widths, int patience,
        const std::function<bool(int, int)>& wanted = {});

  // A lane's links are those from first(lane) to first(lane + 1), by neighbour.
  std::size_t first(std::size_t lane) const { return starts_[lane]; }
  std::optional<std::size_t> find(std::size_t lane, int neighbour) const;
  const Link& link(std::size_t index) const { return links_[index]; }
  std::span<double> own(std::size_t link) { return std::span(own_).subspan(link * width_, width_); }
  std::span<const double> heard(std::size_t link) const {
    return std::span(heard_).subspan(link * message_, message_);
  }

  // For a network that loses nothing, where no link needs watching: all of heard(), link by link.
  double* inbox() { return heard_.data(); }
  // False if a newer message has come.
  bool hear(std::size_t link, int round, double weight, std::span<const double> values);
  void age(std::size_t lane);  // Counts a round of silence, until the next message.

  // For the gradient method, in place of age(). Agent i's own values are a flow f_ij, which it
  // sends after its trackers y_i = (s_i, r_i). On news from j,
  //
  //   f_ij ← (f_ij − f_ji)/2 + w_ij (y_j − y_i),   and always   y_i = (φ_i, ∇₂f̂_i) + Σ_j f_ij.
  //
  // At rest f_ij = −f_ji and y_i = y_j, so the trackers are the exact means. With no fault this is
  // the paper's update. The flow over a link that is down is dropped, which gives the means over
  // those who remain. This adds Σ_j f_ij to `sums`; component k of both is at [k * stride].
  void add_flows(std::size_t lane, const double* trackers, double* sums, std::size_t stride);

  // No link of the lane then has a weight above `total` / (1 + their number).
  void connect(std::size_t lane, int neighbour, double total);
  void disconnect(std::size_t lane, int neighbour);

  void keep(Archive& archive);

 private:
  std::size_t width_, message_;
  int patience_;
  std::vector<std::uint64_t> starts_{0};
  std::vector<Link> links_;
  std::vector<double> own_, heard_;
};

}  // namespace covey::tracking
