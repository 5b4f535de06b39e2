#pragma once

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// Minimizes a question's cost and the program's squares, which all other pricers leave out.
std::unique_ptr<Pricer> make_quadratic_pricer(const Program& program, const PricerOptions& options);

}  // namespace covey::fleet
