#pragma once

#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Rounds mixtures that keep the limits into plans, mends those, and offers them to the market.
// Only `agents` (in increasing order) move after the rounding.
void round_and_repair(ColumnPool& pool, std::vector<double> prices, const std::vector<int>& agents,
                      std::vector<Mixture> plan);

}  // namespace covey::fleet
