#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "covey/fleet.h"

namespace covey::fleet {

// A matrix in compressed rows.
struct SparseRows {
  std::vector<int> starts{0};
  std::vector<Term> terms{};

  int size() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const Term> operator[](int row) const {
    return {terms.data() + starts[row], terms.data() + starts[row + 1]};
  }
  std::span<Term> operator[](int row) {
    return {terms.data() + starts[row], terms.data() + starts[row + 1]};
  }
  void end_row() { starts.push_back(static_cast<int>(terms.size())); }
  void add_row(std::span<const Term> row) {
    terms.insert(terms.end(), row.begin(), row.end());
    end_row();
  }
  SparseRows transposed(int columns) const;
};

// A variable with a square that is 0 at every point where this binary is.
struct Gate {
  int variable = 0;
  int binary = 0;
};

// An agent's model as the solver holds it: minimized, without names or zeros, and with its shares.
struct Program {
  std::vector<double> cost, lower, upper;
  std::vector<std::uint8_t> integer;
  double constant = 0;
  // The cost also has Σ squares[k] x_k², with none below 0. Empty if all are 0. Whatever leaves
  // them out still finds a true bound.
  std::vector<double> squares;
  std::vector<Gate> gates;  // At most one for each variable.

  SparseRows rows;
  std::vector<double> row_lower, row_upper;

  // Its use of limits[k], which increase, is use_constants[k] + uses[k]·x.
  std::vector<int> limits;
  SparseRows uses;
  std::vector<double> use_constants;

  // Bounds that the rows imply, if any are known. Read them with least() and most().
  std::vector<double> implied_lower, implied_upper;
  double tolerance = 1e-6;  // A point that passes no row by this much survives its recheck.

  int variables() const { return static_cast<int>(cost.size()); }
  double least(int k) const { return implied_lower.empty() ? lower[k] : implied_lower[k]; }
  double most(int k) const { return implied_upper.empty() ? upper[k] : implied_upper[k]; }
  bool is_curved() const { return !squares.empty(); }
  double square(int k) const { return squares.empty() ? 0 : squares[k]; }
  double sum_of_squares(std::span<const double> x) const;
  double sum_of_squares(std::span<const Term> nonzeros) const;
  void drop_zero_squares();  // If all are.
  void drop_shares();
  void add_variable(double unit_cost, double from, double to, bool whole);
  void add_row(std::span<const Term> terms, double from, double to);
};

// A quadratic cost may add variables and rows, after the model's own.
Program to_program(const Model& model, std::span<const Share> shares, double tolerance);

struct Interval {
  double lower = -kInfinity;
  double upper = kInfinity;

  bool operator==(const Interval&) const = default;
};

// The values that the terms can take, within the implied bounds.
Interval activity_range(const Program& program, std::span<const Term> terms);

inline double dot(std::span<const Term> terms, std::span<const double> x) {
  double sum = 0;
  for (const auto [index, coefficient] : terms) sum += coefficient * x[index];
  return sum;
}

// The greatest that is at most `size`, or 1. Scaling by it rounds nothing.
inline double power_of_two(double size) {
  return size > 0 && size < kInfinity ? std::ldexp(1, std::ilogb(size)) : 1;
}

// A step of which both are whole multiples, up to rounding. An argument of 0 asks for nothing. NaN
// means that there is none, and is passed on.
double common_step(double a, double b);

inline bool is_whole(double value) { return value == std::floor(value); }

}  // namespace covey::fleet
