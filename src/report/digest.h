#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "covey/certify.h"
#include "covey/solve.h"
#include "covey/track.h"
#include "report/chart.h"

namespace covey::report {

// A result in words, for the terminal and the page alike.
struct Digest {
  using Rows = report::Rows;

  std::string answer;
  Rows facts{};                      // A label and a value each.
  Rows table{};                      // Under its header.
  std::vector<std::string> notes{};  // One that starts with "  - " is an item of a list.

  // For the page only, which shows these first and then the above as its details.
  std::string command = "covey";
  bool usable = true;
  std::vector<std::string> lead{};  // Under the answer. A note that is also here is not repeated.
  Rows highlights{};                // A few facts, in large type.
  std::vector<Figure> figures{};
};

Digest digest(const SolveSummary& summary);
Digest digest(const CertifySummary& summary);
Digest digest(const SamplesSummary& summary);
Digest digest(const TrackSummary& summary);

std::string to_text(const Digest& digest);
std::string to_html(const Digest& digest);

// The names that users see and type.
std::string_view name(SolveStatus status);
std::string_view name(StoppedBy reason);
std::string_view name(CertifyStatus status);
std::string_view name(TrackStatus status);
std::string_view name(Learner learner);
std::string_view name(Bound bound);
std::string_view name(Datasets datasets);
std::string learners(const TrackSummary& summary);  // One for each kind.

}  // namespace covey::report
