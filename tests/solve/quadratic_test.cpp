// Quadratic costs, and costs of the limits' use, against HiGHS on each choice of the integers.
#include <algorithm>
#include <cmath>

#include "covey/blocks.h"
#include "covey/certify.h"
#include "covey/solver.h"
#include "ranks.h"
#include "solve/pricing/quadratic_pricer.h"
#include "solve/spread.h"
#include "support.h"

namespace covey::test {
namespace {

double sign_of(const Model& model) { return model.sense == Sense::kMaximize ? -1 : 1; }

// Branches on the integers, with HiGHS's quadratic relaxation at each node. Infinite if there is no
// point.
double least_cost(Model model, double best = kInfinity) {
  const auto open = std::ranges::find_if(
      model.variables, [](const Variable& x) { return x.integer && x.lower < x.upper; });
  Model relaxed = model;
  for (Variable& x : relaxed.variables) x.integer = false;
  const std::optional<double> bound = highs_optimum(relaxed);
  if (!bound || sign_of(model) * *bound >= best) return best;
  if (open == model.variables.end()) return sign_of(model) * *bound;
  for (int value = static_cast<int>(open->lower), last = static_cast<int>(open->upper);
       value <= last; ++value) {
    open->lower = open->upper = value;
    best = least_cost(model, best);
  }
  return best;
}

// Squares of single variables and of short sums, so that the Hessian is often singular.
void add_squares(Dice& dice, Model& model) {
  const int last = static_cast<int>(model.variables.size()) - 1;
  for (int count = dice.roll(1, last + 2); count > 0; --count) {
    std::vector<Term> terms(dice.chance(0.6) ? 1 : dice.roll(2, 3));
    for (Term& term : terms) term = {dice.roll(0, last), dice.roll(-15, 15) / 10.0};
    for (const auto [k, a] : terms) {
      for (const auto [l, b] : terms) model.products.push_back({k, l, a * b});
    }
  }
}

// An output that is off, or between two levels at a fixed cost.
void add_unit(Dice& dice, Model& model) {
  const int k = static_cast<int>(model.variables.size());
  model.variables.push_back({"output", 0, kInfinity, dice.uniform(-6, 0)});
  model.variables.push_back({"on", 0, 1, dice.uniform(-1, 4), true});
  model.rows.push_back({"most", {{k, 1}, {k + 1, -dice.uniform(2, 5)}}, -kInfinity, 0});
  model.rows.push_back({"least", {{k, 1}, {k + 1, -dice.uniform(0, 2)}}, 0});
  model.products.push_back({k, k, dice.uniform(0.1, 2)});
}

Model random_curved_model(Dice& dice, int integers) {
  Model model = random_model(dice, {integers, dice.roll(1, 4), dice.roll(0, 1), dice.roll(0, 3)});
  if (dice.chance(0.85)) add_squares(dice, model);
  if (integers > 0 && dice.chance(0.4)) add_unit(dice, model);
  if (dice.chance(0.3)) {  // Nothing but its square bounds it.
    const int k = static_cast<int>(model.variables.size());
    model.variables.push_back({"free", -kInfinity, kInfinity, dice.uniform(-9, 9)});
    model.products.push_back({k, k, dice.uniform(0.05, 2)});
    if (!model.rows.empty()) model.rows[0].terms.push_back({k, 1});
  }
  return model;
}

Fleet random_fleet(Dice& dice, int most_integers) {
  Fleet fleet;
  const int agents = dice.roll(1, most_integers > 0 ? 3 : 6);
  for (int j = dice.roll(1, 3); j > 0; --j) {
    const double most = dice.uniform(0, 1.5) * agents;
    const double least = std::array{-kInfinity, -kInfinity, most - 2, most}[dice.roll(0, 3)];
    fleet.limits.push_back({"limit" + std::to_string(j), least, most});
  }
  const bool maximizes = dice.chance(0.25);
  for (int i = 0; i < agents; ++i) {
    Agent agent{"", random_curved_model(dice, dice.roll(0, most_integers))};
    for (int j = 0; j < std::ssize(fleet.limits); ++j) {
      Share& share = agent.shares.emplace_back(Share{j, {}});
      for (int k = 0; k < std::ssize(agent.model.variables); ++k) {
        if (dice.chance(0.6)) share.terms.push_back({k, dice.roll(-10, 20) / 10.0});
      }
    }
    if (maximizes) {
      agent.model.sense = Sense::kMaximize;
      for (Variable& x : agent.model.variables) x.cost *= -1;
      for (Product& product : agent.model.products) product.coefficient *= -1;
    }
    if (i > 0 && dice.chance(0.2)) agent = fleet.agents.back();
    agent.name = "agent" + std::to_string(i);
    fleet.agents.push_back(std::move(agent));
  }
  return fleet;
}

void add_limit_costs(Dice& dice, Fleet& fleet) {
  PeakCharge peak{{}, dice.uniform(0, 4), dice.uniform(-1, 1)};
  for (int j = 0; j < std::ssize(fleet.limits); ++j) {
    if (dice.chance(0.3)) fleet.limits[j] = {fleet.limits[j].name};
    if (dice.chance(0.6)) peak.limits.push_back(j);
    if (dice.chance(0.3)) continue;
    UseCost& cost = fleet.use_costs.emplace_back(UseCost{j});
    if (dice.chance(0.6)) cost = {j, dice.uniform(0.05, 2), dice.uniform(-2, 4)};
    if (dice.chance(0.4)) continue;
    cost.breaks = {dice.uniform(-2, 1), dice.uniform(1, 3)};
    cost.prices = {dice.uniform(-2, 0), dice.uniform(0, 1), dice.uniform(1, 5)};
  }
  if (!peak.limits.empty()) fleet.peak_charges.push_back(peak);
}

// The fleet as one model, with a variable for each cost of a limit that is above all its lines.
Model with_epigraphs(const Fleet& fleet) {
  Model whole = assemble(fleet);
  const double sign = sign_of(whole);
  const auto add_variable = [&](double lower, double cost) {
    whole.variables.push_back({"v", lower, kInfinity, sign * cost});
    return static_cast<int>(whole.variables.size()) - 1;
  };
  const auto bound_use = [&](int limit, int variable, double lower, double upper) {
    Row row{"use", whole.rows[limit].terms, lower, upper};
    row.terms.push_back({variable, -1});
    whole.rows.push_back(std::move(row));
  };
  for (const auto& [limit, square, target, prices, breaks] : fleet.use_costs) {
    const int miss = add_variable(-kInfinity, 0);
    bound_use(limit, miss, target, target);
    whole.products.push_back({miss, miss, sign * square});
    if (prices.empty()) continue;
    whole.variables[miss].cost = sign * prices[0];
    whole.constant += sign * prices[0] * target;
    for (std::size_t k = 0; k < breaks.size(); ++k) {
      const double rise = prices[k + 1] - prices[k];
      bound_use(limit, add_variable(0, rise), -kInfinity, breaks[k]);
      whole.constant -= sign * rise * std::max(0.0, -breaks[k]);
    }
  }
  for (const auto& [limits, price, above] : fleet.peak_charges) {
    const int excess = add_variable(0, price);
    for (const int limit : limits) bound_use(limit, excess, -kInfinity, above);
  }
  return whole;
}

// The bound is true, the plan is as good as it claims, and its objective is what `certify` finds.
void check_solved(const Fleet& fleet, const SolveOptions& options, double least) {
  const SolveSummary summary = solve(fleet, options);
  if (least == kInfinity) {
    CHECK(summary.status == SolveStatus::kInfeasible);
    return;
  }
  CAPTURE(least, summary.objective.value_or(kInfinity), summary.bound.value_or(-kInfinity));
  CHECK(summary.status == SolveStatus::kOptimal);
  if (!summary.objective || !summary.bound) return;
  const double sign = sign_of(fleet.agents[0].model);
  const double noise = 1e-5 * (1 + std::abs(least));
  CHECK(sign * value_of(summary.bound) <= least + noise);
  CHECK_THAT(sign * value_of(summary.objective),
             WithinAbs(least, options.gap * std::abs(least) + noise));
  CHECK_THAT(value_of(certify_plan(fleet, summary.plan, {.threads = 1}).objective),
             WithinAbs(value_of(summary.objective), 1e-9 * (1 + std::abs(least))));
  CHECK(summary.use.size() == fleet.limits.size());
}

void check_every_way(Fleet fleet) {
  const double least = least_cost(with_epigraphs(fleet));
  const SolveOptions options{.gap = 1e-4, .absolute_gap = 1e-6, .threads = 1};
  SolveOptions central = options;
  central.method = SolveMethod::kCentral;
  {
    INFO("private");
    check_solved(fleet, options, least);
  }
  {
    INFO("central");
    check_solved(fleet, central, least);
  }
  INFO("pooled");
  fleet.may_pool = true;
  check_solved(fleet, options, least);
}

TEST_CASE("quadratic: the pricer finds the optimum at one price after another") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Model model = random_curved_model(dice, dice.roll(0, 3));
    const fleet::Program program = fleet::to_program(model, {}, 1e-6);
    if (!program.is_curved()) continue;
    const fleet::PricerOptions options;
    const auto pricer = fleet::make_quadratic_pricer(program, options);
    std::vector<double> cost = program.cost;
    std::vector<double> x(cost.size());
    for (int question = 0; question < 3; ++question) {
      for (std::size_t k = 0; k < model.variables.size(); ++k) {
        const double price = dice.uniform(-3, 3);
        model.variables[k].cost += price;
        cost[k] += price;
      }
      const fleet::Answer answer = pricer->minimize({cost, program.lower, program.upper}, x);
      const double least = least_cost(model);
      REQUIRE(answer.found == (least < kInfinity));
      if (!answer.found) continue;
      CHECK_THAT(answer.bound, WithinAbs(least, 1e-5));
      CHECK(violation(model, {x.begin(), x.begin() + std::ssize(model.variables)}) < 1e-7);
    }
  }
}

