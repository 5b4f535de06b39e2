#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// terms·x ≤ max, at every point of a program.
struct Cut {
  std::vector<Term> terms;
  double max = 0;
  double depth = 0;  // Its distance from the point that it cut off.
};

// Mixed-integer rounding of a weighted sum of rows (Marchand and Wolsey 2001). It uses only the
// program's own bounds, so a cut holds at any prices and in every branch.
class MixedIntegerRounding {
 public:
  // The rows that may be summed: the program's, and then earlier cuts.
  struct Rows {
    SparseRows matrix;
    std::vector<Interval> sides;
  };

  // Both must outlive it.
  MixedIntegerRounding(const Program& program, const Rows& rows);

  void aim_at(std::span<const double> x);  // The point to cut off.
  double value(int variable) const { return values_[variable]; }
  // How far a continuous variable is from its nearest bound, which may depend on an integer...
  double distance(int variable) const { return substitutes_[variable].distance; }
  // ...and a row from its nearer side.
  double row_distance(int row) const { return distance(program_.variables() + row); }
  // Whether the variable, or the integer in its nearest bound, is not whole.
  bool is_fractional(int variable) const;

  // The deepest cut from Σ weight × row, taken either way.
  std::optional<Cut> round(std::span<const Term> weights);
  double take_work();

 private:
  struct VariableBound {  // x ≤ slope × y + offset if `upper`, and otherwise x ≥ that.
    int variable, integer;
    double slope, offset;
    bool upper;
  };
  // x = slope × y + offset + sign × x', with x' ≥ 0. Without y, `integer` is −1.
  struct Substitute {
    int integer = -1;
    double slope = 0, offset = 0, sign = 1;
    double distance = kInfinity;  // The value of x'.
  };
  struct Item {  // A term in x', which for an integer is also at most `range`.
    int variable;
    double coefficient, value, range;
    bool complemented;
  };
  struct Choice {
    double depth = 0, divisor = 0;
  };

  void find_variable_bounds(int row, double sign, double side);
  Interval range(int variable) const;
  void add(int variable, double coefficient);
  bool transform(std::span<const Term> weights);
  double measure(double sign, double divisor) const;
  void complement(Item& item);
  Choice choose(double sign);
  std::optional<Cut> restore(double sign, double divisor);

  const Program& program_;
  const Rows& rows_;
  std::vector<VariableBound> variable_bounds_;
  // For the program's variables, and then for each row's activity:
  std::vector<double> values_, dense_;
  std::vector<Substitute> substitutes_;
  std::vector<int> touched_;

  // The sum at hand, as Σ integers + Σ reals = side.
  std::vector<Item> integers_, reals_;
  double side_ = 0;
  double work_ = 0;
};

}  // namespace covey::fleet
