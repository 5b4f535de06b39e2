// A session of all the agents in one process, with threads and checkpoints.
#include "base/fail.h"
#include "base/threads.h"
#include "covey/track.h"
#include "track/state/checkpoint.h"
#include "track/transport/session.h"

namespace covey {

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
          [this](Archive& archive) { session.keep(archive); }, options.replay && on_step);
      if (checkpoint->resume(on_step)) resumed_at = session.run().steps_taken();
    }
    if (!resumed_at) publish();
  }

  // The same bytes as a checkpoint without a journal.
  Bytes save() {
    return envelope.close(session.run().steps_taken(),
                          [&](Archive& out) { session.keep(out.put("journal", false)); });
  }

  void restore(std::span<const std::uint8_t> saved) {
    envelope.open(saved, "", [&](Archive& in) {
      std::optional<std::array<std::uint64_t, 2>> journal;
      session.keep(in("journal", journal));
    });
    resumed_at = session.run().steps_taken();
  }

  void publish() {
    if (session.run().diverged()) return;
    const TrackStep step{session.run().steps_taken(), session.run().decisions()};
    if (checkpoint) {
      checkpoint->record(step);
      unsaved = true;
      if (checkpoint->due() || step.step == 0) flush();
    }
    if (on_step) on_step(step);
  }

  void flush() {
    if (!checkpoint || !unsaved || session.run().diverged()) return;
    checkpoint->save(session.run().steps_taken());
    unsaved = false;
  }

  Threads threads;
  network::Session session;
  std::optional<int> resumed_at;
  network::StateEnvelope envelope;
  std::function<void(const TrackStep&)> on_step;
  std::optional<tracking::Checkpoint> checkpoint;
  bool unsaved = false;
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
  state_->session.advance(ratings, parameters);
  state_->publish();
}

TrackSummary Tracker::summary() const {
  state_->flush();
  TrackSummary summary = state_->session.summary();
  summary.resumed_at = state_->resumed_at;
  return summary;
}

Bytes Tracker::save() const { return state_->save(); }

}  // namespace covey