TEST_CASE("quadratic: continuous fleets match HiGHS") {
  for (int seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    check_every_way(random_fleet(dice, 0));
  }
}

TEST_CASE("quadratic: integer fleets match enumeration") {
  for (int seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    check_every_way(random_fleet(dice, 2));
  }
}

TEST_CASE("quadratic: chargers that are on or off level a load, even in hours that none can use") {
  constexpr int kHours = 6;
  for (int seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Fleet fleet{{{"site", {}}}};
    for (int t = 0; t < kHours; ++t) {
      const double base = dice.uniform(-9, 9);
      fleet.limits.push_back({"load", base, base});
      fleet.agents[0].model.variables.push_back({"load", -kInfinity});
      fleet.agents[0].model.products.push_back({t, t, 0.1});
      fleet.agents[0].shares.push_back({t, {{t, 1}}});
    }
    for (int van = 0; van < 3; ++van) {
      Agent& agent =
          fleet.agents.emplace_back(Agent{"van" + std::to_string(van), {{}, {{"need", {}, 1}}}});
      for (int k = 0; k < 3; ++k) {
        agent.model.variables.push_back({"on", 0, 1, dice.uniform(), true});
        agent.model.rows[0].terms.push_back({k, 1});
        agent.shares.push_back({1 + k + van % 2, {{k, -3.7 * (van + 1)}}});
      }
    }
    check_every_way(fleet);
  }
}

