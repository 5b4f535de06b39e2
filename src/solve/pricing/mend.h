#pragma once

#include <span>

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// In units such as watts, the recheck allows a row little more than its own rounding, which is
// finer than a simplex can be told to work. For such a program, this moves the point's continuous
// variables by the last digits that its rows ask for.
void mend_point(const Program& program, const Question& question, std::span<double> x);

}  // namespace covey::fleet
