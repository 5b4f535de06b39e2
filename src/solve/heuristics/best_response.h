#pragma once

#include "base/random.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

// Seeks a plan without the master. One agent at a time answers the prices and a penalty for each
// limit that it would leave broken, given the others. The penalty of a limit that stays broken
// grows. It suits limits whose uses come in lumps. `until` is the pool's total of work.
bool respond_in_turn(ColumnPool& pool, const Relaxation& start, Random& random, double until);

}  // namespace covey::fleet
