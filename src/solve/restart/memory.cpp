#include "solve/restart/memory.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/option.h"
#include "base/workers.h"
#include "solve/restart/restarted_agent.h"
#include "solve/restart/same.h"
#include "solve/spread.h"

namespace covey::fleet {

Memory::Memory() = default;
Memory::~Memory() = default;

void Memory::note_change(const Fleet& from, const Fleet& to) {
  if (result_ && !are_same(from, to)) note_change();
}

void Memory::shift(int steps, int axis) {
  require(steps >= 0, "the number of steps", steps, "0 or more");
  require(axis < 0, "the axis", axis, "-1 for the last number in a name, -2 for the one before");
  horizon_.first += steps;
  horizon_.axis = axis;
  if (steps > 0) note_change();
}

bool Memory::Result::answers(const SolveOptions& options) const {
  if (method != options.method || !options.plan.empty()) return false;
  if (summary.status == SolveStatus::kInfeasible) return true;
  if (summary.stopped_by != StoppedBy::kGap || !summary.objective || !summary.bound) return false;
  const double allowed = std::max(options.absolute_gap, options.gap * std::abs(*summary.objective));
  return std::abs(*summary.objective - *summary.bound) <= allowed;
}

SolveSummary Memory::solve(const Fleet& fleet, const SolveOptions& options) {
  const Stopwatch watch;
  check_options(fleet, options);
  if (!result_ || !result_->answers(options)) {
    SolveSummary summary = fleet::solve(fleet, options, in_one_process(fleet, options), this);
    result_ = {summary, options.method};
    return summary;
  }
  SolveSummary summary = result_->summary;
  summary.rounds = 0;
  summary.history = {{0, summary.objective, summary.bound}};
  summary.phases.clear();
  summary.pricers.clear();
  summary.seconds = watch.seconds();
  return summary;
}

// By name, and among agents of one name in their order.
void Memory::match_agents(const Fleet& fleet) {
  if (std::ranges::equal(names_, fleet.agents, {}, {}, &Agent::name)) return;
  std::unordered_map<std::string, std::vector<std::unique_ptr<AgentMemory>>> known;
  for (std::size_t i = names_.size(); i-- > 0;) known[names_[i]].push_back(std::move(agents_[i]));
  names_.clear();
  agents_.clear();
  for (const Agent& agent : fleet.agents) {
    auto& namesakes = known[names_.emplace_back(agent.name)];
    agents_.push_back(namesakes.empty() ? std::make_unique<AgentMemory>()
                                        : std::move(namesakes.back()));
    if (!namesakes.empty()) namesakes.pop_back();
  }
}

}  // namespace covey::fleet
