#include "cli/program.h"

#include <iostream>
#include <sstream>

#include "cli/charge.h"
#include "cli/options.h"
#include "covey/error.h"
#include "jobs/requests.h"

namespace covey::cli {
namespace {

CLI::App& add_solve(CLI::App& app, CommonArguments& common, SolveArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("solve", "Plan a fleet under shared limits, and certify it");
  SolveOptions& options = arguments.options;
  command.add_option("file", common.file, "FLEET.toml, or MODEL.mps or MODEL.lp")->required();
  command.add_option("--blocks", arguments.blocks, "The model's .dec file")->type_name("FILE");
  add_choice<SolveMethod>(command, "--method", options.method, "How to solve it",
                          jobs::solve_method_names());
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
  CLI::Option* checkpoint = command
                                .add_option("--checkpoint", arguments.checkpoint,
                                            "Save the run here, and go on from it if it exists")
                                ->type_name("FILE")
                                ->check(not_empty());
  command
      .add_option("--checkpoint-every", arguments.checkpoint_seconds,
                  "Seconds between saves (default: 60; live, 0)")
      ->check(at_least(0))
      ->needs(checkpoint);
  return command;
}

}  // namespace

int run_program(int argc, char** argv, Ranks* ranks) {
  CLI::App app("Coordinates many agents whose data stay private.", ranks ? "covey-mpi" : "covey");
  app.set_version_flag("--version", "covey " COVEY_VERSION);
  app.require_subcommand(1);
  CommonArguments common;
  common.link = ranks ? &ranks->link : nullptr;
  SolveArguments solving;
  CertifyArguments certifying;
  SamplesArguments sampling;
  TrackArguments tracking;
  Action action;
  const auto offer = [&](CLI::App& command, const Action& run) {
    add_common(command, common);
    command.callback([&action, run] { action = run; });
  };
  const auto offer_job = [&](CLI::App& command, const Action& run) {
    command
        .add_option("--log-messages", common.messages, "Write every message here, as JSON lines")
        ->type_name("FILE")
        ->check(not_empty());
    offer(command, [&common, run] {
      common.interrupt = catch_signals();
      return run();
    });
    if (!ranks) return;
    command.add_flag("--traffic", ranks->traffic, "Say what each rank sent and held")
        ->excludes("--json");
  };
  offer_job(add_solve(app, common, solving), [&] { return run_solve(common, solving); });
  offer_job(add_track(app, common, tracking), [&] { return run_track(common, tracking); });
  if (!ranks) {
    offer(add_certify(app, common, certifying), [&] { return run_certify(common, certifying); });
    offer(add_samples(app, common, sampling), [&] { return run_samples(common, sampling); });
    add_charge(app, common, action);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream unheard;
    const int code = common.leads() ? app.exit(error) : app.exit(error, unheard, unheard);
    return code == 0 ? kUsable : kBadInput;
  }
  if (ranks && common.threads == 0) common.threads = ranks->threads;
  return action();
}

Failure current_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), kBadInput};
  } catch (const std::bad_alloc&) {
    return {"out of memory. Make the problem smaller, or use a larger machine."};
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

}  // namespace covey::cli
