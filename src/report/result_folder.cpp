#include <algorithm>
#include <cmath>

#include "covey/report.h"
#include "report/csv.h"
#include "report/track_recorder.h"

namespace covey {
namespace {

using report::Components;
using report::Csv;

constexpr auto kPlan = "plan.csv";
constexpr auto kPrices = "multipliers.csv";
constexpr auto kRounds = "rounds.csv";
constexpr auto kTrajectory = "trajectory.csv";
constexpr auto kErrors = "errors.csv";
constexpr auto kLearned = "learned.csv";

std::vector<std::string> file_names(ResultFolder::Job job) {
  if (job == ResultFolder::Job::kSolve) return {kPlan, kPrices, kRounds};
  if (job == ResultFolder::Job::kTrack) return {kTrajectory, kErrors, kLearned};
  return {};
}

void write_plan(report::Folder& folder, const Fleet& fleet, const Plan& plan) {
  Csv csv(folder, kPlan, {"agent", "variable", "value"});
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Agent& agent = fleet.agents[i];
    for (std::size_t k = 0; k < plan[i].size(); ++k)
      csv.row(agent.name, agent.model.variables[k].name, plan[i][k]);
  }
  csv.finish();
}

void write_prices(report::Folder& folder, const Fleet& fleet, const std::vector<double>& prices) {
  Csv csv(folder, kPrices, {"row", "price"});
  for (std::size_t j = 0; j < prices.size(); ++j) csv.row(fleet.limits[j].name, prices[j]);
  csv.finish();
}

void write_rounds(report::Folder& folder, const std::vector<SolveProgress>& history) {
  Csv csv(folder, kRounds, {"round", "objective", "bound"});
  for (const SolveProgress& round : history) csv.row(round.rounds, round.objective, round.bound);
  csv.finish();
}

void write_learned(report::Folder& folder, const std::vector<LearnedCurve>& curves) {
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

struct ResultFolder::State {
  report::Folder folder;
  TrackRecorder recorder{};
  std::optional<Components> components{};
  std::optional<Csv> trajectory{}, errors{};
};

ResultFolder::ResultFolder(const std::filesystem::path& folder, Job job,
                           const std::vector<std::filesystem::path>& inputs)
    : state_(new State{{folder, file_names(job), inputs}}) {}

ResultFolder::~ResultFolder() = default;

void ResultFolder::write(const Fleet& fleet, const SolveSummary& summary) {
  const std::string page = to_html(fleet, summary);
  if (summary.objective) write_plan(state_->folder, fleet, summary.plan);
  if (!summary.prices.empty()) write_prices(state_->folder, fleet, summary.prices);
  if (!summary.history.empty()) write_rounds(state_->folder, summary.history);
  state_->folder.commit(page, to_json(summary));
}

void ResultFolder::write(const CertifySummary& summary) {
  state_->folder.commit(to_html(summary), to_json(summary));
}

void ResultFolder::write(const SamplesSummary& summary) {
  state_->folder.commit(to_html(summary), to_json(summary));
}

void ResultFolder::record(const TrackingProblem& problem, const TrackStep& step) {
  auto& [folder, recorder, components, trajectory, errors] = *state_;
  if (!components || !trajectory) {
    std::vector<std::string> header = components.emplace(problem).names;
    header.insert(header.begin(), {"step", "agent"});
    trajectory.emplace(folder, kTrajectory, header);
    if (step.regret)
      errors.emplace(folder, kErrors, std::vector<std::string>{"step", "relative_error", "regret"});
  }
  recorder.record(problem, step);
  write_step(*trajectory, *components, step);
  if (errors && step.regret) errors->row(step.step, step.relative_error, step.regret);
}

void ResultFolder::write(const TrackSummary& summary) { write(summary, state_->recorder); }

void ResultFolder::write(const TrackSummary& summary, const TrackRecorder& recorder) {
  report::Folder& folder = state_->folder;
  if (state_->trajectory) state_->trajectory->finish();
  if (state_->errors) state_->errors->finish();
  if (summary.status == TrackStatus::kDiverged) folder.discard(kTrajectory);
  if (!summary.regret) folder.discard(kErrors);
  if (!summary.learned.empty()) write_learned(folder, summary.learned);
  folder.commit(to_html(summary, recorder), to_json(summary));
}

}  // namespace covey
