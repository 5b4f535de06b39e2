#include "jobs/track.h"

#include "base/fail.h"
#include "covey/report.h"
#include "jobs/message_file.h"
#include "track/files/tracking_file.h"
#include "track/spread.h"

namespace covey::jobs {

Options options_of(TrackRequest& request) {
  const Options own{
      path("file", "FILE", request.file, "PROBLEM.toml").positional().required(),
      integer("steps", "T", request.steps, kFromOne, "Steps to run").otherwise("the problem's"),
      integer("rounds", "R", request.rounds, kFromOne, "Exchanges of messages in each step")
          .otherwise("the problem's"),
      integer("seed", "S", request.seed, kNotNegative,
              "For the graph, random parameters, questions and noise")
          .otherwise("the problem's"),
      flag("live", request.live, "Step over JSON lines, even with no real user")
          .command_line_only(),
      flag("regret", request.regret, "Find each step's optimum centrally, to compare with")
          .otherwise("the problem's"),
      path("checkpoint", "FILE", request.checkpoint,
           "Save the run here, and go on from it if it exists"),
      number("checkpoint_every", "SECONDS", request.checkpoint_seconds, kNotNegative,
             "Seconds between saves")
          .otherwise("60; live, 0"),
      log_messages_option(request.log_messages),
  };
  return own + common_options(request);
}

TrackOptions overridden(TrackOptions options, const TrackRequest& request) {
  options.steps = request.steps.value_or(options.steps);
  options.seed = request.seed.value_or(options.seed);
  if (request.regret) options.regret = request.regret;
  options.rounds = request.rounds.value_or(options.rounds);
  options.threads = request.threads;
  if (request.checkpoint_seconds && request.checkpoint.empty())
    fail("", "`checkpoint_every` needs a `checkpoint`. Name its file.");
  options.checkpoint.file = request.checkpoint;
  options.checkpoint.seconds = request.checkpoint_seconds;
  return options;
}

namespace {

// Every file that a checkpoint may write, which no other output may replace.
void add_checkpoint_files(const std::filesystem::path& checkpoint, const Host& host,
                          std::vector<std::filesystem::path>& files) {
  if (checkpoint.empty()) return;
  const std::string own = host.leads() ? "" : fmt::format(".{}", host.link->rank());
  for (const char* suffix : {"", ".steps", ".next", ".draft", ".lock"})
    files.emplace_back(checkpoint.string() + own + suffix);
}

}  // namespace

TrackSummary run(TrackRequest& request, const Host& host) {
  io::Spread<TrackingInput> read;
  if (!request.held) read = io::read_tracking(request.file, host.link);
  const TrackingInput& input = request.held ? *request.held : read.input;
  const TrackingProblem& problem = input.problem;
  const bool live = request.drive && (problem.is_live() || request.live);
  if (live && host.has_ranks()) {
    fail(request.file.string(),
         "live input would all pass through one rank. Run it with `covey track`, or "
         "give each agent a covey::Device.");
  }
  TrackOptions options = overridden(input.options, request);
  std::vector<std::filesystem::path> files = input.files;
  add_checkpoint_files(request.checkpoint, host, files);
  MessageFile messages(request.log_messages, host, files, request.checkpoint);
  std::optional<ResultFolder> folder;
  if (!request.out.empty() && host.leads())
    folder.emplace(request.out, ResultFolder::Job::kTrack, files);

  const std::int64_t steps = options.steps > 0 ? options.steps : problem.series.rows;
  const bool disclose = !request.out.empty() || request.replays;
  options.checkpoint.replay = disclose;
  options.interrupt = host.interrupt;
  options.on_message = messages.log();
  options.on_step = [&](const TrackStep& step) {
    if (folder) folder->record(problem, step);
    if (!live) host.progress.post(Progress::of("step", step.step, steps));
    if (request.on_step) request.on_step(step);
  };
  TrackSummary summary;
  if (live) {
    Tracker tracker(problem, options);
    summary = request.drive(tracker);
  } else {
    summary = tracking::track(problem, options, read.placement, disclose);
  }
  messages.close();
  if (folder) folder->write(summary);
  return summary;
}

}  // namespace covey::jobs
