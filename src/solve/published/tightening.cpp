#include <algorithm>
#include <cmath>

#include "solve/published/published.h"

namespace covey::fleet {
namespace {

using Values = std::vector<double>;

// The range of an agent's use so far, from which ρ_i = p (s̄_i − s̲_i).
class Spread {
 public:
  explicit Spread(std::size_t sides) : least_(sides, kInfinity), most_(sides, -kInfinity) {}

  void widen(const Values& use, Values& tightening) {
    for (std::size_t s = 0; s < use.size(); ++s) {
      least_[s] = std::min(least_[s], use[s]);
      most_[s] = std::max(most_[s], use[s]);
      tightening[s] =
          std::max(tightening[s], static_cast<double>(use.size()) * (most_[s] - least_[s]));
    }
  }

 private:
  Values least_, most_;
};

// α(k), with Σα = ∞ and Σα² < ∞, for a violation counted for each agent.
double step_size(const Schedule& schedule, int round) {
  return 0.5 * schedule.step / std::pow(round + 1, 0.75);
}

}  // namespace

std::vector<double> tighten(ColumnPool& pool, const Schedule& schedule) {
  Inequalities limits(pool);
  const std::size_t p = limits.size();
  Values multipliers(p);
  Values tightening(p);
  std::vector<Spread> spreads(pool.agents(), Spread(p));
  for (int round = 0; round < schedule.rounds && !pool.done(); ++round) {
    const std::vector<int> proposals = limits.ask(limits.prices(multipliers));
    if (proposals.empty()) break;
    limits.offer(proposals);
    Values total(p);
    for (int i = 0; i < pool.agents(); ++i) {
      const Values use = limits.use(i, proposals[i]);
      spreads[i].widen(use, tightening);
      for (std::size_t s = 0; s < p; ++s) total[s] += use[s];
    }
    // λ⁺ = [λ + α (Σ A_i x_i − b + ρ)]₊
    for (std::size_t s = 0; s < p; ++s) {
      const double alpha = step_size(schedule, round) * limits.price_per_use(s) / pool.agents();
      multipliers[s] =
          std::max(0.0, multipliers[s] + alpha * (total[s] - limits.bound(s) + tightening[s]));
    }
  }
  return limits.best_prices();
}

std::vector<double> tighten_on_graph(ColumnPool& pool, const Graph& graph,
                                     const Schedule& schedule) {
  Inequalities limits(pool);
  const std::size_t p = limits.size();
  const int m = pool.agents();
  std::vector<Values> multipliers(m, Values(p));
  std::vector<Values> tightening(m, Values(p));
  std::vector<Spread> spreads(m, Spread(p));
  for (int round = 0; round < schedule.rounds && !pool.done(); ++round) {
    // ℓ_i = Σ_j a_ij λ_j, and ϱ_i = max_j ρ_j, over i and its neighbours.
    const std::vector<Values> heard = multipliers;
    const std::vector<Values> heard_tightening = tightening;
    Values prices;
    for (int i = 0; i < m; ++i) {
      for (std::size_t e = 0; e < graph.neighbours(i).size(); ++e) {
        const int j = graph.neighbours(i)[e];
        for (std::size_t s = 0; s < p; ++s) {
          multipliers[i][s] += graph.weights(i)[e] * (heard[j][s] - heard[i][s]);
          tightening[i][s] = std::max(tightening[i][s], heard_tightening[j][s]);
        }
      }
      std::ranges::copy(limits.prices(multipliers[i]), std::back_inserter(prices));
    }
    const std::vector<int> proposals = limits.ask(prices);
    if (proposals.empty()) break;
    limits.offer(proposals);
    // λ_i⁺ = [ℓ_i + α (A_i x_i − (b − ρ_i)/m)]₊
    for (int i = 0; i < m; ++i) {
      const Values use = limits.use(i, proposals[i]);
      spreads[i].widen(use, tightening[i]);
      for (std::size_t s = 0; s < p; ++s) {
        const double alpha = step_size(schedule, round) * limits.price_per_use(s);
        const double excess = use[s] - (limits.bound(s) - tightening[i][s]) / m;
        multipliers[i][s] = std::max(0.0, multipliers[i][s] + alpha * excess);
      }
    }
    if (round % 20 == 0) limits.prove_bound(multipliers);
  }
  return limits.best_prices();
}

}  // namespace covey::fleet
