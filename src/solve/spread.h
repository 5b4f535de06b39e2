// `solve` for agents that are spread over ranks. Every rank calls it, and only the leader's summary
// is whole. covey::solve is this with one rank.
#pragma once

#include "base/communicator.h"
#include "covey/solve.h"

namespace covey::fleet {

// The fleet has this rank's agents, in their order, and so has the summary's plan.
SolveSummary solve(const Fleet& fleet, const SolveOptions& options, Placement placement);

}  // namespace covey::fleet
