#include "covey/solve.h"

#include <algorithm>
#include <cmath>

#include "local_channel.h"
#include "random_fleets.h"
#include "risk/scenario/recheck.h"
#include "risk/scenario/reduce.h"
#include "support.h"

namespace covey::test {

TEST_CASE("Small random fleets match HiGHS, feasible or not") {
  for (const Shape shape :
       {Shape{4, 0, 0, 2}, Shape{4, 0, 2, 1}, Shape{3, 2, 0, 2}, Shape{0, 4, 0, 2}}) {
    int feasible = 0;
    for (int seed = 0; seed < 40; ++seed) {
      CAPTURE(shape.integers, shape.continuous, shape.pinned, seed);
      const Fleet fleet = random_fleet(seed, 1 + seed % 4, shape);
      feasible += check_against_highs(fleet, assemble(fleet)) ? 1 : 0;
    }
    CHECK(feasible > 10);
    CHECK(feasible < 40);
  }
}

TEST_CASE("Fleets large enough to be grouped match HiGHS, on any number of threads") {
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    const Fleet fleet = random_fleet(seed, 150, {4, seed % 2, 1, 2});
    CHECK(check_against_highs(fleet, assemble(fleet)));
    SolveOptions options;
    options.threads = 1;
    const SolveSummary alone = solve(fleet, options);
    options.threads = 2;
    const SolveSummary together = solve(fleet, options);
    CHECK(alone.plan == together.plan);
    CHECK(alone.bound == together.bound);
  }
}

TEST_CASE("Sampled fleets match HiGHS on all the sampled rows") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const Fleet fleet = sampled_fleet(seed, seed < 4 ? 5 : 300, seed % 2 == 0);
    CHECK(check_against_highs(fleet, with_every_sample(fleet)));
  }
}

TEST_CASE("Samples that others imply are dropped") {
  Agent agent = sampled_fleet(1, 5000, false).agents[0];
  agent.uncertain = {{0, Uncertain::kRightSide, 2}, {1, 0, 0}};
  const scenario::SampledRows sampled(agent, agent.samples);
  const scenario::Reduction reduction(sampled);
  const auto [least, most] = std::ranges::minmax(agent.samples.columns[0].values);
  const std::vector<Row>& rows = reduction.model().rows;
  REQUIRE(rows.size() == 3);
  CHECK(reduction.exact());
  CHECK(rows[0].upper == 12 - most);
  CHECK(rows[1].terms[0].coefficient == most);
  CHECK(rows[2].terms[0].coefficient == least);
}

TEST_CASE("The recheck catches each kind of fault") {
  Fleet fleet = sampled_fleet(1, 50, true);
  Agent& agent = fleet.agents[0];
  agent.samples.columns[0].values[41] = 11;
  agent.model.rows.push_back({"three", {{2, 1}}, -1});
  const auto fault = [&](const std::vector<double>& x) {
    return scenario::recheck_agent(scenario::SampledRows(agent, agent.samples), x, 1e-6);
  };
  CHECK(fault({0, 0, 0}).empty());
  CHECK_THAT(fault({1, 0, 0}), ContainsSubstring("'one' of agent 'a' is passed by 10") &&
                                   ContainsSubstring("row 42"));
  CHECK_THAT(fault({0, 0, -0.5}), ContainsSubstring("variable 'z'"));
  CHECK_THAT(fault({-1, 0, 0}), ContainsSubstring("variable 'x'"));
  CHECK_THAT(fault({0, std::nan(""), 0}), ContainsSubstring("variable 'y'"));
  agent.uncertain.clear();
  CHECK_THAT(fault({0, -2, -2}), ContainsSubstring("row 'three'"));
  scenario::Tally tally(fleet.limits.size());
  const auto add = [&](std::size_t i, const std::vector<double>& x) {
    tally.add(scenario::find_usage(fleet.agents[i], x));
    return tally.judge(fleet.limits, 1e-6).fault;
  };
  add(0, {3, 1, 0});
  CHECK(add(1, {3, 0, 0}).empty());
  CHECK_THAT(add(1, {0, 1, 0}), ContainsSubstring("'site'"));
}

