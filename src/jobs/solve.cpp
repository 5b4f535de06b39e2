#include "jobs/solve.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/workers.h"
#include "covey/report.h"
#include "jobs/message_file.h"
#include "jobs/quiet_highs.h"
#include "solve/restart/memory.h"

namespace covey::jobs {

Options options_of(SolveRequest& request) {
  SolveOptions& options = request.options;
  const Words methods{"default", "central", "tightening", "tightening-graph", "primal"};
  const Options own{
      path("file", "FILE", request.source.file, "FLEET.toml, or an MPS or LP model")
          .positional()
          .required(),
      path("blocks", "FILE", request.source.blocks, "The model's .dec file").otherwise("found"),
      choice("method", options.method, methods, "How to solve it"),
      number("gap", "G", options.gap, kNotNegative,
             "Stop once the plan is within this fraction of the bound"),
      number("absolute_gap", "A", options.absolute_gap, kNotNegative, "Or within this amount"),
      number("time_limit", "SECONDS", options.time_limit, kNotNegative,
             "Stop after this long, reading included")
          .otherwise("none"),
      path("start", "FILE", request.start, "Prices to start from: an earlier multipliers.csv"),
      path("start_plan", "FILE", request.start_plan, "A plan to start from: an earlier plan.csv"),
      integer("rounds", "N", options.rounds, kFromOne, "Rounds of a published method"),
      number("step", "FACTOR", options.step, kNotNegative, "Scales a published method's steps"),
      path("graph", "GRAPH", request.graph,
           "For a published method: ring, complete, grid, erdos-renyi or a file of edges")
          .otherwise("random"),
      log_messages_option(request.log_messages),
  };
  return own + common_options(request);
}

namespace {

// The bar fills with the logarithm of the gap, on its way from 1 to the target.
Progress progress_of(const SolveProgress& now, double target) {
  constexpr double kLeastGap = 1e-9;
  const double done = std::log(std::max(now.gap().value_or(1), kLeastGap)) /
                      std::log(std::clamp(target, kLeastGap, 0.5));
  return {.unit = "round",
          .count = now.rounds,
          .objective = now.objective,
          .bound = now.bound,
          .done = done,
          .gap = now.gap(),
          .phase = now.phase};
}

struct Part {
  std::vector<std::string> variables;
  std::vector<double> values;
  std::vector<std::string> rows;  // Only of blocks that were found, for blocks.dec.
  Sense sense = Sense::kMinimize;
  void keep(Archive& archive) {
    archive("variables", variables)("values", values)("rows", rows)("sense", sense);
  }
};

// Gives the leader's summary the whole plan, and returns a fleet with just the names for it.
Fleet gather_plan(const Fleet& own, const Placement& placement, const MessageLog& log,
                  SolveSummary& summary) {
  Communicator communicator(placement, placement.ranks.size(), log);
  communicator.set_round(summary.rounds);
  std::vector<Part> parts(own.agents.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i].sense = own.agents[i].model.sense;
  for (std::size_t i = 0; i < summary.plan.size(); ++i) {
    for (const Variable& x : own.agents[i].model.variables) parts[i].variables.push_back(x.name);
    parts[i].values = std::move(summary.plan[i]);
  }
  for (std::size_t i = 0; own.split && own.split->found && i < parts.size(); ++i) {
    for (const Row& row : own.agents[i].model.rows) parts[i].rows.push_back(row.name);
  }
  Fleet names{{}, own.limits, own.certificate, own.may_pool, own.split};
  summary.plan.clear();
  for (Part& part : communicator.collect("plan", std::move(parts))) {
    Agent& agent = names.agents.emplace_back(placement.names[names.agents.size()], Model{});
    agent.model.sense = part.sense;
    agent.model.variables.reserve(part.variables.size());
    for (std::string& name : part.variables) agent.model.variables.push_back({std::move(name)});
    for (std::string& name : part.rows) agent.model.rows.push_back({std::move(name), {}});
    if (summary.objective) summary.plan.push_back(std::move(part.values));
  }
  return names;
}

}  // namespace

SolveSummary run(SolveRequest& request, const Host& host) {
  const Stopwatch watch;
  const FleetInput& input = request.source.load({.threads = request.threads}, host.link);
  const Placement& placement = request.source.placement();
  const Fleet& fleet = input.fleet;
  std::vector<std::filesystem::path> files = input.files;
  SolveOptions options = request.options;
  if (!request.start.empty() && host.leads())
    options.prices = read_prices(files.emplace_back(request.start), fleet);
  if (!request.start_plan.empty()) {
    if (host.has_ranks()) fail("", "a starting plan is for one process. Give prices to --start.");
    options.plan = read_plan(files.emplace_back(request.start_plan), fleet);
  }
  if (!request.graph.empty() && host.leads())
    options.network = read_network(files.emplace_back(request.graph));
  MessageFile messages(request.log_messages, host, files);
  std::optional<ResultFolder> folder;
  if (!request.out.empty() && host.leads())
    folder.emplace(request.out, ResultFolder::Job::kSolve, files);

  options.time_limit = std::max(0.0, options.time_limit - request.seconds_spent - watch.seconds());
  options.threads = request.threads;
  options.interrupt = host.interrupt;
  options.on_message = messages.log();
  options.on_progress = [&](const SolveProgress& now) {
    host.progress.post(progress_of(now, options.gap));
  };
  options.on_progress({});
  const QuietHighs quiet;
  SolveSummary summary = request.memory ? request.memory->solve(fleet, options)
                                        : fleet::solve(fleet, options, placement);

  std::optional<Fleet> names;
  if (!request.out.empty() && host.has_ranks())
    names = gather_plan(fleet, placement, options.on_message, summary);
  messages.close();
  if (folder) folder->write(names ? *names : fleet, summary);
  return summary;
}

}  // namespace covey::jobs
