// What the command line and Python both make of a user's words.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "covey/certify.h"

namespace covey::jobs {

// In the order of SolveMethod.
inline std::vector<std::string> solve_method_names() {
  return {"default", "central", "tightening", "tightening-graph", "primal"};
}

// Every file that a checkpoint may write, which no other output may replace.
inline void add_checkpoint_files(const std::string& file,
                                 std::vector<std::filesystem::path>& files) {
  for (const char* suffix : {"", ".steps", ".next", ".draft", ".lock"})
    files.emplace_back(file + suffix);
}

// A question about samples, in which the counts that its bound does not use may be left out.
struct Counts {
  std::optional<std::int64_t> continuous, rows;
  std::optional<double> log_combinations;
  std::optional<std::int64_t> agents, samples;
};

inline SamplesSummary count_samples(const Counts& counts, const CertificateOptions& options) {
  const auto& [continuous, rows, log_combinations, agents, samples] = counts;
  // A count left out must not quietly make the problem look simpler than it is.
  const bool by_rows = options.bound == Bound::kRhs || options.bound == Bound::kPosterior;
  const bool complete = options.bound == Bound::kFinite ? log_combinations.has_value()
                                                        : rows && (by_rows || continuous);
  if (!complete && options.bound != Bound::kHoldout && !(continuous == 0 && log_combinations)) {
    fail("", "a count is missing. Give `continuous`, `rows` and `combinations`, or a fleet.");
  }
  const Complexity complexity{continuous.value_or(0), rows.value_or(0),
                              log_combinations.value_or(0)};
  SamplesSummary summary = covey::count_samples({complexity, agents.value_or(1), samples, options});
  if (!continuous) summary.comparison = {summary.answer};
  return summary;
}

}  // namespace covey::jobs
