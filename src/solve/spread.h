// `solve` for agents that are spread over ranks. Every rank calls it, and only the leader's summary
// is whole. covey::solve is this with one rank.
#pragma once

#include "base/communicator.h"
#include "covey/solve.h"

namespace covey::fleet {

class Memory;

// The fleet has this rank's agents, in their order, and so has the summary's plan. A memory, which
// is for one process, gives the run its start and hears of its end.
SolveSummary solve(const Fleet& fleet, const SolveOptions& options, Placement placement,
                   Memory* memory = nullptr);

Placement in_one_process(const Fleet& fleet, const SolveOptions& options);
void check_options(const Fleet& fleet, const SolveOptions& options);  // Throws InputError.

}  // namespace covey::fleet
