#include "fleet/coordinator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "fleet/ascent.h"
#include "fleet/repair.h"
#include "fleet/rounding.h"
#include "fleet/search.h"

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
Start sample_prices(Market& market) {
  Start start{std::vector<double>(market.limits()), 0.1};
  std::vector<int> sizes;
  for (int size = market.agents() / 8; size >= kLeastSample; size /= 8) sizes.push_back(size);
  for (; !sizes.empty(); sizes.pop_back()) {
    std::vector<int> agents(sizes.back());
    const double stride = static_cast<double>(market.agents()) / sizes.back();
    Random random(0, Purpose::kSample);
    for (int k = 0; k < sizes.back(); ++k) {
      agents[k] =
          static_cast<int>(k * stride) + static_cast<int>(random.uniform() * std::floor(stride));
    }
    Remainder part = market.whole();
    for (int j = 0; j < market.limits(); ++j) {
      part.min[j] /= stride;
      part.max[j] /= stride;
    }
    Ascent ascent(market, agents, kGroups, part, start.prices, start.reach);
    // A part that cannot keep its limits says nothing of the whole.
    if (ascent.run({.accuracy = 1, .rounds = 80}) != Ascent::End::kConverged) break;
    start = {ascent.prices(), 0.1 / std::sqrt(sizes.back())};
  }
  return start;
}

Start warm_start(const Market& market, std::vector<double> prices, double reach) {
  for (int j = 0; j < market.limits(); ++j)
    prices[j] = admissible_price(market.whole(), j, prices[j]);
  return {std::move(prices), reach};
}

// Branches on ever more of the agents that are cheapest to move.
void branch(Market& market, const std::vector<double>& prices, const std::vector<Mixture>& vertex,
            double patience) {
  std::vector<Mixture> rounded = vertex;
  round_mixtures(market, rounded);
  for (int size = 32 + 2 * market.limits(); !market.done(); size *= 3) {
    const bool whole = 2 * size > market.agents();
    const auto agents = most_flexible(market, vertex, prices, whole ? market.agents() : size);
    std::vector<Mixture> start = rounded;
    for (const int agent : agents) start[agent] = vertex[agent];
    const double before = market.best_cost();
    search(market, prices, agents, std::move(start), patience);
    if (whole || (std::isfinite(before) && market.best_cost() == before)) return;
  }
}

}  // namespace

Verdict coordinate(Market& market, const std::vector<double>& prices, const Help& help) {
  std::vector<int> everyone(market.agents());
  std::iota(everyone.begin(), everyone.end(), 0);
  const Start start = [&] {
    if (!prices.empty()) return warm_start(market, prices, 0.005);
    return help.prices.empty() ? sample_prices(market) : warm_start(market, help.prices, 0.05);
  }();
  Ascent root(market, everyone, groups_for(market.agents()), market.whole(), start.prices,
              start.reach);

  const bool trial = help.finishes && market.agents() <= kFewAgents;
  const double patience = help.finishes ? help.patience : 4 * kSecond;
  Ascent::End end = Ascent::End::kStalled;
  std::vector<Mixture> vertex;
  if (help.find_plan) {
    end = root.run({.accuracy = 0.4, .rounds = 0, .global = true});
    if (end == Ascent::End::kStalled) help.find_plan();
  }
  for (const double accuracy : {0.4, 0.05}) {
    if (end == Ascent::End::kInfeasible || market.done()) break;
    end = root.run({accuracy, 2000, true, true, trial ? 3 * patience : kInfinity});
    if (end != Ascent::End::kConverged && end != Ascent::End::kStalled) break;
    if (!root.master().solved()) break;
    vertex.resize(market.agents());
    root.master().mixtures(vertex);
    // Beside a huge limit, the master's tolerance can lose an agent altogether.
    if (std::ranges::any_of(vertex, &Mixture::empty)) {
      vertex.clear();
      break;
    }
    move_to_vertex(market, root.prices(), vertex);
    const int size = 200 + 10 * market.limits();
    round_and_repair(market, root.prices(), most_flexible(market, vertex, root.prices(), size),
                     vertex);
    if (market.done() || end == Ascent::End::kStalled) break;
  }
  if (end == Ascent::End::kInfeasible) {
    if (root.empty_agent() >= 0) market.prove_empty(root.empty_agent());
    market.raise_bound(kInfinity);
  } else if (end != Ascent::End::kUnbounded && !vertex.empty() &&
             !(trial && end == Ascent::End::kStalled)) {
    branch(market, root.prices(), vertex, trial ? patience : patience + 4 * market.work());
  }
  return {end == Ascent::End::kUnbounded, root.prices()};
}

}  // namespace covey::fleet
