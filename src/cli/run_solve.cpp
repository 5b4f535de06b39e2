#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/workers.h"
#include "cli/commands.h"
#include "cli/message_file.h"
#include "cli/progress.h"
#include "formats/text_file.h"
#include "solve/files/fleet_file.h"
#include "solve/spread.h"

namespace covey::cli {
namespace {

using Input = io::Spread<FleetInput>;

// Nothing in a single model is private: every rank reads it, and keeps its own part.
Input deal_blocks(FleetInput whole, Link* link) {
  Placement placement{link};
  const Communicator communicator(placement, 0);
  std::vector<Agent> agents = std::exchange(whole.fleet.agents, {});
  for (int i = 0; i < std::ssize(agents); ++i) {
    placement.names.push_back(agents[i].name);
    if (placement.ranks.emplace_back(i % communicator.size()) == communicator.rank())
      whole.fleet.agents.push_back(std::move(agents[i]));
  }
  return {std::move(whole), std::move(placement)};
}

Input read_input(const CommonArguments& common, const std::optional<std::string>& blocks) {
  const bool fleet_file = io::extension(common.file) == ".toml";
  if (fleet_file && blocks) fail(common.file, "a fleet file names its own agents. Drop --blocks.");
  if (!fleet_file && !blocks) {
    fail(common.file,
         "a single model needs its agents. Add --blocks FILE.dec, or give a fleet "
         "file (.toml).");
  }
  return blocks ? deal_blocks(read_blocks(common.file, *blocks), common.link)
                : io::read_fleet(common.file, {common.threads}, common.link);
}

void show(Progress& progress, const SolveProgress& now, double target) {
  double done = 0;
  if (const std::optional<double> gap = now.gap()) {
    done = std::clamp(std::log(std::max(*gap, 1e-9)) / std::log(std::clamp(target, 1e-9, 0.5)), 0.0,
                      1.0);
  }
  progress.update(done, [&] {
    const auto figure = [](std::optional<double> value) {
      return value ? fmt::format("{:.8g}", *value) : "none";
    };
    return fmt::format("round {}, plan {}, bound {}", now.rounds, figure(now.objective),
                       figure(now.bound));
  });
}

// HiGHS prints a few notes whatever it is told. Standard output is for the summary alone.
SolveSummary solve_quietly(const Input& input, const SolveOptions& options) {
  const int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  SolveSummary summary = fleet::solve(input.input.fleet, options, input.placement);
  std::fflush(stdout);
  dup2(output, STDOUT_FILENO);
  close(output);
  return summary;
}

struct Part {
  std::vector<std::string> variables;
  std::vector<double> values;
  void keep(Archive& archive) { archive("variables", variables)("values", values); }
};

// Gives the leader's summary the whole plan, and returns a fleet with just the names for it.
Fleet gather_plan(const Input& input, const MessageLog& log, SolveSummary& summary) {
  const Fleet& own = input.input.fleet;
  Communicator communicator(input.placement, input.placement.ranks.size(), log);
  communicator.set_round(summary.rounds);
  std::vector<Part> parts(own.agents.size());
  for (std::size_t i = 0; i < summary.plan.size(); ++i) {
    for (const Variable& x : own.agents[i].model.variables) parts[i].variables.push_back(x.name);
    parts[i].values = std::move(summary.plan[i]);
  }
  Fleet names{{}, own.limits, own.certificate};
  summary.plan.clear();
  for (Part& part : communicator.collect("plan", std::move(parts))) {
    Agent& agent = names.agents.emplace_back(input.placement.names[names.agents.size()], Model{});
    agent.model.variables.reserve(part.variables.size());
    for (std::string& name : part.variables) agent.model.variables.push_back({std::move(name)});
    if (summary.objective) summary.plan.push_back(std::move(part.values));
  }
  return names;
}

}  // namespace

ExitCode run_solve(const CommonArguments& common, const SolveArguments& arguments) {
  const Stopwatch watch;
  // Kept to the end of the process, which frees a large fleet faster than its destructors would.
  static Input* input = nullptr;
  input = new Input(read_input(common, arguments.blocks));
  const Fleet& fleet = input->input.fleet;
  std::vector<std::filesystem::path>& files = input->input.files;
  SolveOptions options = arguments.options;
  if (arguments.start && common.leads())
    options.prices = read_prices(files.emplace_back(*arguments.start), fleet);
  if (arguments.graph && common.leads())
    options.network = read_network(files.emplace_back(*arguments.graph));
  MessageFile messages(common, files);
  if (common.messages) files.emplace_back(*common.messages);
  std::optional<ResultFolder> folder;
  if (common.out && common.leads()) folder.emplace(*common.out, ResultFolder::Job::kSolve, files);

  options.time_limit = std::max(0.0, options.time_limit - watch.seconds());
  options.threads = common.threads;
  options.interrupt = common.interrupt;
  options.on_message = messages.log();
  std::optional<Progress> progress;
  if (common.leads()) progress.emplace();
  options.on_progress = [&](const SolveProgress& now) { show(*progress, now, options.gap); };
  SolveSummary summary = solve_quietly(*input, options);
  progress.reset();
  std::optional<Fleet> names;
  if (common.out && common.link && common.link->size() > 1)
    names = gather_plan(*input, options.on_message, summary);
  messages.close();
  if (folder) folder->write(names ? *names : fleet, summary);
  return common.leads() ? print(common, summary) : kUsable;
}

}  // namespace covey::cli
