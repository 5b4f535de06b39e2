// Results as text, JSON, pages and files. docs/reference.md lists the keys and columns.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "covey/certify.h"
#include "covey/solve.h"
#include "covey/track.h"

namespace covey {

std::string to_text(const SolveSummary& summary);
std::string to_text(const CertifySummary& summary);
std::string to_text(const SamplesSummary& summary);
std::string to_text(const TrackSummary& summary);

std::string to_json(const SolveSummary& summary);
std::string to_json(const CertifySummary& summary);
std::string to_json(const SamplesSummary& summary);
std::string to_json(const TrackSummary& summary);

// Keeps what a tracking run's charts need, in memory that grows with neither its agents nor its
// steps. Call record() from TrackOptions::on_step. It holds no reference to the problem.
class TrackRecorder {
 public:
  struct Data;

  TrackRecorder();
  ~TrackRecorder();
  TrackRecorder(TrackRecorder&&) noexcept;
  TrackRecorder& operator=(TrackRecorder&&) noexcept;

  void record(const TrackingProblem& problem, const TrackStep& step);  // Step 0 starts anew.

 private:
  friend std::string to_html(const TrackSummary& summary, const TrackRecorder& recorder);

  std::unique_ptr<Data> data_;
};

// report.html: one page that needs no other file and no network. See docs/reports.md.
std::string to_html(const Fleet& fleet, const SolveSummary& summary);
std::string to_html(const CertifySummary& summary);
std::string to_html(const SamplesSummary& summary);
// With a recorder that saw no step, the page has no charts over time.
std::string to_html(const TrackSummary& summary, const TrackRecorder& recorder);

// A folder for one run's results. Files appear only when a write() has succeeded in full; if none
// is called, the folder is left as it was. Everything here throws InputError.
class ResultFolder {
 public:
  // kSummaryOnly is kCertify or kSamples, as write() will show.
  enum class Job { kSolve, kTrack, kSummaryOnly, kCertify, kSamples };

  // Checks at once that the folder can be written, and that no result will replace an input, a file
  // that covey did not write, or another job's result. Other runs into it wait for this one.
  ResultFolder(const std::filesystem::path& folder, Job job,
               const std::vector<std::filesystem::path>& inputs);
  ~ResultFolder();
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  void write(const Fleet& fleet, const SolveSummary& summary);
  void write(const CertifySummary& summary);
  void write(const SamplesSummary& summary);

  // Call record() from TrackOptions::on_step, then write().
  void record(const TrackingProblem& problem, const TrackStep& step);
  void write(const TrackSummary& summary);
  // For a run that is already over. Without record(), there is no trajectory.csv or errors.csv.
  void write(const TrackSummary& summary, const TrackRecorder& recorder);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace covey
