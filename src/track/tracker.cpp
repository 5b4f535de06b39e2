// A session of all the agents in one process, with threads and checkpoints.
#include "base/fail.h"
#include "base/threads.h"
#include "covey/track.h"
#include "track/state/checkpoint.h"
#include "track/transport/session.h"

namespace covey {

void keep(Archive& archive, Rating& rating) {
  archive("agent", rating.agent)("step", rating.step)("question", rating.question);
  archive("value", rating.value)("felt", rating.felt)("decision", rating.decision);
}

void keep(Archive& archive, ParameterValue& given) {
  archive("name", given.name)("agent", given.agent)("value", given.value);
}

namespace {

// A checkpoint takes each step's input, from which a restart takes the steps again. It is written
// whole once there are so many of those steps, or they would take so long.
constexpr int kMostStepsRetaken = 1000;
constexpr double kMostSecondsRetaken = 10;

using News = std::vector<std::pair<std::vector<Rating>, std::vector<ParameterValue>>>;

}  // namespace

struct Tracker::State {
  State(const TrackingProblem& problem, const TrackOptions& options)
      : threads(options.threads),
        session(problem, options, {threads}),
        envelope(network::StateEnvelope::Of::kTracker, problem, options, session.run()),
        on_step(options.on_step) {}

  void start(const CheckpointOptions& options) {
    if (!options.file.empty()) {
      checkpoint.emplace(
          options, 0, session.run().communicator(), envelope,
          [this](Archive& archive, int format) { session.keep(archive, format); },
          options.replay && on_step);
      if (checkpoint->resume(on_step)) {
        retake(options.file);
        return;
      }
    }
    publish();
  }

  // The state is then written whole, in this release's format.
  void retake(const std::filesystem::path& file) {
    for (const Bytes& piece : checkpoint ? checkpoint->take_news() : std::vector<Bytes>()) {
      try {
        for (const auto& [ratings, parameters] : unpack<News>(piece)) {
          session.advance(ratings, parameters);
          show(record());
        }
      } catch (const Malformed&) {
        network::fail_as_damaged(file.string());
      }
    }
    resumed_at = session.run().steps_taken();
    flush();
  }

  void advance(std::span<const Rating> ratings, std::span<const ParameterValue> parameters) {
    const Stopwatch watch;
    session.advance(ratings, parameters);
    if (checkpoint) {
      news.push_back({{ratings.begin(), ratings.end()}, {parameters.begin(), parameters.end()}});
      seconds_to_retake += watch.seconds();
    }
    publish();
  }

  // The same bytes as a checkpoint without a journal.
  Bytes save() {
    return envelope.close(session.run().steps_taken(), [&](Archive& out, int format) {
      session.keep(out.put("journal", false), format);
    });
  }

  void restore(std::span<const std::uint8_t> saved) {
    envelope.open(saved, "", [&](Archive& in, int format) {
      std::optional<std::array<std::uint64_t, 2>> journal;
      session.keep(in("journal", journal), format);
    });
    resumed_at = session.run().steps_taken();
  }

  TrackStep record() {
    const TrackStep step{session.run().steps_taken(), session.run().decisions()};
    if (checkpoint) checkpoint->record(step);
    return step;
  }

  void show(const TrackStep& step) const {
    if (on_step) on_step(step);
  }

  void publish() {
    if (session.run().diverged()) return;
    const TrackStep step = record();
    if (step.step == 0 || step.step - saved_step >= kMostStepsRetaken ||
        seconds_to_retake >= kMostSecondsRetaken) {
      flush();
    } else if (checkpoint && checkpoint->due()) {
      checkpoint->extend(pack(std::exchange(news, {})));
    }
    show(step);
  }

  void flush() {
    const int step = session.run().steps_taken();
    if (!checkpoint || step == saved_step || session.run().diverged()) return;
    checkpoint->save(step);
    saved_step = step;
    seconds_to_retake = 0;
    news.clear();
  }

  Threads threads;
  network::Session session;
  std::optional<int> resumed_at;
  network::StateEnvelope envelope;
  std::function<void(const TrackStep&)> on_step;
  std::optional<tracking::Checkpoint> checkpoint;
  News news;            // That the checkpoint does not have yet.
  int saved_step = -1;  // Of its whole state.
  double seconds_to_retake = 0;
};

Tracker::Tracker(const TrackingProblem& problem, const TrackOptions& options)
    : state_(std::make_unique<State>(problem, options)) {
  state_->start(options.checkpoint);
}

Tracker::Tracker(const TrackingProblem& problem, const TrackOptions& options,
                 std::span<const std::uint8_t> saved)
    : state_(std::make_unique<State>(problem, options)) {
  if (!options.checkpoint.file.empty())
    fail("", "a Tracker goes on from saved bytes or from a checkpoint file. Give only one.");
  state_->restore(saved);
}

Tracker::~Tracker() = default;

int Tracker::step() const { return state_->session.run().steps_taken(); }
bool Tracker::running() const { return state_->session.running(); }
std::vector<double> Tracker::decision(int agent) const { return state_->session.decision(agent); }
const std::vector<Question>& Tracker::questions() const { return state_->session.questions(); }

Learner Tracker::learner(int agent) const {
  return state_->session.run().kinds()[state_->session.seat(agent).kind].asking.user.learner;
}

void Tracker::advance(std::span<const Rating> ratings, std::span<const ParameterValue> parameters) {
  state_->advance(ratings, parameters);
}

void Tracker::check(const Rating& rating) const { state_->session.check(rating); }

TrackSummary Tracker::summary() const {
  state_->flush();
  TrackSummary summary = state_->session.summary();
  summary.resumed_at = state_->resumed_at;
  return summary;
}

Bytes Tracker::save() const { return state_->save(); }

}  // namespace covey
