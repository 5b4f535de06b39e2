#pragma once

#include <span>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Takes a plan that keeps all limits but the trunk's, moves the agents that lose least until it
// keeps those too, and offers it. Returns the prices, with those at which the trunk balanced.
std::vector<double> balance(ColumnPool& pool, std::span<const int> trunk,
                            std::vector<double> prices, std::vector<Mixture> plan);

}  // namespace covey::fleet
