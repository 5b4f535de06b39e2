#pragma once

#include "base/communicator.h"
#include "covey/solve.h"

namespace covey::fleet {

// Solves a fleet that lists `levels`: as requested, at each level, and with no request at all. Each
// has an equal part of beta, so that any of the plans may be chosen after seeing their costs.
// Every rank calls it.
SolveSummary solve_at_levels(const Fleet& fleet, const SolveOptions& options,
                             const Placement& placement);

}  // namespace covey::fleet
