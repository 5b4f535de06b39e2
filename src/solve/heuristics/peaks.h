#pragma once

#include "base/random.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

// Whether agents whose uses come in lumps pay for a peak: a variable in no row that makes room on
// several limits at once. A dive would raise that a little at every step.
bool has_peak(const ColumnPool& pool, const Relaxation& root);

// Holds the variables that are in no row between their values in the relaxation and in the best
// plan, and has the other agents swap proposals until they fit. Bisection finds how near to the
// relaxation that can go. It starts from the relaxation's rounding, or else from the best plan.
void lower_peak(ColumnPool& pool, const Relaxation& root, bool from_plan, Random& random);

}  // namespace covey::fleet
