// How long a staked car may wait.
#pragma once

#include <span>
#include <vector>

namespace covey::charging {

// G(d) for d = 0 … prices.size(): what is saved by taking the cheapest of the first d slots, and
// not the first. The floor is charged at once in any case.
std::vector<double> gains_by_waiting(std::span<const double> prices, double need_kwh,
                                     double floor_kwh, double slot_kwh);

// The least d that maximizes G(d) (1 − F(d)) − loss × F(d), or 0 if that is never positive.
int best_wait(std::span<const double> gains, std::span<const double> gone, double loss);

}  // namespace covey::charging
