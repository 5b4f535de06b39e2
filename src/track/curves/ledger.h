#pragma once

#include <span>
#include <vector>

#include "track/curves/spanning_tree.h"

namespace covey::tracking {

// Keeps hard limits while prices are still wrong: see docs/proofs.md. Each side of a limit is
// written as mean use ≤ c. An agent may use its *allowance*, a function αc + β that starts as c,
// and gives neighbours what they need more. G_ij is the sum of all the functions that i has given
// j, and Ĝ_ji the last G_ji that i has heard:
//
//   allowance_i = c + Σ_j (Ĝ_ji − G_ij).
//
// A gift is a share of the giver's allowance above its floor, the least that it can use. So at any
// c that each agent could keep by itself, no allowance is below its floor and no gift is negative.
// Then the allowances add up to at most the limit, whatever is lost or late.
class Ledger {
 public:
  // Some agents' sums, with a number for each side. They are the end of the tree's vector.
  struct Needs {
    Needs(std::span<const double> vector, std::size_t sides)
        : use(vector.last(2 * sides).data()), room(use + sides), count(vector[0]) {}
    const double* use;   // That they wish for.
    const double* room;  // By which they could cut back from there.
    double count;
  };

  // What all agents know in a round.
  struct Day {
    int round = 0;
    int departures = 0;  // So far, of those that the problem lists. Each voids all gifts.
    std::span<const double> limits{};  // c, for each side. It may be infinite.
  };

  struct Setup {
    std::size_t start;  // Of its part of a message.
    std::size_t sides;
    bool leases;  // Whether an agent may vanish unannounced, so that gifts must lapse.
    double pace;  // The share of a perfect network's speed.
    std::vector<std::size_t> bands{};  // Each side that is a min, and is followed by its max.
  };

  // What a message holds after the tree's part, and what a link holds after its message.
  static std::size_t message_width(std::size_t sides) {
    return sides > 0 ? kTotals + 4 * sides : 0;
  }
  static std::size_t private_width(std::size_t sides) { return sides > 0 ? 1 : 0; }

  // Between a min and a max, no more can be on its way than the band is wide. In one that is this
  // narrow beside an agent's range, keeping within both would hold the fleet back for too long.
  static bool is_narrow(double band, double range) {
    constexpr double kNarrowestBand = 0.02;
    return band <= kNarrowestBand * range;
  }

  Ledger(const SpanningTree& tree, Links& links, Setup setup)
      : tree_(tree), links_(links), setup_(std::move(setup)) {}

  // Gives away what others need more, but nothing below `kept`, and writes the agent's allowances.
  // It must keep within them before its messages go.
  void trade(std::size_t lane, const Day& day, const Needs& own, std::span<const double> floors,
             std::span<const double> kept, std::span<double> allowances,
             std::vector<double>& spare);
  // Until then a trade can be made again, from a copy of the accounts.
  void save(Tile tile, std::vector<double>& accounts);
  void restore(Tile tile, std::span<const double> accounts);

 private:
  // A link's account has a term, and starts from zero in each. Its totals are G's α and β for each
  // side, and then Ĝ's. Each comes with the number of gifts that it holds.
  enum Field { kTerm, kNewestHeard, kGiven, kReceived, kTotals };

  std::span<double> account(std::size_t link) { return links_.own(link).subspan(setup_.start); }
  std::span<const double> theirs(std::size_t link) const {
    return links_.heard(link).subspan(setup_.start);
  }
  double lease(std::size_t link) const;
  void read_message(std::size_t lane, std::size_t link, const Day& day);
  void find_balance(std::size_t link, const Day& day, double* slopes, double* values);

  const SpanningTree& tree_;
  Links& links_;
  Setup setup_;
};

}  // namespace covey::tracking
