// Dates and times as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/sheet.h"

namespace covey::io {

struct Stamp {
  std::int64_t wall = 0;       // What is written, as seconds since 1970.
  std::optional<int> ahead{};  // Seconds ahead of UTC, if that is written too.
  bool timed = true;           // False for a date alone, which is read as its midnight.
};

// Absent unless it is a real date from 1970 to 2099. `day_first` decides 01/02/2024; without it,
// such a date is absent too.
std::optional<Stamp> parse_time(std::string_view text, std::optional<bool> day_first = {});

bool looks_like_time(std::string_view text);  // In either order of day and month.

// Seconds since midnight, from 23:00 or 11 PM.
std::optional<int> parse_time_of_day(std::string_view text);

using Stamps = std::vector<std::optional<Stamp>>;

// One for each row of each column. All their cells together decide the order of day and month; if
// they do not, `day_first` does. Throws InputError if the order matters and is in doubt.
std::vector<Stamps> read_times(const Sheet& sheet, const std::vector<int>& columns,
                               std::optional<bool> day_first);

// 2019-12-31T23:00, with the seconds if there are any, and the offset if there is one.
std::string to_text(const Stamp& stamp);

}  // namespace covey::io
