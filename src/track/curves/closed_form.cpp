#include "track/curves/closed_form.h"

#include <cmath>

namespace covey::tracking {
namespace {

using formula::Id;
using formula::join;
using formula::Op;
using formula::Vector;

// The most that an error may keep of its size while news crosses the tree, were every bound to be
// misjudged. It must be below 1.
constexpr double kSlowestContraction = 0.8;
// A curvature in s that is left with less than this share once x has answered may be rounding.
constexpr double kLeastBend = 1e-9;
constexpr std::size_t kPadding = 8;  // Between rows, which would otherwise share the cache's sets.

}  // namespace

std::optional<ClosedForm> ClosedForm::of(const Context& kind, bool alone) {
  const Costs& costs = kind.costs;
  const Costs::Formulas& formulas = costs.formulas;
  const bool exact = kind.asking.user.learner == Learner::kExact;
  const Id cost = exact ? formulas.true_cost : formulas.known_cost;
  const Vector point = join(formulas.decisions, formulas.aggregates);
  if (costs.m != 1 || kind.asking.learns() || costs.has_functions(exact) ||
      !costs.formulas.rows.empty() || !costs.kind.sets.empty() || !formulas.linear_shares ||
      formulas.all.degree(Vector{cost}, point) > 2) {
    return std::nullopt;
  }
  formula::Expressions all = formulas.all;
  const Id zero = all.constant(0);
  const auto at_zero = [&](const Vector& values) {
    return all.rewrite(all, values, [&](Id id, Id, Id) -> std::optional<Id> {
      if (all[id].op != Op::kInput) return std::nullopt;
      return std::ranges::find(point, id) != point.end() ? zero : id;
    });
  };
  const std::size_t n = costs.n;
  const Vector slopes = all.gradient(cost, point);
  const auto hessian = all.jacobian(slopes, point);
  if (!hessian) return std::nullopt;
  Vector diagonal(n + 1, zero);
  Vector cross(n, zero);
  for (const auto [row, column, value] : *hessian) {
    if (row == column) diagonal[row] = value;
    if (row > column && row < n) return std::nullopt;
    if (row > column) cross[column] = value;
  }
  const Vector gains = all.gradient(formulas.shares[0], formulas.decisions);
  if (all.degree(at_zero(join(join(diagonal, cross), gains)), formulas.moving_parameters) > 0)
    return std::nullopt;

  Vector rows{formulas.shares[0], slopes[n], diagonal[n]};
  for (std::size_t k = 0; k < n; ++k) {
    rows.insert(rows.end(), {all.apply(Op::kDivide, all.constant(1), diagonal[k]), slopes[k],
                             gains[k], cross[k], formulas.lower[k], formulas.upper[k]});
  }
  rows = at_zero(rows);
  ClosedForm form(costs, all, rows);
  const Vector slope{rows[kSlope]};
  if (all.degree(slope, formulas.moving_parameters) == 0) return form;
  form.tariff_ = alone && all.degree(slope, formulas.own_parameters) == 0 &&
                 std::ranges::count(cross, zero) == std::ssize(cross);
  return form.tariff_ ? std::optional(std::move(form)) : std::nullopt;
}

ClosedForm::ClosedForm(const Costs& costs, const formula::Expressions& all, const Vector& rows)
    : costs_(&costs), places_(rows.size()) {
  const std::vector<bool> differs = all.dependents(costs.formulas.own_parameters);
  for (std::size_t place = 0; const bool own : {false, true}) {
    Vector outputs;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (differs[rows[row]] != own || (own && all[rows[row]].op == Op::kInput)) continue;
      outputs.push_back(rows[row]);
      places_[row] = place++;
    }
    (own ? own_ : shared_) = formula::Program(all, outputs);
  }
  CostScratch scratch;
  costs.bind({}, scratch);
  for (const Id id : costs.formulas.own_parameters) {
    Column column{all[id].a, scratch.inputs[all[id].a].values, {}};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows[row] == id) column.rows.push_back(row);
    }
    if (own_.reads(column.input) || !column.rows.empty()) columns_.push_back(std::move(column));
  }
}

