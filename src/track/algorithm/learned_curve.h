#pragma once

#include "covey/track.h"
#include "track/algorithm/block.h"

namespace covey::tracking {

// What the block's agent in this lane has learned. The block must have people.
LearnedCurve trace_curve(const Context& context, Block& block, std::size_t lane, Workspace& work);

}  // namespace covey::tracking
