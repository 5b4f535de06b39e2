#pragma once

#include "covey/solve.h"
#include "solve/protocol/agent_pool.h"

namespace covey::fleet {

// Says why a fleet that is proven infeasible is so, in the summary's message and relaxation.
// `empty_agent` is one that has no point of its own, or −1 if none is known.
void explain_infeasible(const Fleet& fleet, const SolveOptions& options, AgentPool& agent_pool,
                        SolveSummary& summary);

// Finds the least room that the limits need. The other ranks join in when the leader asks.
SolveSummary relax(const Fleet& fleet, const SolveOptions& options, AgentPool& agent_pool);

}  // namespace covey::fleet
