#pragma once

#include <string>
#include <vector>

#include "covey/fleet.h"

namespace covey::scenario {

// For Certificate::understood. Modelling tools swap a row's sides and move its constants, and no
// file can show that, so a user must be shown which number each formula replaces.
std::vector<std::string> show_as_understood(const Fleet& fleet);

}  // namespace covey::scenario
