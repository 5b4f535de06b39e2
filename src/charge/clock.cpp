#include "charge/clock.h"

#include <algorithm>
#include <chrono>

#include "base/fail.h"
#include "formats/times.h"

namespace covey::charging {
namespace {

// The change in force. The clock must have one.
std::size_t change_at(const Clock& clock, Time time) {
  const auto next = std::ranges::upper_bound(clock.changes, time, {}, &Clock::Change::from);
  return std::max<std::ptrdiff_t>(1, next - clock.changes.begin()) - 1;
}

// The most that the clock has shown by then: it stands still while an hour is repeated.
Time reached(const Clock& clock, Time time) {
  if (clock.changes.empty()) return time;
  const std::size_t k = change_at(clock, time);
  const Time local = time + clock.changes[k].ahead;
  return k == 0 ? local : std::max(local, clock.changes[k].from + clock.changes[k - 1].ahead - 1);
}

}  // namespace

Time Clock::local(Time time) const {
  return changes.empty() ? time : time + changes[change_at(*this, time)].ahead;
}

Time Clock::instant(Time local) const {
  if (changes.empty()) return local;
  std::size_t k = change_at(*this, local - kDay);
  while (k + 1 < changes.size() && local - changes[k].ahead >= changes[k + 1].from) ++k;
  return k == 0 ? local - changes[0].ahead : std::max(local - changes[k].ahead, changes[k].from);
}

std::string Clock::text(Time time) const {
  const Time wall = local(time);
  return io::to_text({wall, absolute ? std::optional<int>(wall - time) : std::nullopt});
}

Clock zone_clock(const std::string& zone) {
  const std::chrono::time_zone* rules = nullptr;
  try {
    rules = std::chrono::locate_zone(zone);
  } catch (const std::runtime_error&) {
    fail("", "{} is not a time zone. Name one such as Europe/Oslo or UTC.", quote(zone));
  }
  Clock clock{{}, true};
  for (Time time = 0; time < kLastTime;) {
    const auto period = rules->get_info(std::chrono::sys_seconds(std::chrono::seconds(time)));
    const auto ahead = static_cast<int>(round_down(period.offset.count(), kSlot));
    if (time == 0 || ahead != clock.changes.back().ahead) clock.changes.push_back({time, ahead});
    time = std::max(time + kSlot, round_down(period.end.time_since_epoch().count(), kSlot));
  }
  return clock;
}

Time second_instant(const Clock& clock, Time local) {
  const Time first = clock.instant(local);
  const Time second = local - (clock.local(first + kDay) - (first + kDay));
  return clock.local(second) == local ? second : first;
}

bool may_change(Time wall) {
  const std::chrono::sys_days day{std::chrono::days(wall / kDay)};
  const unsigned month{std::chrono::year_month_day(day).month()};
  return std::chrono::weekday(day) == std::chrono::Sunday && wall % kHour == 0 &&
         wall % kDay < kLatestChange && (month == 3 || month == 4 || (month >= 9 && month <= 11));
}

Time next_plan(const Clock& clock, Time time, std::optional<int> at) {
  if (!at) return round_up(time, kSlot);
  return clock.instant(round_up(reached(clock, time - 1) + 1 - 60 * *at, kDay) + 60 * *at);
}

int month_of(const Clock& clock, Time time) {
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(round_down(clock.local(time), kDay) / kDay)));
  return 12 * static_cast<int>(date.year()) + static_cast<int>(unsigned{date.month()}) - 1;
}

std::string hour_text(Time local) {
  return fmt::format("{:02}:{:02}", modulo(local, kDay) / kHour, modulo(local, kHour) / 60);
}

}  // namespace covey::charging
