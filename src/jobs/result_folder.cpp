#include "covey/report.h"
#include "solve/report/tables.h"
#include "track/report/tables.h"

namespace covey {
namespace {

void claim(report::Folder& folder, ResultFolder::Job job) {
  using Job = ResultFolder::Job;
  if (job == Job::kSolve) folder.claim("solve", report::solve_table_names(folder.inputs()));
  if (job == Job::kTrack) folder.claim("track", report::TrackTables::names());
  if (job == Job::kCertify) folder.claim("certify", {});
  if (job == Job::kSamples) folder.claim("samples", {});
}

}  // namespace

struct ResultFolder::State {
  report::Folder folder;
  TrackRecorder recorder{};
  report::TrackTables tables{};
};

ResultFolder::ResultFolder(const std::filesystem::path& folder, Job job,
                           const std::vector<std::filesystem::path>& inputs)
    : state_(new State{{folder, inputs}}) {
  claim(state_->folder, job);
}

ResultFolder::~ResultFolder() = default;

void ResultFolder::write(const Fleet& fleet, const SolveSummary& summary) {
  const std::string page = to_html(fleet, summary);
  report::write_tables(state_->folder, fleet, summary);
  state_->folder.commit(page, to_json(summary));
}

void ResultFolder::write(const CertifySummary& summary) {
  claim(state_->folder, Job::kCertify);
  state_->folder.commit(to_html(summary), to_json(summary));
}

void ResultFolder::write(const SamplesSummary& summary) {
  claim(state_->folder, Job::kSamples);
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
