#pragma once

#include "covey/charging.h"

namespace covey::charging {

// When a plan that follows on from no other starts.
Time plan_start(const Clock& clock, Time now, std::optional<int> at);

}  // namespace covey::charging
