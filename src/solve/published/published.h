// The methods that the feasibility paper relies on, as published. They need bounded agents and
// limits that are inequalities, and throw InputError otherwise. Each returns the prices of its best
// bound, or none.
#pragma once

#include <span>
#include <vector>

#include "base/graph.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

struct Schedule {
  int rounds = 0;
  double step = 1;  // Multiplies the step sizes, which are chosen in the pool's units.
};

void require_inequalities(std::span<const Limit> limits);

// Dual decomposition with adaptive tightening: Falsone, Margellos and Prandini (2019).
std::vector<double> tighten(ColumnPool& pool, const Schedule& schedule);

// The same with no central unit, by consensus between neighbours: the same authors (2018).
std::vector<double> tighten_on_graph(ColumnPool& pool, const Graph& graph,
                                     const Schedule& schedule);

// Primal decomposition: Camisa, Notarnicola and Notarstefano (2022).
std::vector<double> allocate_on_graph(ColumnPool& pool, const Graph& graph,
                                      const Schedule& schedule);

// What follows is shared by the three. They see the limits as p inequalities, Σ_i A_i x_i ≤ b.
class Inequalities {
 public:
  explicit Inequalities(ColumnPool& pool);

  std::size_t size() const { return sides_.size(); }
  const std::vector<Side>& sides() const { return sides_; }
  double bound(std::size_t side) const;  // b
  // A price over a use, in the pool's units.
  double price_per_use(std::size_t side) const;

  std::vector<double> prices(std::span<const double> multipliers) const;  // By limit.
  std::vector<double> use(int agent, int proposal) const;                 // A_i x_i

  // Each agent's best proposal, at common prices or at its own. Empty if the run must end.
  std::vector<int> ask(const std::vector<double>& prices, bool with_cost = true);
  // Raises the pool's bound with one round at the mean of the agents' multipliers.
  void prove_bound(const std::vector<std::vector<double>>& multipliers);
  void offer(std::span<const int> proposals);  // If they keep the limits.
  const std::vector<double>& best_prices() const { return best_prices_; }  // Those of the bound.

 private:
  ColumnPool& pool_;
  std::vector<Side> sides_;
  std::vector<int> everyone_;
  std::vector<double> best_prices_;
  double best_bound_ = -kInfinity;
};

}  // namespace covey::fleet
