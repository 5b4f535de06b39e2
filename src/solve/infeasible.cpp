#include "solve/infeasible.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "solve/spread.h"

namespace covey::fleet {

// The fleet has no costs but those of one more agent for each limit, who sells room on it.
SolveSummary relax(const Fleet& fleet, const SolveOptions& options, AgentPool& agent_pool) {
  Fleet elastic = fleet;
  elastic.may_pool = false;  // The answer is not worth a long search.
  for (Agent& agent : elastic.agents) {
    agent.model.sense = Sense::kMinimize;
    agent.model.constant = 0;
    agent.model.products.clear();
    for (Variable& variable : agent.model.variables) variable.cost = 0;
  }
  Placement placement = agent_pool.communicator().placement();
  for (int j = 0; j < std::ssize(fleet.limits); ++j) {
    if (agent_pool.communicator().size() > 1) placement.ranks.push_back(0);
    if (!placement.names.empty()) placement.names.emplace_back("room");
    const Variable room{"room", 0, kInfinity, 1};
    if (agent_pool.communicator().leads())
      elastic.agents.push_back({"room", {{room, room}}, {{j, {{0, -1}, {1, 1}}}}});
  }
  SolveOptions relaxing{.gap = 0.01, .time_limit = std::max(0.0, agent_pool.seconds_left())};
  relaxing.threads = options.threads;
  relaxing.interrupt = options.interrupt;
  relaxing.on_message = options.on_message;
  return solve(elastic, relaxing, std::move(placement));
}

void explain_infeasible(const Fleet& fleet, const SolveOptions& options, AgentPool& agent_pool,
                        SolveSummary& summary) {
  const std::vector<std::uint8_t> empty = agent_pool.ask_all(call::Empty{});
  if (const auto first = std::ranges::find(empty, 1); first != empty.end()) {
    const auto empty_agent = static_cast<int>(first - empty.begin());
    summary.message = agent_pool.ask(call::Explain{}, {&empty_agent, 1})[0];
    return;
  }
  summary.message = "The agents cannot keep the shared limits.";
  if (agent_pool.stopped()) return;

  agent_pool.dismiss(AgentPool::Next::kRelax);
  const SolveSummary relaxed = relax(fleet, options, agent_pool);
  if (!relaxed.objective) return;
  std::vector<std::string> changes;
  for (std::size_t j = 0; j < fleet.limits.size(); ++j) {
    const std::vector<double>& room = relaxed.plan[fleet.agents.size() + j];
    const double change = std::abs(room[0] - room[1]) > 1e-9 ? room[0] - room[1] : 0;
    summary.relaxation.push_back(change);
    if (change == 0) continue;
    changes.push_back(fmt::format("{} of {} by {:.6g}",
                                  change > 0 ? "raise the max" : "lower the min",
                                  quote(fleet.limits[j].name), std::abs(change)));
  }
  summary.message += fmt::format(" This would do: {}.", listed(changes));
  if (relaxed.bound) {
    summary.message += fmt::format(" That is {:.6g} in all, and nothing below {:.6g} can.",
                                   *relaxed.objective, *relaxed.bound);
  }
}

}  // namespace covey::fleet
