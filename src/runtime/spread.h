// The two jobs for agents that are spread over ranks. Every rank calls the same one, and only the
// leader's summary is whole. covey::solve and covey::track are these with one rank.
#pragma once

#include "core/team.h"
#include "covey/solve.h"
#include "covey/track.h"

namespace covey::runtime {

// The fleet has this rank's agents, in their order, and so has the summary's plan.
SolveSummary solve(const Fleet& fleet, const SolveOptions& options, Placement placement);

// Of the problem's sets and its tables of agents, a rank needs only its own agents' entries.
// Only with `disclose` do decisions go to the leader, and into a checkpoint's journal.
TrackSummary track(const TrackingProblem& problem, const TrackOptions& options, Placement placement,
                   bool disclose);

}  // namespace covey::runtime
