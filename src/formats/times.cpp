#include "formats/times.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace covey::io {
namespace {

constexpr int kHour = 3600;
constexpr int kDay = 24 * kHour;

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

struct Number {
  int value = 0;
  int digits = 0;
};

// Takes things off the front of a text.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(trim(text)) {}

  bool done() const { return rest_.empty(); }

  bool take(std::string_view word) {  // In lower case.
    if (!is_word(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  bool take(char c) {
    if (done() || lower_case(rest_[0]) != c) return false;
    rest_.remove_prefix(1);
    return true;
  }
  // Programs also write the no-break spaces, before AM and PM above all.
  void skip_spaces() {
    while (!done() && !is_digit(rest_[0]) && (take(' ') || take("\u00a0") || take("\u202f"))) {
    }
  }
  Number number(int most_digits) {
    Number number;
    for (; number.digits < most_digits && !done() && is_digit(rest_[0]); rest_.remove_prefix(1))
      number = {10 * number.value + (rest_[0] - '0'), number.digits + 1};
    return number;
  }
  // The position from 1 of a name, whole or cut to three letters; else 0.
  template <std::size_t Size>
  int name(const std::array<std::string_view, Size>& names) {
    if (done() || is_digit(rest_[0])) return 0;
    for (std::size_t k = 0; k < Size; ++k) {
      if (take(names[k]) || take(names[k].substr(0, 3))) return static_cast<int>(k) + 1;
    }
    return 0;
  }
  void skip_date_mark() {
    static_cast<void>(take('-') || take('/') || take('.') || take(','));
    skip_spaces();
  }

 private:
  std::string_view rest_;
};

struct Date {
  int year = 0;
  int month = 0;
  int day = 0;
  bool either_order = false;  // Then it was read with the day first.
};

std::optional<Date> take_date(Cursor& text) {
  if (text.name(kWeekdays) > 0) text.skip_date_mark();
  Date date{0, text.name(kMonths)};
  if (date.month > 0) text.skip_date_mark();
  const Number first = text.number(8);
  if (first.digits == 8)
    return Date{first.value / 10000, first.value / 100 % 100, first.value % 100};
  const bool dashed = Cursor(text).take('-');
  text.skip_date_mark();
  if (date.month == 0) {
    date.month = text.name(kMonths);
    date.either_order = date.month == 0 && first.digits < 4;
    if (date.month == 0) date.month = text.number(2).value;
    text.skip_date_mark();
  }
  const Number last = text.number(4);
  if (first.digits == 4 && last.digits <= 2) return Date{first.value, date.month, last.value};
  // 19-12-31 may as well start with its year.
  const bool short_year = last.digits == 2 && !(dashed && date.either_order);
  if (first.digits > 2 || (last.digits != 4 && !short_year)) return std::nullopt;
  return Date{last.value + (short_year ? 2000 : 0), date.month, first.value, date.either_order};
}

std::optional<int> take_time_of_day(Cursor& text) {
  Number hour = text.number(2);
  const auto next = [&] {
    static_cast<void>(text.take(':') || text.take('.'));
    return text.number(2);
  };
  const Number minute = next();
  const Number second = next();
  if (text.take('.') || text.take(',')) text.number(9);
  text.skip_spaces();
  const bool morning = !text.done() && (text.take("am") || text.take("a.m."));
  if (morning || (!text.done() && (text.take("pm") || text.take("p.m.")))) {
    if (hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (morning ? 0 : 12);
  }
  const int seconds = kHour * hour.value + 60 * minute.value + second.value;
  const bool valid = hour.digits > 0 && minute.digits != 1 && minute.value < 60 &&
                     second.value < 60 && seconds <= kDay;
  return valid ? std::optional(seconds) : std::nullopt;
}

// Leaves what it cannot read.
std::optional<int> take_offset(Cursor& text) {
  text.skip_spaces();
  if (text.done()) return std::nullopt;
  const bool universal = text.take('z') || text.take("utc") || text.take("gmt");
  Cursor rest = text;
  rest.skip_spaces();
  const bool east = rest.take('+');
  if (!east && !rest.take('-')) return universal ? std::optional(0) : std::nullopt;
  rest.skip_spaces();
  const Number hours = rest.number(2);
  rest.take(':');
  const int minutes = rest.number(2).value;
  if (hours.digits == 0 || hours.value > 14 || minutes > 45 || minutes % 15 != 0)
    return std::nullopt;
  text = rest;
  return (east ? 1 : -1) * (kHour * hours.value + 60 * minutes);
}

// Rows whose dates can be read in only one order, or in both to different effect.
struct Witnesses {
  using Cell = std::pair<std::size_t, std::string_view>;
  std::optional<Cell> day_first, month_first, either;

  // With a `mark`, only dates that have it between their parts.
  void hear(const Sheet& sheet, int column, char mark = 0) {
    if (sheet.times(column)) return;
    for (std::size_t row = 0; row < sheet.rows(); ++row) {
      const std::string_view cell = sheet.text(row, column);
      if (cell.size() < 6 || (cell[4] == '-' && is_digit(cell[2]) && is_digit(cell[1]))) continue;
      Cursor text(cell);
      const std::optional<Date> date = take_date(text);
      if (!date || !date->either_order || date->day == date->month) continue;
      const auto [low, high] = std::minmax(date->day, date->month);
      if (low < 1 || low > 12 || high > 31 || (mark != 0 && mark_of(cell) != mark)) continue;
      auto& otherwise = date->month > 12 ? month_first : either;
      auto& witness = date->day > 12 ? day_first : otherwise;
      if (!witness) witness = {row, cell};
    }
  }

  static char mark_of(std::string_view cell) {
    const std::size_t at = cell.find_first_of("./-");
    return at == std::string_view::npos ? ' ' : cell[at];
  }
};

}  // namespace

std::optional<Stamp> parse_time(std::string_view text, std::optional<bool> day_first) {
  Cursor cursor(text);
  std::optional<Date> date = take_date(cursor);
  if (!date || date->year < 1970 || date->year > 2099) return std::nullopt;
  if (date->either_order && date->day != date->month) {
    if (!day_first && date->day <= 12 && date->month <= 12) return std::nullopt;
    if (!day_first.value_or(date->month <= 12)) std::swap(date->day, date->month);
  }
  const auto day = std::chrono::year(date->year) / date->month / date->day;
  if (!day.ok()) return std::nullopt;
  Stamp stamp{std::int64_t{kDay} * std::chrono::sys_days(day).time_since_epoch().count(),
              std::nullopt, !cursor.done()};
  if (!stamp.timed) return stamp;
  static_cast<void>(cursor.take('t') || cursor.take(','));
  cursor.skip_spaces();
  const std::optional<int> seconds = take_time_of_day(cursor);
  stamp.ahead = take_offset(cursor);
  if (!seconds || !cursor.done()) return std::nullopt;
  stamp.wall += *seconds;
  return stamp;
}

std::optional<Stamp> stamp_at(const Frame::Column& times, std::size_t row) {
  constexpr auto kEnd = std::chrono::sys_days(std::chrono::year(2100) / 1 / 1).time_since_epoch();
  const double wall = times.values[row];
  if (!(wall >= 0 && wall < static_cast<double>(kEnd.count()) * kDay)) return std::nullopt;
  Stamp stamp{static_cast<std::int64_t>(wall)};
  if (times.ahead.empty()) return stamp;
  // As in text, an offset is whole quarter hours.
  const double ahead = times.ahead[row];
  if (!(std::abs(ahead) < 15 * kHour) || static_cast<int>(ahead) % (kHour / 4) != 0)
    return std::nullopt;
  stamp.ahead = static_cast<int>(ahead);
  return stamp;
}

std::optional<int> parse_offset(std::string_view text) {
  Cursor cursor(text);
  const std::optional<int> ahead = take_offset(cursor);
  return cursor.done() ? ahead : std::nullopt;
}

std::optional<int> parse_time_of_day(std::string_view text) {
  Cursor cursor(text);
  const std::optional<int> seconds = take_time_of_day(cursor);
  return seconds && cursor.done() ? std::optional(*seconds % kDay) : std::nullopt;
}

std::optional<bool> find_date_order(const Sheet& sheet, int column, std::optional<bool> day_first,
                                    const std::vector<const Sheet*>& others) {
  Witnesses seen;
  seen.hear(sheet, column);
  if (seen.day_first && seen.month_first) {
    fail(sheet.place(seen.day_first->first),
         "{} has its day first, but {} at {} has its month first. Write every date as 2019-12-31.",
         quote(seen.day_first->second), quote(seen.month_first->second),
         sheet.place(seen.month_first->first));
  }
  if (seen.day_first || seen.month_first) return seen.day_first.has_value();
  if (!seen.either) return day_first;
  const auto shown_by = [&, mark = Witnesses::mark_of(seen.either->second)](const auto& sheets) {
    Witnesses all;
    for (const Sheet* other : sheets) {
      for (int c = 0; c < std::ssize(other->headers()); ++c) all.hear(*other, c, mark);
    }
    const bool agreed = all.day_first.has_value() != all.month_first.has_value();
    return agreed ? std::optional(all.day_first.has_value()) : std::nullopt;
  };
  if (const std::optional<bool> own = shown_by(std::array{&sheet})) return own;
  if (!day_first) day_first = shown_by(others);
  if (!day_first) {
    fail(sheet.place(seen.either->first),
         "{} may have its day or its month first, and no date that is written like it shows which. "
         "Give --dates day-first or --dates month-first, or write dates as 2019-12-31.",
         quote(seen.either->second));
  }
  return day_first;
}

std::string to_text(const Stamp& stamp) {
  const std::chrono::sys_seconds time{std::chrono::seconds(stamp.wall)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const auto seconds = (time - midnight).count();
  std::string text =
      fmt::format("{}-{:02}-{:02}T{:02}:{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                  seconds / kHour, seconds / 60 % 60);
  if (seconds % 60 != 0) text += fmt::format(":{:02}", seconds % 60);
  if (!stamp.ahead) return text;
  const int minutes = std::abs(*stamp.ahead) / 60;
  return text +
         fmt::format("{}{:02}:{:02}", *stamp.ahead < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

}  // namespace covey::io
