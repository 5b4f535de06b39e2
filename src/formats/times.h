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

// The same for a row of a frame's times.
std::optional<Stamp> stamp_at(const Frame::Column& times, std::size_t row);

// Seconds ahead of UTC, from Z, UTC, GMT+1 or -03:30.
std::optional<int> parse_offset(std::string_view text);

// Seconds since midnight, from 23:00 or 11 PM.
std::optional<int> parse_time_of_day(std::string_view text);

using Stamps = std::vector<std::optional<Stamp>>;

// Whether a column's dates have the day first. Its own sheet's dates decide; then `day_first`; then
// those of other sheets that are written alike. Throws InputError if it matters and is in doubt.
std::optional<bool> find_date_order(const Sheet& sheet, int column, std::optional<bool> day_first,
                                    const std::vector<const Sheet*>& others = {});

// 2019-12-31T23:00, with the seconds if there are any, and the offset if there is one.
std::string to_text(const Stamp& stamp);

}  // namespace covey::io
