#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "base/sum.h"
#include "covey/fleet.h"
#include "solve/protocol/messages.h"

namespace covey::fleet {

// What a set of agents may use and has to beat, once all the others are fixed.
struct Remainder {
  std::vector<double> min, max;
  double cost = 0;  // Of the fixed agents.

  static Remainder of(std::span<const Limit> limits);
};

// A solution of the master: prices, and mixtures that need not be points of their agents.
struct Relaxation {
  std::vector<double> prices{};
  std::vector<Mixture> plan{};  // Empty if there is none yet.
};

// A run's count of work, which all its subproblems share.
struct WorkClock {
  double work = 0;
  // Once the work reaches `next_turn`, `turn` is called. It lets HiGHS go on for a while.
  double next_turn = kInfinity;
  std::function<void()> turn{};
};

// All that the coordinator knows of a problem: the limits, every proposal so far, the best plan and
// the best bound.
class ColumnPool {
 public:
  struct Accuracy {
    double tolerance = 0;
    double gap = 0;
    double absolute_gap = 0;
  };
  // The channel and the clock must outlive it.
  ColumnPool(Channel& channel, Remainder whole, const Accuracy& accuracy, WorkClock& clock);

  Channel& channel() { return channel_; }
  WorkClock& clock() { return clock_; }
  const Accuracy& accuracy() const { return accuracy_; }
  void set_accuracy(const Accuracy& accuracy) { accuracy_ = accuracy; }

  int agents() const { return static_cast<int>(profiles_.size()); }
  int limits() const { return static_cast<int>(whole_.min.size()); }
  const std::vector<int>& everyone() const { return everyone_; }
  const Profile& profile(int agent) const { return profiles_[agent]; }
  int kind(int agent) const { return kinds_[agent]; }                 // Its first twin.
  int twins(int agent) const { return twin_counts_[kinds_[agent]]; }  // Itself included.
  std::vector<std::vector<int>> list_users() const;  // For each limit, the agents that may use it.
  // Whether some agent's use of it can vary while that agent's integers stay.
  bool is_smooth(int limit) const { return smooth_[limit]; }
  bool is_smooth() const { return std::ranges::count(smooth_, true) > 0; }
  bool is_curved() const { return curved_; }  // Whether some agent's cost has squares.

  const std::vector<Proposal>& proposals(int agent) const { return proposals_[kinds_[agent]]; }
  void file(int agent, std::vector<Proposal>& fresh);
  // The numbers of up to `count` of its points, by priced cost. `admitted` is empty for all.
  std::vector<int> cheapest_points(int agent, std::span<const double> prices, std::size_t count,
                                   std::span<const Interval> admitted = {}) const;

  // Units in which the problem's numbers are near 1. Those of use and cost are powers of two.
  double use_unit(int limit) const { return use_units_[limit]; }
  double cost_unit() const { return cost_unit_; }
  double price_unit(int limit) const { return cost_unit_ / use_units_[limit]; }
  // For each limit, its price's size plus that of the mean price.
  std::vector<double> price_scales(std::span<const double> prices) const;
  // By how much a plan may pass the limit and still survive its recheck.
  double slack(int limit) const { return slacks_[limit]; }
  double leeway(std::span<const double> prices) const;  // What that is worth, over all limits.

  // Asks for bids and files their proposals. Null once the run must stop. The request may also have
  // a whole set of prices for each agent.
  const std::vector<Bid>* price(PriceRequest request);
  Mixture bid_within(int agent, std::vector<Room> rooms);  // Empty if it finds none.
  // A fading mean of the work of its answers, when nothing confined it.
  double answer_work(int agent) const { return answer_works_[kinds_[agent]]; }
  // Files these points, one for each agent, or the agents' own interior ones. The result is empty
  // if an agent refuses its point. `grew` is set if a model has gained a sample.
  std::vector<Mixture> learn(Plan points, bool* grew = nullptr);

