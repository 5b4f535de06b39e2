// The master, the relaxation, the search and the heuristics, each by itself and against HiGHS.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "local_channel.h"
#include "ranks.h"
#include "solve/branch/search.h"
#include "solve/districts.h"
#include "solve/heuristics/best_response.h"
#include "solve/heuristics/dive.h"
#include "solve/heuristics/neighbourhoods.h"
#include "solve/heuristics/peaks.h"
#include "solve/heuristics/sequence.h"
#include "solve/master/first_prices.h"
#include "solve/master/limit_cuts.h"
#include "solve/master/twins.h"
#include "solve/relaxation/relaxation.h"
#include "solve/spread.h"
#include "support.h"

namespace covey::test {
namespace {

using End = fleet::ColumnGeneration::End;

// On/off vans on feeders. An agent's relaxation has whole vertices.
Fleet vans(int seed, int count, int hours, int feeders = 1) {
  Dice dice(seed);
  Fleet fleet;
  for (int feeder = 0; feeder < feeders; ++feeder) {
    double energy = 0;
    for (int van = 0; van < count; ++van) {
      const double power = std::array{3.7, 7.4, 11.0}[dice.roll(0, 2)];
      Agent agent{"van" + std::to_string(fleet.agents.size()),
                  {{}, {{"need", {}, 1.0 * dice.roll(1, 2)}}}};
      for (int t = 0; t < hours; ++t) {
        agent.model.variables.push_back({"on", 0, 1, power * (t + 1 + dice.uniform()), true});
        agent.model.rows[0].terms.push_back({t, 1});
        agent.shares.push_back({feeder * hours + t, {{t, power}}});
      }
      energy += power * agent.model.rows[0].lower;
      fleet.agents.push_back(agent);
    }
    for (int t = 0; t < hours; ++t)
      fleet.limits.push_back({"feeder", -kInfinity, 5.5 + 1.2 * energy / hours});
  }
  return fleet;
}

// Batteries that must meet a drain, with a switch that forbids charging below a least power.
Fleet stores(int seed, int count, int steps, bool switches) {
  Dice dice(seed);
  Fleet fleet{{}, std::vector<Limit>(steps, {"site", -kInfinity, 1.3 * count})};
  for (int i = 0; i < count; ++i) {
    Agent agent{"store" + std::to_string(i), {}};
    auto& [variables, rows, constant, sense, products] = agent.model;
    for (int t = 0, level = -1; t < steps; ++t) {
      const int k = static_cast<int>(variables.size());
      variables.push_back({"fill", 0, 4, 2 + std::cos(t / 3.0) + dice.uniform(0, 0.2)});
      variables.push_back({"level", 0, 12});
      const double side = t == 0 ? 5 : -dice.uniform(0, 2);
      rows.push_back({"balance", {{k + 1, 1}, {k, -0.9}}, side, side});
      if (t > 0) rows.back().terms.push_back({level, -1});
      level = k + 1;
      agent.shares.push_back({t, {{k, 1}}});
      if (!switches || t % 8 != 0) continue;
      variables.push_back({"on", 0, 1, 0, true});
      rows.push_back({"most", {{k, 1}, {k + 2, -4}}, -kInfinity, 0});
      rows.push_back({"least", {{k, 1}, {k + 2, -1}}, 0});
    }
    fleet.agents.push_back(agent);
  }
  return fleet;
}

// The same under a substation, which must carry between these parts of what the feeders can.
Fleet under_substation(Fleet fleet, int hours, fleet::Interval parts) {
  const int first = static_cast<int>(fleet.limits.size());
  double total = 0;
  for (const Limit& limit : fleet.limits) total += limit.max / hours;
  fleet.limits.resize(first + hours, {"substation", parts.lower * total, parts.upper * total});
  for (Agent& agent : fleet.agents) {
    for (int t = 0; t < hours; ++t) agent.shares.push_back({first + t, agent.shares[t].terms});
  }
  return fleet;
}

// The same, where the site pays for its highest load above `free`.
Fleet with_peak(Fleet fleet, double free, Variable peak) {
  Agent& site = fleet.agents.emplace_back(Agent{"site", {{std::move(peak)}}});
  for (int j = 0; Limit& limit : fleet.limits) {
    limit.max = free;
    site.shares.push_back({j++, {{0, -1}}});
  }
  return fleet;
}

// Identical bins.
Fleet bins(int seed, int items) {
  Dice dice(seed);
  Agent bin{"bin", {{{"used", 0, 1, 1, true}}, {{"room", {{0, -100}}, -kInfinity, 0}}}};
  for (int j = 0; j < items; ++j) {
    bin.model.variables.push_back({"in", 0, 1, 0, true});
    bin.model.rows[0].terms.push_back({j + 1, 1.0 * dice.roll(20, 70)});
    bin.shares.push_back({j, {{j + 1, 1}}});
  }
  return {std::vector(items, bin), std::vector<Limit>(items, {"item", 1})};
}

double optimum(const Fleet& fleet, bool relaxed = false) {
  Model whole = assemble(fleet);
  for (Variable& x : whole.variables) x.integer = x.integer && !relaxed;
  return value_of(highs_optimum(whole));
}

}  // namespace

TEST_CASE("Column generation reaches the relaxation's optimum, with or without groups") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Bench bench(seed % 4 < 2 ? vans(seed, 20, 6) : stores(seed, 6, 8, false));
    const fleet::Relaxation root = bench.relax(seed % 2 == 0 ? 0 : 3);
    REQUIRE(bench.end == End::kConverged);
    CHECK_THAT(bench.pool.bound(), WithinRel(optimum(bench.problem, true), 1e-6));
    const fleet::Remainder left = bench.pool.remainder(root.plan, {});
    CHECK_THAT(left.cost, WithinRel(bench.pool.bound(), 1e-6));
    CHECK(std::ranges::min(left.max) > -1e-7);
  }
}

