#include <csignal>
#include <iostream>

#include "cli/charge.h"
#include "cli/options.h"
#include "covey/error.h"

namespace covey::cli {
namespace {

std::atomic<bool> interrupted = false;

// The first signal asks for the best answer so far; a second ends the process.
// A wait for input is not resumed after it.
void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

CLI::App& add_solve(CLI::App& app, CommonArguments& common, SolveArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("solve", "Plan a fleet under shared limits, and certify it");
  SolveOptions& options = arguments.options;
  command.add_option("file", common.file, "FLEET.toml, or MODEL.mps or MODEL.lp")->required();
  command.add_option("--blocks", arguments.blocks, "The model's .dec file")->type_name("FILE");
  add_choice<SolveMethod>(command, "--method", options.method, "How to solve it",
                          {"default", "central", "tightening", "tightening-graph", "primal"});
  command.add_option("--gap", options.gap, "Relative gap at which to stop")
      ->check(at_least(0))
      ->capture_default_str();
  command.add_option("--absolute-gap", options.absolute_gap, "Or this absolute gap")
      ->check(at_least(0));
  command.add_option("--time-limit", options.time_limit, "Seconds (default: none)")
      ->check(at_least(0));
  command.add_option("--start", arguments.start, "An earlier run's multipliers.csv")
      ->type_name("FILE");
  command.add_option("--rounds", options.rounds, "Rounds of a published method")
      ->check(at_least(1));
  command.add_option("--step", options.step, "Factor on a published method's steps");
  command.add_option("--graph", arguments.graph,
                     "ring, complete, grid or EDGES.csv (default: random)");
  return command;
}

CLI::App& add_certify(CLI::App& app, CommonArguments& common, CertifyArguments& arguments) {
  CLI::App& command = *app.add_subcommand("certify", "Certify a plan from any solver");
  command.add_option("file", common.file, "FLEET.toml")->required();
  command.add_option("--plan", arguments.plan, "A table of agent,variable,value")->required();
  command
      .add_option("--holdout", arguments.holdout, "Judge it on the unseen samples in this folder")
      ->check(CLI::ExistingDirectory);
  command.add_flag("--local-only", arguments.local_only, "Do not check the shared limits");
  return command;
}

CLI::App& add_samples(CLI::App& app, CommonArguments& common, SamplesArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("samples", "Samples for a risk, or the risk for some samples");
  CLI::Option* file = command.add_option("file", common.file, "FLEET.toml, in place of the counts");
  for (CLI::Option* count :
       {command.add_option("--continuous", arguments.continuous,
                           "Continuous variables of an agent"),
        command.add_option("--rows", arguments.rows, "Its uncertain rows that hold one"),
        command.add_option("--combinations", arguments.combinations,
                           "Of its integers, such as 2^24 (default: 1)"),
        command.add_option("--agents", arguments.agents, "Identical agents (default: 1)"),
        command.add_option("--samples", arguments.samples, "Samples that each has")}) {
    count->excludes(file);
  }
  command.add_option("--epsilon", arguments.epsilon, "The fleet's risk");
  command.add_option("--beta", arguments.beta, "1 - confidence (default: 1e-6)");
  add_choice<Bound>(command, "--bound", arguments.bound, "Which bound", bound_names());
  add_choice<Datasets>(command, "--datasets", arguments.datasets, "How the agents' samples relate",
                       datasets_names());
  return command;
}

CLI::App& add_track(CLI::App& app, CommonArguments& common, TrackArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("track", "Follow a moving optimum, learning from ratings");
  command.add_option("file", common.file, "PROBLEM.toml")->required();
  command.add_option("--steps", arguments.steps, "Steps to run, instead of the file's")
      ->check(at_least(1));
  command.add_option("--seed", arguments.seed, "Seed, instead of the file's")->check(at_least(0));
  command.add_flag("--live", arguments.live, "Step over JSON lines, even with no real user");
  command.add_flag("--no-regret", arguments.no_regret, "Skip the comparison with the optimum");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Coordinates many agents whose data stay private.", "covey");
  app.set_version_flag("--version", "covey " COVEY_VERSION);
  app.require_subcommand(1);
  CommonArguments common;
  common.interrupt = &interrupted;
  SolveArguments solving;
  CertifyArguments certifying;
  SamplesArguments sampling;
  TrackArguments tracking;
  CLI::App& solve = add_solve(app, common, solving);
  CLI::App& certify = add_certify(app, common, certifying);
  CLI::App& samples = add_samples(app, common, sampling);
  CLI::App& track = add_track(app, common, tracking);
  for (CLI::App* command : {&solve, &certify, &samples, &track}) add_common(*command, common);
  Action action;
  add_charge(app, common, action);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kUsable : kBadInput;
  }
  if (action) return action();
  if (certify) return run_certify(common, certifying);
  if (samples) return run_samples(common, sampling);
  catch_signals();
  return solve ? run_solve(common, solving) : run_track(common, tracking);
}

}  // namespace
}  // namespace covey::cli

int main(int argc, char** argv) {
  try {
    return covey::cli::run(argc, argv);
  } catch (const covey::InputError& error) {
    std::cerr << "covey: " << error.what() << '\n';
    return covey::cli::kBadInput;
  } catch (const std::bad_alloc&) {
    std::cerr << "covey: out of memory. Make the problem smaller, or use a larger machine.\n";
  } catch (const std::exception& error) {
    std::cerr << "covey: " << error.what() << '\n';
  }
  return covey::cli::kUnusable;
}