TEST_CASE("quadratic: costs of the limits' use match their epigraphs") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Fleet fleet = random_fleet(dice, seed % 2);
    add_limit_costs(dice, fleet);
    check_every_way(fleet);
  }
}

TEST_CASE("quadratic: one model keeps its optimum however its blocks cut its products") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Fleet fleet = random_fleet(dice, seed % 2);
    Model whole = assemble(fleet);
    if (whole.sense == Sense::kMinimize) add_squares(dice, whole);
    Blocks blocks{{}, std::vector<int>(fleet.limits.size(), Blocks::kShared)};
    for (const Agent& agent : fleet.agents) {
      blocks.of_row.insert(blocks.of_row.end(), agent.model.rows.size(), std::ssize(blocks.names));
      blocks.names.push_back(agent.name);
    }
    const double least = least_cost(whole);
    const SolveOptions options{.gap = 1e-4, .absolute_gap = 1e-6, .threads = 1};
    check_solved(split(whole, blocks), options, least);
    check_solved(split(whole), options, least);
  }
}

// Generators whose fuel curves and changes of output cost their squares.
Fleet generators(int count, int hours, bool switched) {
  Dice dice(count);
  Fleet fleet;
  for (int t = 0; t < hours; ++t) {
    const double demand = count * (30 + 15 * std::sin(t));
    fleet.limits.push_back({"demand", demand, demand});
  }
  for (int i = 0; i < count; ++i) {
    Agent& agent = fleet.agents.emplace_back(Agent{"unit" + std::to_string(i), {}});
    auto& [variables, rows, constant, sense, products] = agent.model;
    const double size = dice.uniform(50, 100);
    const double fuel = dice.uniform(10, 30);
    for (int t = 0; t < hours; ++t) {
      variables.push_back({"p", 0, size, fuel});
      products.push_back({t, t, 5 / size});
      agent.shares.push_back({t, {{t, 1}}});
      if (t == 0) continue;
      rows.push_back({"ramp", {{t, 1}, {t - 1, -1}}, -size / 2, size / 2});
      if (!switched)
        products.insert(products.end(), {{t, t, 0.1}, {t - 1, t - 1, 0.1}, {t, t - 1, -0.2}});
    }
    for (int t = 0; switched && t < hours; ++t) {
      variables.push_back({"on", 0, 1, 2 * size, true});
      rows.push_back({"most", {{t, 1}, {hours + t, -size}}, -kInfinity, 0});
      rows.push_back({"least", {{t, 1}, {hours + t, -size / 4}}, 0});
    }
  }
  return fleet;
}

