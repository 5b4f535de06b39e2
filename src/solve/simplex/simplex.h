#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "solve/simplex/basis_factor.h"

namespace covey::fleet {

// A sparse revised simplex method that lasts: costs, bounds and columns may change, and the next
// solve goes on from the last basis and its factors. A small change costs microseconds, which is
// why covey has its own. The caller scales the problem.
//
// Row i gets a variable s_i, with A x + s = 0. Those come first, and then the columns'.
class Simplex {
 public:
  enum class Status { kOptimal, kInfeasible, kUnbounded, kUnfinished, kFailed };
  struct Tolerances {
    double primal = 1e-9;
    double dual = 1e-9;
  };
  struct Effort {
    double work = kInfinity;
    const std::function<bool()>* stop = nullptr;
  };

  explicit Simplex(int rows);

  int rows() const { return rows_; }
  int columns() const { return columns_.size(); }
  std::span<const Term> column(int k) const { return columns_[k]; }
  Interval bounds(int column) const { return {lower_[rows_ + column], upper_[rows_ + column]}; }

  void add_column(double cost, Interval bounds, std::span<const Term> entries);
  void remove_columns(std::span<const int> columns);  // In increasing order, and none basic.
  // Removes rows, in increasing order and all basic, and adds others at the end.
  void exchange_rows(std::span<const int> dropped, const SparseRows& added,
                     std::span<const Interval> sides);
  void set_cost(int column, double cost);
  void set_bounds(int column, Interval bounds) { bound(rows_ + column, bounds); }
  void set_row_bounds(int row, Interval bounds) { bound(row, {-bounds.upper, -bounds.lower}); }
  void set_tolerances(Tolerances tolerances) { tolerances_ = tolerances; }

  // Of the rows' variables, and then of the columns. One that is set need not be a true basis.
  enum class Standing : std::uint8_t { kBasic, kAtLower, kAtUpper };
  std::vector<Standing> basis() const;
  void set_basis(std::span<const Standing> standings);

  // After kUnfinished, another call goes on. kFailed claims nothing.
  Status solve(const Effort& effort);
  double work() const { return work_; }  // Of the last solve.

  // Of an optimal solution:
  void refine() { compute_values(); }  // Takes the rounding errors of the pivots out of its values.
  std::span<const double> values() const { return std::span(x_).subspan(rows_); }
  double activity(int row) const { return -x_[row]; }
  double dual(int row) const { return -reduced_[row]; }
  double reduced_cost(int column) const { return reduced_[rows_ + column]; }
  bool is_basic(int column) const { return places_[rows_ + column] >= 0; }
  bool is_row_basic(int row) const { return places_[row] >= 0; }
  // The weights on the rows whose sum has this basic column, and no other. Returns the work.
  double find_multipliers(int column, std::vector<double>& weights) const;
  double objective() const;
  // A lower bound from the duals alone, which allows for reduced costs of the wrong sign.
  double proven_bound() const;

 private:
  struct Scratch;
  struct Widened {
    int variable;
    Interval bounds;  // The true ones.
  };
  enum class Step { kDone, kPivoted, kNoPivot, kClearlyInfeasible, kUnstable };

  int variables() const { return static_cast<int>(x_.size()); }
  void bound(int variable, Interval bounds);
  void rest(int variable, bool at_upper);
  void widen(int variable, Interval bounds);
  void restore();

  void refactor();
  void compute_values();
  void compute_reduced_costs();
  double excess(int variable) const;
  bool is_primal_feasible() const;
  bool is_dual_feasible() const;
  void make_dual_feasible(bool flip);

  Status iterate(bool primal, const Effort& effort, Scratch& scratch);
  Status conclude(Step step, bool primal, int pivots);
  bool refactor_in_flight(bool primal, Scratch& scratch);
  Step primal_step(Scratch& scratch);
  Step dual_step(Scratch& scratch);
  int primal_ratio_test(int entering, double& step, Scratch& scratch) const;
  int dual_ratio_test(double direction, double excess, Scratch& scratch);
  double lasting_excess(double direction, double excess, const Scratch& scratch) const;
  void perturb(bool primal);

  void express_column(int variable, Scratch& scratch);
  void express_row(int place, Scratch& scratch);
  void add_to_column(int variable, double factor, std::span<double> column) const;
  bool pivots_agree(int place, int entering, const Scratch& scratch) const;
  void exchange(int place, int entering, bool to_upper, const Scratch& scratch);

  int rows_;
  SparseRows columns_;
  SparseRows by_rows_;  // The same matrix, without the columns from `transposed_` on.
  int transposed_ = 0;
  Tolerances tolerances_;

  // For each variable:
  std::vector<double> cost_, lower_, upper_, x_, reduced_;
  std::vector<int> places_;         // In the basis, or −1.
  std::vector<std::int8_t> moves_;  // The way it may go from its bound: 0 if basic or fixed.

  std::vector<int> basic_;
  std::vector<int> free_;  // Those with no bound. They may go either way.
  BasisFactor factor_;
  std::vector<Widened> widened_;
  std::vector<Term> shifts_;  // The true costs of those whose cost is shifted.

  bool factored_ = false;
  bool values_known_ = false;
  bool reduced_known_ = false;
  bool fixed_known_ = false;  // Whether the fixed variables' reduced costs are up to date too.
  int drift_ = 0;             // Pivots since the reduced costs were last worked out anew.
  bool costs_changed_ = false;
  bool cold_ = true;
  int stalls_ = 0;  // Pivots in a row that moved nothing.
  std::uint32_t noise_ = 1;
  double work_ = 0;
};

}  // namespace covey::fleet
