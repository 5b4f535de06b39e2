// Markets number the hours or periods of a day from midnight. On the day that the clock changes
// there are then 23 or 25 hours, and a number is no longer what the clock shows.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "covey/charging.h"
#include "formats/times.h"

namespace covey::charging {

// From 1 to 100, the quarter hours of the longest day.
std::optional<int> parse_period(std::string_view cell);

// The seconds in a period, if the highest number shows that they are half or quarter hours.
std::optional<Time> period_length(const io::Sheet& sheet, int column);

// Each stamp is its row's midnight, in `days`, plus the start of its period. Moves those of a day
// that was counted through a change of the clock to what the clock showed. Throws InputError if
// that needs a zone and there is none.
void follow_clock_changes(const io::Sheet& sheet, const std::vector<Time>& days, const Clock* zone,
                          io::Stamps& stamps);

}  // namespace covey::charging
