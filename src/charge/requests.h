// What the command line and Python both make of a user's words about charging.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "covey/charging.h"
#include "formats/times.h"

namespace covey::charging {

// In the order of Files::day_first: false, then true.
inline std::vector<std::string> date_order_names() { return {"month-first", "day-first"}; }

// For Options::at.
inline int minute_of_day(const std::string& text, std::string_view place) {
  const std::optional<int> seconds = io::parse_time_of_day(text);
  if (!seconds || *seconds % kSlot != 0)
    fail(place, "{} is not a quarter hour. Write one such as 23:00.", quote(text));
  return *seconds / 60;
}

// Carries over the promises of the plan in `previous`, or else of one in `out`. Either may be
// empty. A rerun into the same folder must not quietly postpone the deadlines that it finds there.
inline void keep_promises(const std::filesystem::path& previous, const std::filesystem::path& out,
                          const Options& options, Problem& problem) {
  const bool named = !previous.empty();
  std::filesystem::path file = named ? previous : out;
  std::error_code error;
  if (is_directory(file, error)) file /= "summary.json";
  if (!named && !exists(file, error)) return;
  std::optional<PlanSummary> earlier = read_plan(file, problem.clock);
  if (!earlier && named)
    fail(file.string(), "this is not a charging plan. Give the folder that `charge plan` wrote.");
  if (!earlier) return;
  const auto carry = named ? carry_over : supersede;
  carry(*earlier, problem, options);
}

}  // namespace covey::charging
