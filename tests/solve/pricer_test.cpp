#include "solve/pricing/pricer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solve/pricing/diagram.h"
#include "support.h"

namespace covey::test {
namespace {

using fleet::BranchBound;
using Factory = std::unique_ptr<fleet::Pricer> (*)(const Model&, const fleet::PricerOptions&);

const fleet::PricerOptions& options() {
  static const fleet::PricerOptions kOptions{1e-6, 1'000'000};
  return kOptions;
}

// The model with these costs, and these cuts as bounds.
Model variant(Model model, const std::vector<double>& cost, const std::vector<BranchBound>& cuts) {
  for (std::size_t k = 0; k < cost.size(); ++k) model.variables[k].cost = cost[k];
  for (const auto [index, floor, up] : cuts) {
    Variable& x = model.variables[index];
    if (up) x.lower = std::max(x.lower, floor + 1);
    if (!up) x.upper = std::min(x.upper, floor);
  }
  return model;
}

double cost_of(const Model& model, const std::vector<double>& x) {
  double cost = 0;
  for (std::size_t k = 0; k < x.size(); ++k) cost += model.variables[k].cost * x[k];
  return cost;
}

std::optional<double> enumerate(const Model& model) {
  std::vector<double> x(model.variables.size());
  std::ranges::transform(model.variables, x.begin(), &Variable::lower);
  std::optional<double> best;
  for (std::size_t k = 0; k < x.size();) {
    if (violation(model, x) < 1e-9) best = std::min(best.value_or(kInfinity), cost_of(model, x));
    for (k = 0; k < x.size() && ++x[k] > model.variables[k].upper; ++k)
      x[k] = model.variables[k].lower;
  }
  return best;
}

// Each model is priced several times, as a pricer may keep state between calls.
void check_pricer(Factory make, const Shape& shape, int models,
                  std::optional<double> (*reference)(const Model&)) {
  int feasible = 0;
  for (int seed = 0; seed < models; ++seed) {
    Dice dice(seed);
    const Model model = random_model(dice, shape);
    const auto pricer = make(model, options());
    REQUIRE(pricer);
    for (int call = 0; call < 4; ++call) {
      CAPTURE(seed, call);
      std::vector<double> cost(model.variables.size());
      std::vector<BranchBound> cuts;
      for (int k = 0; k < std::ssize(cost); ++k) {
        cost[k] = dice.uniform(-5, 5);
        if (call % 2 == 1 && model.variables[k].integer && dice.chance(0.2)) {
          cuts.push_back({k, model.variables[k].lower, dice.chance(0.5)});
        }
      }
      const Model priced = variant(model, cost, cuts);
      const std::optional<double> best = reference(priced);
      std::vector<double> x(cost.size());
      const fleet::Answer answer = pricer->minimize(cost, cuts, x);
      REQUIRE(answer.found == best.has_value());
      if (!best) {
        CHECK(answer.bound == kInfinity);
        continue;
      }
      ++feasible;
      CHECK_THAT(answer.bound, WithinAbs(*best, 1e-5));
      CHECK_THAT(cost_of(priced, x), WithinAbs(*best, 1e-5));
      CHECK(violation(priced, x) < 1e-6);
    }
  }
  CHECK(feasible > 2 * models);
  CHECK(feasible < 4 * models);
}

// A battery over `slots` steps, with its variables and rows listed in the given order.
Model battery(const std::vector<int>& order) {
  const int slots = static_cast<int>(order.size());
  Model model{std::vector<Variable>(3 * order.size())};
  model.rows.resize(2 * order.size());
  for (int t = 0; t < slots; ++t) {
    const int at = 3 * order[t];
    model.variables[at] = {"charge", 0, 1, 0, true};
    model.variables[at + 1] = {"level", 1, 12};
    model.variables[at + 2] = {"discharge", 0, 1, 0, true};
    Row balance{"balance", {{at, -1.27}, {at + 1, 1}, {at + 2, 1.43}}};
    if (t > 0) balance.terms.push_back({3 * order[t - 1] + 1, -1});
    balance.lower = balance.upper = t == 0 ? 4 : 0;
    model.rows[slots + order[t]] = balance;
    model.rows[order[t]] = {"mode", {{at, 1}, {at + 2, 1}}, -kInfinity, 1};
  }
  return model;
}

std::size_t arcs_of(const Model& model) {
  const auto lattice = fleet::to_lattice(model, 100'000);
  const auto diagram = lattice ? fleet::compile_diagram(*lattice, 1e-6, 100'000) : std::nullopt;
  return diagram ? diagram->arcs.size() : 0;
}

}  // namespace

TEST_CASE("The diagram pricer matches enumeration") {
  check_pricer(fleet::make_diagram_pricer, {7, 0, 0, 3}, 300, enumerate);
}

TEST_CASE("The diagram pricer eliminates pinned variables correctly") {
  check_pricer(fleet::make_diagram_pricer, {7, 0, 3, 2}, 60, highs_optimum);
}

TEST_CASE("The simplex pricer matches enumeration and HiGHS") {
  check_pricer(fleet::make_simplex_pricer, {7, 0, 0, 3}, 300, enumerate);
  check_pricer(fleet::make_simplex_pricer, {5, 3, 1, 4}, 60, highs_optimum);
  check_pricer(fleet::make_simplex_pricer, {0, 12, 2, 9}, 60, highs_optimum);
}

TEST_CASE("The HiGHS pricer matches enumeration and HiGHS") {
  check_pricer(fleet::make_highs_pricer, {7, 0, 0, 3}, 40, enumerate);
  check_pricer(fleet::make_highs_pricer, {5, 3, 1, 4}, 40, highs_optimum);
}

TEST_CASE("A diagram's size does not depend on the order of the file") {
  std::vector<int> order(24);
  std::iota(order.begin(), order.end(), 0);
  const std::size_t arcs = arcs_of(battery(order));
  CHECK(arcs > 0);
  for (int& slot : order) slot = (7 * slot + 5) % 24;
  CHECK(arcs_of(battery(order)) == arcs);
}

TEST_CASE("A diagram is refused where it does not apply or fit") {
  const Model loose{{{"x", 0, 1}, {"y", 0, 1, 0, true}}, {{"r", {{0, 1}, {1, 1}}, 1}}};
  CHECK_FALSE(fleet::make_diagram_pricer(loose, options()));
  Dice dice(1);
  Model knapsack{std::vector<Variable>(60, {"x", 0, 1, 0, true}), {{"r", {}, -kInfinity, 15}}};
  for (int k = 0; k < 60; ++k) knapsack.rows[0].terms.push_back({k, dice.uniform()});
  CHECK_FALSE(fleet::make_diagram_pricer(knapsack, options()));
}

TEST_CASE("Pricers keep rows of tiny coefficients, and integers that only a row bounds") {
  const Model model{
      {{"x", 0, kInfinity, 0, true}, {"y", 0, kInfinity, 0, true}},
      {{"r", {{0, 3e-9}, {1, 2e-9}}, -kInfinity, 7e-9}, {"s", {{0, 1}, {1, 1}}, 0, 40}}};
  for (const Factory make :
       {fleet::make_diagram_pricer, fleet::make_simplex_pricer, fleet::make_highs_pricer}) {
    std::vector<double> x(2);
    const auto pricer = make(model, options());
    REQUIRE(pricer);
    CHECK_THAT(pricer->minimize(std::vector{-5.0, -3.0}, {}, x).bound, WithinAbs(-11, 1e-6));
  }
}

}  // namespace covey::test
