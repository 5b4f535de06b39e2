// A pool on a fleet's agents, for tests of the solver's parts.
#pragma once

#include "solve/master/column_generation.h"
#include "solve/protocol/agent_channel.h"

namespace covey::test {

inline std::vector<double> flatten(const Plan& plan) {
  std::vector<double> x;
  for (const auto& part : plan) x.insert(x.end(), part.begin(), part.end());
  return x;
}

struct Bench {
  explicit Bench(Fleet given, double gap = 1e-6)
      : problem(std::move(given)),
        agents(problem, options, {{}, problem.agents.size()}),
        channel(agents, problem, options, summary),
        pool(channel, fleet::Remainder::of(problem.limits), {1e-6, gap, 0}, clock) {}

  fleet::Relaxation relax(int groups = 0) {
    using fleet::ColumnGeneration;
    ColumnGeneration generation(
        pool, {pool.everyone(), pool.whole(), groups},
        ColumnGeneration::in_units(pool, std::vector<double>(pool.limits()), 0.1));
    end = generation.run({.accuracy = 0.1, .rounds = 2000, .thorough = true, .global = true});
    fleet::Relaxation root{generation.prices(), std::vector<fleet::Mixture>(pool.agents())};
    if (end == ColumnGeneration::End::kConverged) generation.mixtures(root.plan);
    return root;
  }

  Fleet problem;
  SolveOptions options{.threads = 1};
  SolveSummary summary;
  fleet::AgentPool agents;
  fleet::AgentChannel channel;
  fleet::WorkClock clock;
  fleet::ColumnPool pool;
  fleet::ColumnGeneration::End end{};
};

}  // namespace covey::test