TEST_CASE("The recheck does not keep a row just because it is small") {
  for (const double unit : {1e-9, 1e-6, 1e-3, 1.0}) {
    const Agent agent{"a",
                      {{{"flow", 0, 10 * unit}, {"on", 0, 1, 0, true}},
                       {{"switch", {{0, 1}, {1, -1e9 * unit}}, -kInfinity, 0}}},
                      {{0, {{0, 1}}}}};
    const scenario::SampledRows sampled(agent, agent.samples);
    CHECK(scenario::recheck_agent(sampled, std::vector{1e-8 * unit, 0.0}, 1e-6).empty());
    CHECK_FALSE(scenario::recheck_agent(sampled, std::vector{1e-4 * unit, 0.0}, 1e-6).empty());
    CHECK_FALSE(scenario::recheck_agent(sampled, std::vector{10.001 * unit, 1.0}, 1e-6).empty());
    scenario::Tally tally(1);
    tally.add(scenario::find_usage(agent, std::vector{5.001 * unit, 1.0}));
    CHECK_FALSE(tally.fault(0, {"site", -kInfinity, 5 * unit}, 1e-6).empty());
  }
}

TEST_CASE("Sampled rows of two features keep their hull, and match HiGHS") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Fleet fleet = sampled_fleet(seed, 400, seed % 2 == 0);
    Fleet explicit_rows = fleet;
    for (std::size_t i = 0; i < 2; ++i) {
      fleet.agents[i].uncertain = {{1, 0, 1}, {1, 1, 0}};
      const auto& columns = fleet.agents[i].samples.columns;
      auto& rows = explicit_rows.agents[i].model.rows;
      rows.pop_back();
      for (int j = 0; j < 400; ++j) {
        rows.push_back({std::to_string(j),
                        {{0, 1 + columns[1].values[j]}, {1, -columns[0].values[j]}},
                        -8,
                        8});
      }
      const scenario::SampledRows sampled(fleet.agents[i], fleet.agents[i].samples);
      const scenario::Reduction reduction(sampled);
      CHECK(reduction.exact());
      CHECK(reduction.model().rows.size() < 60);
    }
    CHECK(check_against_highs(fleet, assemble(explicit_rows)));
  }
}

TEST_CASE("The central method matches HiGHS, with samples added as needed") {
  for (int seed = 0; seed < 6; ++seed) {
    const Fleet fleet = sampled_fleet(seed, 300, seed % 2 == 0);
    CHECK(check_against_highs(fleet, with_every_sample(fleet), {.method = SolveMethod::kCentral}));
    const Fleet certain = random_fleet(seed, 3, {3, 2, 0, 2});
    check_against_highs(certain, assemble(certain), {.method = SolveMethod::kCentral});
  }
}

TEST_CASE("Badly scaled fleets keep their optimum") {
  for (int seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Fleet fleet = random_fleet(seed, 3, {4, seed % 2, 1, 1});
    const std::optional<double> best = highs_optimum(assemble(fleet));
    const std::array scales{1e-7, 1e4, 1.0};
    const double money = seed % 3 == 0 ? 1e-6 : 1e6;
    for (std::size_t j = 0; j < 3; ++j) {
      fleet.limits[j].min *= scales[j];
      fleet.limits[j].max *= scales[j];
    }
    for (Agent& agent : fleet.agents) {
      agent.model.constant *= money;
      for (Variable& x : agent.model.variables) x.cost *= money;
      for (Share& share : agent.shares) {
        share.constant *= scales[share.limit];
        for (Term& term : share.terms) term.coefficient *= scales[share.limit];
      }
      for (std::size_t r = 0; r < 2; ++r) {
        Row& row = agent.model.rows[r];
        row.lower *= scales[r];
        row.upper *= scales[r];
        for (Term& term : row.terms) term.coefficient *= scales[r];
      }
    }
    const SolveSummary summary = solve(fleet);
    REQUIRE(summary.objective.has_value() == best.has_value());
    if (best) CHECK_THAT(value_of(summary.objective) / money, WithinRel(*best, 1.01e-3));
  }
}

