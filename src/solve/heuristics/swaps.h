#pragma once

#include <span>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Takes a plan that is feasible for each agent, and moves some of `agents` (in increasing order)
// to other proposals: first until the limits hold, then while that lowers the cost. Returns
// whether they hold.
//
// With a stiffness above 0 the smooth limits are soft: the agents' continuous variables are
// expected to make up for them afterwards, at prices that rise the faster the greater it is.
bool repair_by_swaps(ColumnPool& pool, std::span<const double> prices, std::span<const int> agents,
                     double stiffness, std::vector<Mixture>& plan);

}  // namespace covey::fleet
