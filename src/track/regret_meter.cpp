#include "track/regret_meter.h"

#include <fmt/format.h>

#include <algorithm>

namespace covey::tracking {

RegretMeter::RegretMeter(network::NetworkRun& run, bool wanted) : run_(run) {
  if (!wanted) return;
  std::vector<std::span<const double>> start;
  for (const network::Kind& kind : run.kinds())
    start.push_back(kind.block ? kind.block->decisions() : std::span<const double>());
  optimum_ = std::make_unique<tracking::Optimum>(run.contexts(), start, run.communicator());
  no_bound_ = run.communicator().size() > 1 ? "it needs all the agents' costs in one process"
                                            : tracking::RegretBounder::why_not(run.contexts());
  if (no_bound_.empty()) {
    bounder_ = std::make_unique<tracking::RegretBounder>(run.contexts()[0], run.graph(),
                                                         *run.kinds()[0].block);
  }
}

TrackStep RegretMeter::look() {
  TrackStep step{run_.steps_taken(), run_.decisions()};
  const auto comparison = optimum_ ? optimum_->compare(step.step, step.decisions) : std::nullopt;
  if (comparison) {
    step.regret = comparison->regret;
    if (comparison->size > 0) step.relative_error = comparison->distance / comparison->size;
    if (step.step > 0) regret_ += comparison->regret;
    if (bounder_) bounder_->record(*optimum_);
  } else if (optimum_) {
    optimum_.reset();
    message_ = fmt::format(
        "No regret is reported: the optimum of step {} was not found. The cost must be smooth "
        "and bounded below for that.",
        step.step);
  }
  error_ = step.relative_error;
  return step;
}

void RegretMeter::add_to(TrackSummary& summary) const {
  summary.message = message_;
  if (!optimum_) return;
  summary.regret = regret_;
  summary.average_regret = regret_ / std::max(1, summary.steps);
  summary.relative_error = error_;
  summary.regret_bound = bounder_ ? bounder_->finish() : RegretBound{{}, {}, no_bound_};
}

// A part that only one of the two runs has is dropped: it would not cover every step.
void RegretMeter::keep(Archive& archive) {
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
  if (wanted && !active() && message_.empty())
    message_ = "No regret is reported: the run that wrote the checkpoint did not measure it.";
}

}  // namespace covey::tracking
