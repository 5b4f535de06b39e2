// With the limits priced at p, agent i's costs are c_i + A_i' p. The duals of its own programme
// complete p to a dual solution of the whole, whose value is
//
//   Σ_i min (c_i + A_i' p) x_i  −  Σ_j p_j (the side of limit j that p_j's sign names).
//
// A quadratic cost stays inside its agent's minimum.
//
// That solution is optimal as far as its value meets the plan's cost. Costs are minimized here.
#include "solve/blocks/duals.h"

#include <algorithm>
#include <cmath>

#include "base/threads.h"
#include "risk/scenario/limit_costs.h"
#include "solve/central/highs.h"
#include "solve/relaxation/single_block.h"

namespace covey::blocks {
namespace {

// Duals may be this much further from the plan's cost than the run's own bound was, relatively.
constexpr double kSlack = 1e-6;

double sign_of(const Fleet& fleet) {
  return fleet.agents[0].model.sense == Sense::kMaximize ? -1 : 1;
}

std::vector<double> costs_of(const Model& model, double sign) {
  std::vector<double> costs;
  costs.reserve(model.variables.size());
  for (const Variable& x : model.variables) costs.push_back(sign * x.cost);
  return costs;
}

// With these linear costs in place of the model's own, and without its constant.
std::optional<fleet::Relaxed> minimize(const Model& model, const std::vector<double>& costs) {
  if (model.products.empty()) return fleet::relax(model, costs);
  fleet::Program program = fleet::to_program(model, {}, fleet::Program{}.tolerance);
  std::ranges::copy(costs, program.cost.begin());
  program.constant = 0;
  fleet::Interior found = fleet::minimize_relaxation(std::move(program), 0, {});
  if (!found.solved || !std::isfinite(found.bound)) return std::nullopt;
  found.prices.resize(model.rows.size());
  return fleet::Relaxed{found.bound, std::move(found.prices)};
}

std::optional<fleet::Relaxed> answer(const Agent& agent, const std::vector<double>& plan,
                                     const std::vector<double>& prices, double sign) {
  Model model = agent.model;
  std::vector<double> costs = costs_of(model, sign);
  double constant = sign * model.constant;
  for (const Share& share : agent.shares) {
    constant += prices[share.limit] * share.constant;
    for (const Term term : share.terms) costs[term.index] += prices[share.limit] * term.coefficient;
  }
  // The least error in a price makes a free variable run off. A box around an optimal plan stops
  // that, and changes neither the optimum nor the duals.
  for (std::size_t k = 0; k < plan.size(); ++k) {
    Variable& x = model.variables[k];
    const double reach = 1 + std::abs(plan[k]);
    if (x.lower == -kInfinity) x.lower = plan[k] - reach;
    if (x.upper == kInfinity) x.upper = plan[k] + reach;
  }
  std::optional<fleet::Relaxed> relaxed =
      plan.empty() ? fleet::Relaxed{0, std::vector<double>(model.rows.size())}
                   : minimize(model, costs);
  if (relaxed) relaxed->cost += constant;
  return relaxed;
}

std::optional<Duals> from_prices(const Fleet& fleet, const SolveSummary& summary, int threads) {
  if (summary.prices.size() != fleet.limits.size()) return std::nullopt;
  const double sign = sign_of(fleet);
  std::vector<double> prices = summary.prices;
  Duals duals;
  double value = 0;
  for (std::size_t j = 0; j < prices.size(); ++j) {
    const double side = prices[j] > 0 ? fleet.limits[j].max : fleet.limits[j].min;
    if (!std::isfinite(side)) prices[j] = 0;
    if (prices[j] != 0) value -= prices[j] * side;
    duals.limits.push_back(-sign * prices[j]);
  }
  std::vector<std::optional<fleet::Relaxed>> answers(fleet.agents.size());
  Threads(threads).for_each(answers.size(), [&](std::size_t i, int) {
    answers[i] = answer(fleet.agents[i], summary.plan[i], prices, sign);
  });
  for (const std::optional<fleet::Relaxed>& own : answers) {
    if (!own) return std::nullopt;
    value += own->cost;
    for (const double price : own->prices) duals.rows.push_back(-sign * price);
  }
  const double cost = sign * summary.objective.value_or(0);
  const double allowed = std::abs(cost - sign * summary.bound.value_or(0));
  if (cost - value > allowed + kSlack * std::max(1.0, std::abs(cost))) return std::nullopt;
  return duals;
}

// The limits are its first rows.
Model pooled(const Fleet& fleet) {
  Model whole{.variables = {}, .sense = fleet.agents[0].model.sense};
  for (const Limit& limit : fleet.limits) whole.rows.push_back({{}, {}, limit.min, limit.max});
  for (const Agent& agent : fleet.agents) {
    const int first = static_cast<int>(whole.variables.size());
    const auto add = [&](const std::vector<Term>& terms, Row& row) {
      for (const Term term : terms) row.terms.push_back({first + term.index, term.coefficient});
    };
    whole.variables.insert(whole.variables.end(), agent.model.variables.begin(),
                           agent.model.variables.end());
    for (const auto [k, l, coefficient] : agent.model.products)
      whole.products.push_back({first + k, first + l, coefficient});
    for (const Share& share : agent.shares) {
      Row& limit = whole.rows[share.limit];
      add(share.terms, limit);
      limit.lower -= share.constant;
      limit.upper -= share.constant;
    }
    for (const Row& row : agent.model.rows)
      add(row.terms, whole.rows.emplace_back(Row{{}, {}, row.lower, row.upper}));
  }
  return whole;
}

std::optional<Duals> from_whole(const Fleet& fleet) {
  const double sign = sign_of(fleet);
  const Model whole = pooled(fleet);
  std::optional<fleet::Relaxed> relaxed = minimize(whole, costs_of(whole, sign));
  if (!relaxed) return std::nullopt;
  std::vector<double>& all = relaxed->prices;
  for (double& price : all) price *= -sign;
  const auto own = all.begin() + std::ssize(fleet.limits);
  return Duals{{all.begin(), own}, {own, all.end()}};
}

bool has_duals(const Fleet& fleet) {
  const auto is_convex = [](const Agent& agent) {
    return !agent.needs_samples() &&
           std::ranges::none_of(agent.model.variables, &Variable::integer);
  };
  return fleet.site.uncertain.empty() && !scenario::has_limit_costs(fleet) &&
         std::ranges::all_of(fleet.agents, is_convex);
}

}  // namespace

std::optional<Duals> find_duals(const Fleet& fleet, const SolveSummary& summary, int threads) {
  if (summary.status != SolveStatus::kOptimal || !has_duals(fleet)) return std::nullopt;
  std::optional<Duals> duals = from_prices(fleet, summary, threads);
  return duals || !fleet.may_pool ? duals : from_whole(fleet);
}

}  // namespace covey::blocks
