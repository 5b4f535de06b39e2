#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "covey/tracking_problem.h"
#include "formats/sheet.h"

namespace covey::io {

// A log with the columns agent, each decision, perhaps each aggregate, and rating (or vote).
std::vector<PastRating> read_history(const Sheet& sheet, const AgentKind& kind);

// "more", "fine" or "less", as +1, 0 or −1.
std::optional<double> parse_vote(std::string_view word);

}  // namespace covey::io
