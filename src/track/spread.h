// `track` for agents that are spread over ranks. Every rank calls it, and only the leader's summary
// is whole. covey::track is this with one rank.
#pragma once

#include "base/communicator.h"
#include "covey/track.h"

namespace covey::tracking {

// Of the problem's sets and its tables of agents, a rank needs only its own agents' entries.
// Only with `disclose` do decisions go to the leader, and into a checkpoint's journal.
TrackSummary track(const TrackingProblem& problem, const TrackOptions& options, Placement placement,
                   bool disclose);

}  // namespace covey::tracking
