#include "solve/presolve/program.h"

#include <algorithm>
#include <numeric>

#include "base/range.h"
#include "solve/presolve/quadratic_cost.h"

namespace covey::fleet {
namespace {

void add_nonzero(std::span<const Term> terms, SparseRows& rows) {
  for (const Term term : terms) {
    if (term.coefficient != 0) rows.terms.push_back(term);
  }
  rows.end_row();
}

}  // namespace

SparseRows SparseRows::transposed(int columns) const {
  SparseRows result{std::vector<int>(columns + 2), std::vector<Term>(terms.size())};
  for (const Term term : terms) ++result.starts[term.index + 2];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  for (int row = 0; row < size(); ++row) {
    for (const auto [column, value] : (*this)[row])
      result.terms[result.starts[column + 1]++] = {row, value};
  }
  result.starts.pop_back();
  return result;
}

double Program::sum_of_squares(std::span<const double> x) const {
  double sum = 0;
  for (std::size_t k = 0; k < squares.size(); ++k) sum += squares[k] * x[k] * x[k];
  return sum;
}

double Program::sum_of_squares(std::span<const Term> nonzeros) const {
  if (!is_curved()) return 0;
  double sum = 0;
  for (const auto [k, value] : nonzeros) sum += squares[k] * value * value;
  return sum;
}

void Program::drop_zero_squares() {
  if (std::ranges::count(squares, 0.0) == std::ssize(squares)) squares.clear();
}

void Program::drop_shares() {
  limits.clear();
  uses = {};
  use_constants.clear();
}

void Program::add_variable(double unit_cost, double from, double to, bool whole) {
  if (is_curved()) squares.push_back(0);
  cost.push_back(unit_cost);
  lower.push_back(from);
  upper.push_back(to);
  integer.push_back(whole ? 1 : 0);
}

void Program::add_row(std::span<const Term> terms, double from, double to) {
  add_nonzero(terms, rows);
  row_lower.push_back(from);
  row_upper.push_back(to);
}

Program to_program(const Model& model, std::span<const Share> shares, double tolerance) {
  const double sign = model.sense == Sense::kMaximize ? -1 : 1;
  Program program;
  program.constant = sign * model.constant;
  program.tolerance = tolerance;
  for (auto* values : {&program.cost, &program.lower, &program.upper})
    values->reserve(model.variables.size());
  program.integer.reserve(model.variables.size());
  for (const Variable& variable : model.variables) {
    const auto [lower, upper] = range(variable);
    program.add_variable(sign * variable.cost, lower, upper, variable.integer);
  }
  const auto reserve = [](SparseRows& rows, const auto& given) {
    std::size_t terms = 0;
    for (const auto& row : given) terms += row.terms.size();
    rows.terms.reserve(terms);
    rows.starts.reserve(given.size() + 1);
  };
  reserve(program.rows, model.rows);
  program.row_lower.reserve(model.rows.size());
  program.row_upper.reserve(model.rows.size());
  for (const Row& row : model.rows) program.add_row(row.terms, row.lower, row.upper);

  std::vector<Share> sorted;
  if (!std::ranges::is_sorted(shares, {}, &Share::limit)) {
    sorted.assign(shares.begin(), shares.end());
    std::ranges::sort(sorted, {}, &Share::limit);
    shares = sorted;
  }
  reserve(program.uses, shares);
  program.limits.reserve(shares.size());
  program.use_constants.reserve(shares.size());
  for (const Share& share : shares) {
    program.limits.push_back(share.limit);
    program.use_constants.push_back(share.constant);
    add_nonzero(share.terms, program.uses);
  }
  if (!model.products.empty()) add_quadratic_cost(model, program);
  return program;
}

Interval activity_range(const Program& program, std::span<const Term> terms) {
  Interval range{0, 0};
  for (const auto [k, a] : terms) {
    range.lower += a * (a > 0 ? program.least(k) : program.most(k));
    range.upper += a * (a > 0 ? program.most(k) : program.least(k));
  }
  return range;
}

double common_step(double a, double b) {
  // A step finer than this part of a value cannot be told from rounding, and is of no use.
  constexpr double kFinest = 1e-6;
  constexpr double kRounding = 4e-15;
  if (std::isnan(a) || std::isnan(b)) return a + b;
  const double large = std::max(std::abs(a), std::abs(b));
  const double small = std::min(std::abs(a), std::abs(b));
  if (small == 0 || small == large) return large;
  if (large < 0x1p52 && large == std::floor(large) && small == std::floor(small)) {
    return static_cast<double>(
        std::gcd(static_cast<std::int64_t>(large), static_cast<std::int64_t>(small)));
  }
  double step = large;
  for (double rest = small; rest > kFinest * large;) {  // Euclid
    const double next = std::abs(step - rest * std::nearbyint(step / rest));
    step = rest;
    rest = next;
  }
  step = large / std::nearbyint(large / step);
  const double error = std::abs(small - step * std::nearbyint(small / step));
  return error <= kRounding * small ? step : std::nan("");
}

}  // namespace covey::fleet