TEST_CASE("Districts give a true bound at any prices on their trunk, and a balanced plan") {
  constexpr int kHours = 4;
  CHECK(fleet::find_trunk(Bench(vans(0, 4, kHours, 8)).pool).empty());
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    const double least = seed % 2 == 0 ? -kInfinity : 0.45;
    Bench bench(under_substation(vans(seed, 4, kHours, 8), kHours, {least, 0.72}), 0.02);
    const std::vector<int> trunk = fleet::find_trunk(bench.pool);
    REQUIRE(trunk == std::vector{32, 33, 34, 35});
    const double best = optimum(bench.problem);
    const auto solve = [&](const std::vector<double>& prices) {
      fleet::solve_in_districts(bench.pool, trunk, prices, [] { return false; });
      CHECK(bench.pool.bound() <= best + 1e-7);
      CHECK(bench.pool.best_cost() >= best - 1e-7);
    };
    solve(std::vector<double>(bench.problem.limits.size(), 0.5 * seed));
    solve(Bench(bench.problem).relax().prices);
    CHECK(bench.pool.bound() > 0.97 * best);
    CHECK(bench.pool.best_cost() < 1.03 * best);
  }
}

TEST_CASE("Prices refute only limits that no plan keeps") {
  for (const bool halved : {false, true}) {
    Fleet fleet = vans(0, 20, 6);
    for (Limit& limit : fleet.limits) limit.max /= halved ? 2 : 1;
    Bench bench(fleet);
    CHECK(fleet::refute(bench.pool, std::vector(6, 1e12)) == halved);
    CHECK((bench.pool.bound() == kInfinity) == halved);
  }
}

TEST_CASE("Column generation proves limits infeasible") {
  Fleet fleet = vans(0, 20, 6);
  for (Limit& limit : fleet.limits) limit.max /= 2;
  Bench bench(fleet);
  bench.relax();
  CHECK(bench.end == End::kInfeasible);
}

TEST_CASE("The interior point method solves a linear fleet, pooled or not") {
  for (const bool pooled : {false, true}) {
    Bench bench(stores(1, 3, 400, false), 1e-4);
    const double best = optimum(bench.problem);
    CHECK(fleet::relax_and_round(bench.pool, bench.channel, {pooled}).prices.size() == 400);
    CHECK(bench.pool.bound() <= best + 1e-7);
    CHECK_THAT(bench.pool.bound(), WithinRel(best, 1e-5));
    CHECK_THAT(value_of(bench.summary.objective), WithinRel(best, 1e-5));
    CHECK(bench.summary.pooled == pooled);
  }
}

TEST_CASE("The interior point method rounds its way to a plan") {
  Bench bench(stores(2, 12, 48, true), 1e-3);
  fleet::relax_and_round(bench.pool, bench.channel, {});
  const double relaxed = optimum(bench.problem, true);
  CHECK_THAT(bench.pool.bound(), WithinRel(relaxed, 1e-4));
  CHECK_THAT(value_of(bench.summary.objective), WithinRel(relaxed, 0.01));
}

