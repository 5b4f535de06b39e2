// A model's quadratic cost as a sum of squares, which it is exactly if it is convex.
#pragma once

#include <string>
#include <vector>

#include "covey/model.h"

namespace covey {

// weight × (Σ terms)², with a weight above 0 and a first coefficient of 1.
struct Square {
  double weight = 0;
  std::vector<Term> terms;
};

struct Squares {
  std::vector<Square> squares{};
  std::string fault{};  // Why there is no such sum, with the cure; empty if there is one.
};

// Of the model's products, negated if it maximizes. Their variables must be the model's.
Squares find_squares(const Model& model);

}  // namespace covey
