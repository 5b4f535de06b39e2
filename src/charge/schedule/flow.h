#pragma once

#include <span>
#include <vector>

#include "charge/schedule/schedule.h"

namespace covey::charging {

// Fills in `on` for the flexible jobs, which must fit, with at most room[t] of them in slot t. No
// other placement in whole slots costs less, and among equal prices the earlier slots fill first.
void place_cheapest(std::span<const Job> jobs, std::span<const double> prices,
                    std::span<const int> room, std::vector<Slots>& on);

}  // namespace covey::charging
