#pragma once

#include "covey/fleet.h"

namespace covey::scenario {

// These throw InputError for a fleet that is malformed, as opposed to infeasible.
void validate_limits(const Fleet& fleet);
void validate_agent(const Fleet& fleet, const Agent& agent);

}  // namespace covey::scenario
