#include "track/report/tables.h"

#include <cmath>

namespace covey::report {
namespace {

constexpr auto kTrajectory = "trajectory.csv";
constexpr auto kErrors = "errors.csv";
constexpr auto kLearned = "learned.csv";

void write_learned(Folder& folder, const std::vector<LearnedCurve>& curves) {
  folder.keep_private(kLearned);
  folder.keep_private(Folder::kReport);  // It draws them.
  Csv csv(folder, kLearned, {"agent", "component", "value", "learned", "truth"});
  for (const LearnedCurve& curve : curves) {
    for (std::size_t p = 0; p < curve.at.size(); ++p) {
      csv.row(curve.agent, curve.component, curve.at[p], curve.learned[p],
              curve.truth.empty() ? std::nan("") : curve.truth[p]);
    }
  }
  csv.finish();
}

void write_step(Csv& csv, const Components& components, const TrackStep& step) {
  std::size_t agent = 0;
  for (std::size_t k = 0; k < components.agents.size(); ++k) {
    const std::span<const double> decisions = step.decisions[k];
    for (std::size_t i = 0; i < components.agents[k]; ++i, ++agent) {
      if (std::isnan(decisions[i])) continue;  // It has left, or not yet joined.
      csv.cell(step.step);
      csv.cell(agent);
      for (const std::size_t start : components.starts[k])
        csv.cell(start == Components::kAbsent ? std::nan("") : decisions[start + i]);
      csv.end_row();
    }
  }
}

}  // namespace

std::vector<std::string> TrackTables::names() { return {kTrajectory, kErrors, kLearned}; }

void TrackTables::record(Folder& folder, const TrackingProblem& problem, const TrackStep& step) {
  if (!components_ || !trajectory_) {
    std::vector<std::string> header = components_.emplace(problem).names;
    header.insert(header.begin(), {"step", "agent"});
    trajectory_.emplace(folder, kTrajectory, header);
    if (step.regret)
      errors_.emplace(folder, kErrors,
                      std::vector<std::string>{"step", "relative_error", "regret"});
  }
  write_step(*trajectory_, *components_, step);
  if (errors_ && step.regret) errors_->row(step.step, step.relative_error, step.regret);
}

void TrackTables::finish(Folder& folder, const TrackSummary& summary) {
  if (trajectory_) trajectory_->finish();
  if (errors_) errors_->finish();
  if (summary.status == TrackStatus::kDiverged) folder.discard(kTrajectory);
  if (!summary.regret) folder.discard(kErrors);
  if (!summary.learned.empty()) write_learned(folder, summary.learned);
}

}  // namespace covey::report
