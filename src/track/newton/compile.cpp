// How a Minimizer prepares its statement.
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "base/fail.h"
#include "track/newton/minimizer.h"

namespace covey::newton {
namespace {

using formula::Derivative;
using formula::Id;
using formula::join;
using formula::Op;
using formula::Vector;

std::vector<int> input_numbers(const formula::Expressions& all, const Vector& inputs) {
  std::vector<int> numbers;
  for (const Id id : inputs) numbers.push_back(all[id].a);
  return numbers;
}

std::vector<Derivative> derivatives(Statement& statement, const Vector& outputs, const Vector& by) {
  auto found = statement.all.jacobian(outputs, by);
  if (found) return std::move(*found);
  fail(statement.origin,
       "too many decisions are coupled to work out the cost's second derivatives. Use shorter "
       "vectors, or set method = \"gradient\".");
}

// A price times a square does not count: the answer to that price depends on the point.
bool is_quadratic(const Statement& statement) {
  const Vector prices(statement.passive.begin(), statement.passive.begin() + statement.prices);
  return statement.all.degree(Vector{statement.objective}, join(statement.variables, prices)) <=
             2 &&
         statement.all.degree(statement.rows, statement.variables) <= 1;
}

Entry entry(std::size_t row, std::size_t column) {
  return {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column)};
}

}  // namespace

Minimizer::Minimizer(Statement statement)
    : n_(statement.variables.size()),
      own_rows_(statement.rows.size()),
      passive_(statement.passive.size()),
      prices_(statement.prices),
      quadratic_(is_quadratic(statement)) {
  formula::Expressions& all = statement.all;
  Id steepness = all.constant(0);
  for (const Id slope :
       quadratic_ ? Vector() : all.gradient(statement.objective, statement.variables))
    steepness = all.apply(Op::kAdd, steepness, slope);
  const Vector head{statement.objective, steepness};
  const Vector rows = statement.rows;
  values_ = formula::Program(all, join(join(head, lift(statement)), rows));
  piecewise_quadratic_ = is_quadratic(statement);
  variables_ = statement.variables.size();
  rows_ = statement.rows.size();
  variable_inputs_ = input_numbers(all, statement.variables);
  passive_inputs_ = input_numbers(all, statement.passive);
  compile_derivatives(statement);
  inputs_ = statement.inputs;
}

// Returns the kinks as they were.
Vector Minimizer::lift(Statement& statement) {
  formula::Expressions& all = statement.all;
  const std::vector<bool> varies = all.dependents(statement.variables);
  const Vector outputs = join(statement.rows, {statement.objective});
  Vector kinks;
  const Vector lifted = all.rewrite(all, outputs, [&](Id id, Id a, Id b) -> std::optional<Id> {
    const Op op = all[id].op;
    if (!varies[id] || op == Op::kInput) return id;
    if (op != Op::kMin && op != Op::kMax && op != Op::kAbs) return std::nullopt;
    const Id z = statement.variables.emplace_back(statement.add_input());
    for (const Id branch : {a, op == Op::kAbs ? all.apply(Op::kNegate, a) : b}) {
      statement.rows.push_back(op == Op::kMin ? all.apply(Op::kSubtract, z, branch)
                                              : all.apply(Op::kSubtract, branch, z));
    }
    signs_.push_back(op == Op::kMin ? -1 : 1);
    kinks.push_back(id);
    return z;
  });
  std::copy_n(lifted.begin(), own_rows_, statement.rows.begin());
  statement.objective = lifted.back();
  return kinks;
}

void Minimizer::compile_derivatives(Statement& statement) {
  formula::Expressions& all = statement.all;
  const Vector by = join(statement.variables, statement.passive);

  std::vector<Entry> jacobian;
  Vector first = join(all.gradient(statement.objective, by), statement.rows);
  Vector by_passive;
  for (const auto [row, column, value] : derivatives(statement, statement.rows, by)) {
    const bool active = column < variables_;
    (active ? first : by_passive).push_back(value);
    if (active) jacobian.push_back(entry(row, column));
    if (!active) row_slopes_.push_back(entry(column - variables_, row));
  }
  first_ = formula::Program(all, join(first, by_passive));

  Vector duals;
  for (std::size_t r = 0; r < rows_; ++r) duals.push_back(statement.add_input());
  dual_inputs_ = input_numbers(all, duals);
  const Vector slopes = all.pull_back(join(statement.rows, {statement.objective}),
                                      join(duals, {all.constant(1)}), by);
  std::vector<Entry> hessian;
  Vector own(variables_, all.constant(0));
  Vector mixed;
  Vector pairs;
  for (const auto [row, column, value] : derivatives(statement, slopes, by)) {
    if (column > row) continue;
    if (column >= variables_) {
      passive_pairs_.push_back(entry(row - variables_, column - variables_));
      pairs.push_back(value);
    } else if (row >= variables_) {
      mixed_.push_back(entry(row - variables_, column));
      mixed.push_back(value);
    } else if (row == column) {
      own[row] = value;
    } else {
      hessian.push_back(entry(row, column));
      own.push_back(value);
    }
  }
  second_ = formula::Program(all, join(join(own, mixed), pairs));
  curvature_ = Ldl(variables_, hessian);
  qp_ = QuadraticProgram(variables_, rows_, std::move(hessian), std::move(jacobian));
}

std::vector<std::size_t> Minimizer::components(bool rows_join) const {
  const std::size_t first_row = passive_ + variables_;
  boost::disjoint_sets_with_storage<> sets(first_row + rows_);
  for (const auto [a, b] : passive_pairs_) sets.union_set<std::size_t>(a, b);
  for (const auto [p, k] : mixed_) sets.union_set<std::size_t>(p, passive_ + k);
  for (const auto [p, r] : row_slopes_) sets.union_set<std::size_t>(p, first_row + r);
  for (const auto [a, b] : qp_.hessian()) sets.union_set(passive_ + a, passive_ + b);
  for (const auto [r, k] : qp_.jacobian()) {
    if (rows_join || r >= own_rows_) sets.union_set(first_row + r, passive_ + k);
  }
  std::map<std::size_t, std::size_t> firsts;
  std::vector<std::size_t> result(passive_);
  for (std::size_t p = 0; p < passive_; ++p)
    result[p] = firsts.try_emplace(sets.find_set(p), p).first->second;
  return result;
}

}  // namespace covey::newton
