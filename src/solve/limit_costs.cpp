#include "solve/limit_costs.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/workers.h"
#include "risk/scenario/limit_costs.h"
#include "risk/scenario/recheck.h"
#include "risk/scenario/validate.h"

namespace covey::fleet {
namespace {

// A buyer takes over its limit, and keeps the limit's sides by its own bounds. Where it cannot, it
// gets a copy of the limit, in which every agent has the same share.
class Buyers {
 public:
  Buyers(const Fleet& given, Sense sense)
      : given_(given),
        fleet_(given),
        sense_(sense),
        taken_(given.limits.size()),
        copies_(given.limits.size()) {
    fleet_.use_costs.clear();
    fleet_.peak_charges.clear();
    for (const UncertainLimit& side : given.site.uncertain) {
      if (side.limit >= 0 && side.limit < std::ssize(taken_)) taken_[side.limit] = true;
    }
    for (const UseCost& cost : given.use_costs) add(cost);
    for (const PeakCharge& charge : given.peak_charges) add(charge);
    for (Agent& agent : fleet_.agents) copy_shares(agent);
  }

  // The buyers are the leader's.
  const Fleet& place(Placement& placement, bool leads) {
    for (const Agent& buyer : buyers_) {
      if (!placement.ranks.empty()) placement.ranks.push_back(0);
      if (!placement.names.empty()) placement.names.push_back(buyer.name);
      if (leads) fleet_.agents.push_back(buyer);
    }
    return fleet_;
  }

  // Adds what the buyers would do to a plan of the others.
  void join(Plan& plan) const {
    std::vector<double> use(fleet_.limits.size());
    for (std::size_t i = 0; i < plan.size(); ++i) {
      const scenario::Usage usage = scenario::find_usage(fleet_.agents[i], plan[i]);
      for (std::size_t k = 0; k < usage.limits.size(); ++k) use[usage.limits[k]] += usage.use[k];
    }
    for (std::size_t b = 0; b < buyers_.size(); ++b) {
      double most = -kInfinity;
      for (const Share& share : buyers_[b].shares) most = std::max(most, use[share.limit]);
      std::vector<double>& own = plan.emplace_back();
      for (const Variable& x : buyers_[b].model.variables)
        own.push_back(std::clamp(most - starts_[b][own.size()], x.lower, x.upper));
    }
  }

  // Takes the buyers out of the leader's summary. The costs are worked out anew from the use.
  void withdraw(SolveSummary& summary) const {
    const std::size_t limits = given_.limits.size();
    if (!summary.relaxation.empty()) summary.relaxation.resize(limits);
    for (std::size_t j = 0; j < limits && !summary.prices.empty(); ++j) {
      for (const int copy : copies_[j]) summary.prices[j] += summary.prices[copy];
    }
    if (!summary.prices.empty()) summary.prices.resize(limits);
    if (!summary.objective) return;
    double objective = *summary.objective;
    for (std::size_t b = 0; b < buyers_.size(); ++b) {
      const scenario::Usage usage =
          scenario::find_usage(buyers_[b], summary.plan[given_.agents.size() + b]);
      objective -= usage.cost;
      for (std::size_t k = 0; k < usage.limits.size(); ++k)
        summary.use[usage.limits[k]] -= usage.use[k];
    }
    summary.plan.resize(given_.agents.size());
    summary.use.resize(limits);
    summary.objective = objective += sign() * scenario::cost_of_use(given_, summary.use);
    if (!summary.bound) return;
    summary.bound = sign() * std::min(sign() * *summary.bound, sign() * objective) + 0.0;
    summary.gap = SolveProgress{0, summary.objective, summary.bound}.gap();
  }

 private:
  double sign() const { return sense_ == Sense::kMaximize ? -1 : 1; }

  // Returns the number of the limit, or of a copy, with these sides.
  int take(int limit, bool copies, double min, double max) {
    const std::string& name = given_.limits[limit].name;
    if (!copies) {
      taken_[limit] = true;
      fleet_.limits[limit] = {name, min, max};
      return limit;
    }
    fleet_.limits.push_back(
        {fmt::format("{} (cost {})", name, copies_[limit].size() + 1), min, max});
    return copies_[limit].emplace_back(static_cast<int>(fleet_.limits.size()) - 1);
  }

