#pragma once

#include <cstddef>
#include <vector>

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// Whether it is proven that the model has no point.
bool is_empty(const Model& model, double tolerance, const PricerOptions& options);

// Rows of an infeasible model that are infeasible together, within the variables' bounds. None of
// them can be left out, unless the search was stopped. Empty if the bounds alone conflict.
std::vector<std::size_t> find_conflict(const Model& model, double tolerance,
                                       const PricerOptions& options);

}  // namespace covey::fleet
