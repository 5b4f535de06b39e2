#include "solve/heuristics/repair.h"

#include <algorithm>

#include "solve/heuristics/rounding.h"
#include "solve/heuristics/swaps.h"
#include "solve/master/column_generation.h"

namespace covey::fleet {
namespace {

constexpr double kFirstStiffness = 10;
constexpr int kGroups = 64;

}  // namespace

bool settle(ColumnPool& pool, std::vector<double>& prices, const std::vector<int>& agents,
            std::vector<Mixture>& plan) {
  std::vector<double> start(prices.begin(), prices.end());
  for (int j = 0; j < pool.limits(); ++j) start[j] = pool.is_smooth(j) ? start[j] : 0;
  // Twins with other patterns need slots of their own.
  const bool twins = std::ranges::any_of(agents, [&](int agent) { return pool.twins(agent) > 1; });
  std::vector<BranchBounds> bounds;
  bounds.reserve(agents.size());
  for (const int agent : agents)
    bounds.push_back({BranchBound::pattern(pool.pattern(agent, plan[agent]))});
  const auto box = ColumnGeneration::in_units(pool, start, 0.005);
  ColumnGeneration generation(
      pool, {agents, pool.remainder(plan, agents), twins ? 0 : kGroups, twins}, box);
  generation.restrict(bounds, box);
  if (generation.run({.accuracy = 0.05, .rounds = 100}) != ColumnGeneration::End::kConverged)
    return false;
  std::vector<Mixture> settled = plan;
  generation.mixtures(settled);
  if (!std::ranges::all_of(agents, [&](int agent) {
        return !settled[agent].empty() && pool.is_pure(agent, settled[agent]);
      }))
    return false;
  plan = std::move(settled);
  pool.offer(plan);
  for (int j = 0; j < pool.limits(); ++j) {
    if (pool.is_smooth(j)) prices[j] = generation.prices()[j];
  }
  return true;
}

bool can_repair(const ColumnPool& pool, int movers) {
  constexpr int kFew = 8;
  constexpr double kMostWork = 1e5;  // Each move is weighed against each limit.
  if (static_cast<double>(movers) * pool.limits() > kMostWork) return false;
  // Continuous variables must make up for swaps, which few agents for each limit seldom can.
  if (pool.is_smooth() && pool.agents() < kFew * pool.limits() && pool.limits() > kFew)
    return false;
  // A swap takes one proposal for another, which is too crude for offers.
  return std::ranges::none_of(pool.everyone(), [&](int agent) {
    return pool.profile(agent).entries == 0 && pool.proposals(agent).size() > 1 &&
           pool.proposals(agent)[1].ray && !pool.proposals(agent)[1].use.empty();
  });
}

void round_and_repair(ColumnPool& pool, std::vector<double> prices, const std::vector<int>& agents,
                      std::vector<Mixture> plan) {
  round_mixtures(pool, plan);
  bool smooth = false;
  bool smooth_equality = false;
  for (int j = 0; j < pool.limits(); ++j) {
    smooth = smooth || pool.is_smooth(j);
    smooth_equality =
        smooth_equality || (pool.is_smooth(j) && pool.whole().min[j] == pool.whole().max[j]);
  }
  // Swaps alone would never meet such an equality.
  if (std::vector<Mixture> swapped = plan;
      !smooth_equality && repair_by_swaps(pool, prices, agents, 0, swapped)) {
    pool.offer(swapped);
    if (smooth && !pool.done()) {
      std::vector<double> settled = prices;
      settle(pool, settled, agents, swapped);
    }
  }
  for (double stiffness = kFirstStiffness;
       smooth && stiffness < 1000 * kFirstStiffness && !pool.done();) {
    const double before = pool.best_cost();
    if (!repair_by_swaps(pool, prices, agents, stiffness, plan)) return;
    const bool settled = settle(pool, prices, agents, plan);
    if (pool.best_cost() < before - pool.allowance(pool.best_cost()) / 20) continue;
    if (settled && stiffness > kFirstStiffness) return;
    stiffness *= 10;
  }
}

}  // namespace covey::fleet
