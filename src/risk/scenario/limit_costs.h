// The costs of a fleet's total use of its limits, and the charges on their peaks.
#pragma once

#include <span>

#include "covey/fleet.h"

namespace covey::scenario {

inline bool has_limit_costs(const Fleet& fleet) {
  return !fleet.use_costs.empty() || !fleet.peak_charges.empty();
}

double cost_of_use(const UseCost& cost, double use);
double cost_of_use(const Fleet& fleet, std::span<const double> use);  // Peaks included.

// These throw InputError, which starts with `place`.
void validate(const UseCost& cost, std::span<const Limit> limits, std::string_view place);
void validate(const PeakCharge& charge, std::span<const Limit> limits, std::string_view place);

// Throws if one of the agent's uncertain shares is of a limit that has a cost.
void require_certain_costs(const Fleet& fleet, const Agent& agent);

}  // namespace covey::scenario
