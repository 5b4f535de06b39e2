#include "covey/solve.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/option.h"
#include "risk/scenario/limit_costs.h"
#include "solve/central/central_search.h"
#include "solve/default_method.h"
#include "solve/infeasible.h"
#include "solve/limit_costs.h"
#include "solve/protocol/agent_channel.h"
#include "solve/published/published.h"
#include "solve/restart/restart.h"
#include "solve/risk_levels.h"
#include "solve/spread.h"

namespace covey {
namespace {

class Run {
 public:
  Run(const Fleet& fleet, const SolveOptions& options, fleet::AgentPool& agent_pool)
      : fleet_(fleet),
        options_(options),
        agent_pool_(agent_pool),
        channel_(agent_pool, fleet, options, summary_),
        pool_(channel_, fleet::Remainder::of(agent_pool.limits()),
              {fleet.certificate.tolerance, options.gap, options.absolute_gap}, clock_) {}

  SolveSummary finish(fleet::Memory* memory) {
    std::optional<fleet::Restart> restart;
    if (memory && agent_pool_.shares_desks())
      restart.emplace(*memory, fleet_, options_, agent_pool_, pool_);
    const bool primal = options_.method == SolveMethod::kPrimalDecomposition;
    const fleet::Schedule schedule{options_.rounds.value_or(primal ? 200 : 1000), options_.step};
    if (!agent_pool_.shares_desks()) {
      fleet::require_inequalities(fleet_.limits);
      channel_.report_phase("published method");
    }
    switch (options_.method) {
      case SolveMethod::kDefault:
        decompose(restart ? restart->run(channel_) : options_.prices);
        break;
      case SolveMethod::kCentral:
        if (restart) restart->run(channel_);
        pool();
        break;
      case SolveMethod::kTightening:
        summary_.prices = fleet::tighten(pool_, schedule);
        break;
      case SolveMethod::kTighteningOnGraph:
        summary_.prices = fleet::tighten_on_graph(pool_, graph(), schedule);
        break;
      case SolveMethod::kPrimalDecomposition:
        summary_.prices = fleet::allocate_on_graph(pool_, graph(), schedule);
        break;
    }
    if (pool_.bound() == kInfinity || unbounded_) summary_.prices.clear();
    if (restart) restart->remember(summary_.prices);
    summary_.certificate = agent_pool_.certificate();
    conclude();
    return std::move(summary_);
  }

 private:
  Graph graph() const {
    const double agents = pool_.agents();
    const Network sparse{Network::Shape::kErdosRenyi,
                         std::min(1.0, 3 * std::log(agents + 1) / agents)};
    return {options_.network.value_or(sparse), pool_.agents(), 0};
  }

  void decompose(std::vector<double> prices) {
    const bool remembered = !prices.empty() && options_.prices.empty();
    const fleet::Verdict verdict =
        fleet::solve_by_default(pool_, channel_,
                                {.prices = std::move(prices),
                                 .rough = remembered,
                                 .may_pool = fleet_.may_pool,
                                 .has_time_limit = options_.time_limit < kInfinity,
                                 .seconds_left = [this] { return agent_pool_.seconds_left(); }});
    unbounded_ = verdict.unbounded;
    summary_.prices = verdict.prices;
  }

  void pool() {
    channel_.report_phase("HiGHS");
    fleet::CentralSearch search(pool_, [this] { return agent_pool_.seconds_left(); });
    search.advance(kInfinity);
    summary_.prices = search.prices();
    if (!pool_.solved()) channel_.stopped();
  }

  void conclude() {
    const double sign = agent_pool_.sign();
    const double bound = pool_.bound();
    channel_.finish();
    summary_.sense = sign < 0 ? Sense::kMaximize : Sense::kMinimize;
    if (agent_pool_.halted()) {
      summary_.stopped_by = agent_pool_.interrupted() ? StoppedBy::kInterrupt : StoppedBy::kTime;
    }
    if (std::isfinite(bound)) summary_.bound = sign * bound + 0.0;
    if (summary_.objective) {
      const double cost = sign * *summary_.objective;
      summary_.status = SolveStatus::kFeasible;
      if (summary_.bound) {
        // The plan's tolerance can take it a hair past the bound.
        summary_.bound = sign * std::min(bound, cost) + 0.0;
        summary_.gap = SolveProgress{0, summary_.objective, summary_.bound}.gap();
      }
      if (summary_.bound && pool_.closes(cost, bound)) {
        summary_.status = SolveStatus::kOptimal;
        summary_.stopped_by = StoppedBy::kGap;
      }
      if (summary_.certificate.short_of_request()) summary_.status = SolveStatus::kUncertified;
    } else if (bound == kInfinity) {
      summary_.status = SolveStatus::kInfeasible;
      summary_.stopped_by = StoppedBy::kGap;
      fleet::explain_infeasible(fleet_, options_, agent_pool_, summary_);
    } else {
      summary_.message = why_no_plan();
    }
  }

