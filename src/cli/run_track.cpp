#include <iostream>

#include "cli/commands.h"
#include "cli/live.h"
#include "cli/message_file.h"
#include "cli/progress.h"
#include "jobs/requests.h"
#include "track/files/tracking_file.h"
#include "track/spread.h"

namespace covey::cli {
namespace {

TrackSummary simulate(const CommonArguments& common, io::Spread<TrackingInput>& spread) {
  auto& [problem, options, files] = spread.input;
  const double steps = options.steps > 0 ? options.steps : problem.series.rows;
  std::optional<Progress> progress;
  if (common.leads()) progress.emplace();
  options.on_step = [&, record = options.on_step](const TrackStep& step) {
    if (record) record(step);
    if (!progress) return;
    progress->update(step.step / steps,
                     [&] { return fmt::format("step {} of {}", step.step, steps); });
  };
  return tracking::track(problem, options, spread.placement, common.out.has_value());
}

}  // namespace

ExitCode run_track(const CommonArguments& common, const TrackArguments& arguments) {
  io::Spread<TrackingInput> spread = io::read_tracking(common.file, common.link);
  auto& [problem, options, files] = spread.input;
  const bool live = problem.is_live() || arguments.live;
  if (live && common.link && common.link->size() > 1) {
    fail(common.file,
         "live input would all pass through one rank. Run it with `covey track`, or "
         "give each agent a covey::Device.");
  }
  if (arguments.checkpoint) {
    options.checkpoint = {*arguments.checkpoint, arguments.checkpoint_seconds};
    const std::string own = common.leads() ? "" : fmt::format(".{}", common.link->rank());
    jobs::add_checkpoint_files(*arguments.checkpoint + own, files);
  }
  MessageFile messages(common, files, options.checkpoint.file);
  if (common.messages) files.emplace_back(*common.messages);
  std::optional<ResultFolder> folder;
  if (common.out && common.leads()) {
    folder.emplace(*common.out, ResultFolder::Job::kTrack, files);
    options.on_step = [&](const TrackStep& step) { folder->record(problem, step); };
  }
  options.steps = arguments.steps.value_or(options.steps);
  options.seed = arguments.seed.value_or(options.seed);
  options.regret = options.regret && !arguments.no_regret;
  options.threads = common.threads;
  options.interrupt = common.interrupt;
  options.on_message = messages.log();

  TrackSummary summary;
  if (live) {
    Tracker tracker(problem, options);
    summary = run_live(tracker, std::cin, std::cout, common.interrupt);
  } else {
    summary = simulate(common, spread);
  }
  messages.close();
  if (folder) folder->write(summary);
  if (!live) return common.leads() ? print(common, summary) : kUsable;
  std::string json = to_json(summary);
  std::erase(json, '\n');
  std::cout << "{\"summary\":" << json << "}\n";
  return summary.usable() ? kUsable : kUnusable;
}

}  // namespace covey::cli
