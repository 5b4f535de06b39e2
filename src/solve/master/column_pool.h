#pragma once

#include <algorithm>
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
};

// All that the coordinator knows: the limits, every proposal so far, the best plan and bound.
class ColumnPool {
 public:
  struct Accuracy {
    double tolerance = 0;
    double gap = 0;
    double absolute_gap = 0;
  };
  ColumnPool(Channel& channel, std::span<const Limit> limits, const Accuracy& accuracy);

  Channel& channel() { return channel_; }
  int agents() const { return static_cast<int>(proposals_.size()); }
  int limits() const { return static_cast<int>(whole_.min.size()); }
  const std::string& limit_name(int limit) const { return named_[limit].name; }
  // Whether some agent's use of it can vary while that agent's integers stay.
  bool is_smooth(int limit) const { return smooth_[limit]; }
  const std::vector<Proposal>& proposals(int agent) const { return proposals_[agent]; }

  // The numbers of up to `count` of its points, by priced cost.
  std::vector<int> cheapest_points(int agent, std::span<const double> prices,
                                   std::size_t count) const;

  // Units in which the problem's numbers are near 1. Those of use and cost are powers of two.
  double use_unit(int limit) const { return use_units_[limit]; }
  double cost_unit() const { return cost_unit_; }
  double price_unit(int limit) const { return cost_unit_ / use_units_[limit]; }
  // By how much a plan may pass the limit and be sure to survive its recheck.
  double slack(int limit) const {
    return accuracy_.tolerance / 2 * std::min(1.0, use_units_[limit]);
  }

  // Asks for bids and files their proposals. Null once the run must stop.
  const std::vector<Bid>* price(const PriceRequest& request);
  int rounds() const { return rounds_; }
  double work() const { return work_; }
  void spend(double work) { work_ += work; }

  const Remainder& whole() const { return whole_; }
  // What is left for `agents` (in increasing order) when all others keep to their mixtures.
  Remainder remainder(const std::vector<Mixture>& plan, std::span<const int> agents) const;
  // Adds factor × the mixture's use, and returns factor × its cost.
  double add_use(int agent, const Mixture& mixture, double factor, std::span<double> use) const;
  // Whether the mixture is feasible for the agent, as far as its patterns show.
  bool is_pure(int agent, const Mixture& mixture) const;

  // Keeps the plan if it is the cheapest so far and passes its recheck.
  void offer(const std::vector<Mixture>& plan);
  void note_plan(double cost) { best_cost_ = std::min(best_cost_, cost); }  // One from elsewhere.
  double best_cost() const { return best_cost_; }                           // +∞ without a plan.

  void raise_bound(double bound);  // To +∞ if no plan exists.
  void prove_empty(int agent);
  int empty_agent() const { return empty_agent_; }  // One that has no point, or −1.
  double bound() const { return bound_; }
  double strengthen(double bound) const;  // Rounds up if every cost is a whole number.
  // Whether a plan of this cost is within the gap of this bound.
  bool closes(double cost, double bound) const;
  bool done() { return closes(best_cost_, bound_) || channel_.stopped(); }
  // How much the gap allows around this cost.
  double allowance(double cost) const;

 private:
  Channel& channel_;
  std::span<const Limit> named_;
  Accuracy accuracy_;
  std::vector<bool> smooth_;
  Remainder whole_;
  std::vector<double> use_units_;
  double cost_unit_ = 1;
  bool whole_costs_ = true;

  std::vector<std::vector<Proposal>> proposals_;
  std::vector<Bid> bids_;
  int rounds_ = 0;
  double work_ = 0;
  int empty_agent_ = -1;

  double best_cost_ = kInfinity;
  double bound_ = -kInfinity;
};

// A price may push only against a side that exists, or the bound would be −∞.
double admissible_price(const Remainder& remainder, int limit, double price);

// Adds the limits' part of the Lagrangian: −max prices·u, over the uses u that they allow.
void add_limit_terms(const Remainder& remainder, std::span<const double> prices, Sum& sum);

// cost + prices·use
double priced_cost(const Proposal& proposal, std::span<const double> prices);

}  // namespace covey::fleet
