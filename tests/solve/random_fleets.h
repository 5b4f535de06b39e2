// Seeded fleets, and their check against HiGHS.
#pragma once

#include <cmath>

#include "covey/solve.h"
#include "local_channel.h"
#include "support.h"

namespace covey::test {

inline Fleet random_fleet(int seed, int agents, const Shape& shape) {
  Dice dice(seed);
  Fleet fleet;
  const Sense sense = dice.chance(0.3) ? Sense::kMaximize : Sense::kMinimize;
  std::vector<double> usual(3);
  while (std::ssize(fleet.agents) < agents) {
    Agent agent{"a" + std::to_string(fleet.agents.size()), random_model(dice, shape)};
    if (agents > 5 && !highs_optimum(agent.model)) continue;
    agent.model.sense = sense;
    agent.model.constant = dice.roll(0, 20);
    for (int j = 0; j < 3; ++j) {
      Share share{j, {}, static_cast<double>(dice.roll(-1, 1))};
      usual[j] += share.constant;
      for (int k = 0; k < std::ssize(agent.model.variables); ++k) {
        if (dice.chance(0.5)) continue;
        const Variable& x = agent.model.variables[k];
        share.terms.push_back({k, static_cast<double>(dice.roll(-1, 3))});
        usual[j] += share.terms.back().coefficient * (x.lower + x.upper) / 2;
      }
      agent.shares.push_back(share);
    }
    fleet.agents.push_back(agent);
  }
  fleet.limits = {{"most", -kInfinity, usual[0] + 1},
                  {"least", usual[1] - 1, dice.chance(0.5) ? usual[1] + 2 : kInfinity},
                  {"exact", std::round(usual[2]), std::round(usual[2]) + dice.roll(0, 1)}};
  return fleet;
}

// Returns whether the fleet is feasible.
inline bool check_against_highs(const SolveSummary& summary, const Model& whole) {
  const std::optional<double> best = highs_optimum(whole);
  if (!best) {
    CHECK(summary.status == SolveStatus::kInfeasible);
    return false;
  }
  CAPTURE(*best, summary.objective.value_or(kInfinity), summary.bound.value_or(kInfinity));
  const double sign = whole.sense == Sense::kMaximize ? -1 : 1;
  CHECK(summary.status == SolveStatus::kOptimal);
  CHECK(sign * value_of(summary.bound) <= sign * *best + 1e-5);
  CHECK_THAT(value_of(summary.objective), WithinAbs(*best, 1.001e-3 * std::abs(*best) + 1e-5));
  CHECK(violation(whole, flatten(summary.plan)) <= 1e-6);
  return true;
}

inline bool check_against_highs(const Fleet& fleet, const Model& whole,
                                const SolveOptions& options = {}) {
  return check_against_highs(solve(fleet, options), whole);
}

// Two agents with two rows each, whose coefficients and right sides are sampled.
inline Fleet sampled_fleet(int seed, int samples, bool integer) {
  Dice dice(seed);
  Fleet fleet{{}, {{"site", -kInfinity, 7}}};
  for (const char* name : {"a", "b"}) {
    Agent agent{
        name,
        {{{"x", 0, 9, -dice.uniform(), integer},
          {"y", -9, 9, dice.uniform(-1, 1), integer},
          {"z", -9, 0, dice.uniform(-1, 1), integer}},
         {{"one", {{0, 1}, {1, 2}, {2, -1}}, -kInfinity, 0}, {"two", {{0, 1}, {1, -1}}, -8, 8}}},
        {{0, {{0, 1}, {1, 1}}}},
        {{0, 0, 0}, {0, 1, 1}, {0, 2, 1}, {0, Uncertain::kRightSide, 2}, {1, 1, 0}},
        {{"nominal * p"}, {"nominal + q"}, {"12 - p"}},
        {static_cast<std::size_t>(samples), {{"p", {}}, {"q", {}}}}};
    for (int j = 0; j < samples; ++j) {
      agent.samples.columns[0].values.push_back(dice.uniform(0.5, 1.5));
      agent.samples.columns[1].values.push_back(dice.normal() / 2);
    }
    fleet.agents.push_back(agent);
  }
  return fleet;
}

inline Model with_every_sample(Fleet fleet) {
  for (Agent& agent : fleet.agents) {
    agent.model.rows.clear();
    for (std::size_t j = 0; j < agent.samples.rows; ++j) {
      const double p = agent.samples.columns[0].values[j];
      const double q = agent.samples.columns[1].values[j];
      const std::string number = std::to_string(j);
      agent.model.rows.push_back(
          {"one" + number, {{0, p}, {1, 2 + q}, {2, q - 1}}, -kInfinity, 12 - p});
      agent.model.rows.push_back({"two" + number, {{0, 1}, {1, -p}}, -8, 8});
    }
  }
  return assemble(fleet);
}

}  // namespace covey::test
