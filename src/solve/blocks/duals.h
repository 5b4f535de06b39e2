// The dual values of a fleet that is a linear or quadratic programme, for modellers who ask for
// them.
#pragma once

#include <optional>
#include <vector>

#include "covey/solve.h"

namespace covey::blocks {

// What one more unit on the right side of a row adds to the objective.
struct Duals {
  std::vector<double> limits;
  std::vector<double> rows;  // Of one agent after another.
};

// Empty unless the fleet is a linear programme without samples, the plan is optimal and the duals
// prove it. Its models are pooled only if it allows that and the summary's prices will not do.
std::optional<Duals> find_duals(const Fleet& fleet, const SolveSummary& summary, int threads);

}  // namespace covey::blocks
