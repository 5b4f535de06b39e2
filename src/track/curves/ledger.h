#pragma once

#include <span>

#include "track/curves/spanning_tree.h"

namespace covey::tracking {

// Keeps hard limits while prices are still wrong. Each agent may use the limit on the mean plus its
// *holding*, and passes what it does not need to neighbours. G_ij is all that i has ever given j,
// and Ĝ_ji the last G_ji that i has heard:
//
//   holding_i = Σ_j (Ĝ_ji − G_ij).
//
// G only grows, so Ĝ ≤ G, and the holdings sum to at most zero under any loss or delay. A gift is
// lent: its receiver stops counting it once the giver has not answered for a lease, and the giver
// takes it back after two.
class Ledger {
 public:
  // For each side of a limit, in units of that limit. Their sums are part of the tree's vector.
  struct Needs {
    std::span<const double> excess;  // Of the agent's wish over the limit on the mean.
    std::span<const double> room;    // By which it could cut back.
    double count = 1;
  };
  static Needs needs_in(std::span<const double> vector, std::size_t sides) {
    return {vector.last(2 * sides).first(sides), vector.last(sides), vector[0]};
  }

  // What a message holds after the tree's part, and what a link holds after its message.
  static std::size_t message_width(std::size_t sides) { return sides > 0 ? 2 * sides + 1 : 0; }
  static std::size_t private_width(std::size_t sides) { return sides > 0 ? 1 : 0; }

  Ledger(const SpanningTree& tree, Links& links, std::size_t start, std::size_t sides)
      : tree_(tree), links_(links), start_(start), sides_(sides) {}

  // Gives away what others need more, and writes what the agent then holds. It must keep within
  // that before its messages go.
  void trade(std::size_t lane, int round, const Needs& own, const Needs& all,
             std::span<double> holdings);

 private:
  double balance(std::size_t link, std::size_t side, int round) const;

  const SpanningTree& tree_;
  Links& links_;
  std::size_t start_, sides_;
};

}  // namespace covey::tracking
