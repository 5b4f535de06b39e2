#pragma once

#include <span>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Branch and price on `agents` (in increasing order), while the others keep their mixtures in
// `plan`, which must be feasible for them. It dives from the most promising node, and offers the
// plans that it finds to the market. It gives up after `patience` work without progress.
//
// If `agents` is the whole fleet it also raises the market's bound: to +∞ if no plan exists.
void search(ColumnPool& pool, std::span<const double> prices, const std::vector<int>& agents,
            std::vector<Mixture> plan, double patience);

}  // namespace covey::fleet
