// Everything that passes between the agents and the coordinator, who sees no model or sample unless
// the fleet may be pooled. Costs here are always minimized: an agent that maximizes negates its
// own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// Work is counted, never timed, so that results do not depend on the machine. Its unit is about a
// nanosecond.
inline constexpr double kSecond = 1e9;

// Sent once, for the coordinator to choose its units and its methods.
struct Profile {
  struct Use {
    int limit = 0;
    bool smooth = false;  // Whether it may vary while the agent's integers stay.
    double size = 0;      // Σ |coefficient|, with the variables scaled to about 1.
    double unit = 0;      // max |coefficient|
    Interval range{};
    double step = 0;  // If above 0, it is range.lower and a whole number of these.
  };
  std::vector<Use> uses{};  // By limit, in increasing order.
  double cost_size = 0;     // Σ |cost coefficient|
  int costs = 0;            // How many of those are not zero.
  // Every point costs the offset and a whole number of steps. The step is NaN if there is none.
  double cost_step = 0;
  double cost_offset = 0;
  int variables = 0;
  int integers = 0;
  int switches = 0;     // Those of the integers that cost nothing and are in no limit.
  int entries = 0;      // Of its rows.
  bool rigid = false;   // Its integers determine all its variables.
  bool curved = false;  // Its cost has squares.
  // Agents with the same one are twins: they have the same model and share their proposals.
  std::uint64_t fingerprint = 0;

  bool is_smooth() const { return std::ranges::any_of(uses, &Use::smooth); }
};

// For each agent, the first of its twins.
std::vector<int> find_kinds(std::span<const Profile> profiles);

// What one of an agent's points, or one of the directions in which it can move, costs and uses.
// An agent numbers its proposals from 0, in the order that it first makes them.
struct Proposal {
  static constexpr int kContinuous = -1;  // The pattern of a ray that moves no integer...
  static constexpr int kWhole = -2;       // ...and of one that may have any whole weight.

  double cost = 0;
  std::vector<Term> use;  // By limit, in increasing order.
  bool ray = false;
  // Points with the same pattern have the same integers, so any mixture of them is feasible.
  int pattern = 0;
  // A ray's greatest weight. An agent without rows offers each variable as a ray from one point.
  double most = kInfinity;
};

// Weights on an agent's proposals, by their numbers. Those of points add up to 1.
using Mixture = std::vector<Term>;

// Confines an agent to some of its points. `variable` means something only to that agent.
struct BranchBound {
  static constexpr int kPattern = -1;
  static constexpr int kHeld = -2;

  int variable = 0;
  double floor = 0;
  bool up = false;  // The variable is above `floor`, or else at most that.

  static BranchBound pattern(int pattern) { return {kPattern, static_cast<double>(pattern)}; }
  static BranchBound held(int handle) { return {kHeld, static_cast<double>(handle)}; }
  bool operator==(const BranchBound&) const = default;
};
using BranchBounds = std::vector<BranchBound>;

// The inequality sign × use ≤ ... of a limit.
struct Side {
  int limit = 0;
  double sign = 1;

  bool operator==(const Side&) const = default;
};

// Bounds that an agent works out and remembers, as there are too many to send with each request.
struct Hold {
  Mixture plan{}, relaxed{};   // If given, it holds the integers on which these agree.
  std::vector<Side> closed{};  // It makes sign × use as small as its variables' bounds allow.

  bool operator==(const Hold&) const = default;
};

// How well an agent that must search should answer.
struct Effort {
  double slack = 0;  // How far from its minimum an answer may be.
  // If not, it stops after a few nodes, with a point that is usually the best and a weaker bound.
  bool thorough = true;
};

