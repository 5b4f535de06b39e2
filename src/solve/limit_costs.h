#pragma once

#include "solve/spread.h"

namespace covey::fleet {

// For a fleet with costs of its use or charges on its peaks. The coordinator plays one more agent
// for each, who buys that use from the others. The summary shows none of them.
SolveSummary solve_with_limit_costs(const Fleet& fleet, const SolveOptions& options,
                                    Placement placement, Memory* memory);

}  // namespace covey::fleet
