#pragma once

#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// The way between a program's variables and those that presolve left, in their new units.
class Postsolve {
 public:
  // The first program's point.
  std::vector<double> restore(std::span<const double> x) const;
  // The reverse. It may be infeasible if presolve dropped that point for one that is no worse.
  std::vector<double> reduce(std::span<const double> x) const;
  int original(int variable) const { return changed_ ? kept_[variable] : variable; }
  // Adds a row of the first program's variables to the presolved one, and scales it.
  void add_row(const Row& row, Program& program) const;
  // Makes a presolved variable that is in no row an integer, which counts these steps. Its lower
  // bound must be a whole number of them.
  void count_in_steps(int variable, double step, Program& program);

 private:
  friend class Presolver;

  // x[removed_[k]] = constants_[k] + formulas_[k]·x, of variables that were still there.
  std::vector<int> removed_;
  std::vector<double> constants_;
  SparseRows formulas_;
  // The presolved variable k is x[kept_[k]] / units_[k].
  std::vector<int> kept_;
  std::vector<double> units_;
  bool changed_ = false;
};

struct PresolveOptions {
  std::span<const Limit> limits{};  // Their sides hint at the variables' sizes.
  bool may_grow = false;            // Rows may be added later, so no point is dropped.
};

// Removes variables and rows, tightens big-M coefficients, finds implied bounds and scales. The
// optimum at any prices, and with or without the costs, stays the same.
Postsolve presolve(Program& program, const PresolveOptions& options);

}  // namespace covey::fleet
