// The simplex's data, and which method it runs when. pivots.cpp has the iterations.
#include "solve/simplex/simplex.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "solve/simplex/scratch.h"

namespace covey::fleet {
namespace {

// How often the two methods may hand over to each other, as each undoes its perturbations.
constexpr int kMostPhases = 12;

}  // namespace

Simplex::Simplex(int rows)
    : rows_(rows),
      cost_(rows),
      lower_(rows),
      upper_(rows),
      x_(rows),
      reduced_(rows),
      places_(rows),
      moves_(rows),
      basic_(rows) {
  std::iota(basic_.begin(), basic_.end(), 0);
  places_ = basic_;
  by_rows_.starts.assign(rows + 1, 0);
}

void Simplex::add_column(double cost, Interval bounds, std::span<const Term> entries) {
  columns_.add_row(entries);
  cost_.push_back(cost);
  for (auto* values : {&lower_, &upper_, &x_, &reduced_}) values->push_back(0);
  places_.push_back(-1);
  moves_.push_back(0);
  bound(variables() - 1, bounds);
  reduced_known_ = false;
  costs_changed_ = true;
}

void Simplex::remove_columns(std::span<const int> columns) {
  SparseRows kept;
  kept.terms.reserve(columns_.terms.size());
  free_.clear();
  int next = 0;
  for (int j = 0; j < variables(); ++j) {
    if (!columns.empty() && rows_ + columns.front() == j) {
      columns = columns.subspan(1);
      values_known_ = values_known_ && x_[j] == 0;
      continue;
    }
    if (j >= rows_) kept.add_row(columns_[j - rows_]);
    for (auto* values : {&cost_, &lower_, &upper_, &x_, &reduced_}) (*values)[next] = (*values)[j];
    moves_[next] = moves_[j];
    places_[next] = places_[j];
    if (places_[next] >= 0) basic_[places_[next]] = next;
    if (lower_[next] == -kInfinity && upper_[next] == kInfinity) free_.push_back(next);
    ++next;
  }
  for (auto* values : {&cost_, &lower_, &upper_, &x_, &reduced_}) values->resize(next);
  moves_.resize(next);
  places_.resize(next);
  columns_ = std::move(kept);
  by_rows_ = {std::vector<int>(rows_ + 1), {}};
  transposed_ = 0;
}

// The new rows' variables are basic, so the basis stays dual feasible.
void Simplex::exchange_rows(std::span<const int> dropped, const SparseRows& added,
                            std::span<const Interval> sides) {
  const SparseRows old_rows = columns_.transposed(rows_);
  by_rows_ = {};
  std::vector<int> origins;  // Of each variable, or −1.
  for (int row = 0; row < rows_; ++row) {
    if (std::ranges::binary_search(dropped, row)) continue;
    by_rows_.add_row(old_rows[row]);
    origins.push_back(row);
  }
  const int first_added = by_rows_.size();
  for (int row = 0; row < added.size(); ++row) by_rows_.add_row(added[row]);
  origins.resize(by_rows_.size(), -1);
  for (int j = rows_; j < variables(); ++j) origins.push_back(j);
  const auto renumber = [&](auto& values) {
    const auto old = std::exchange(values, {});
    values.resize(origins.size());
    for (std::size_t j = 0; j < origins.size(); ++j) {
      if (origins[j] >= 0) values[j] = old[origins[j]];
    }
  };
  for (auto* values : {&cost_, &lower_, &upper_, &x_, &reduced_}) renumber(*values);
  renumber(places_);
  renumber(moves_);
  transposed_ = columns();
  columns_ = by_rows_.transposed(transposed_);
  rows_ = by_rows_.size();
  for (int row = first_added; const Interval own : sides) {
    lower_[row] = -own.upper;
    upper_[row++] = -own.lower;
  }
  basic_.clear();
  free_.clear();
  for (int j = 0; j < variables(); ++j) {
    if (places_[j] >= 0) basic_.push_back(j);
    if (lower_[j] == -kInfinity && upper_[j] == kInfinity) free_.push_back(j);
  }
  factored_ = values_known_ = false;
}

double Simplex::find_multipliers(int column, std::vector<double>& weights) const {
  weights.assign(rows_, 0);
  weights[places_[rows_ + column]] = 1;
  factor_.solve_transposed(weights);
  return 3.0 * rows_ + static_cast<double>(factor_.size());
}

void Simplex::set_cost(int column, double cost) {
  if (cost_[rows_ + column] == cost) return;
  cost_[rows_ + column] = cost;
  reduced_known_ = false;
  costs_changed_ = true;
}

void Simplex::bound(int variable, Interval bounds) {
  const Interval old{lower_[variable], upper_[variable]};
  if (old == bounds) return;
  if (old == Interval{}) std::erase(free_, variable);
  if (bounds == Interval{}) free_.push_back(variable);
  lower_[variable] = bounds.lower;
  upper_[variable] = bounds.upper;
  if (places_[variable] >= 0) return;
  const double value = x_[variable];
  if (moves_[variable] == 0) reduced_known_ = reduced_known_ && fixed_known_;
  rest(variable, moves_[variable] == 0
                     ? std::abs(bounds.upper - value) < std::abs(bounds.lower - value)
                     : moves_[variable] < 0);
  values_known_ = values_known_ && value == x_[variable];
}

// Puts a nonbasic variable at that bound, or at the one it has.
void Simplex::rest(int variable, bool at_upper) {
  const double lower = lower_[variable];
  const double upper = upper_[variable];
  at_upper = upper < kInfinity && (at_upper || lower == -kInfinity);
  if (at_upper) {
    x_[variable] = upper;
  } else {
    x_[variable] = lower > -kInfinity ? lower : 0;
  }
  moves_[variable] = static_cast<std::int8_t>(at_upper ? -1 : 1);
  if (lower == upper) moves_[variable] = 0;
}

void Simplex::widen(int variable, Interval bounds) {
  widened_.push_back({variable, {lower_[variable], upper_[variable]}});
  lower_[variable] = bounds.lower;
  upper_[variable] = bounds.upper;
}

// Undoes all perturbations.
void Simplex::restore() {
  for (const auto& [variable, bounds] : std::views::reverse(widened_)) bound(variable, bounds);
  for (const auto [variable, cost] : std::views::reverse(shifts_)) cost_[variable] = cost;
  reduced_known_ = reduced_known_ && shifts_.empty();
  widened_.clear();
  shifts_.clear();
}

void Simplex::refactor() {
  for (const int variable : factor_.factor(columns_, basic_)) {
    places_[variable] = -1;
    rest(variable, upper_[variable] - x_[variable] < x_[variable] - lower_[variable]);
    values_known_ = reduced_known_ = false;
  }
  for (int place = 0; place < rows_; ++place) {
    places_[basic_[place]] = place;
    moves_[basic_[place]] = 0;
  }
  factored_ = true;
  work_ += factor_.work();
}

void Simplex::add_to_column(int variable, double factor, std::span<double> column) const {
  if (variable < rows_) {
    column[variable] += factor;
    return;
  }
  for (const auto [row, value] : columns_[variable - rows_]) column[row] += factor * value;
}

// x_B −= B⁻¹ (A x + s). As it starts from the residual, a second call refines the first.
void Simplex::compute_values() {
  thread_local std::vector<double> residual;
  residual.assign(x_.begin(), x_.begin() + rows_);
  for (int j = rows_; j < variables(); ++j) {
    if (x_[j] != 0) add_to_column(j, x_[j], residual);
  }
  factor_.solve(residual);
  for (int place = 0; place < rows_; ++place) x_[basic_[place]] -= residual[place];
  values_known_ = true;
  work_ += 2.0 * variables() + static_cast<double>(factor_.size());
}

// d = c − [I A]ᵀ y, with y = B⁻ᵀ c_B.
void Simplex::compute_reduced_costs() {
  thread_local std::vector<double> y;
  y.resize(rows_);
  for (int place = 0; place < rows_; ++place) y[place] = cost_[basic_[place]];
  factor_.solve_transposed(y);
  for (int j = 0; j < rows_; ++j) reduced_[j] = places_[j] >= 0 ? 0 : cost_[j] - y[j];
  for (int j = rows_; j < variables(); ++j)
    reduced_[j] = places_[j] >= 0 ? 0 : cost_[j] - dot(columns_[j - rows_], y);
  reduced_known_ = fixed_known_ = true;
  drift_ = 0;
  work_ += 2.0 * variables() + 0.7 * static_cast<double>(factor_.size() + columns_.terms.size());
}

double Simplex::excess(int variable) const {
  return std::max(lower_[variable] - x_[variable], x_[variable] - upper_[variable]);
}

bool Simplex::is_primal_feasible() const {
  return std::ranges::all_of(basic_, [&](int j) { return excess(j) <= tolerances_.primal; });
}

bool Simplex::is_dual_feasible() const {
  double worst = 0;
  for (int j = 0; j < variables(); ++j) worst = std::min(worst, moves_[j] * reduced_[j]);
  for (const int j : free_) worst = std::min(worst, -std::abs(reduced_[j]));
  return worst >= -tolerances_.dual;
}

// A variable whose reduced cost has the wrong sign goes to its other bound, or has its cost shifted
// until the primal method takes over.
void Simplex::make_dual_feasible(bool flip) {
  for (const int j : free_) {
    if (places_[j] < 0) moves_[j] = static_cast<std::int8_t>(reduced_[j] > 0 ? -1 : 1);
  }
  for (int j = 0; j < variables(); ++j) {
    if (moves_[j] * reduced_[j] >= -tolerances_.dual) continue;
    if (flip && upper_[j] - lower_[j] < kInfinity) {
      rest(j, moves_[j] > 0);
      values_known_ = false;
      continue;
    }
    // Mirrored, as zeros would leave the dual method without guidance.
    const double wanted =
        lower_[j] == -kInfinity && upper_[j] == kInfinity ? 0 : -0.1 * reduced_[j];
    shifts_.push_back({j, cost_[j]});
    cost_[j] += wanted - reduced_[j];
    reduced_[j] = wanted;
  }
}

Simplex::Status Simplex::solve(const Effort& effort) {
  thread_local Scratch scratch;
  work_ = 200;
  if (!factored_) refactor();
  // Columns that are not in the transpose are priced one by one, which is fine for a few.
  if (4 * (columns() - transposed_) > columns()) {
    by_rows_ = columns_.transposed(rows_);
    transposed_ = columns();
    work_ += 3.0 * static_cast<double>(columns_.terms.size());
  }
  Status status = Status::kFailed;
  for (int phase = 0; phase < kMostPhases; ++phase) {
    if (!values_known_) compute_values();
    if (!reduced_known_) compute_reduced_costs();
    const bool primal = is_primal_feasible() && !cold_;
    if (primal && is_dual_feasible()) {
      status = Status::kOptimal;
      break;
    }
    if (!primal) make_dual_feasible(cold_ || !costs_changed_);
    cold_ = false;
    if (!values_known_) compute_values();
    const Status end = iterate(primal, effort, scratch);
    restore();
    if (end != Status::kOptimal) {
      status = end;
      break;
    }
  }
  costs_changed_ = status == Status::kUnfinished;
  if (status == Status::kFailed) {  // The next solve starts afresh.
    for (const int variable : basic_) {
      places_[variable] = -1;
      x_[variable] = 0;
      rest(variable, false);
    }
    std::iota(basic_.begin(), basic_.end(), 0);
    factored_ = values_known_ = reduced_known_ = false;
    cold_ = true;
  }
  return status;
}

double Simplex::objective() const {
  double sum = 0;
  for (int j = rows_; j < variables(); ++j) sum += cost_[j] * x_[j];
  return sum;
}

// c·x = d·x wherever A x + s = 0, so a variable can gain at most |d| times its range.
double Simplex::proven_bound() const {
  double bound = objective();
  for (int j = 0; j < variables(); ++j) {
    const double slope = moves_[j] * reduced_[j];
    if (slope < 0 && upper_[j] - lower_[j] < kInfinity) bound += slope * (upper_[j] - lower_[j]);
  }
  return bound;
}

}  // namespace covey::fleet
