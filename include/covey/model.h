#pragma once

#include <string>
#include <vector>

#include "covey/data.h"

namespace covey {

enum class Sense { kMinimize, kMaximize };

struct Variable {
  std::string name;
  double lower = 0;
  double upper = kInfinity;
  double cost = 0;
  bool integer = false;
};

struct Term {
  int index = 0;  // Of a variable in its model.
  double coefficient = 0;

  bool operator==(const Term&) const = default;
};

// lower ≤ Σ terms ≤ upper, with each variable at most once.
struct Row {
  std::string name;
  std::vector<Term> terms;
  double lower = -kInfinity;
  double upper = kInfinity;
  // A constant that stood beside the terms. It is already taken off both sides, and is taken off
  // a sampled right side too.
  double moved = 0;
};

// A quadratic term of an objective: coefficient × one variable × another, or the same one.
struct Product {
  int first = 0;
  int second = 0;
  double coefficient = 0;

  bool operator==(const Product&) const = default;
};

// A mixed-integer program. Its objective is constant + Σ cost × variable + Σ products.
struct Model {
  std::vector<Variable> variables;
  std::vector<Row> rows{};
  double constant = 0;
  Sense sense = Sense::kMinimize;
  // In any order, and repeats add up. Their sum must be convex, or concave to be maximized.
  std::vector<Product> products{};
};

}  // namespace covey
