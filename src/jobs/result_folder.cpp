#include "covey/report.h"
#include "solve/report/tables.h"
#include "track/report/tables.h"

namespace covey {
namespace {

std::vector<std::string> file_names(ResultFolder::Job job,
                                    const std::vector<std::filesystem::path>& inputs) {
  if (job == ResultFolder::Job::kSolve) return report::solve_table_names(inputs);
  if (job == ResultFolder::Job::kTrack) return report::TrackTables::names();
  return {};
}

}  // namespace

struct ResultFolder::State {
  report::Folder folder;
  TrackRecorder recorder{};
  report::TrackTables tables{};
};

ResultFolder::ResultFolder(const std::filesystem::path& folder, Job job,
                           const std::vector<std::filesystem::path>& inputs)
    : state_(new State{{folder, file_names(job, inputs), inputs}}) {}

ResultFolder::~ResultFolder() = default;

void ResultFolder::write(const Fleet& fleet, const SolveSummary& summary) {
  const std::string page = to_html(fleet, summary);
  report::write_tables(state_->folder, fleet, summary);
  state_->folder.commit(page, to_json(summary));
}

void ResultFolder::write(const CertifySummary& summary) {
  state_->folder.commit(to_html(summary), to_json(summary));
}

void ResultFolder::write(const SamplesSummary& summary) {
  state_->folder.commit(to_html(summary), to_json(summary));
}

void ResultFolder::record(const TrackingProblem& problem, const TrackStep& step) {
  state_->recorder.record(problem, step);
  state_->tables.record(state_->folder, problem, step);
}

void ResultFolder::write(const TrackSummary& summary) { write(summary, state_->recorder); }

void ResultFolder::write(const TrackSummary& summary, const TrackRecorder& recorder) {
  state_->tables.finish(state_->folder, summary);
  state_->folder.commit(to_html(summary, recorder), to_json(summary));
}

}  // namespace covey
