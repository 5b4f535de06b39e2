#include "track/algorithm/sampled_set.h"

#include <Eigen/LU>
#include <algorithm>

#include "base/fail.h"

namespace covey::tracking {
namespace {

// Modelling tools write p[0] as p(0) or p_0.
std::string spelling(std::string name) {
  std::erase_if(name, [](char c) { return c == ']' || c == ')'; });
  std::ranges::replace_if(name, [](char c) { return c == '[' || c == '('; }, '_');
  return name;
}

bool is_fixed(const Variable& variable) { return variable.lower == variable.upper; }

}  // namespace

SampledSet::SampledSet(const Costs& costs, const scenario::SampledRows& rows,
                       std::span<const int> states)
    : n_(costs.n), reduction_(std::make_unique<scenario::Reduction>(rows)) {
  const Agent& agent = rows.agent();
  const std::vector<std::string> names = component_names(costs.kind);
  for (const Variable& variable : agent.model.variables) {
    const std::size_t k =
        std::ranges::find(names, spelling(variable.name), spelling) - names.begin();
    if (k == n_ && std::ranges::count(states, std::ssize(variables_)) > 0) {
      variables_.push_back({.constant = is_fixed(variable) ? variable.lower : 0, .is_state = true});
      continue;
    }
    if (k == n_) {
      fail("", "the set {} has a variable {}, which is no decision, and not among its `states`. {}",
           quote(agent.name), quote(variable.name), suggest(variable.name, names));
    }
    const auto holds = [&](Tile ball) { return k >= ball.first && k < ball.first + ball.count; };
    if (variable.integer || std::ranges::any_of(costs.balls, holds)) {
      fail("",
           "the set {} confines {}, which is an integer or in a ball. Make it a plain decision.",
           quote(agent.name), quote(variable.name));
    }
    variables_.push_back({.terms = {{static_cast<int>(k), 1}}});
  }
  solve_for_states(agent.name);
  write_rows();
}

bool SampledSet::determines_states(const Row& row) const {
  return row.lower == row.upper && std::ranges::any_of(row.terms, [&](Term term) {
           return term.coefficient != 0 && variables_[term.index].is_state &&
                  !is_fixed(reduction_->model().variables[term.index]);
         });
}

// The equalities read A s + B u = w for the model's own right sides, so s = A⁻¹ (w − B u). How far
// each sample moves the states is in the sides of the other rows already.
void SampledSet::solve_for_states(const std::string& name) {
  const Model& model = reduction_->model();
  std::vector<int> places(variables_.size(), -1);
  int count = 0;
  for (std::size_t v = 0; v < variables_.size(); ++v) {
    if (variables_[v].is_state && !is_fixed(model.variables[v])) places[v] = count++;
  }
  if (count == 0) return;
  if (std::ranges::count_if(model.rows, [&](const Row& row) { return determines_states(row); }) !=
      count) {
    fail("", "only some states of the set {} are decisions. Make all of them decisions, or none.",
         quote(name));
  }
  Eigen::MatrixXd left = Eigen::MatrixXd::Zero(count, count);
  Eigen::MatrixXd right = Eigen::MatrixXd::Zero(count, n_ + 1);
  for (int e = 0; const Row& row : model.rows) {
    if (!determines_states(row)) continue;
    right(e, n_) = row.lower;
    for (const auto [v, coefficient] : row.terms) {
      if (places[v] >= 0) left(e, places[v]) += coefficient;
      right(e, n_) -= coefficient * variables_[v].constant;
      for (const auto [k, factor] : variables_[v].terms) right(e, k) -= coefficient * factor;
    }
    ++e;
  }
  const Eigen::MatrixXd solved = left.partialPivLu().solve(right);
  for (std::size_t v = 0; v < variables_.size(); ++v) {
    if (places[v] < 0) continue;
    variables_[v].constant = solved(places[v], n_);
    for (int k = 0; std::cmp_less(k, n_); ++k) {
      if (solved(places[v], k) != 0) variables_[v].terms.push_back({k, solved(places[v], k)});
    }
  }
}

void SampledSet::write_rows() {
  rows_.clear();
  const auto write = [&](std::span<const Term> terms, double lower, double upper) {
    const std::size_t first = rows_.size();
    rows_.resize(first + n_);
    double constant = 0;
    for (const auto [v, coefficient] : terms) {
      constant += coefficient * variables_[v].constant;
      for (const auto [k, factor] : variables_[v].terms) rows_[first + k] += coefficient * factor;
    }
    rows_.insert(rows_.end(), {lower - constant, upper - constant});
  };
  const Model& model = reduction_->model();
  for (const Row& row : model.rows) {
    if (!determines_states(row)) write(row.terms, row.lower, row.upper);
  }
  for (int v = 0; v < std::ssize(variables_); ++v) {
    const Variable& state = model.variables[v];
    if (variables_[v].is_state && !is_fixed(state) &&
        (state.lower > -kInfinity || state.upper < kInfinity))
      write(std::array{Term{v, 1}}, state.lower, state.upper);
  }
}

void SampledSet::narrow(double* lower, double* upper, std::size_t stride) const {
  for (std::size_t v = 0; v < variables_.size(); ++v) {
    if (variables_[v].is_state) continue;
    const std::size_t at = variables_[v].terms[0].index * stride;
    lower[at] = std::max(lower[at], reduction_->model().variables[v].lower);
    upper[at] = std::min(upper[at], reduction_->model().variables[v].upper);
  }
}

bool SampledSet::add_broken_samples(std::span<const double> point, double tolerance) {
  std::vector<double> values;
  values.reserve(variables_.size());
  for (const Affine& variable : variables_) {
    double& value = values.emplace_back(variable.constant);
    for (const auto [k, factor] : variable.terms) value += factor * point[k];
  }
  const bool added = reduction_->add_broken_samples(values, tolerance);
  if (added) write_rows();
  return added;
}

void SampledSet::keep(Archive& archive) {
  archive("samples", *reduction_);
  if (archive.reads()) write_rows();
}

}  // namespace covey::tracking
