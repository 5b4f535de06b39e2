#pragma once

#include "base/random.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

struct SequenceStyle {
  bool shuffled = false;     // Or else the first attempt has the agents in the modeller's order.
  double until = kInfinity;  // The pool's total of work, after which no other attempt starts.
  bool settles = true;       // Whether the continuous variables are then solved for together.
};

// Prioritized planning. One agent after another takes a point within what those before it have
// left, and those after it could make up for. An agent that finds none goes first in the next
// attempt.
//
// It needs no good prices, so it suits limits that say what may happen and not what it costs:
// robots that keep apart, scenarios that share a decision, or stages that feed each other. `start`
// may have no mixtures. It returns whether the limits were kept.
bool plan_in_sequence(ColumnPool& pool, const Relaxation& start, const SequenceStyle& style,
                      Random& random);

}  // namespace covey::fleet
