// Runs a problem with simulated users to its end.
#include "covey/track.h"

#include <algorithm>

#include "base/fail.h"
#include "base/threads.h"
#include "track/regret_meter.h"
#include "track/spread.h"
#include "track/state/checkpoint.h"

namespace covey {
namespace {

constexpr double kCheckpointSeconds = 60;
// Ranks that need nothing else of each other compare notes only once in so many steps.
constexpr int kStepsBetweenNotes = 32;

// What all ranks must know to stay in step.
struct Note {
  network::NetworkRun::Trouble trouble;
  bool interrupted = false;
  bool save = false;

  void merge(const Note& other) {
    *this = {std::min(trouble, other.trouble), interrupted || other.interrupted,
             save || other.save};
  }
  void keep(Archive& archive) {
    archive("trouble", trouble)("interrupted", interrupted)("save", save);
  }
};

class Run {
 public:
  Run(const TrackingProblem& problem, const TrackOptions& options, Placement placement,
      bool disclose)
      : problem_(problem),
        options_(options),
        disclose_(disclose),
        threads_(options.threads),
        run_(problem, options, {threads_, std::move(placement)}),
        meter_(run_, options.regret) {
    if (run_.steps() == 0) {
      fail(problem.kinds[0].known_cost.origin,
           "the number of steps is missing. Set `steps`, or add a series.");
    }
    if (options.checkpoint.file.empty()) return;
    checkpoint_.emplace(
        options.checkpoint, kCheckpointSeconds, run_.communicator(),
        network::StateEnvelope(network::StateEnvelope::Of::kRun, problem, options, run_),
        [this](Archive& archive, int format) {
          run_.keep(archive, format);
          meter_.keep(archive, format);
        },
        disclose && options.on_step);
  }

  TrackSummary finish() {
    const bool resumed = checkpoint_ && checkpoint_->resume(options_.on_step);
    const int start = run_.steps_taken();
    // A journal, once begun, must have every step.
    bool journals = checkpoint_ && checkpoint_->has_journal();
    run_.communicator().reduce("journal", journals,
                               [](bool& own, bool other) { own = own || other; });
    disclose_ = disclose_ || journals;
    for (bool seen = resumed;; seen = false) {
      const Note note = compare_notes();
      if (note.trouble.step < INT32_MAX) break;
      if (!seen) look();
      const bool stop = run_.communicator().size() > 1 ? note.interrupted : interrupted();
      const bool last = stop || run_.steps_taken() == run_.steps();
      if (checkpoint_ && !seen && (note.save || last || run_.steps_taken() == 0))
        checkpoint_->save(run_.steps_taken());
      if (last) break;
      run_.step();
    }
    TrackSummary summary = run_.summary();
    if (resumed) summary.resumed_at = start;
    if (!run_.diverged()) meter_.add_to(summary);
    if (run_.communicator().size() > 1) {
      summary.decisions.clear();
      if (disclose_ && !run_.diverged() && !gather(run_.decisions()).empty())
        summary.decisions = gathered_;
    }
    if (summary.status == TrackStatus::kCompleted && summary.steps < run_.steps())
      summary.status = TrackStatus::kInterrupted;
    return summary;
  }

 private:
  bool interrupted() const { return options_.interrupt != nullptr && *options_.interrupt; }

  Note compare_notes() {
    const int step = run_.steps_taken();
    if (run_.communicator().size() > 1 && !disclose_ && !meter_.active() &&
        step % kStepsBetweenNotes != 0 && step < run_.steps()) {
      return {};
    }
    Note note{run_.trouble(), interrupted(), checkpoint_ && checkpoint_->due()};
    run_.communicator().reduce("state of the run", note, std::mem_fn(&Note::merge));
    run_.trouble() = note.trouble;
    return note;
  }

  void look() {
    TrackStep step = meter_.look();
    if (run_.communicator().size() > 1)
      step.decisions = disclose_ ? gather(step.decisions) : step.decisions.first(0);
    if (checkpoint_) checkpoint_->record(step);
    if (options_.on_step) options_.on_step(step);
  }

  // Every agent's decisions, on the leader.
  std::span<const std::span<const double>> gather(std::span<const std::span<const double>> own) {
    std::vector<std::vector<double>> agents;
    for (std::size_t k = 0; k < own.size(); ++k) {
      const std::size_t count = run_.kinds()[k].costs.agents;
      for (std::size_t lane = 0; lane < count; ++lane) {
        std::vector<double>& x = agents.emplace_back();
        for (std::size_t at = lane; at < own[k].size(); at += count) x.push_back(own[k][at]);
      }
    }
    agents = run_.communicator().collect("decision", std::move(agents));
    if (!run_.communicator().leads()) return {};
    gathered_.resize(own.size());
    for (std::size_t k = 0; k < gathered_.size(); ++k) {
      const tracking::Costs& costs = run_.kinds()[k].costs;
      const std::size_t count = problem_.kinds[k].agents.rows;
      gathered_[k].resize(costs.n * count);
      for (std::size_t at = 0; at < gathered_[k].size(); ++at)
        gathered_[k][at] = agents[costs.roll.first + at % count].at(at / count);
    }
    spans_.assign(gathered_.begin(), gathered_.end());
    return spans_;
  }

  const TrackingProblem& problem_;
  const TrackOptions& options_;
  bool disclose_;
  Threads threads_;
  network::NetworkRun run_;
  tracking::RegretMeter meter_;
  std::optional<tracking::Checkpoint> checkpoint_;
  std::vector<std::vector<double>> gathered_;
  std::vector<std::span<const double>> spans_;
};

}  // namespace

TrackSummary tracking::track(const TrackingProblem& problem, const TrackOptions& options,
                             Placement placement, bool disclose) {
  if (problem.is_live())
    fail("", "this problem takes ratings or parameters from outside. Run it with a Tracker.");
  return Run(problem, options, std::move(placement), disclose).finish();
}

TrackSummary track(const TrackingProblem& problem, const TrackOptions& options) {
  return tracking::track(problem, options, {}, options.checkpoint.replay);
}

}  // namespace covey
