// Everything that passes between the agents and the coordinator, who never sees a model or a
// sample. Costs here are always minimized: an agent that maximizes negates its own.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "covey/model.h"

namespace covey::fleet {

// Work is counted, never timed, so that results do not depend on the machine. Its unit is about a
// nanosecond.
inline constexpr double kSecond = 1e9;

// Sent once, for the coordinator to choose its units.
struct Profile {
  struct Use {
    int limit = 0;
    bool smooth = false;  // Whether it may vary while the agent's integers stay.
    double size = 0;      // Σ |coefficient|
    double unit = 0;      // max |coefficient|
  };
  std::vector<Use> uses;
  double cost_size = 0;     // Σ |cost coefficient|
  bool whole_cost = false;  // Every point's cost is a whole number.
};

// What one of an agent's points, or one of its unbounded directions, costs and uses.
// An agent numbers its proposals from 0, in the order that it first makes them.
struct Proposal {
  double cost = 0;
  std::vector<Term> use;  // By limit, in increasing order.
  bool ray = false;
  // Points with the same pattern have the same integers, so any mixture of them is feasible.
  // A ray's pattern is kContinuous if it moves no integer.
  int pattern = 0;
  static constexpr int kContinuous = -1;
};

// Weights on an agent's proposals, by their numbers. Those of points add up to 1.
using Mixture = std::vector<Term>;

// One side of a split of an agent's points. `variable` means something only to that agent.
struct BranchBound {
  int variable = 0;
  double floor = 0;
  bool up = false;  // The variable is above `floor`, or else at most that.

  // Keeps only the points with the same integers as a proposal. It is the agent's only cut.
  static BranchBound pattern_of(int proposal) { return {-1, static_cast<double>(proposal)}; }
  bool operator==(const BranchBound&) const = default;
};

// The inequality sign × use ≤ ... of a limit.
struct Side {
  int limit = 0;
  double sign = 1;
};

struct PriceRequest {
  std::span<const double> prices;  // One for each limit, or that many for each agent asked.
  bool with_cost = true;           // Without, agents only seek to satisfy the limits.
  std::span<const int> agents;
  std::span<const std::vector<BranchBound>> cuts;  // For each of those agents, or empty.
  // If there are sides, agents ignore the prices. Each proposes the cheapest of the points that
  // pass its allocation, one number for each side, by the least.
  std::span<const Side> sides{};
  std::span<const double> allocations{};
};

// The answer to: minimize cost + prices·use.
struct Bid {
  // The minimum is at least this: +∞ if the agent has no point, and −∞ if it is unbounded.
  double bound = -kInfinity;
  int point = -1;  // The best proposal found, if any.
  int ray = -1;
  double work = 0;
  std::vector<Proposal> fresh;  // Those made for the first time.
};

// How an agent would split a mixture that is not one of its points.
struct Split {
  double appeal(bool even) const { return even ? -std::abs(weight - 0.5) : weight; }

  BranchBound cut;    // The upper side.
  double weight = 0;  // How far the mixture leans to it, between 0 and 1.
};

// The coordinator's line to the agents. Its driver supplies threads, clocks and transport.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual std::vector<Profile> profiles() = 0;
  // One bid for each agent asked. False, with the bids unusable, once the run must stop.
  virtual bool price(const PriceRequest& request, std::vector<Bid>& bids) = 0;
  // Which of the agent's proposals lie within the cuts.
  virtual std::vector<bool> admitted(int agent, std::span<const BranchBound> cuts) = 0;
  // The most even split, or else the one that leans most. Empty if the mixture is feasible.
  virtual std::optional<Split> split(int agent, const Mixture& mixture, bool even) = 0;
  // Has a plan, one mixture an agent, rechecked. Keeps it, and returns its cost, if it holds and
  // is the best so far.
  virtual std::optional<double> submit(const std::vector<Mixture>& plan) = 0;
  virtual void report_bound(double bound) = 0;
  virtual bool stopped() = 0;
};

}  // namespace covey::fleet
