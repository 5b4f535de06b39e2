#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/formula/expressions.h"
#include "covey/data.h"

namespace covey::formula {

// The names that a formula may use.
struct Scope {
  std::function<Vector(std::string_view)> find;     // Empty for an unknown name.
  std::function<std::vector<std::string>()> names;  // For suggestions.
};

// Adds the formula to `expressions` and returns its components. Throws InputError.
Vector parse(const Formula& formula, const Scope& scope, Expressions& expressions);

bool is_name(std::string_view text);

}  // namespace covey::formula