TEST_CASE("Identical agents with flat prices share tight limits") {
  Agent car{"car", {std::vector<Variable>(6, {"on", 0, 1, 1, true}), {{"need", {}, 2}}}};
  Fleet fleet;
  for (int t = 0; t < 6; ++t) {
    car.model.rows[0].terms.push_back({t, 1});
    car.shares.push_back({t, {{t, 1}}});
  }
  for (const int agents : {3, 30, 900}) {
    fleet.agents.assign(agents, car);
    fleet.limits.assign(6, {"site", -kInfinity, agents / 3.0});
    const SolveSummary summary = solve(fleet);
    CHECK(summary.status == SolveStatus::kOptimal);
    CHECK(summary.use == std::vector<double>(6, agents / 3.0));
  }
}

TEST_CASE("An absolute gap ends a solve that a relative one would not") {
  const Fleet fleet = random_fleet(0, 150, {4, 0, 1, 2});
  const SolveSummary summary = solve(fleet, {.gap = 0, .absolute_gap = 5});
  CHECK(summary.status == SolveStatus::kOptimal);
  CHECK(value_of(summary.gap) > 0);
  CHECK(std::abs(value_of(summary.objective) - value_of(summary.bound)) <= 5);
}

TEST_CASE("An infeasible agent is named with the rows and samples in conflict") {
  Fleet fleet = sampled_fleet(2, 20, true);
  Agent& agent = fleet.agents[1];
  agent.uncertain = {{0, Uncertain::kRightSide, 2}};
  agent.samples.columns[0].values[13] = 14;
  agent.model.rows.push_back({"slack", {{0, 1}}, -kInfinity, 8});
  agent.model.rows.push_back({"positive", {{1, 1}}, 0});
  const SolveSummary summary = solve(fleet);
  CHECK(summary.status == SolveStatus::kInfeasible);
  CHECK(summary.message ==
        "Within its variables' bounds, agent 'b' cannot satisfy these rows together: "
        "'one' under the sample at row 14; 'positive'.");
}

TEST_CASE("Infeasible limits come with the least relaxation that would do") {
  int explained = 0;
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Fleet fleet = random_fleet(seed, 6, {3, seed % 2, 0, 1});
    fleet.limits[0].max -= 25;
    const SolveSummary summary = solve(fleet);
    if (summary.status != SolveStatus::kInfeasible) continue;
    ++explained;
    Model elastic = assemble(fleet);
    elastic.sense = Sense::kMinimize;
    elastic.constant = 0;
    for (Variable& x : elastic.variables) x.cost = 0;
    REQUIRE(summary.relaxation.size() == 3);
    double total = 0;
    for (int j = 0; j < 3; ++j) {
      for (const double sign : {1.0, -1.0}) {
        elastic.rows[j].terms.push_back({static_cast<int>(elastic.variables.size()), sign});
        elastic.variables.push_back(
            {"room" + std::to_string(elastic.variables.size()), 0, kInfinity, 1});
      }
      (summary.relaxation[j] > 0 ? fleet.limits[j].max : fleet.limits[j].min) +=
          summary.relaxation[j];
      total += std::abs(summary.relaxation[j]);
    }
    CHECK_THAT(total, WithinRel(value_of(highs_optimum(elastic)), 0.0101));
    CHECK(highs_optimum(assemble(fleet)));
  }
  CHECK(explained > 10);
}

TEST_CASE("An unbounded fleet is a status with a reason") {
  const SolveSummary endless =
      solve({{{"a", {{{"x", 0, kInfinity, -1}}}, {{0, {{0, 1}}}}}}, {{"l", 1}}});
  CHECK(endless.status == SolveStatus::kNoPlan);
  CHECK_THAT(endless.message, ContainsSubstring("without end"));
}

