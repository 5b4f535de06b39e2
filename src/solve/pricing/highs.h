// covey's use of HiGHS, whose header stays in one source file.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// A linear program that is changed by columns and solved again from its last basis.
class LinearProgram {
 public:
  enum class Status { kOptimal, kUnbounded, kFailed };

  LinearProgram(std::span<const double> row_lower, std::span<const double> row_upper);
  ~LinearProgram();
  LinearProgram(const LinearProgram&) = delete;
  LinearProgram& operator=(const LinearProgram&) = delete;

  // Columns are at least zero.
  void add_column(double cost, std::span<const Term> entries);
  void set_costs(int first, std::span<const double> costs);
  void set_enabled(int column, bool enabled);         // A disabled column is held at zero.
  void remove_columns(std::span<const int> columns);  // In increasing order.

  Status solve();
  double work() const { return work_; }  // Of the last solve.
  double objective() const;
  std::span<const double> values() const;
  std::span<const double> duals() const;
  double activity(int row) const;
  bool is_basic(int column) const;

 private:
  void flush();

  struct Solver;
  std::unique_ptr<Solver> highs_;
  std::vector<double> costs_, entries_;  // Of columns not yet passed on.
  std::vector<int> starts_, rows_;
  bool bounds_changed_ = true;
  double work_ = 0;
};

// Minimizes the cost over the model's points within the cuts, with the integers relaxed.
// `basis` is empty or from an earlier call on the same model.
Answer solve_relaxation(const Model& model, std::span<const double> cost,
                        std::span<const BranchBound> cuts, const PricerOptions& options,
                        std::vector<std::uint8_t>& basis, std::span<double> x);

struct Relaxed {
  double cost = 0;
  std::vector<double> x, reduced_costs;
  std::vector<double> prices;  // For each row: what one more unit of its activity costs.
};

// The same from scratch and with no cuts. Empty unless it has an optimum.
std::optional<Relaxed> relax(const Model& model, std::span<const double> cost,
                             const PricerOptions& options, double seconds);

struct SearchLimits {
  double gap = 0;
  double absolute_gap = 0;
  int nodes = std::numeric_limits<int>::max();
  double seconds = kInfinity;
  double constant = 0;         // Of the objective, for the gap and the target.
  double target = -kInfinity;  // A point this cheap ends the search.
  std::vector<double> start{};
};

// The same with the integers kept. Those of x come out whole.
Answer solve_integer(const Model& model, std::span<const double> cost,
                     std::span<const BranchBound> cuts, const PricerOptions& options,
                     const SearchLimits& limits, std::span<double> x);

// Returns the largest change.
double round_integers(const Model& model, std::span<double> x);

// The cuts that hold the integers at their values in x.
std::vector<BranchBound> fix_integers(const Model& model, std::span<const double> x);

}  // namespace covey::fleet