  std::string why_no_plan() const {
    if (unbounded_) {
      return "If the limits can be kept, the objective improves without end. Bound the variables "
             "that let it.";
    }
    if (agent_pool_.halted()) return "The run was stopped before it found a plan.";
    if (!channel_.rejection().empty()) {
      return fmt::format(
          "The plans found failed their recheck: {}. Rescale the model, or raise the tolerance.",
          channel_.rejection());
    }
    if (options_.method == SolveMethod::kDefault) return "The search ended, but one may exist.";
    if (options_.method == SolveMethod::kCentral)
      return "HiGHS failed; the model may be unbounded.";
    return "No round kept the limits. This method needs agents that differ, and limits with room "
           "for its tightening: try more rounds, or the default method.";
  }

  const Fleet& fleet_;
  const SolveOptions& options_;
  fleet::AgentPool& agent_pool_;
  SolveSummary summary_;
  fleet::AgentChannel channel_;
  fleet::WorkClock clock_;
  fleet::ColumnPool pool_;
  bool unbounded_ = false;
};

}  // namespace

std::optional<double> SolveProgress::gap() const {
  if (!objective || !bound) return std::nullopt;
  return std::abs(*objective - *bound) / std::max(std::abs(*objective), 1e-9);
}

void fleet::check_options(const Fleet& fleet, const SolveOptions& options) {
  const auto in_range = [](double value) { return value >= 0 && value < kInfinity; };
  require(in_range(options.gap), "gap", options.gap, "a number of 0 or more");
  require(in_range(options.absolute_gap), "the absolute gap", options.absolute_gap,
          "a number of 0 or more");
  require(options.time_limit >= 0, "the time limit", options.time_limit, "0 seconds or more");
  require(options.rounds.value_or(1) >= 1, "rounds", options.rounds.value_or(1), "at least 1");
  require(in_range(options.step) && options.step > 0, "step", options.step, "a positive number");
  const auto finite = [](double price) { return std::isfinite(price); };
  require(options.prices.empty() || (options.prices.size() == fleet.limits.size() &&
                                     std::ranges::all_of(options.prices, finite)),
          "the number of starting prices", options.prices.size(),
          "one finite price for each limit");
  if (options.plan.empty()) return;
  if (options.method != SolveMethod::kDefault && options.method != SolveMethod::kCentral)
    fail("", "a published method has its own start. Leave out the starting plan.");
  require(options.plan.size() == fleet.agents.size(), "the number of agents in the starting plan",
          options.plan.size(), "values for each agent");
  for (std::size_t i = 0; i < options.plan.size(); ++i) {
    const std::vector<double>& values = options.plan[i];
    const Agent& agent = fleet.agents[i];
    if (values.size() == agent.model.variables.size() && std::ranges::all_of(values, finite))
      continue;
    fail("",
         "the starting plan does not fit agent {}. Give a finite value for each of its {} "
         "variables.",
         quote(agent.name), agent.model.variables.size());
  }
}

SolveSummary fleet::solve(const Fleet& fleet, const SolveOptions& options, Placement placement,
                          Memory* memory) {
  const Stopwatch watch;
  check_options(fleet, options);
  if (!fleet.certificate.levels.empty()) return solve_at_levels(fleet, options, placement);
  if (scenario::has_limit_costs(fleet))
    return solve_with_limit_costs(fleet, options, std::move(placement), memory);
  const std::size_t agents = std::max(placement.ranks.size(), fleet.agents.size());
  Memory fresh;
  if (!memory && !options.plan.empty()) memory = &fresh;
  AgentPool agent_pool(fleet, options, {std::move(placement), agents, options.on_message});
  SolveSummary summary;
  if (agent_pool.communicator().leads()) {
    summary = Run(fleet, options, agent_pool).finish(memory);
    agent_pool.dismiss(AgentPool::Next::kFinish);
  } else {
    while (agent_pool.serve() == AgentPool::Next::kRelax) relax(fleet, options, agent_pool);
  }
  if (summary.objective || !agent_pool.communicator().leads())
    summary.plan = agent_pool.take_plan();
  summary.split = fleet.split;
  summary.seconds = watch.seconds();
  return summary;
}

Placement fleet::in_one_process(const Fleet& fleet, const SolveOptions& options) {
  Placement placement;
  for (std::size_t i = 0; options.on_message && i < fleet.agents.size(); ++i)
    placement.names.push_back(fleet.agents[i].name);
  return placement;
}

SolveSummary solve(const Fleet& fleet, const SolveOptions& options) {
  return fleet::solve(fleet, options, fleet::in_one_process(fleet, options));
}

}  // namespace covey