TEST_CASE("An unbounded model without limits says so, also where HiGHS may have it") {
  const Model model{{{"x", 0, kInfinity, -1}, {"y", 0, kInfinity, -1}},
                    {{"r", {{0, 1}, {1, -1}}, -kInfinity, 1}}};
  CHECK_THAT(solve({.agents = {{"a", model}}, .may_pool = true}).message,
             ContainsSubstring("without end"));
}

TEST_CASE("A huge bound that stands in for infinity changes nothing") {
  for (const double huge : {1e6, 1e9, 1e12, 1e15, 1e19}) {
    for (const double side : {5e-6, 5e-3, 5.1}) {
      CAPTURE(huge, side);
      const Model model{{{"x", -huge, huge, -1}, {"y", 0, side / 4, -0.5}},
                        {{"r", {{0, 1}, {1, 1}}, -kInfinity, side}}};
      const SolveSummary summary =
          solve({{{"a", model, {{0, {{1, 1}}}}}}, {{"l", -kInfinity, side}}});
      CHECK_THAT(value_of(summary.objective), WithinRel(-side, 1e-9));
      CHECK_THAT(value_of(summary.bound), WithinRel(-side, 1e-3));
    }
  }
}

TEST_CASE("A late sample binds an agent whose first samples are all slack") {
  Dice dice(0);
  Agent agent{"a",
              {std::vector<Variable>(3, {"x", -1, 1, -1}),
               {{"r", {{0, 1}, {1, 1}, {2, 1}}, -kInfinity, 3}}},
              {{0, {{0, 1}}}},
              {{0, 0, 0}, {0, 1, 1}, {0, 2, 2}},
              {{"p"}, {"q"}, {"s"}},
              {5000, {{"p", {}}, {"q", {}}, {"s", {}}}}};
  for (Column& column : agent.samples.columns) {
    for (int j = 0; j < 5000; ++j) column.values.push_back(j == 4321 ? 2 : dice.uniform(0.1, 0.9));
  }
  CHECK_THAT(value_of(solve({{agent}, {{"l", -kInfinity, 5}}}).objective), WithinRel(-1.5, 1e-6));
}

TEST_CASE("A time limit or an interrupt is a status") {
  const Fleet fleet = sampled_fleet(2, 20, true);
  SolveOptions options;
  options.time_limit = 0;
  CHECK(solve(fleet, options).stopped_by == StoppedBy::kTime);
  const std::atomic<bool> interrupt = true;
  options = {};
  options.interrupt = &interrupt;
  const SolveSummary summary = solve(fleet, options);
  CHECK(summary.stopped_by == StoppedBy::kInterrupt);
  CHECK(summary.status == SolveStatus::kNoPlan);
}

TEST_CASE("A malformed fleet throws") {
  const auto refusal = [](const std::function<void(Agent&)>& damage) {
    Fleet fleet = sampled_fleet(2, 20, true);
    damage(fleet.agents[1]);
    return error_of([&] { solve(fleet); });
  };
  CHECK_THAT(refusal([](Agent& a) { a.model.rows[0].terms[0].index = 3; }),
             ContainsSubstring("agent 'b': row 'one'"));
  CHECK_THAT(refusal([](Agent& a) { a.shares[0].limit = 1; }), ContainsSubstring("share of limit"));
  CHECK_THAT(refusal([](Agent& a) { a.model.variables[0].cost = std::nan(""); }),
             ContainsSubstring("variable 'x'"));
  CHECK_THAT(refusal([](Agent& a) { a.model.sense = Sense::kMaximize; }),
             ContainsSubstring("opposite"));
  CHECK_THAT(refusal([](Agent& a) { a.uncertain[0].term = 7; }), ContainsSubstring("term 7"));
  CHECK_THAT(refusal([](Agent& a) { a.samples.rows = 21; }), ContainsSubstring("20 values for 21"));
  CHECK_THAT(refusal([](Agent& a) { a.formulas[0] = {"log(q)"}; }), ContainsSubstring("nan"));
  CHECK_THAT(error_of([] { solve({}); }), ContainsSubstring("no agents"));
}

}  // namespace covey::test
