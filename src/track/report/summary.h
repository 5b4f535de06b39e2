// The result of `track` in words.
#pragma once

#include "covey/track.h"
#include "risk/report/summary.h"

namespace covey::report {

ReportContent content(const TrackSummary& summary);

// The names that users see and type.
std::string_view name(TrackStatus status);
std::string_view name(Learner learner);
std::string distance(double share);  // In percent, with no more digits than are known.
std::string learners(const TrackSummary& summary);  // One for each kind.

}  // namespace covey::report
