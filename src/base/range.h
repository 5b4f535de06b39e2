#pragma once

#include <cmath>
#include <utility>

#include "covey/model.h"

namespace covey {

// A variable's bounds, rounded inwards if it is an integer.
inline std::pair<double, double> range(const Variable& variable) {
  if (!variable.integer || (variable.lower == 0 && variable.upper == 1)) {
    return {variable.lower, variable.upper};
  }
  return {std::ceil(variable.lower - 1e-9) + 0.0, std::floor(variable.upper + 1e-9)};
}

}  // namespace covey
