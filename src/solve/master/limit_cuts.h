#pragma once

#include <vector>

#include "solve/master/subfleet.h"

namespace covey::fleet {

// Where the agents' uses of a limit come in steps, the limit is a knapsack that their mixtures fill
// better than any plan can. This finds mixed-integer rounding cuts (Marchand and Wolsey 2001), or
// facets of a small knapsack, that the mixtures break, at most one for each of the first `limits`
// limits.
std::vector<LimitCut> separate_cuts(ColumnPool& pool, const std::vector<Mixture>& plan, int limits);

}  // namespace covey::fleet