  double work() const { return clock_.work; }
  void spend(double work) { clock_.work += work; }
  // A number for each limit, for anyone to use until they next call the pool or its channel.
  std::vector<double>& scratch() { return scratch_; }
  double deadline() const { return deadline_; }
  void set_deadline(double work) { deadline_ = work; }
  void stop_at_any_plan(bool stops) { stops_at_plan_ = stops; }

  const Remainder& whole() const { return whole_; }
  // What is left for `agents` (in increasing order) when all others keep to their mixtures.
  Remainder remainder(const std::vector<Mixture>& plan, std::span<const int> agents) const;
  // Adds factor × the mixture's use, and returns factor × its cost.
  double add_use(int agent, const Mixture& mixture, double factor, std::span<double> use) const;
  // Whether the mixture is feasible for the agent, as far as its patterns show.
  bool is_pure(int agent, const Mixture& mixture) const;
  int pattern(int agent, const Mixture& mixture) const;  // Of its heaviest point.

  // Keeps the plan if it is the cheapest so far and passes its recheck.
  bool offer(const std::vector<Mixture>& plan);
  // The same, at any cost, for agents that share no limit with the others.
  bool adopt_part(std::span<const int> agents, std::vector<Mixture> mixtures);
  void note_plan(std::vector<Mixture> plan);  // One that has been rechecked elsewhere.
  const std::vector<Mixture>& plan() const { return plan_; }
  double best_cost() const { return best_cost_; }  // +∞ without a plan.
  bool has_plan() const { return best_cost_ < kInfinity; }

  void raise_bound(double bound);  // To +∞ if no plan exists.
  double bound() const { return bound_; }
  double strengthen(double bound) const;           // Rounds up if all costs are on a grid.
  double cost_step() const { return cost_step_; }  // Of that grid, or 0.
  // Whether a plan of this cost is within the gap of this bound.
  bool closes(double cost, double bound) const;
  bool solved() const { return closes(best_cost_, bound_) || bound_ == kInfinity; }
  bool is_wide_open() const;  // Whether the plan is so far from the bound that prices say little.
  // Whether to stop. It may let HiGHS take its turn first, which can add proposals and a plan.
  bool done();
  // How much the gap allows around this cost.
  double allowance(double cost) const;

 private:
  double cost_of(int agent, const Mixture& mixture) const;

  Channel& channel_;
  WorkClock& clock_;
  Accuracy accuracy_;
  Remainder whole_;
  std::vector<Profile> profiles_;
  std::vector<int> everyone_, kinds_, twin_counts_;
  std::vector<bool> smooth_;
  bool curved_ = false;
  std::vector<double> use_units_, slacks_, scratch_;
  double cost_unit_ = 1;
  double cost_step_ = 0, cost_offset_ = 0;

  std::vector<std::vector<Proposal>> proposals_;  // By kind.
  std::vector<double> answer_works_;              // The same.
  std::vector<Bid> bids_;
  double deadline_ = kInfinity;
  bool stops_at_plan_ = false;

  std::vector<Mixture> plan_;  // An agent without one has an empty mixture.
  int unplanned_;
  Sum plan_cost_;
  double best_cost_ = kInfinity;
  double bound_ = -kInfinity;
};

// A price may push only against a side that exists, or the bound would be −∞.
double admissible_price(const Remainder& remainder, int limit, double price);

// The use less this is the Lagrangian's slope in the limit's price.
double side_in_play(const Remainder& remainder, int limit, double price, double use);

// Adds the limits' part of the Lagrangian: −max prices·u, over the uses u that they allow.
void add_limit_terms(const Remainder& remainder, std::span<const double> prices, Sum& sum);

// cost + prices·use
inline double priced_cost(const Proposal& proposal, std::span<const double> prices) {
  return proposal.cost + dot(proposal.use, prices);
}

}  // namespace covey::fleet
