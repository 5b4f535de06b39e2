#include "covey/solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "random_fleets.h"
#include "solve/restart/keys.h"

namespace covey::test {
namespace {

template <class Item>
Item& any_of(Dice& dice, std::vector<Item>& items) {
  return items[dice.roll(0, static_cast<int>(items.size()) - 1)];
}

// `first` is the fleet at the start, to which it sometimes returns.
void change_at_random(Dice& dice, const Fleet& first, Fleet& fleet) {
  Agent& agent = any_of(dice, fleet.agents);
  Variable& variable = any_of(dice, agent.model.variables);
  Row& row = any_of(dice, agent.model.rows);
  Limit& limit = any_of(dice, fleet.limits);
  const double step = dice.chance(0.5) ? 1 : -1;
  switch (dice.roll(0, 8)) {
    case 0:
      for (Agent& each : fleet.agents) any_of(dice, each.model.variables).cost += dice.roll(-4, 4);
      break;
    case 1:
      variable.upper = std::max(variable.lower, variable.upper + step);
      break;
    case 2:
      row.lower += step;
      row.upper += step;
      break;
    case 3:
      limit.min += 2 * step;
      limit.max += 2 * step;
      break;
    case 4:
      for (Term& term : row.terms) term.coefficient += dice.roll(0, 1);
      break;
    case 5:
      for (Term& term : any_of(dice, agent.shares).terms) term.coefficient += dice.roll(0, 1);
      break;
    case 6:  // A twin, and at times one of the same name.
      fleet.agents.push_back(agent);
      fleet.agents.back().name += dice.chance(0.5) ? "" : "'";
      break;
    case 7:
      if (fleet.agents.size() > 1) fleet.agents.erase(fleet.agents.begin());
      break;
    default:
      fleet = first;
  }
}

// Stores that each also have one job to run, under a feeder. Prices and loads follow the clock.
Fleet stores(int now, int count = 30, bool whole_jobs = false) {
  constexpr int kSlots = 12;
  const auto wave = [&](int t) { return std::sin(2 * std::numbers::pi * (now + t) / kSlots); };
  Dice dice(1);
  Fleet fleet;
  for (int t = 0; t < kSlots; ++t)
    fleet.limits.push_back({fmt::format("feeder[{}]", t), -kInfinity, 1.7 * count});
  for (int i = 0; i < count; ++i) {
    Agent& agent = fleet.agents.emplace_back(fmt::format("store {}", i), Model{});
    Model& model = agent.model;
    const auto add = [&](const char* name, int t, double upper, double cost, bool whole = false) {
      model.variables.push_back({fmt::format("{}[{}]", name, t), 0, upper, cost, whole});
      return static_cast<int>(model.variables.size()) - 1;
    };
    const double capacity = dice.uniform(3, 8);
    const double load = dice.uniform(0.5, 1.5);
    const double wear = dice.uniform(0.1, 0.5);
    Row once{"once", {}, 1, 1};
    for (int t = 0, level = -1; t < kSlots; ++t) {
      const int buy = add("buy", t, 6, 3 + wave(t));
      const int fill = add("fill", t, 2, 0);
      const int drain = add("drain", t, 2, wear);
      const double need = load * (1 + 0.3 * wave(t + i));
      Row meter{fmt::format("meter[{}]", t), {{buy, 1}, {fill, -1}, {drain, 1}}, need, need};
      if (t % 3 == 0) {
        once.terms.push_back({add("job", t, 1, 0, whole_jobs), 1});
        meter.terms.push_back({once.terms.back().index, -load});
      }
      Row store{fmt::format("store[{}]", t), {{fill, -0.9}, {drain, 1}}, 0, 0};
      if (level >= 0) store.terms.push_back({level, -1});
      store.terms.push_back({level = add("level", t, capacity, 0), 1});
      model.rows.insert(model.rows.end(), {meter, store});
      agent.shares.push_back({t, {{buy, 1}}});
    }
    model.rows.push_back(once);
  }
  return fleet;
}

bool ended_in_restart(const SolveSummary& summary) {
  return !summary.phases.empty() && summary.phases.back().name == "restart";
}

}  // namespace

TEST_CASE("Solver: every random change gives HiGHS's answer, feasible or not") {
  int feasible = 0;
  int runs = 0;
  for (const Shape shape :
       {Shape{4, 0, 0, 2}, Shape{4, 0, 2, 1}, Shape{3, 2, 0, 2}, Shape{0, 4, 0, 2}}) {
    for (int seed = 0; seed < 6; ++seed) {
      const Fleet first = random_fleet(seed, shape.integers == 0 ? 16 : 6, shape);
      Solver solver(first);
      Dice dice(seed);
      for (int step = 0; step < 12; ++step, ++runs) {
        CAPTURE(shape.integers, shape.continuous, shape.pinned, seed, step);
        const SolveMethod method = dice.chance(0.2) ? SolveMethod::kCentral : SolveMethod::kDefault;
        const SolveSummary summary = solver.solve({.method = method, .threads = 1});
        feasible += check_against_highs(summary, assemble(solver.fleet())) ? 1 : 0;
        Fleet next = solver.fleet();
        change_at_random(dice, first, next);
        if (dice.chance(0.5)) {
          solver.update(next);
        } else {
          solver.update([&](Fleet& fleet) { fleet = next; });
        }
        if (dice.chance(0.2)) solver.shift(dice.roll(1, 3));
      }
    }
  }
  CHECK(feasible > runs / 2);
  CHECK(feasible < runs);
}

TEST_CASE("Solver: a rolling horizon is mended from the last plan, alike on any threads") {
  for (const bool whole_jobs : {false, true}) {
    Solver alone(stores(0, 30, whole_jobs));
    Solver together(alone.fleet());
    int mended = 0;
    for (int now = 0; now < 12; ++now) {
      CAPTURE(whole_jobs, now);
      const SolveSummary summary = alone.solve({.threads = 1});
      const Model whole = assemble(alone.fleet());
      if (whole_jobs) {  // HiGHS would take minutes to prove its optimum.
        CHECK(summary.status == SolveStatus::kOptimal);
        CHECK(violation(whole, flatten(summary.plan)) <= 1e-6);
        CHECK(value_of(summary.bound) <= value_of(solve(alone.fleet()).objective) + 1e-7);
      } else {
        CHECK(check_against_highs(summary, whole));
      }
      CHECK(summary.plan == together.solve({.threads = 2}).plan);
      mended += ended_in_restart(summary) ? 1 : 0;
      for (Solver* solver : {&alone, &together}) {
        solver->shift();
        solver->update(stores(now + 1, now < 6 ? 30 : 33, whole_jobs));
      }
    }
    CHECK(mended >= 8);
  }
}

TEST_CASE("Solver: new samples give a new plan and certificate") {
  for (const bool integer : {false, true}) {
    Fleet fleet = sampled_fleet(0, 300, integer);
    Solver solver(fleet);
    for (int step = 1; step < 6; ++step) {
      CAPTURE(integer, step);
      const SolveSummary summary = solver.solve();
      CHECK(check_against_highs(summary, with_every_sample(fleet)));
      CHECK(summary.certificate.epsilon == solve(fleet).certificate.epsilon);
      for (int i = 0; i < 2; ++i)
        fleet.agents[i].samples =
            sampled_fleet(step, step % 2 == 0 ? 300 : 5, integer).agents[i].samples;
      solver.update(fleet);
    }
  }
}

TEST_CASE("Solver: the last result stands only for the same fleet, within the gap") {
  Solver solver(stores(0));
  const SolveSummary rough = solver.solve({.gap = 0.05});
  REQUIRE(value_of(rough.gap) > 0);
  solver.update(stores(0));
  const SolveSummary again = solver.solve({.gap = 0.05});
  CHECK(again.rounds == 0);
  CHECK(again.phases.empty());
  CHECK(again.plan == rough.plan);

  const SolveSummary finer = solver.solve({.gap = value_of(rough.gap) / 2, .time_limit = 0});
  CHECK(finer.status == SolveStatus::kFeasible);
  CHECK_THAT(value_of(finer.objective), WithinRel(value_of(rough.objective), 1e-9));
  CHECK_THAT(value_of(finer.bound), WithinRel(value_of(rough.bound), 1e-9));

  Fleet cheaper = stores(0);
  cheaper.agents.back().model.constant = -100;
  solver.update(cheaper);
  CHECK(check_against_highs(solver.solve(), assemble(cheaper)));
  CHECK_THAT(error_of([&] { solver.solve({.gap = -1}); }), ContainsSubstring("gap"));
  CHECK_THAT(error_of([&] { solver.shift(-1); }), ContainsSubstring("0 or more"));
}

TEST_CASE("Solver: it goes on after a fleet that is refused") {
  Solver solver(stores(0));
  solver.solve();
  solver.update([](Fleet& fleet) { fleet.agents[0].model.variables[0].cost = kInfinity; });
  CHECK_THAT(error_of([&] { solver.solve(); }), ContainsSubstring("buy[0]"));
  solver.update(stores(1));
  CHECK(check_against_highs(solver.solve(), assemble(stores(1))));
}

TEST_CASE("A starting plan is kept if it holds, and is only a hint if not") {
  const Fleet fleet = stores(0);
  const SolveSummary first = solve(fleet);
  for (const SolveMethod method : {SolveMethod::kDefault, SolveMethod::kCentral}) {
    const SolveSummary kept = solve(fleet, {.method = method, .time_limit = 0, .plan = first.plan});
    CHECK_THAT(value_of(kept.objective), WithinRel(value_of(first.objective), 1e-9));
  }
  Plan idle = first.plan;  // It costs nothing, and breaks every meter.
  for (std::vector<double>& values : idle) std::ranges::fill(values, 0);
  CHECK_FALSE(solve(fleet, {.time_limit = 0, .plan = idle}).objective);
  CHECK(check_against_highs(fleet, assemble(fleet), {.plan = idle}));

  const auto refusal = [&](SolveMethod method) {
    return error_of([&] { solve(fleet, {.method = method, .plan = idle}); });
  };
  CHECK_THAT(refusal(SolveMethod::kTightening), ContainsSubstring("its own start"));
  idle[3].pop_back();
  CHECK_THAT(refusal(SolveMethod::kDefault), ContainsSubstring("'store 3'"));
  idle.pop_back();
  CHECK_THAT(refusal(SolveMethod::kDefault), ContainsSubstring("each agent"));
}

TEST_CASE("Every method gives the prices of its bound") {
  // Agent i gains i + 1 from one unit, and 20.5 units are there: the last half unit gains 20.
  Fleet fleet{{}, {{"room", -kInfinity, 20.5}}};
  for (int i = 0; i < 40; ++i)
    fleet.agents.push_back({std::to_string(i), {{{"x", 0, 1, -1.0 - i}}}, {{0, {{0, 1}}}}});
  using enum SolveMethod;
  for (const SolveMethod method :
       {kDefault, kCentral, kTightening, kTighteningOnGraph, kPrimalDecomposition}) {
    CAPTURE(method);
    const SolveSummary summary = solve(fleet, {.method = method, .gap = 1e-9, .rounds = 200});
    REQUIRE(summary.prices.size() == 1);
    double lagrangian = -20.5 * summary.prices[0];
    for (int i = 0; i < 40; ++i) lagrangian += std::min(0.0, summary.prices[0] - 1 - i);
    CHECK_THAT(lagrangian, WithinAbs(value_of(summary.bound), 1e-5));
    if (method == kDefault || method == kCentral)
      CHECK_THAT(summary.prices[0], WithinAbs(20, 1e-5));
  }
}

TEST_CASE("Names are matched across a shift, by the number that counts time") {
  const auto keys = [](std::initializer_list<std::string> names) {
    std::vector<fleet::Key> all;
    for (const std::string& name : names) all.push_back(fleet::key_of(name));
    return all;
  };
  const fleet::KeyList old{keys({"x[8,1]", "x[9,1]", "x[10,1]", "x[9,2]", "peak"})};
  const auto match = [&](int steps, int axis) {
    return old.match(keys({"x[8,1]", "x[9,1]", "x[10,1]", "peak", "y[9,1]"}), {steps, axis});
  };
  CHECK(match(0, -1) == std::vector{0, 1, 2, 4, -1});
  CHECK(match(1, -2) == std::vector{1, 2, 2, 4, -1});
  CHECK(match(1, -1) == std::vector{0, 3, 2, 4, -1});
}

}  // namespace covey::test
