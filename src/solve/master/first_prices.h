// Cheap guesses of the prices, for column generation to start from.
#pragma once

#include "solve/master/column_generation.h"

namespace covey::fleet {

// A large fleet's prices are much like those of a part of it with its part of each limit.
ColumnGeneration::Start sample_prices(ColumnPool& pool, int groups);

// The volume algorithm (Barahona and Anbil 2000): steps along a running mean of the subgradients.
// It needs no master, which is slow with a thousand limits. It also raises the pool's bound.
ColumnGeneration::Start ascend_by_subgradients(ColumnPool& pool);

// Prices that have run off may prove that no plan exists: even agents that ignore their costs then
// pay more than the limits are worth. If so, the pool's bound becomes infinite.
bool refute(ColumnPool& pool, std::vector<double> prices);

}  // namespace covey::fleet
