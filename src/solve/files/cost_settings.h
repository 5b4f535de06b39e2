#pragma once

#include "covey/fleet.h"
#include "formats/settings_file.h"

namespace covey::io {

// Adds the [[costs]] tables to a fleet that has its limits.
void read_costs(const Setting& tables, Fleet& fleet);

}  // namespace covey::io
