#pragma once

#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Whether the fleet suits what follows, with so many agents that may move.
bool can_repair(const ColumnPool& pool, int movers);

// Holds the agents to their integers, and lets prices find the best continuous parts. Mixtures
// within a pattern are feasible, so this meets equalities without pooling any model.
// On success the plan is offered, and the smooth limits get the prices that were found.
bool settle(ColumnPool& pool, std::vector<double>& prices, const std::vector<int>& agents,
            std::vector<Mixture>& plan);

// Rounds mixtures that keep the limits into plans, mends those, and offers them to the pool.
// Only `agents` (in increasing order) move after the rounding.
void round_and_repair(ColumnPool& pool, std::vector<double> prices, const std::vector<int>& agents,
                      std::vector<Mixture> plan);

}  // namespace covey::fleet
