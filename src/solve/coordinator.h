#pragma once

#include <functional>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// The best plan, the bound and any proof of infeasibility stay with the market.
struct Verdict {
  bool unbounded = false;      // The cost falls without end along some agents' rays.
  std::vector<double> prices;  // Those of the best bound on the relaxation.
};

// With at most so many agents, decomposition has no advantage of scale.
inline constexpr int kFewAgents = 64;

// What another solver, which sees all the models, offers.
struct CentralAssist {
  bool finishes = false;              // So decomposition gives up sooner.
  double patience = 0.25 * kSecond;   // After about so much work without progress.
  std::vector<double> prices{};       // To start from, if there are no better.
  std::function<void()> find_plan{};  // It is called once, when there is a bound.
};

// The default method. Prices from a master over groups of agents give the bound; its mixture is
// moved to a vertex, rounded and repaired; branching takes over where that falls short.
// `prices` is empty or an earlier verdict's.
Verdict coordinate(ColumnPool& pool, const std::vector<double>& prices,
                   const CentralAssist& assist);

}  // namespace covey::fleet