TEST_CASE("quadratic: blocks that are found keep each product within one") {
  Model whole = assemble(generators(12, 6, /*switched=*/false));
  const Fleet found = split(whole);
  CHECK(found.agents.size() == 12);
  CHECK(found.limits.size() == 6);
  // Without their own rows, the products alone show the blocks.
  whole.rows.resize(6);
  check_solved(split(whole), {.threads = 1}, least_cost(whole));
}

TEST_CASE("quadratic: the plan is the same on any threads and ranks") {
  for (const bool switched : {false, true}) {
    Fleet whole = generators(12, 4, switched);
    for (Limit& limit : whole.limits) limit.max = kInfinity;
    whole.use_costs = {{.limit = 0, .square = 1, .target = 500}};
    whole.peak_charges = {{{0, 1, 2, 3}, 2}};
    const SolveSummary alone = solve(whole, {.threads = 1});
    REQUIRE(alone.status == SolveStatus::kOptimal);
    CHECK(solve(whole, {.threads = 2}).plan == alone.plan);
    std::vector<int> ranks(whole.agents.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i] = 1 + static_cast<int>(i % 2);
    const auto parts = on_ranks(3, [&](Link& link) {
      Fleet own = whole;
      own.agents.clear();
      for (std::size_t i = 0; i < ranks.size(); ++i) {
        if (ranks[i] == link.rank()) own.agents.push_back(whole.agents[i]);
      }
      return fleet::solve(own, {.threads = 1}, {&link, ranks});
    });
    CHECK(parts[0].objective == alone.objective);
    CHECK(parts[0].plan.empty());
    for (std::size_t i = 0; i < ranks.size(); ++i)
      CHECK(parts[ranks[i]].plan[i / 2] == alone.plan[i]);
  }
}

TEST_CASE("quadratic: a Solver follows changes of squares and of the limits' costs") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Fleet fleet = random_fleet(dice, seed % 2);
    if (seed % 3 == 0) add_limit_costs(dice, fleet);
    Solver solver(fleet);
    const SolveOptions options{.gap = 1e-4, .absolute_gap = 1e-6, .threads = 1};
    const SolveSummary first = solver.solve(options);
    if (!first.objective) continue;
    // With any gap, a plan to start from is not lost.
    const SolveSummary started = solve(fleet, {.gap = 1e9, .threads = 1, .plan = first.plan});
    const double sign = sign_of(fleet.agents[0].model);
    CHECK(sign * value_of(started.objective) <= sign * *first.objective + 1e-6);
    for (Product& product : fleet.agents[0].model.products) product.coefficient *= 3;
    for (PeakCharge& charge : fleet.peak_charges) charge.price *= 2;
    solver.update(fleet);
    const double least = least_cost(with_epigraphs(fleet));
    CHECK_THAT(sign * value_of(solver.solve(options).objective),
               WithinAbs(least, 2e-4 * (1 + std::abs(least))));
  }
}

// One variable that costs square × x² + cost × x, and uses limit 0.
Agent parabola(double square, double cost, double lower = -kInfinity, double upper = kInfinity) {
  return {"a",
          {.variables = {{"x", lower, upper, cost}}, .products = {{0, 0, square}}},
          {{0, {{0, 1}}}}};
}

TEST_CASE("quadratic: agents that differ only in their squares are no twins") {
  // x² + 3 y² with x + y = 4 is least at (3, 1), where one more unit costs 6.
  const SolveSummary summary = solve({{parabola(1, 0), parabola(3, 0)}, {{"sum", 4, 4}}});
  CHECK_THAT(summary.plan[0][0], WithinAbs(3, 1e-6));
  CHECK_THAT(summary.plan[1][0], WithinAbs(1, 1e-6));
  CHECK_THAT(summary.prices[0], WithinAbs(-6, 1e-5));
}

