#pragma once

#include "base/random.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

struct ResponseStyle {
  double pace = 1;           // At which penalties grow.
  double until = kInfinity;  // The pool's total of work.
};

// Seeks a plan without the master. One agent at a time answers the prices and a penalty for each
// limit that it would leave broken, given the others. The penalty of a limit that stays broken
// grows. It suits limits whose uses come in lumps.
bool respond_in_turn(ColumnPool& pool, const Relaxation& start, const ResponseStyle& style,
                     Random& random);

}  // namespace covey::fleet
