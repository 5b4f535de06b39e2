// Brings a program's numbers near 1, whatever units it was written in. All factors are powers of 2.
#pragma once

#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// Returns the unit in which each variable is now counted. An integer's is 1.
std::vector<double> scale(Program& program, std::span<const Limit> limits);

// Returns what it was divided by.
double scale_row(Program& program, int row);

// Whether scaling would change nothing that matters.
bool is_well_scaled(const Program& program);

}  // namespace covey::fleet
