// From an interior point of a program's relaxation to whole integers.
#pragma once

#include <span>
#include <vector>

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// The sum of the integers' fractions, but for those that round freely.
double measure_doubt(const Program& program, std::span<const double> x);

// Sets the integers of x to values that the rows seem to allow: up from a fraction above the
// threshold. At a dead end a pricer searches, if it has options for that. False if none are found.
bool round_interior(const Program& program, double threshold, const PricerOptions* search,
                    std::vector<double>& x);

}  // namespace covey::fleet