TEST_CASE("Cuts on limits raise the bound, and cut off no plan") {
  int raised = 0;
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Bench bench(vans(seed, 8, 4));
    const fleet::Relaxation root = bench.relax();
    const double before = bench.pool.bound();
    fleet::Subfleet::Part part{
        .agents = bench.pool.everyone(), .limits = {0, 1, 2, 3}, .remainder = bench.pool.whole()};
    part.cuts = fleet::separate_cuts(bench.pool, root.plan, 4);
    for (const fleet::LimitCut& cut : part.cuts) {
      for (int set = 0; set < 256; ++set) {
        std::vector<double> use(8);
        for (int i = 0; i < 8; ++i)
          use[i] = (set >> i & 1) * bench.problem.agents[i].shares[0].terms[0].coefficient;
        if (std::reduce(use.begin(), use.end()) <= bench.problem.limits[cut.limit].max + 1e-9)
          REQUIRE(fleet::dot(cut.weights, use) <= cut.max + 1e-9);
      }
    }
    fleet::Subfleet tight(bench.pool, part, root);
    fleet::Search search(tight.pool(), tight.start());
    search.run(tight.pool().work() + 1);
    raised += bench.pool.bound() > before * (1 + 1e-4) ? 1 : 0;
  }
  CHECK(raised > 20);
}

TEST_CASE("Branch and price alone proves the optimum, also among twins") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Fleet fleet = seed % 3 == 0 ? bins(seed, 7) : vans(seed, 6, 4);
    if (seed % 3 == 1) std::fill_n(fleet.agents.begin(), 3, fleet.agents[5]);
    const std::optional<double> best = highs_optimum(assemble(fleet));
    Bench bench(fleet);
    fleet::Search search(bench.pool, {std::vector<double>(fleet.limits.size())});
    search.run(kInfinity);
    REQUIRE(bench.pool.solved());
    REQUIRE(bench.summary.objective.has_value() == best.has_value());
    if (best) CHECK_THAT(bench.pool.bound(), WithinRel(*best, 2e-6));
  }
}

TEST_CASE("Each rule of diving finds a plan") {
  using enum fleet::DiveStyle::Rule;
  for (const auto rule : {kHeavier, kNearer, kLeaning, kPatterns}) {
    Bench bench(rule == kPatterns ? bins(1, 30) : vans(1, 30, 6), 1e-3);
    const fleet::Relaxation root = bench.relax();
    REQUIRE(fleet::dive(bench.pool, root, {.rule = rule, .backtracks = 50}));
    CHECK(value_of(bench.summary.objective) >= bench.pool.bound());
    CHECK(violation(assemble(bench.problem), flatten(bench.agents.take_plan())) < 1e-9);
  }
}

TEST_CASE("Best responses find a plan, and neighbourhoods take it to the optimum") {
  Bench bench(vans(3, 6, 4, 5));
  const fleet::Relaxation root = bench.relax();
  Dice dice(0);
  REQUIRE(fleet::respond_in_turn(bench.pool, {std::vector<double>(20)}, {}, dice));
  const double best = optimum(bench.problem);
  REQUIRE(bench.pool.best_cost() > best * 1.002);
  const auto by_prices = [](fleet::ColumnPool& part, const fleet::Relaxation& start) {
    fleet::Search(part, start).run(kInfinity);
  };
  fleet::Neighbourhoods(bench.pool, root, {by_prices, {}})
      .run(bench.pool.work() + 0.3 * fleet::kSecond);
  CHECK_THAT(value_of(bench.summary.objective), WithinRel(best, 1e-3));
}

TEST_CASE("Agents in sequence agree on a shared decision, in any order and without prices") {
  // Each would rather have its own number of machines, and all must have the first one's.
  constexpr int kAgents = 7;
  Fleet fleet{{}, std::vector<Limit>(kAgents - 1, {"same", 0, 0})};
  for (int i = 0; i < kAgents; ++i) {
    fleet.agents.push_back({"scenario" + std::to_string(i),
                            {{{"machines", 0, 9, 1, true}, {"short", 0, kInfinity, 3}},
                             {{"need", {{0, 1}, {1, 1}}, i + 1.25}}}});
    if (i == 0) continue;
    fleet.agents[0].shares.push_back({i - 1, {{0, -1}}});
    fleet.agents[i].shares.push_back({i - 1, {{0, 1}}});
  }
  for (int seed = 0; seed < 6; ++seed) {
    Bench bench(fleet);
    Dice dice(seed);
    REQUIRE(fleet::plan_in_sequence(bench.pool, {std::vector<double>(kAgents - 1)},
                                    {.shuffled = seed > 0}, dice));
    const Plan plan = bench.agents.take_plan();
    const double machines = plan[0][0];
    for (int i = 0; i < kAgents; ++i)
      CHECK(plan[i] == std::vector{machines, std::max(0.0, i + 1.25 - machines)});
    if (seed == 0) CHECK(machines == 1);  // The first scenario's own choice.
  }
}