// Each list after `agents` is empty, or has an item for each of them.
struct PriceRequest {
  std::span<const double> prices;  // One for each limit.
  bool with_cost = true;           // Without, agents only seek to satisfy the limits.
  std::span<const int> agents;
  std::span<const BranchBounds> bounds{};
  std::span<const std::vector<Term>> tolls{};  // Added to the prices; by limit.
  Effort effort{};
  // If there are sides, agents ignore the prices. Each proposes the cheapest of the points that
  // pass its allocation, one number for each side, by the least.
  std::span<const Side> sides{};
  std::span<const double> allocations{};
};

enum class PricerKind : std::uint8_t {
  kBounds,
  kKnapsack,
  kPath,
  kDiagram,
  kChain,
  kSimplex,
  kTangents,
  kHighs
};

// The answer to: minimize cost + prices·use.
struct Bid {
  // The minimum is at least this: +∞ if the agent has no point, and −∞ if it is unbounded.
  double bound = -kInfinity;
  double value = kInfinity;  // It is at most this.
  int point = -1;            // The best proposal found, if any.
  int ray = -1;
  double work = 0;
  PricerKind pricer = PricerKind::kBounds;
  std::vector<Proposal> fresh{};  // Those made for the first time.
};

// A point that was found elsewhere, in terms of proposals. It is empty if the agent refuses it.
struct Learned {
  Mixture mixture{};
  bool grew = false;  // It broke a sample, which has joined the model.
  std::vector<Proposal> fresh{};
  double work = 0;  // Of a bid within rooms.
};

// The uses of a limit that the other agents leave to one, and the price that it pays there.
struct Room {
  int limit = 0;
  double price = 0;
  Interval range{};
};

struct SplitRequest {
  Mixture mixture;
  int twins = 1;         // That many have it, so that it matters whether their total is whole.
  bool leaning = false;  // Whether a split's impact is instead how near its upper side is.
};

// One way to split a mixture that is not one of the agent's points.
struct Split {
  BranchBound bound;     // The upper side.
  double weight = 0;     // How far the mixture leans to it, between 0 and 1.
  double impact = 0;     // What the difference between the sides is worth, at the weights given.
  bool heavier = false;  // Whether the upper side uses more of the limits.
};

// The coordinator's line to the agents. Its driver supplies threads, clocks and transport.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual std::vector<Profile> profiles() = 0;
  // One bid for each agent asked. False, with the bids unusable, once the run must stop.
  virtual bool price(const PriceRequest& request, std::vector<Bid>& bids) = 0;
  // A good point of the agent within the rooms and the bounds, if a short search finds one.
  virtual Learned bid_within(int agent, std::vector<Room> rooms, BranchBounds bounds) = 0;
  // For each of the agent's proposals, the weights that the bounds allow it.
  virtual std::vector<Interval> admit(int agent, const BranchBounds& bounds) = 0;
  // For each agent a few splits, the greatest impact first. None if its mixture is feasible.
  virtual std::vector<std::vector<Split>> split(std::span<const int> agents,
                                                std::vector<SplitRequest> requests,
                                                std::span<const double> weights) = 0;
  // The bound lasts until that agent's next hold, and serves its twins too.
  virtual BranchBound hold(int agent, Hold hold) = 0;
  // Has these agents' mixtures rechecked, with the other agents' last ones. They become the plan if
  // they hold.
  virtual bool submit(std::span<const int> agents, std::vector<Mixture> mixtures) = 0;
  virtual void report_bound(double bound) = 0;
  virtual std::string report_phase(std::string_view phase) = 0;  // Returns the last one.
  virtual bool stopped() = 0;

  // Pooling. `bounds` is empty, or has an item for each agent.
  virtual std::vector<Program> disclose(std::span<const int> agents,
                                        std::vector<BranchBounds> bounds) = 0;
  // Without points, the agents learn those that their own interior point method has reached.
  virtual std::vector<Learned> learn(std::span<const int> agents, Plan points) = 0;
  virtual std::vector<double> point(int agent, const Mixture& mixture) = 0;
};

}  // namespace covey::fleet
