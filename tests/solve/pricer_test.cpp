#include "solve/pricing/pricer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solve/presolve/presolve.h"
#include "solve/pricing/cuts/cut_pool.h"
#include "solve/pricing/diagram.h"
#include "support.h"

namespace covey::test {
namespace {

using fleet::BranchBound;
using Factory = std::unique_ptr<fleet::Pricer> (*)(const fleet::Program&,
                                                   const fleet::PricerOptions&);

const fleet::PricerOptions& options() {
  static const fleet::PricerOptions kOptions{1'000'000};
  return kOptions;
}

fleet::Program program_of(const Model& model) { return fleet::to_program(model, {}, 1e-6); }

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
void check_pricer(Factory make, const std::function<Model(Dice&)>& draw, int models,
                  std::optional<double> (*reference)(const Model&)) {
  int feasible = 0;
  for (int seed = 0; seed < models; ++seed) {
    Dice dice(seed);
    const Model model = draw(dice);
    const fleet::Program program = program_of(model);
    const auto pricer = make(program, options());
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
      const fleet::Program bounded = program_of(priced);
      if (!std::ranges::equal(bounded.lower, bounded.upper, std::less_equal{})) continue;
      const fleet::Answer answer = pricer->minimize({cost, bounded.lower, bounded.upper}, x);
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

void check_pricer(Factory make, const Shape& shape, int models,
                  std::optional<double> (*reference)(const Model&)) {
  check_pricer(make, [&](Dice& dice) { return random_model(dice, shape); }, models, reference);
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
  const auto lattice = fleet::to_lattice(program_of(model), 100'000);
  const auto diagram = lattice ? fleet::compile_diagram(*lattice, 1e-6, 100'000) : std::nullopt;
  return diagram ? diagram->arcs.size() : 0;
}

// A boiler with a least output and a cost of starting, which feeds a leaking store.
Model boiler(Dice& dice) {
  constexpr int kSteps = 12;
  Model model;
  for (int t = 0; t < kSteps; ++t) {
    const int on = 4 * t;
    const std::string step = std::to_string(t);
    model.variables.push_back({"on" + step, 0, 1, dice.uniform(1, 4), true});
    model.variables.push_back({"made" + step, 0, 10, dice.uniform(0, 1)});
    model.variables.push_back({"level" + step, 0, 12, 0.1});
    model.variables.push_back({"start" + step, 0, 1, 2});
    const double need = dice.uniform(1, 5);
    Row balance{"balance" + step, {{on + 1, 1}, {on + 2, -1}}, need, need};
    Row start{"starts" + step, {{on, -1}, {on + 3, 1}}, 0};
    if (t > 0) balance.terms.push_back({on - 2, 0.95});
    if (t > 0) start.terms.push_back({on - 4, 1});
    model.rows.insert(model.rows.end(), {balance,
                                         start,
                                         {"most" + step, {{on, -10}, {on + 1, 1}}, -kInfinity, 0},
                                         {"least" + step, {{on, -4}, {on + 1, 1}}, 0}});
  }
  return model;
}

// Cuts at one cost after another. Returns the part of the relaxations' gaps that they closed.
double check_cuts(const std::function<Model(Dice&)>& draw, int models) {
  double gaps = 0;
  double closed = 0;
  for (int seed = 0; seed < models; ++seed) {
    Dice dice(seed);
    Model model = draw(dice);
    const fleet::Program program = program_of(model);
    fleet::Simplex simplex(program.rows.size());
    const fleet::SparseRows columns = program.rows.transposed(program.variables());
    for (int k = 0; k < program.variables(); ++k)
      simplex.add_column(0, {program.lower[k], program.upper[k]}, columns[k]);
    for (int row = 0; row < program.rows.size(); ++row)
      simplex.set_row_bounds(row, {program.row_lower[row], program.row_upper[row]});
    fleet::CutPool cuts(program, simplex);
    for (int call = 0; call < 4; ++call) {
      CAPTURE(seed, call);
      for (int k = 0; k < program.variables(); ++k)
        simplex.set_cost(k, model.variables[k].cost += dice.uniform(-0.3, 0.3));
      const std::optional<double> best = highs_optimum(model);
      if (!best) break;
      REQUIRE(simplex.solve({}) == fleet::Simplex::Status::kOptimal);
      const double before = simplex.objective();
      for (int round = 0; round < 10 && cuts.tighten(true); ++round)
        REQUIRE(simplex.solve({}) == fleet::Simplex::Status::kOptimal);
      CHECK(simplex.objective() <= *best + 1e-5);
      gaps += *best - before;
      closed += simplex.objective() - before;
    }
  }
  return closed / gaps;
}

}  // namespace

TEST_CASE("An agent's cuts close most of its gap, and never pass its optimum") {
  CHECK(check_cuts(boiler, 8) > 0.7);
  CHECK(check_cuts([](Dice& dice) { return random_model(dice, {7, 0, 0, 3}); }, 40) > 0.7);
  CHECK(check_cuts([](Dice& dice) { return random_model(dice, {5, 3, 1, 4}); }, 40) > 0.7);
}

TEST_CASE("The simplex pricer stays exact once it cuts") {
  check_pricer(
      fleet::make_simplex_pricer,
      [](Dice& dice) {
        Model model = boiler(dice);
        model.variables[2 + 4 * dice.roll(0, 11)].upper = dice.roll(0, 12);
        model.rows.push_back({"hours", {}, -kInfinity, 1.0 * dice.roll(4, 6)});
        for (int k = 0; k < std::ssize(model.variables); k += 4)
          model.rows.back().terms.push_back({k, 1});
        return model;
      },
      20, highs_optimum);
}

TEST_CASE("The diagram pricer matches enumeration") {
  check_pricer(fleet::make_diagram_pricer, {7, 0, 0, 3}, 300, enumerate);
}

TEST_CASE("The diagram pricer eliminates pinned variables correctly") {
  check_pricer(fleet::make_diagram_pricer, {7, 0, 3, 2}, 60, highs_optimum);
}

TEST_CASE("The diagram pricer takes continuous variables that may as well be whole") {
  const auto draw = [](Dice& dice) {
    Model model = random_model(dice, {6, 0, 0, 3});
    for (int k = 6; k < 9; ++k) {
      const double scale = dice.chance(0.5) ? 0.25 : -2;
      model.variables.push_back({"start", -3, 4});
      Row row{"starts", {{k, scale}, {k - 6, scale}, {k - 3, -scale}}};
      (dice.chance(0.5) ? row.lower : row.upper) = scale * dice.roll(-1, 1);
      model.rows.push_back(row);
    }
    return model;
  };
  check_pricer(fleet::make_diagram_pricer, draw, 60, highs_optimum);
}

TEST_CASE("The simplex pricer matches enumeration and HiGHS") {
  check_pricer(fleet::make_simplex_pricer, {7, 0, 0, 3}, 300, enumerate);
  check_pricer(fleet::make_simplex_pricer, {5, 3, 1, 4}, 60, highs_optimum);
  check_pricer(fleet::make_simplex_pricer, {0, 12, 2, 9}, 60, highs_optimum);
}

TEST_CASE("The knapsack pricer matches enumeration, with weights of both signs") {
  const auto draw = [](Dice& dice) {
    Model model{std::vector<Variable>(10, {"x", 0, 1, 0, true}), {{"room", {}}}};
    for (int k = 0; k < 9; ++k) model.rows[0].terms.push_back({k, 0.1 * dice.roll(-9, 30)});
    (dice.chance(0.5) ? model.rows[0].upper : model.rows[0].lower) = 0.1 * dice.roll(0, 90);
    return model;
  };
  check_pricer(fleet::make_knapsack_pricer, draw, 300, enumerate);
}

TEST_CASE("The path pricer matches enumeration, with arcs forced and barred") {
  const auto draw = [](Dice& dice) {
    constexpr int kNodes = 5;
    const double sign = dice.chance(0.5) ? 1 : -1;
    Model model{std::vector<Variable>(11, {"arc", 0, 1, 0, true}), std::vector<Row>(kNodes)};
    const auto node = [&](int place) -> Row& { return model.rows[(3 * place + 1) % kNodes]; };
    for (int place = 0; place < kNodes; ++place) {
      const double supply = place == 0 ? 1 : 0;
      const double least = supply - (dice.chance(0.2) ? 1 : 0);  // The path may end here.
      std::tie(node(place).lower, node(place).upper) = std::minmax({sign * least, sign * supply});
    }
    for (int k = 0; k < 11; ++k) {
      const int tail = k % kNodes;
      const int head = dice.roll(tail + 1, kNodes);
      node(tail).terms.push_back({k, sign});
      if (head < kNodes) node(head).terms.push_back({k, -sign});
    }
    return model;
  };
  check_pricer(fleet::make_path_pricer, draw, 200, enumerate);
}

TEST_CASE("The chain pricer matches HiGHS on stocks and stores, in any order") {
  const auto draw = [](Dice& dice) {
    constexpr int kSteps = 7;
    Model model{std::vector<Variable>(4 * kSteps)};
    const double kept = dice.chance(0.5) ? 1 : 0.9;
    for (int t = 0, last = -1; t < kSteps; ++t) {
      const int level = 4 * ((3 * t + 2) % kSteps);
      const int fill = level + 1;
      const int drain = level + 2;
      const int on = level + 3;
      model.variables[level] = {"level" + std::to_string(t), 0, 1.0 * dice.roll(4, 9)};
      model.variables[fill] = {"fill" + std::to_string(t), 0, 5};
      model.variables[drain] = {"drain" + std::to_string(t), 0, 1.0 * dice.roll(0, 2)};
      model.variables[on] = {"on" + std::to_string(t), 0, 1, 0, true};
      const double need = dice.roll(0, 2);
      Row balance{
          "", {{level, -1}, {fill, 0.95}, {drain, -1}}, need, need + (dice.chance(0.2) ? 1 : 0)};
      if (last >= 0) balance.terms.push_back({last, kept});
      if (dice.chance(0.3)) balance.terms.push_back({on, -0.5});
      model.rows.insert(model.rows.begin(), balance);
      model.rows.push_back({"", {{fill, 1}, {on, -5}}, -kInfinity, 0});
      model.rows.push_back({"", {{fill, 1}, {on, -1.0 * dice.roll(0, 5)}}, 0});
      model.rows.push_back({"", {{drain, 1}, {on, 2}}, -kInfinity, 2});
      last = level;
    }
    for (std::size_t r = 0; r < model.rows.size(); ++r)
      model.rows[r].name = "r" + std::to_string(r);
    return model;
  };
  check_pricer(fleet::make_chain_pricer, draw, 80, highs_optimum);
}

TEST_CASE("A quick answer is a point, and its bound holds") {
  for (int seed = 0; seed < 10; ++seed) {
    Dice dice(seed);
    Model model{std::vector<Variable>(30, {"x", 0, 1, 0, true}), std::vector<Row>(5)};
    for (int k = 0; k < 30; ++k) {
      model.variables[k].name += std::to_string(k);
      model.variables[k].cost = -dice.uniform(5, 6);
      for (Row& row : model.rows) row.terms.push_back({k, dice.uniform(1, 9)});
    }
    for (Row& row : model.rows) row.upper = 40;
    const fleet::Program program = program_of(model);
    std::vector<double> x(30);
    const fleet::Answer answer =
        fleet::make_simplex_pricer(program, options())
            ->minimize({program.cost, program.lower, program.upper, {.thorough = false}}, x);
    REQUIRE(answer.found);
    CHECK(violation(model, x) < 1e-9);
    CHECK(answer.bound <= value_of(highs_optimum(model)) + 1e-9);
  }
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
  // In each, x may be best at a half.
  for (const Row& row : {Row{"r", {{0, 1}, {1, 1}}, 0.5}, Row{"r", {{0, 2}, {1, 1}}, 2}}) {
    const Model loose{{{"x", 0, 1}, {"y", 0, 1, 0, true}}, {row}};
    CHECK_FALSE(fleet::make_diagram_pricer(program_of(loose), options()));
  }
  Dice dice(1);
  Model knapsack{std::vector<Variable>(60, {"x", 0, 1, 0, true}), {{"r", {}, -kInfinity, 15}}};
  for (int k = 0; k < 60; ++k) knapsack.rows[0].terms.push_back({k, dice.uniform()});
  CHECK_FALSE(fleet::make_diagram_pricer(program_of(knapsack), options()));
}

TEST_CASE("Pricers keep rows of tiny coefficients, and integers that only a row bounds") {
  const Model model{
      {{"x", 0, kInfinity, 0, true}, {"y", 0, kInfinity, 0, true}},
      {{"r", {{0, 3e-9}, {1, 2e-9}}, -kInfinity, 7e-9}, {"s", {{0, 1}, {1, 1}}, 0, 40}}};
  for (const Factory make :
       {fleet::make_diagram_pricer, fleet::make_simplex_pricer, fleet::make_highs_pricer}) {
    std::vector<double> x(2);
    fleet::Program program = program_of(model);
    program.cost = {-5, -3};
    fleet::presolve(program, {});
    const auto pricer = make(program, options());
    REQUIRE(pricer);
    CHECK_THAT(pricer->minimize({program.cost, program.lower, program.upper}, x).bound,
               WithinAbs(-11, 1e-6));
  }
}

}  // namespace covey::test
