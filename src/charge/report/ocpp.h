#pragma once

#include <string>

#include "covey/charging.h"

namespace covey::charging {

enum class Ocpp { kVersion16, kVersion201 };

// A JSON list with each car's user, charger, and the payload of its SetChargingProfile request.
// The plan's clock must be absolute.
std::string ocpp_profiles(const PlanSummary& summary, Ocpp version);

}  // namespace covey::charging