TEST_CASE("A peak counts in whole steps only where that cuts off no optimum") {
  int stepped = 0;
  for (int seed = 0; seed < 36; ++seed) {
    CAPTURE(seed);
    const double free = std::array{0.0, 7.4, 1 / 3.0}[seed % 3];
    const double least = std::array{0.0, 0.0, 3.7, std::numbers::pi}[seed / 3 % 4];
    const double price = seed < 30 ? 4 : -0.5;
    const Fleet fleet = with_peak(vans(seed, 5, 4), free, {"peak", least, 60.03, price});
    stepped += Bench(fleet).pool.profile(5).integers;
    const SolveSummary summary = solve(fleet, {.gap = 1e-6, .threads = 1});
    CHECK(summary.status == SolveStatus::kOptimal);
    CHECK_THAT(value_of(summary.objective), WithinRel(optimum(fleet), 2e-6));
  }
  CHECK(stepped >= 15);
}

TEST_CASE("Swaps under a held peak come near the relaxation's bound") {
  Bench bench(with_peak(vans(1, 150, 8), 0, {"peak", 0, kInfinity, 20}), 1e-4);
  const fleet::Relaxation root = bench.relax();
  REQUIRE(fleet::has_peak(bench.pool, root));
  Dice dice(0);
  fleet::lower_peak(bench.pool, root, /*from_plan=*/false, dice);
  CHECK_THAT(value_of(bench.summary.objective), WithinRel(optimum(bench.problem, true), 3e-3));
}

TEST_CASE("Twins are dealt whole patterns, with the mean that they were given") {
  Bench bench(bins(0, 8));
  bench.relax();
  REQUIRE(bench.pool.twins(0) == 8);
  std::vector<fleet::Mixture> plan(8);
  fleet::deal_to_twins(bench.pool, {{0, 2.5 / 8}, {1, 4.0 / 8}, {2, 1.5 / 8}},
                       bench.pool.everyone(), plan);
  std::vector<double> totals(3);
  for (const fleet::Mixture& mixture : plan) {
    for (const auto [number, weight] : mixture) totals[number] += weight;
  }
  CHECK(totals == std::vector{2.5, 4.0, 1.5});
  CHECK(std::ranges::count(plan, 1U, &fleet::Mixture::size) == 7);
}

TEST_CASE("Independent parts are solved apart, to the optimum of the whole") {
  const Fleet fleet = vans(5, 5, 4, 6);
  const SolveSummary summary = solve(fleet, {.gap = 1e-6});
  CHECK(summary.status == SolveStatus::kOptimal);
  CHECK_THAT(value_of(summary.objective), WithinRel(optimum(fleet), 1e-6));
  CHECK_FALSE(summary.pooled);
}

// On one thread the stores share lanes, some of them spare. On a rank there are too few for that.
TEST_CASE("Twins and the interior point method give the same bits on ranks and threads") {
  Fleet worn = stores(3, 13, 24, true);
  for (Agent& agent : worn.agents) {
    for (const Share& share : agent.shares)
      agent.model.products.push_back({share.terms[0].index, share.terms[0].index, 0.1});
  }
  for (const Fleet& whole : {bins(2, 24), stores(2, 12, 48, true), vans(4, 7, 5, 3), worn}) {
    const SolveSummary alone = solve(whole, {.threads = 1});
    REQUIRE(alone.status == SolveStatus::kOptimal);
    CHECK(solve(whole, {.threads = 2}).plan == alone.plan);
    std::vector<int> ranks(whole.agents.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i] = static_cast<int>(i + 1) % 3;
    const auto parts = on_ranks(3, [&](Link& link) {
      Fleet own{{}, whole.limits};
      for (std::size_t i = 0; i < ranks.size(); ++i) {
        if (ranks[i] == link.rank()) own.agents.push_back(whole.agents[i]);
      }
      return fleet::solve(own, {.threads = 1}, {&link, ranks});
    });
    CHECK(parts[0].bound == alone.bound);
    for (std::size_t i = 0; i < ranks.size(); ++i)
      CHECK(parts[ranks[i]].plan[i / 3] == alone.plan[i]);
  }
}

}  // namespace covey::test
