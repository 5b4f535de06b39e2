#include "solve/presolve/presolve.h"

#include <algorithm>
#include <cmath>

#include "covey/solve.h"
#include "solve/pricing/pricer.h"
#include "support.h"

namespace covey::test {
namespace {

using fleet::Program;

// Adds what presolve looks for: a copy of a variable, a slack, a switch with a loose M, and a row
// that is only a bound.
Model with_redundancy(Dice& dice) {
  Model model = random_model(dice, {4, 3, 1, 3});
  const auto add = [&](double lower, double upper, bool integer) {
    const int k = static_cast<int>(model.variables.size());
    model.variables.push_back(
        {"extra" + std::to_string(k), lower, upper, dice.uniform(-2, 2), integer});
    return k;
  };
  const auto any = [&] { return dice.roll(0, 7); };
  model.rows.push_back({"copy", {{any(), 2}, {add(-kInfinity, kInfinity, false), -4}}, 1, 1});
  model.rows.push_back({"slack", {{0, 1}, {1, 1}, {add(-9, 9, dice.chance(0.5)), 1}}, 2, 2});
  model.rows.push_back({"switch", {{any(), 1}, {add(0, 1, true), -500}}, -kInfinity, 0});
  model.rows.push_back({"bound", {{any(), -3}}, -6, kInfinity});
  return model;
}

Model in_units(Model model, double unit) {
  for (Variable& x : model.variables) {
    if (x.integer) continue;
    x = {x.name, x.lower * unit, x.upper * unit, x.cost / unit};
  }
  for (Row& row : model.rows) {
    for (Term& term : row.terms) term.coefficient *= model.variables[term.index].integer ? unit : 1;
    row.lower *= unit;
    row.upper *= unit;
  }
  return model;
}

}  // namespace

TEST_CASE("Presolve keeps the optimum at any prices, in any units") {
  int removed = 0;
  int feasible = 0;
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Model model = with_redundancy(dice);
    const double unit = std::pow(10.0, 3 * (seed % 6) - 6);
    const int shared = dice.roll(0, 8);
    const double scale = model.variables[shared].integer ? 1 : unit;
    const std::vector<Share> shares{{0, {{shared, 1 / scale}}}};
    Program program = fleet::to_program(in_units(model, unit), shares, 1e-6);
    const fleet::Postsolve postsolve = fleet::presolve(program, {});
    removed += static_cast<int>(model.variables.size()) - program.variables();

    const double price = dice.uniform(-9, 9);
    model.variables[shared].cost += price;
    std::vector<double> cost = program.cost;
    for (const auto [k, a] : program.uses[0]) cost[k] += price * a;
    std::vector<double> x(cost.size());
    const fleet::PricerOptions options;
    const fleet::Answer answer = fleet::make_simplex_pricer(program, options)
                                     ->minimize({cost, program.lower, program.upper}, x);
    const std::optional<double> best = highs_optimum(model);
    REQUIRE(answer.found == best.has_value());
    if (!best) continue;
    ++feasible;
    CHECK_THAT(answer.bound + program.constant + price * program.use_constants[0],
               WithinAbs(*best, 1e-5));
    std::vector<double> given = postsolve.restore(x);
    for (std::size_t k = 0; k < given.size(); ++k)
      given[k] /= model.variables[k].integer ? 1 : unit;
    CHECK(violation(model, given) < 1e-8);
  }
  CHECK(feasible > 50);
  CHECK(removed > 2 * 150);
}

TEST_CASE("Presolve takes the M out of a big-M row") {
  const Model model{{{"flow", 0, 16, -1}, {"on", 0, 1, 5, true}},
                    {{"switch", {{0, 1}, {1, -1e12}}, -kInfinity, 0}}};
  Program program = fleet::to_program(model, {}, 1e-6);
  fleet::presolve(program, {});
  CHECK(program.rows.terms == std::vector<Term>{{0, 1}, {1, -1}});
  CHECK(program.cost == std::vector<double>{-16, 5});
}

TEST_CASE("A coefficient that is nearly zero does not set its variable's unit") {
  Model model{{{"built", 0, kInfinity, 1}}};
  for (int t = 1; t <= 12; ++t) {
    model.variables.push_back({"made", 0, 100, -1});
    model.rows.push_back({"sun", {{t, 1}, {0, t > 2 ? -1e-12 : -0.5}}, -kInfinity, 0});
  }
  Program program = fleet::to_program(model, {}, 1e-6);
  const double unit = fleet::presolve(program, {}).restore(std::vector(13, 1.0))[0];
  CHECK(unit > 10);  // Its optimum is 200.
  CHECK(unit < 4000);
}

TEST_CASE("A bell curve's tails, as sides or as coefficients, leave the optimum as it is") {
  for (int seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Fleet fleet{{}, std::vector<Limit>(24, {"grid", -kInfinity, 6.3})};
    for (int i = 0; i < 3; ++i) {
      Agent agent{"site" + std::to_string(i), {{{"built", 0, kInfinity, dice.uniform(0.2, 1.5)}}}};
      auto& [variables, rows, constant, sense, products] = agent.model;
      const double noon = dice.uniform(10, 14);
      for (int t = 0; t < 24; ++t) {
        const double bell = std::exp(-std::pow((t - noon) / (1 + seed % 3), 2));
        const int k = static_cast<int>(variables.size());
        variables.push_back({"made", 0, kInfinity, 0.01});
        variables.push_back({"bought", 0, 5, dice.uniform(0.3, 0.6)});
        const bool solar = seed % 2 == 0;
        rows.push_back({"most", {{k, 1}, {0, solar ? -bell : -1}}, -kInfinity, 0});
        rows.push_back({"need", {{k, 1}, {k + 1, 1}}, solar ? 1.5 + 2 * bell : 8 * bell});
        agent.shares.push_back({t, {{k + 1, 1}}});
      }
      fleet.agents.push_back(agent);
    }
    const SolveSummary summary = solve(fleet, {.gap = 1e-6, .threads = 1});
    REQUIRE(summary.status == SolveStatus::kOptimal);
    CHECK_THAT(value_of(summary.bound), WithinRel(value_of(highs_optimum(assemble(fleet))), 1e-5));
  }
}

TEST_CASE("A start-up without a bound gets one, but only where that cuts off no optimum") {
  for (const double cost : {2.0, -2.0}) {
    const Model model{
        {{"was", 0, 1, 1, true}, {"is", 0, 1, -4, true}, {"start", 0, kInfinity, cost}},
        {{"starts", {{2, 1}, {1, -1}, {0, 1}}, 0}}};
    Program program = fleet::to_program(model, {}, 1e-6);
    fleet::presolve(program, {});
    CHECK(program.upper.back() == (cost > 0 ? 1 : kInfinity));
  }
}

TEST_CASE("A common step is found through rounding, and only where there is one") {
  CHECK_THAT(fleet::common_step(3.7, 11), WithinRel(0.1, 1e-14));
  CHECK_THAT(fleet::common_step(-6e-7, 9e-7), WithinRel(3e-7, 1e-14));
  CHECK(fleet::common_step(0, 12) == 12);
  CHECK(std::isnan(fleet::common_step(1, std::sqrt(2.0))));
  CHECK(std::isnan(fleet::common_step(1, 1 + 1e-9)));
}

}  // namespace covey::test
