#include "track/regret_meter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "track/state/state_envelope.h"

namespace covey::tracking {

namespace {

// Unless it is asked for, the optimum may take about as long as the run's own steps. Work is
// counted in evaluations of the costs: so many for a round, and so many more for a step's
// learning...
constexpr double kRoundWork = 4;
constexpr double kFitWork = 50;
constexpr double kTrainingWork = 10'000;
// ...and beside that, this many evaluations of one component, which take a fraction of a second.
constexpr double kFreeWork = 5e6;

}  // namespace

RegretMeter::RegretMeter(network::NetworkRun& run, std::optional<bool> wanted)
    : run_(run), insists_(wanted == true) {
  // Between ranks, it would pass sums of the agents' costs.
  if (!wanted.value_or(run.communicator().size() == 1)) return;
  if (run.has_limits()) {
    if (insists_)
      message_ =
          "No regret is reported under a hard limit. The residual says how far off the run is.";
    return;
  }
  std::vector<std::span<const double>> start;
  for (const network::Kind& kind : run.kinds())
    start.push_back(kind.block ? kind.block->decisions() : std::span<const double>());
  optimum_ = std::make_unique<tracking::Optimum>(run.contexts(), start, run.communicator());
  if (run.method() == TrackMethod::kDefault) return;
  no_bound_ = run.communicator().size() > 1 ? "it needs all the agents' costs in one process"
                                            : tracking::RegretBounder::why_not(run.contexts());
  if (no_bound_.empty()) {
    bounder_ = std::make_unique<tracking::RegretBounder>(
        run.contexts()[0], run.graph(), dynamic_cast<const GradientBlock&>(*run.kinds()[0].block));
  }
}

double RegretMeter::budget() const {
  if (insists_) return kInfinity;
  double components = 0;
  double work = kFreeWork;
  for (const network::Kind& kind : run_.kinds()) {
    const auto own = static_cast<double>(kind.costs.agents * (kind.costs.n + kind.costs.m));
    const double learning = kind.asking.user.learner == Learner::kMlp ? kTrainingWork : kFitWork;
    components += own;
    work += own * (kRoundWork * run_.rounds_taken() +
                   (kind.asking.learns() ? learning * run_.steps_taken() : 0));
  }
  return work / components;
}

TrackStep RegretMeter::look() {
  TrackStep step{run_.steps_taken(), run_.decisions()};
  const auto comparison =
      optimum_ ? optimum_->compare(step.step, step.decisions, budget()) : std::nullopt;
  if (comparison) {
    step.regret = comparison->regret;
    if (comparison->size > 0) step.relative_error = comparison->distance / comparison->size;
    if (step.step > 0) regret_ += comparison->regret;
    if (bounder_) bounder_->record(*optimum_);
  } else if (optimum_) {
    message_ = optimum_->evaluations() > budget()
                   ? "No regret is reported, as finding each step's optimum would take longer than "
                     "the run. Set `regret` to have it."
                   : fmt::format(
                         "No regret is reported: the optimum of step {} was not found. The cost "
                         "must be smooth "
                         "and bounded below for that.",
                         step.step);
    optimum_.reset();
  }
  error_ = step.relative_error;
  return step;
}

void RegretMeter::add_to(TrackSummary& summary) const {
  if (!message_.empty()) summary.message += (summary.message.empty() ? "" : " ") + message_;
  if (!optimum_) return;
  summary.regret = regret_;
  summary.average_regret = regret_ / std::max(1, summary.steps);
  summary.relative_error = error_;
  summary.regret_bound = bounder_ ? bounder_->finish() : RegretBound{{}, {}, no_bound_};
}

// Format 1 has no record of a function, but it has the distance to that function's optimum.
void RegretMeter::check_functions() {
  constexpr double kSameError = 1e-3;  // Far above what the search for an optimum leaves.
  const auto calls = [](const network::Kind& kind) { return kind.costs.has_functions(true); };
  if (!optimum_ || !error_ || run_.diverged() || std::ranges::none_of(run_.kinds(), calls)) return;
  const auto now = optimum_->compare(run_.steps_taken(), run_.decisions(), kInfinity);
  if (now &&
      std::abs(now->distance - *error_ * now->size) > kSameError * (now->size + now->distance))
    network::fail_as_foreign("", network::kAnotherFunction);
}

// A part that only one of the two runs has is dropped: it would not cover every step.
void RegretMeter::keep(Archive& archive, int format) {
  const bool wanted = active();
  const auto keep_part = [&](std::string_view name, auto& part) {
    std::optional<Bytes> bytes;
    if (part && !archive.reads()) bytes = pack(*part);
    archive(name, bytes);
    if (!bytes) part.reset();
    if (!part || !bytes || !archive.reads()) return;
    Archive in(*bytes);
    in(name, *part);
  };
  keep_part("optimum", optimum_);
  keep_part("bounder", bounder_);
  archive("message", message_)("no_bound", no_bound_)("regret", regret_)("error", error_);
  double evaluations = optimum_ ? optimum_->evaluations() : 0;
  if (format > 1) archive("evaluations", evaluations);
  if (optimum_) optimum_->evaluations() = evaluations;
  if (format == 1) check_functions();
  if (run_.method() == TrackMethod::kDefault) no_bound_.clear();
  if (wanted && !active() && message_.empty())
    message_ = "No regret is reported: the run that wrote the checkpoint did not measure it.";
}

}  // namespace covey::tracking
