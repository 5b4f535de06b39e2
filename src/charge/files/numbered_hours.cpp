#include "charge/files/numbered_hours.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "charge/clock.h"
#include "formats/text_file.h"

namespace covey::charging {
namespace {

constexpr Time kShortDay = kDay - kHour;
constexpr Time kLongDay = kDay + kHour;

// The starts of one day's periods, in seconds from its midnight.
using Starts = std::set<Time>;

// How long the day is by its periods, if they follow each other evenly.
std::optional<Time> length_of(const Starts& starts) {
  if (starts.size() < 2) return std::nullopt;
  const Time step = *std::next(starts.begin()) - *starts.begin();
  const Time end = *starts.rbegin() + step;
  if (step > kHour || *starts.begin() + step * std::ssize(starts) != end) return std::nullopt;
  return end;
}

// Some markets call the repeated hour 25, and list it where it happened.
void place_repeated_hours(const std::vector<Time>& days, io::Stamps& stamps) {
  for (std::size_t row = 1; row < stamps.size(); ++row) {
    std::optional<io::Stamp>& stamp = stamps[row];
    const std::optional<io::Stamp>& before = stamps[row - 1];
    if (stamp && before && days[row] == days[row - 1] && stamp->wall - days[row] == kDay &&
        before->wall - days[row] < kLatestChange) {
      stamp = before;
    }
  }
}

}  // namespace

std::optional<int> parse_period(std::string_view cell) {
  const double number = io::parse_number(cell).value_or(0);
  if (!(number >= 1 && number <= double{kLongDay} / kSlot) || static_cast<int>(number) != number)
    return std::nullopt;
  return static_cast<int>(number);
}

std::optional<Time> period_length(const io::Sheet& sheet, int column) {
  int highest = 0;
  for (std::size_t row = 0; row < sheet.rows(); ++row)
    highest = std::max(highest, parse_period(sheet.text(row, column)).value_or(0));
  if (highest * kHour <= kLongDay) return std::nullopt;
  for (const Time length : {2 * kSlot, kSlot}) {
    const Time day = highest * length;
    if (day == kShortDay || day == kDay || day == kLongDay) return length;
  }
  fail(sheet.source(),
       "column {} counts to {}, which shows no day of hours, half hours or quarter hours. Give "
       "whole days, or write times of day as 23:00.",
       quote(sheet.headers()[column]), highest);
}

void follow_clock_changes(const io::Sheet& sheet, const std::vector<Time>& days, const Clock* zone,
                          io::Stamps& stamps) {
  place_repeated_hours(days, stamps);
  std::map<Time, Starts> starts;
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    if (const auto& stamp = stamps[row]) starts[days[row]].insert(stamp->wall - days[row]);
  }
  // A file may also just end an hour before midnight.
  const auto counts_through_a_change = [&](Time day, const Starts& own) {
    if (*own.rbegin() >= kDay) return true;
    return length_of(own) == kShortDay && (own.contains(0) || starts.contains(day + kDay)) &&
           (zone ? zone->instant(day + kDay) - zone->instant(day) == kShortDay
                 : may_change(day) && starts.contains(day + kDay));
  };
  std::set<Time> changed;
  for (const auto& [day, own] : starts) {
    if (counts_through_a_change(day, own)) changed.insert(day);
  }
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    std::optional<io::Stamp>& stamp = stamps[row];
    const Time day = days[row];
    if (!stamp || !changed.contains(day)) continue;
    if (!zone) {
      fail(sheet.place(row),
           "this day has 23 or 25 hours, so the clock changed. Name its time zone, as in --zone "
           "Europe/Madrid.");
    }
    const Time time = zone->instant(day) + stamp->wall - day;
    if (time >= zone->instant(day + kDay)) {
      fail(sheet.place(row),
           "the day is over by this hour, in the time zone that was given. Correct the zone, or "
           "the hours' numbers.");
    }
    stamp = {zone->local(time), static_cast<int>(zone->local(time) - time)};
  }
}

}  // namespace covey::charging
