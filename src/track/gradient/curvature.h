#pragma once

#include "base/communicator.h"
#include "track/algorithm/costs.h"
#include "track/gradient/loops.h"

namespace covey::tracking {

// If the trackers answer an agent's own move with the gain h, its direction changes by
// (A + Bh + Ch²) times the move. These are the worst cases, sampled over the boxes and the steps.
struct Curvature {
  // Of A + Bh + Ch² for an alternating move. Those last once αδ passes twice the inverse.
  double stiffness = 0;
  // The same at the sample where the stiffest agent is softest.
  double usual = 0;
  // Of −(1.5A + B). Where it is positive, an agent and its lagging trackers can swing slowly,
  // unless αδ times it is below half of the graph's spectral gap (by Routh's criterion on that
  // loop).
  double sway = 0;
  Loops loops{};  // For an exact test of the step that those suggest.
};

// For the cost whose gradient is given. `feedback` is h for an alternating move. Every rank calls
// these, and gets the worst of all the kind's agents.
Curvature measure_curvature(const Costs& costs, Output gradient, double feedback, int steps,
                            const Communicator& communicator);
// The true cost's stiffness at step 0, with trackers that answer in full.
double measure_stiffness(const Costs& costs, const Communicator& communicator);

// What a real user adds at least: ratings are taken to vary by a few units over the box.
double least_user_stiffness(const Costs& costs, const User& user);

}  // namespace covey::tracking
