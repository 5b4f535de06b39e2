#include "charge/files/site_clock.h"

#include <algorithm>

#include "base/fail.h"
#include "charge/clock.h"

namespace covey::charging {
namespace {

constexpr auto kCure = "Name the site's time zone, as in --zone Europe/Oslo";

enum class Style { kNone, kPlain, kUtc, kOffsets };

template <class Visit>
void for_each_stamp(const FileTimes& file, Visit visit) {
  for (const io::Stamps& column : file.columns) {
    for (const std::optional<io::Stamp>& stamp : column) {
      if (stamp) visit(*stamp);
    }
  }
}

Style style_of(const FileTimes& file) {
  Style style = Style::kNone;
  for_each_stamp(file, [&](const io::Stamp& stamp) {
    const Style offset = stamp.ahead == 0 ? Style::kUtc : Style::kOffsets;
    style = std::max(style, stamp.ahead ? offset : Style::kPlain);
  });
  return style;
}

// Evenly spaced prices in local time skip an hour, or repeat one, when the clock changes.
Clock clock_from_hours(const FileTimes& prices) {
  std::vector<Time> walls;
  for_each_stamp(prices, [&](const io::Stamp& stamp) { walls.push_back(stamp.wall); });
  std::ranges::sort(walls);
  Clock clock{{{0, 0}}, false};
  for (std::size_t k = 2; k < walls.size(); ++k) {
    const Time step = walls[k - 1] - walls[k - 2];
    if (step == 0 || step > kHour) continue;
    const int ahead = clock.changes.back().ahead;
    const Time due = walls[k - 1] + step;
    if (due - ahead < clock.changes.back().from + kDay || !may_change(due)) continue;
    if (walls[k] == due + kHour) {
      clock.changes.push_back({due - ahead, ahead + static_cast<int>(kHour)});
    } else if (walls[k] == due && k + 1 < walls.size() && walls[k + 1] == due) {
      clock.changes.push_back({due + kHour - ahead, ahead - static_cast<int>(kHour)});
    }
  }
  return clock;
}

struct Reading {
  Time time = 0;
  int ahead = 0;
  const FileTimes* file = nullptr;
};

// Each offset is taken to hold from the first time that shows it.
Clock clock_from_offsets(std::vector<Reading>& readings) {
  std::ranges::sort(readings, {}, &Reading::time);
  constexpr Time kShortestSeason = 7 * kDay;  // No clock changes twice in less.
  Clock clock{{}, true};
  for (const auto& [time, ahead, file] : readings) {
    if (!clock.changes.empty() && ahead == clock.changes.back().ahead) continue;
    if (clock.changes.size() > 1 && time < clock.changes.back().from + kShortestSeason) {
      fail(file->source, "the offsets from UTC go to and fro around {}, as no one clock does. {}.",
           io::to_text({time + ahead, ahead}), kCure);
    }
    const Time after = clock.changes.empty() ? 0 : clock.changes.back().from + 1;
    clock.changes.push_back({std::max(time, after), ahead});
  }
  return clock;
}

}  // namespace

Clock find_clock(const FileTimes& prices, const FileTimes& history,
                 std::span<const FileTimes* const> others, std::vector<std::string>& warnings) {
  std::vector<const FileTimes*> files{&prices, &history};
  files.insert(files.end(), others.begin(), others.end());
  std::vector<Style> styles(files.size());
  std::ranges::transform(files, styles.begin(), [](auto* file) { return style_of(*file); });
  const auto first = [&](Style style) -> const FileTimes* {
    const auto found = std::ranges::find(styles, style);
    return found == styles.end() ? nullptr : files[found - styles.begin()];
  };
  const FileTimes* const utc = first(Style::kUtc);
  const FileTimes* const plain = first(Style::kPlain);
  if (utc && plain && (styles[0] == Style::kPlain || !first(Style::kOffsets))) {
    fail(utc->source, "these times are in UTC, and those in {} are local. {}.", plain->source,
         kCure);
  }
  if (styles[0] == Style::kPlain) return clock_from_hours(prices);
  if (styles[0] == Style::kNone && !utc && !first(Style::kOffsets)) return {};

  std::vector<Reading> readings;
  for (std::size_t f = 0; f < files.size(); ++f) {
    if (styles[f] != Style::kOffsets) continue;
    for_each_stamp(*files[f], [&](const io::Stamp& stamp) {
      if (stamp.ahead) readings.push_back({stamp.wall - *stamp.ahead, *stamp.ahead, files[f]});
    });
  }
  if (readings.empty()) {
    warnings.push_back(fmt::format(
        "Every time is in UTC, so that is taken for the drivers' clock. {}, if it is not.", kCure));
    return {{}, true};
  }
  Clock clock = clock_from_offsets(readings);
  // A past departure that is read an hour late would make a deadline an hour late.
  if (styles[1] == Style::kUtc) {
    for_each_stamp(history, [&](const io::Stamp& stamp) {
      if (stamp.wall > readings[0].time - kDay && stamp.wall < readings.back().time + kDay) return;
      fail(history.source, "these times are in UTC, and no file shows the local time at {}. {}.",
           io::to_text(stamp), kCure);
    });
  }
  if (styles[0] == Style::kUtc) {
    warnings.push_back(
        fmt::format("The prices are in UTC, so a change of the clock after {} is not foreseen. {}.",
                    clock.text(readings.back().time), kCure));
  }
  return clock;
}

Time instant_of(const io::Stamp& stamp, const Clock& clock) {
  return stamp.ahead && clock.absolute ? stamp.wall - *stamp.ahead : clock.instant(stamp.wall);
}

}  // namespace covey::charging
