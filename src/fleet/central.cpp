#include "fleet/central.h"

namespace covey::fleet {
namespace {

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

}  // namespace

CentralAnswer solve_centrally(std::span<const Limit> shared, Pool& pool,
                              const PricerOptions& options, SearchLimits limits) {
  while (true) {
    const std::vector<Disclosure> agents = pool.disclose();
    limits.start.clear();
    for (const Disclosure& agent : agents)
      limits.start.insert(limits.start.end(), agent.start.begin(), agent.start.end());
    const Model whole = assemble(shared, agents);
    std::vector<double> cost;
    cost.reserve(whole.variables.size());
    for (const Variable& x : whole.variables) cost.push_back(x.cost);
    std::vector<double> x(cost.size());
    limits.constant = whole.constant;
    const Answer answer = solve_integer(whole, cost, {}, options, limits, x);
    CentralAnswer result{answer.bound + whole.constant, {}};
    if (!answer.found) return result;

    Plan plan;
    auto next = x.begin();
    for (const Disclosure& agent : agents) {
      plan.emplace_back(next, next + std::ssize(agent.model.variables));
      next += std::ssize(plan.back());
    }
    const bool broken = pool.add_broken_samples(plan);
    if (!broken) result.plan = std::move(plan);
    if (!broken || options.stop()) return result;
  }
}

}  // namespace covey::fleet
