#include "solve/coordinator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "solve/branch/search.h"
#include "solve/heuristics/repair.h"
#include "solve/heuristics/rounding.h"
#include "solve/master/column_generation.h"

namespace covey::fleet {
namespace {

// One group converges slowly; one for each agent makes the master the bottleneck.
constexpr int kGroups = 32;
constexpr int kLeastSample = 100;

struct Start {
  std::vector<double> prices;
  double reach;
};

int groups_for(int agents) { return agents <= kFewAgents ? agents : kGroups; }

// A large fleet's prices are much like those of a part of it with its part of each limit.
Start sample_prices(ColumnPool& pool) {
  Start start{std::vector<double>(pool.limits()), 0.1};
  std::vector<int> sizes;
  for (int size = pool.agents() / 8; size >= kLeastSample; size /= 8) sizes.push_back(size);
  for (; !sizes.empty(); sizes.pop_back()) {
    std::vector<int> agents(sizes.back());
    const double stride = static_cast<double>(pool.agents()) / sizes.back();
    Random random(0, Purpose::kSample);
    for (int k = 0; k < sizes.back(); ++k) {
      agents[k] =
          static_cast<int>(k * stride) + static_cast<int>(random.uniform() * std::floor(stride));
    }
    Remainder part = pool.whole();
    for (int j = 0; j < pool.limits(); ++j) {
      part.min[j] /= stride;
      part.max[j] /= stride;
    }
    ColumnGeneration generation(pool, agents, kGroups, part, start.prices, start.reach);
    // A part that cannot keep its limits says nothing of the whole.
    if (generation.run({.accuracy = 1, .rounds = 80}) != ColumnGeneration::End::kConverged) break;
    start = {generation.prices(), 0.1 / std::sqrt(sizes.back())};
  }
  return start;
}

Start warm_start(const ColumnPool& pool, std::vector<double> prices, double reach) {
  for (int j = 0; j < pool.limits(); ++j) prices[j] = admissible_price(pool.whole(), j, prices[j]);
  return {std::move(prices), reach};
}

// Branches on ever more of the agents that are cheapest to move.
void branch(ColumnPool& pool, const std::vector<double>& prices, const std::vector<Mixture>& vertex,
            double patience) {
  std::vector<Mixture> rounded = vertex;
  round_mixtures(pool, rounded);
  for (int size = 32 + 2 * pool.limits(); !pool.done(); size *= 3) {
    const bool whole = 2 * size > pool.agents();
    const auto agents = most_flexible(pool, vertex, prices, whole ? pool.agents() : size);
    std::vector<Mixture> start = rounded;
    for (const int agent : agents) start[agent] = vertex[agent];
    const double before = pool.best_cost();
    search(pool, prices, agents, std::move(start), patience);
    if (whole || (std::isfinite(before) && pool.best_cost() == before)) return;
  }
}

}  // namespace

Verdict coordinate(ColumnPool& pool, const std::vector<double>& prices,
                   const CentralAssist& assist) {
  std::vector<int> everyone(pool.agents());
  std::iota(everyone.begin(), everyone.end(), 0);
  const Start start = [&] {
    if (!prices.empty()) return warm_start(pool, prices, 0.005);
    return assist.prices.empty() ? sample_prices(pool) : warm_start(pool, assist.prices, 0.05);
  }();
  ColumnGeneration root(pool, everyone, groups_for(pool.agents()), pool.whole(), start.prices,
                        start.reach);

  const bool trial = assist.finishes && pool.agents() <= kFewAgents;
  const double patience = assist.finishes ? assist.patience : 4 * kSecond;
  ColumnGeneration::End end = ColumnGeneration::End::kStalled;
  std::vector<Mixture> vertex;
  if (assist.find_plan) {
    end = root.run({.accuracy = 0.4, .rounds = 0, .global = true});
    if (end == ColumnGeneration::End::kStalled) assist.find_plan();
  }
  for (const double accuracy : {0.4, 0.05}) {
    if (end == ColumnGeneration::End::kInfeasible || pool.done()) break;
    end = root.run({accuracy, 2000, true, true, trial ? 3 * patience : kInfinity});
    if (end != ColumnGeneration::End::kConverged && end != ColumnGeneration::End::kStalled) break;
    if (!root.master().solved()) break;
    vertex.resize(pool.agents());
    root.master().mixtures(vertex);
    // Beside a huge limit, the master's tolerance can lose an agent altogether.
    if (std::ranges::any_of(vertex, &Mixture::empty)) {
      vertex.clear();
      break;
    }
    move_to_vertex(pool, root.prices(), vertex);
    const int size = 200 + 10 * pool.limits();
    round_and_repair(pool, root.prices(), most_flexible(pool, vertex, root.prices(), size), vertex);
    if (pool.done() || end == ColumnGeneration::End::kStalled) break;
  }
  if (end == ColumnGeneration::End::kInfeasible) {
    if (root.empty_agent() >= 0) pool.prove_empty(root.empty_agent());
    pool.raise_bound(kInfinity);
  } else if (end != ColumnGeneration::End::kUnbounded && !vertex.empty() &&
             !(trial && end == ColumnGeneration::End::kStalled)) {
    branch(pool, root.prices(), vertex, trial ? patience : patience + 4 * pool.work());
  }
  return {end == ColumnGeneration::End::kUnbounded, root.prices()};
}

}  // namespace covey::fleet
