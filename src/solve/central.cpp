#include "solve/central.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {
namespace {

constexpr std::size_t kLargestOutline = 50'000;  // Variables.

// Always minimized.
Model assemble(std::span<const Limit> limits, const std::vector<Disclosure>& agents) {
  Model whole;
  for (const Limit& limit : limits) whole.rows.push_back({"", {}, limit.min, limit.max});
  for (const auto& [model, shares, start] : agents) {
    const double sign = model.sense == Sense::kMaximize ? -1 : 1;
    const int first = static_cast<int>(whole.variables.size());
    const auto append = [&](const std::vector<Term>& terms, Row& row) {
      for (const Term term : terms) row.terms.push_back({first + term.index, term.coefficient});
    };
    whole.constant += sign * model.constant;
    for (const Variable& x : model.variables) {
      whole.variables.push_back({"", x.lower, x.upper, sign * x.cost, x.integer});
    }
    for (const Share& share : shares) {
      Row& row = whole.rows[share.limit];
      append(share.terms, row);
      row.lower -= share.constant;
      row.upper -= share.constant;
    }
    for (const Row& row : model.rows) {
      append(row.terms, whole.rows.emplace_back(Row{"", {}, row.lower, row.upper}));
    }
  }
  return whole;
}

std::vector<double> costs_of(const Model& model) {
  std::vector<double> costs(model.variables.size());
  std::ranges::transform(model.variables, costs.begin(), &Variable::cost);
  return costs;
}

Plan split_up(std::span<const double> x, const std::vector<Disclosure>& agents) {
  Plan plan;
  for (const Disclosure& agent : agents) {
    const auto part = x.first(agent.model.variables.size());
    plan.emplace_back(part.begin(), part.end());
    x = x.subspan(part.size());
  }
  return plan;
}

}  // namespace

CentralAnswer solve_centrally(std::span<const Limit> shared, Pool& pool,
                              const PricerOptions& options, SearchLimits limits) {
  while (true) {
    const std::vector<Disclosure> agents = pool.disclose();
    limits.start.clear();
    for (const Disclosure& agent : agents)
      limits.start.insert(limits.start.end(), agent.start.begin(), agent.start.end());
    const Model whole = assemble(shared, agents);
    std::vector<double> x(whole.variables.size());
    limits.constant = whole.constant;
    const Answer answer = solve_integer(whole, costs_of(whole), {}, options, limits, x);
    CentralAnswer result{answer.bound + whole.constant, {}};
    if (!answer.found) return result;

    Plan plan = split_up(x, agents);
    const bool broken = pool.add_broken_samples(plan);
    if (!broken) result.plan = std::move(plan);
    if (!broken || options.stop()) return result;
  }
}

RootRelaxation::RootRelaxation(std::span<const Limit> shared, Pool& pool,
                               const PricerOptions& options, double seconds)
    : limits_(shared.size()),
      options_(options),
      agents_(pool.disclose()),
      whole_(assemble(shared, agents_)) {
  if (whole_.variables.size() <= kLargestOutline)
    relaxed_ = relax(whole_, costs_of(whole_), options, seconds);
}

std::vector<double> RootRelaxation::prices() const {
  if (!relaxed_) return {};
  return {relaxed_->prices.begin(), relaxed_->prices.begin() + limits_};
}

// Moving a variable off its bound costs at least its reduced cost.
std::optional<Plan> RootRelaxation::search(SearchLimits limits) const {
  if (!relaxed_) return std::nullopt;
  std::vector<std::pair<double, int>> held;
  for (int k = 0; k < std::ssize(whole_.variables); ++k) {
    const double reduced = std::abs(relaxed_->reduced_costs[k]);
    if (whole_.variables[k].integer && reduced > 0) held.emplace_back(reduced, k);
  }
  std::ranges::sort(held);
  const auto loose = static_cast<std::size_t>(std::sqrt(held.size() * agents_.size()) / 2);
  if (2 * loose >= held.size()) return std::nullopt;
  Model narrow = whole_;
  for (const auto& [reduced, k] : std::span(held).subspan(loose))
    narrow.variables[k].lower = narrow.variables[k].upper = std::round(relaxed_->x[k]);
  limits.constant = whole_.constant;
  limits.nodes = 1;
  std::vector<double> x(narrow.variables.size());
  if (!solve_integer(narrow, costs_of(narrow), {}, options_, limits, x).found) return std::nullopt;
  return split_up(x, agents_);
}

}  // namespace covey::fleet
