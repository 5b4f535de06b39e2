#include "solve/heuristics/repair.h"

#include <algorithm>

#include "solve/heuristics/rounding.h"
#include "solve/heuristics/swaps.h"
#include "solve/master/column_generation.h"

namespace covey::fleet {
namespace {

constexpr double kFirstStiffness = 10;

// Holds the agents to their integers, and lets prices find the best continuous parts. Mixtures
// within a pattern are feasible, so this meets equalities without pooling any model.
// On success the plan is offered, and the smooth limits get the prices that were found.
bool settle(ColumnPool& pool, std::vector<double>& prices, const std::vector<int>& agents,
            std::vector<Mixture>& plan) {
  std::vector<double> start(prices.begin(), prices.end());
  for (int j = 0; j < pool.limits(); ++j) start[j] = pool.is_smooth(j) ? start[j] : 0;
  std::vector<std::vector<BranchBound>> cuts;
  cuts.reserve(agents.size());
  for (const int agent : agents) {
    const auto point = std::ranges::find_if(
        plan[agent], [&](Term part) { return !pool.proposals(agent)[part.index].ray; });
    cuts.push_back({BranchBound::pattern_of(point->index)});
  }
  const int groups = std::min(static_cast<int>(agents.size()), 64);
  ColumnGeneration generation(pool, agents, groups, pool.remainder(plan, agents), start, 0);
  generation.restrict(cuts, start, 0.005);
  if (generation.run({.accuracy = 0.05, .rounds = 100}) != ColumnGeneration::End::kConverged)
    return false;
  generation.master().mixtures(plan);
  pool.offer(plan);
  for (int j = 0; j < pool.limits(); ++j) {
    if (pool.is_smooth(j)) prices[j] = generation.prices()[j];
  }
  return true;
}

}  // namespace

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
