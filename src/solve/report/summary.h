// The result of `solve` in words.
#pragma once

#include "covey/solve.h"
#include "risk/report/summary.h"

namespace covey::report {

ReportContent content(const SolveSummary& summary);

// The names that users see and type.
std::string_view name(SolveStatus status);
std::string_view name(StoppedBy reason);

}  // namespace covey::report
