#pragma once

#include "solve/presolve/program.h"

namespace covey::fleet {

// Gives the program, which is the model's linear part, the model's convex quadratic cost as squares
// of single variables. The variables and rows that this takes come after the model's own: one
// row for each variable, whose last term is minus that variable.
void add_quadratic_cost(const Model& model, Program& program);

}  // namespace covey::fleet