void ClosedForm::open(int step, Work& work) const {
  const std::size_t lanes = std::min(kWindow, costs_->agents);
  work.values.resize(places_.size(), lanes + kPadding);
  work.rows.clear();
  for (const std::size_t place : places_) work.rows.push_back(work.values[place]);
  costs_->bind({step}, work.scratch);
  shared_.run(work.scratch.inputs, lanes, work.values[0], lanes + kPadding, work.scratch.formula);
}

void ClosedForm::evaluate(Tile window, Work& work) const {
  for (const Column& column : columns_) {
    work.scratch.inputs[column.input].values = column.values + window.first;
    for (const std::size_t row : column.rows) work.rows[row] = column.values + window.first;
  }
  own_.run(work.scratch.inputs, window.count, work.values[shared_.outputs()],
           std::min(kWindow, costs_->agents) + kPadding, work.scratch.formula);
}

// In units in which each h is 1, the fleet's Hessian is I + C with C = a bᵀ + b aᵀ + d a aᵀ. With
// α, β and γ the means of Σ a², Σ ab and Σ b², and d's mean, C has two eigenvalues μ₋ ≤ 0 ≤ μ₊:
//
//   μ₋ + μ₊ = αd + 2β,   μ₋ μ₊ = β² − αγ.
//
// A round with exact curves is a Newton step that takes the free decisions, a diagonal F of ones
// and zeros, for known. It multiplies the error of the forces C x by (C⁻¹ + F)⁻¹ times the error of
// F, and so by at most the greater of μ₊ and −μ₋ / (1 + μ₋).
bool needs_no_safeguard(std::span<const ClosedForm> kinds, const Communicator& communicator) {
  enum Sum { kAlpha, kBeta, kGamma, kBend, kAgents, kUnfit, kSums };
  std::vector<ExactSum> sums(kSums);
  constexpr std::size_t kWindow = ClosedForm::kWindow;
  ClosedForm::Work work;
  for (const ClosedForm& form : kinds) {
    const Costs& costs = form.costs();
    form.open(0, work);
    for (std::size_t agent = 0; agent < costs.agents; ++agent) {
      const std::size_t j = agent % kWindow;
      if (j == 0) form.evaluate({agent, std::min(kWindow, costs.agents - agent)}, work);
      std::array<double, kUnfit> own{0, 0, 0, work.rows[ClosedForm::kBend][j], 1};
      bool fits = true;
      for (std::size_t k = 0; k < costs.n; ++k) {
        const double* const* part = &work.rows[ClosedForm::kWhole + ClosedForm::kParts * k];
        const double give = part[ClosedForm::kGive][j];
        const double a = part[ClosedForm::kGain][j];
        const double b = part[ClosedForm::kCross][j];
        fits = fits && give > 0;
        own[kAlpha] += give * a * a;
        own[kBeta] += give * a * b;
        own[kGamma] += give * b * b;
      }
      fits = fits && std::ranges::all_of(own, newton::finite) &&
             own[kGamma] <= (1 - kLeastBend) * own[kBend];
      for (std::size_t k = 0; fits && k < own.size(); ++k) sums[k].add(own[k]);
      if (!fits) sums[kUnfit].add(1);
    }
  }
  communicator.add("sums of curvatures", sums);
  if (sums[kUnfit].value() > 0) return false;
  const auto mean = [&](Sum which) { return sums[which].value() / sums[kAgents].value(); };
  const double middle = mean(kAlpha) * mean(kBend) / 2 + mean(kBeta);
  const double product = std::min(0.0, mean(kBeta) * mean(kBeta) - mean(kAlpha) * mean(kGamma));
  const double apart = std::sqrt(middle * middle - product);
  return middle + apart <= kSlowestContraction &&
         apart - middle <= kSlowestContraction * (1 + middle - apart);
}

}  // namespace covey::tracking
