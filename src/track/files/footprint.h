#pragma once

#include <string_view>

#include "covey/track.h"

namespace covey::io {

// Throws InputError if the kind's share on one of so many ranks is sure not to fit in memory.
// Sizes that are each within their limit can still multiply to more than any machine has.
void check_footprint(const AgentKind& kind, TrackMethod method, int ranks, std::string_view place);

}  // namespace covey::io