TEST_CASE("quadratic: a cost of zero, a gap of zero and any units are proven") {
  for (const double unit : {1e-5, 1.0, 1e6}) {
    for (const double target : {0.0, 3.0}) {
      CAPTURE(unit, target);
      Agent agent = parabola(1 / (unit * unit), -2 * target / unit, -10 * unit, 10 * unit);
      agent.model.constant = target * target;
      for (const double least : {0.0, 1.0}) {
        const Fleet fleet{{agent}, {{"most", -kInfinity, (least > 0 ? target - 1 : 5) * unit}}};
        const SolveSummary summary = solve(fleet, {.gap = 0});
        CHECK(summary.status == SolveStatus::kOptimal);
        CHECK_THAT(value_of(summary.objective), WithinAbs(least, 1e-6));
      }
    }
  }
}

TEST_CASE("quadratic: a tiny coefficient in an equation spoils no square") {
  for (const double tiny : {1e-7, 1e-11, 1e-15}) {
    CAPTURE(tiny);
    // x² − 2 x + y², with x + tiny × y = 3 and 1 ≤ y ≤ 2.
    Agent agent = parabola(1, -2, 0, 10);
    agent.model.variables.push_back({"y", 1, 2});
    agent.model.products.push_back({1, 1, 1});
    agent.model.rows.push_back({"r", {{0, 1}, {1, tiny}}, 3, 3});
    check_solved({{agent}, {{"most", -kInfinity, 5}}}, {}, 4);
  }
}

TEST_CASE("quadratic: a square does not hide an unbounded variable beside it") {
  Agent agent = parabola(1, 1);
  agent.model.variables.push_back({"y", 0, kInfinity, -1});
  agent.model.rows.push_back({"r", {{0, 1}, {1, 1}}, 0});
  Fleet fleet{{agent}, {{"most", -kInfinity, 5}}};
  CHECK_THAT(solve(fleet).message, ContainsSubstring("improves without end"));
  // With x + y ≤ 5, the cost is x² + 2 x − 5.
  fleet.agents[0].shares[0].terms.push_back({1, 1});
  check_solved(fleet, {}, -6);
}

TEST_CASE("quadratic: the cost counts under samples, and in the published methods") {
  Fleet sampled{{parabola(1, 0, 0, 10)}, {{"most", -kInfinity, 9}}};
  Agent& agent = sampled.agents[0];
  agent.model.rows.push_back({"need", {{0, 1}}, 1});
  agent.uncertain.push_back({0});
  agent.formulas.push_back({"need"});
  agent.samples = {.rows = 3, .columns = {{"need", {1, 3, 2}}}};
  CHECK_THAT(value_of(solve(sampled).objective), WithinRel(9, 1e-6));

  // Each would take 2 to 4 by itself, and 10 if its square were lost.
  Fleet fleet{{}, {{"most", -kInfinity, 200}}};
  double least = 0;
  for (int i = 0; i < 20; ++i) {
    fleet.agents.push_back(parabola(1, -4 - i / 5.0, 0, 10));
    least -= std::pow(2 + i / 10.0, 2);
  }
  for (const auto method : {SolveMethod::kTightening, SolveMethod::kTighteningOnGraph,
                            SolveMethod::kPrimalDecomposition}) {
    CAPTURE(method);
    CHECK_THAT(value_of(solve(fleet, {.method = method}).objective), WithinRel(least, 1e-3));
  }
}

TEST_CASE("quadratic: costs that are not convex are refused by name") {
  const auto error = [](const Fleet& fleet) { return error_of([&] { solve(fleet); }); };
  Fleet fleet{{parabola(-2, 0, 0, 1)}, {{"site", 0, 1}}};
  CHECK_THAT(error(fleet), ContainsSubstring("agent 'a': the objective is not convex, because of "
                                             "its term -2 * 'x'^2"));
  fleet.agents[0].model.products = {{0, 1, 1}};
  CHECK_THAT(error(fleet), ContainsSubstring("a product has the variables 0 and 1, of 1"));
  fleet.agents[0].model.products.clear();
  fleet.use_costs = {{.prices = {1, 3, 2}, .breaks = {10, 20}}};
  CHECK_THAT(error(fleet), ContainsSubstring("the cost of 'site' is not convex, because its price "
                                             "falls from 3 to 2 at a use of 20"));
  fleet.use_costs = {{.square = -1}};
  CHECK_THAT(error(fleet), ContainsSubstring("its square is -1"));
  fleet.use_costs.clear();
  fleet.peak_charges = {{{0}, -1}};
  CHECK_THAT(error(fleet), ContainsSubstring("a reward for a peak is not convex"));
}

}  // namespace
}  // namespace covey::test