  // The use is an anchor, and for each price the part of the way from there that has that price.
  // The slopes rise, so the parts fill in their order.
  void add(const UseCost& cost) {
    const bool copies = taken_[cost.limit];
    const Limit sides = copies ? Limit{} : given_.limits[cost.limit];
    const double anchor = std::clamp(cost.target, sides.min, sides.max);
    Agent& buyer = buyers_.emplace_back(
        Agent{"cost of " + given_.limits[cost.limit].name, {.variables = {}, .sense = sense_}});
    starts_.emplace_back();
    buyer.model.constant = sign() * scenario::cost_of_use(cost, anchor);
    Share& share = buyer.shares.emplace_back(Share{take(cost.limit, copies, anchor, anchor), {}});
    for (std::size_t k = 0; k <= cost.breaks.size(); ++k) {
      const double from = std::max(sides.min, k > 0 ? cost.breaks[k - 1] : -kInfinity);
      const double to = std::min(sides.max, k < cost.breaks.size() ? cost.breaks[k] : kInfinity);
      if (from >= to) continue;
      const double start = starts_.back().emplace_back(std::clamp(anchor, from, to));
      const double slope =
          (cost.prices.empty() ? 0 : cost.prices[k]) + 2 * cost.square * (start - cost.target);
      const auto part = static_cast<int>(share.terms.size());
      share.terms.push_back({part, -1});
      buyer.model.variables.push_back(
          {fmt::format("tier {}", k), from - start, to - start, sign() * slope});
      if (cost.square > 0) buyer.model.products.push_back({part, part, sign() * cost.square});
    }
  }

  // Each use, less the excess that is paid for, is at most `above`.
  void add(const PeakCharge& charge) {
    if (charge.price == 0) return;
    const Limit& first = given_.limits[charge.limits[0]];
    const bool copies = std::ranges::any_of(charge.limits, [&](int j) {
      return taken_[j] || given_.limits[j].min > -kInfinity || given_.limits[j].max != first.max;
    });
    const double most = copies ? kInfinity : first.max;
    const Variable excess{"peak", 0, std::max(0.0, most - charge.above), sign() * charge.price};
    Agent& buyer = buyers_.emplace_back(
        Agent{"peak of " + first.name, {.variables = {excess}, .sense = sense_}});
    starts_.push_back({charge.above});
    for (const int j : charge.limits)
      buyer.shares.push_back(
          {take(j, copies, -kInfinity, std::min(most, charge.above)), {{0, -1}}});
  }

  void copy_shares(Agent& agent) const {
    for (std::size_t k = 0, own = agent.shares.size(); k < own; ++k) {
      for (const int copy : copies_[agent.shares[k].limit])
        agent.shares.push_back({copy, agent.shares[k].terms, agent.shares[k].constant});
    }
  }

  const Fleet& given_;
  Fleet fleet_;
  Sense sense_;
  std::vector<bool> taken_;  // Whether a limit has a buyer, or sides that samples move.
  std::vector<std::vector<int>> copies_;
  std::vector<Agent> buyers_;
  Plan starts_;  // The use from which each of their variables counts.
};

}  // namespace

SolveSummary solve_with_limit_costs(const Fleet& fleet, const SolveOptions& options,
                                    Placement placement, Memory* memory) {
  const Stopwatch watch;
  if (options.method != SolveMethod::kDefault && options.method != SolveMethod::kCentral)
    fail("", "the published methods take no costs of the limits' use. Use the default method.");
  scenario::validate_limits(fleet);
  for (const Agent& agent : fleet.agents) scenario::validate_agent(fleet, agent);
  const Communicator communicator(placement, std::max(placement.ranks.size(), fleet.agents.size()),
                                  options.on_message);
  if (communicator.agents() == 0) fail("", "the fleet has no agents. Add at least one.");
  bool maximizes = !fleet.agents.empty() && fleet.agents[0].model.sense == Sense::kMaximize;
  communicator.reduce("maximizes", maximizes, [](bool& own, bool other) { own = own || other; });

  Buyers buyers(fleet, maximizes ? Sense::kMaximize : Sense::kMinimize);
  const Fleet& whole = buyers.place(placement, communicator.leads());
  SolveOptions own = options;
  if (!own.prices.empty()) own.prices.resize(whole.limits.size());
  if (!own.plan.empty()) buyers.join(own.plan);
  own.time_limit = std::max(0.0, options.time_limit - watch.seconds());
  SolveSummary summary = solve(whole, own, std::move(placement), memory);
  if (communicator.leads()) buyers.withdraw(summary);
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace covey::fleet
