// Minimizes a formula by sequential quadratic programming, for many lanes at once, and says how the
// least value answers changes in some of the formula's inputs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/formula/program.h"
#include "track/newton/quadratic_program.h"

namespace covey::newton {

// Minimize the objective over the variables, within bounds on them and on the rows.
struct Statement {
  formula::Expressions all;
  int inputs = 0;  // How many there are.
  formula::Vector variables{};
  formula::Id objective = 0;
  formula::Vector rows{};
  // The inputs by which the least value is differentiated. The first `prices` of them multiply
  // functions of the variables.
  formula::Vector passive{};
  std::size_t prices = 0;
  std::string origin{};  // For messages.

  formula::Id add_input() { return all.input(inputs++); }
};

// A block-diagonal symmetric matrix over the passive inputs, as its blocks' lower triangles.
struct Blocks {
  struct Place {
    std::uint32_t rank = 0;   // Within its block.
    std::uint32_t start = 0;  // Of its row's entries.
  };
  std::vector<Place> places;
  std::size_t entries = 0;
  std::size_t widest = 0;
  bool rows_join = true;  // If not, the answers are those of the problem without its rows.

  std::size_t at(std::size_t a, std::size_t b) const {  // Both must be of one block.
    return places[a].rank >= places[b].rank ? places[a].start + places[b].rank
                                            : places[b].start + places[a].rank;
  }
};

struct Task {
  std::size_t lanes = 0;
  std::vector<formula::Lanes> inputs;  // All but the variables'.
  LaneArray lower, upper;              // Of the variables, and then the rows.
  LaneArray x;                         // The start, and then the answer.
  LaneArray width;                     // Over which each variable is believed to range.
  // Tolerances follow a variable's span: its width, or with these, its value if that is larger, up
  // to its box.
  LaneArray box, least_size;
  bool close = false;  // Whether the span is rather the value's size.
  // If `proximal`, a variable on which the objective is nearly linear is pulled to its centre. Its
  // answer is then a continuous function of the prices.
  bool proximal = false;
  LaneArray centre;
  LaneArray stride;       // Divides the pull.
  bool repriced = false;  // Whether prices have changed, which may be wrong by any amount.

  LaneValues solved;     // 0 where there is no feasible point...
  LaneValues undefined;  // ...and 1 where the start is outside the objective's domain.
  LaneValues concave;    // 1 where the objective was seen to curve downwards.
  LaneArray span;        // The widths as they counted, and then the kinks' and the rows'.
  LaneArray pull;        // The stiffness with which each variable was pulled to its centre.
  LaneArray slope;       // Of the least value, by each passive input...
  LaneArray bend;        // ...and its second derivatives, as Blocks.

  // Working memory.
  QuadraticProgram::Data qp;
  LaneArray point, trial, values, trial_values, first, second, duals, force, numbers, start;
  LaneValues runaway;  // 1 where all variables are pulled.
  formula::Scratch scratch;
};

class Minimizer {
 public:
  explicit Minimizer(Statement statement);  // Throws InputError if it is too large.

  void solve(Task& task) const;
  // After solve(): whether the lane's tolerances were those of values far larger than its answer.
  static bool was_coarse(const Task& task, std::size_t lane);
  // After solve(): flags the lanes whose answers break one of the first rows, which must be linear,
  // by more than its terms' rounding. A program's tolerances grow with its prices, and allow more.
  void find_broken_rows(Task& task, std::size_t rows, LaneValues& broken) const;
  // After solve(). A binding constraint with the multiplier y counts as a spring of stiffness
  // y / (softness × its range), since a change of prices may well release it.
  void differentiate(Task& task, const Blocks& blocks, const double* softness) const;

  // For each passive input, the first to which the problem's structure joins it.
  std::vector<std::size_t> components(bool rows_join) const;
  // Of a price's factor by a variable, after solve(): calls visit(price, variable, values).
  template <class Visit>
  void for_each_price_slope(const Task& task, Visit visit) const {
    for (std::size_t e = 0; e < mixed_.size(); ++e) {
      if (mixed_[e].row < prices_ && mixed_[e].column < n_)
        visit(mixed_[e].row, mixed_[e].column, task.second[mixed_start() + e]);
    }
  }
  // After solve(): how much the objective, without its prices, varies over the variables' widths.
  void measure_stake(const Task& task, double* stakes) const;
  // After solve(): the size of each variable as its value and its rows show it, and as the given
  // sizes of the prices' factors hint. Zero if those are zero.
  void measure_sizes(Task& task, const LaneArray& factors, LaneArray& sizes,
                     LaneArray& hints) const;
  std::size_t size() const { return qp_.system().slots() + variables_ + rows_; }  // For each lane.

 private:
  template <class Count>
  class Search;

  static constexpr double kFeasible = 1e-9;  // A row's excess, in its units, that counts as none.
  static constexpr double kFar = 1e3;  // A value so many times another leaves it too few digits.

  // min, max and abs each get a variable z and two rows, ±(a − z) ≤ 0 and ±(b − z) ≤ 0, which makes
  // a convex kink part of the quadratic program.
  formula::Vector lift(Statement& statement);
  void compile_derivatives(Statement& statement);
  std::size_t mixed_start() const { return variables_ + qp_.hessian().size(); }

  std::size_t n_, own_rows_, passive_, prices_;  // As stated.
  std::size_t variables_ = 0, rows_ = 0;         // With the kinks'.
  bool quadratic_;                               // Then one quadratic program gives the answer.
  bool piecewise_quadratic_ = false;             // So but for its kinks. Its curvature never fades.
  int inputs_ = 0;
  std::vector<int> variable_inputs_, dual_inputs_, passive_inputs_;
  std::vector<double> signs_;  // Of each kink: 1 for a max, −1 for a min.

  // The objective, a number that is finite if its gradient is, the kinks and the stated rows.
  formula::Program values_;
  // The gradient by the variables and the passive inputs, the rows, and the rows' slopes by each.
  formula::Program first_;
  // The Lagrangian's Hessian: as the quadratic program has it, then mixed_, then passive_pairs_.
  formula::Program second_;
  std::vector<Entry> row_slopes_;     // (passive, row)
  std::vector<Entry> mixed_;          // (passive, variable)
  std::vector<Entry> passive_pairs_;  // (passive, passive)
  QuadraticProgram qp_;
  Ldl curvature_;  // Of the Hessian alone.
};

}  // namespace covey::newton
