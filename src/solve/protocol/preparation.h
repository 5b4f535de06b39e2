#pragma once

#include <span>
#include <utility>
#include <vector>

#include "solve/protocol/calls.h"

namespace covey::fleet {

// The agents that should hear something before they bid, and what. `kinds` is each agent's first
// twin, or empty.
std::pair<std::vector<int>, std::vector<call::Prepare::Own>> plan_preparations(
    std::span<const Profile> profiles, std::span<const int> kinds, std::span<const Limit> limits);

}  // namespace covey::fleet
