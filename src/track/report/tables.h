#pragma once

#include <optional>

#include "page/csv.h"
#include "track/report/recorder.h"

namespace covey::report {

// The tables in a result folder of `track`, which grow with the run.
class TrackTables {
 public:
  static std::vector<std::string> names();  // All that may be written.

  void record(Folder& folder, const TrackingProblem& problem, const TrackStep& step);
  void finish(Folder& folder, const TrackSummary& summary);

 private:
  std::optional<Components> components_;
  std::optional<Csv> trajectory_, errors_;
};

}  // namespace covey::report
