#include "charge/files/time_column.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "charge/clock.h"
#include "charge/files/numbered_hours.h"

namespace covey::charging {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Seconds since 1970, or their thousandths, millionths or billionths: from 2001 on, each has its
// own number of digits.
std::optional<io::Stamp> parse_epoch(std::string_view cell) {
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  if (cell.size() < 10 || cell.size() > 19 || cell.size() % 3 != 1 ||
      !std::ranges::all_of(cell, is_digit))
    return std::nullopt;
  Time seconds = 0;
  for (const char digit : cell.substr(0, 10)) seconds = 10 * seconds + (digit - '0');
  if (seconds >= kLastTime) return std::nullopt;
  return io::Stamp{seconds, 0};
}

// "A - B" gives A. Any other text is left whole.
std::string_view interval_start(std::string_view cell) {
  for (const std::string_view mark : {" - ", " \u2013 ", "\u00A0-\u00A0", " \x96 ", " to "}) {
    if (const std::size_t at = cell.find(mark); at != kNowhere) return trim(cell.substr(0, at));
  }
  constexpr std::size_t kDate = 10;  // ISO 8601 has a slash between the two.
  if (cell.size() > kDate && cell[4] == '-') return cell.substr(0, cell.find('/', kDate));
  return cell;
}

// A time, and the name of a zone after it: "23:00 CET", "23:00 (CET)" or "23:00[Europe/Oslo]".
struct Written {
  std::optional<io::Stamp> stamp;
  std::string_view zone{};
};

Written parse_zoned(std::string_view cell, std::optional<bool> day_first) {
  if (const auto stamp = io::parse_time(cell, day_first)) return {stamp};
  const std::size_t at = cell.find_last_of(" ([");
  if (at == kNowhere || at + 1 == cell.size() || is_digit(cell[at + 1])) return {};
  std::string_view zone = cell.substr(at + 1);
  if (zone.ends_with(')') || zone.ends_with(']')) zone.remove_suffix(1);
  return {io::parse_time(cell.substr(0, at), day_first), zone};
}

Written parse_cell(std::string_view cell, std::optional<bool> day_first) {
  if (const Written whole = parse_zoned(cell, day_first); whole.stamp) return whole;
  if (const auto epoch = parse_epoch(cell)) return {epoch};
  Written start = parse_zoned(interval_start(cell), day_first);
  if (start.stamp && start.zone.empty() && !is_digit(cell.back())) {
    const std::string_view end = trim(cell.substr(interval_start(cell).size()));
    start.zone = parse_zoned(end.substr(std::min(end.size(), end.find(' '))), day_first).zone;
  }
  return start;
}

// Seconds after midnight, up to 25 hours, from "6:15", "6" or "06 - 07". The repeated hour may
// have a mark, as in "3B" or "02X".
std::optional<int> parse_hour(std::string_view cell) {
  cell = interval_start(cell);
  if (cell.size() > 2 && cell.find('-') != kNowhere) cell = trim(cell.substr(0, cell.find('-')));
  if (cell.size() > 1 && cell.find_last_of("AaBbXx*") == cell.size() - 1) cell.remove_suffix(1);
  if (cell == "25" || cell == "25:00") return kDay + kHour;
  if (cell.size() > 2 && cell.find_first_of(":.mM") == kNowhere) return std::nullopt;
  const std::optional<int> seconds = io::parse_time_of_day(cell);
  return seconds == 0 && cell.starts_with("24") ? kDay : seconds;
}

class TimeColumn {
 public:
  TimeColumn(TableFile& file, const std::string& role, int column, Times kind)
      : file_(file), sheet_(file.sheet()), role_(role), column_(column), kind_(kind) {}

  io::Stamps read() {
    const std::optional<bool> day_first = file_.date_order(column_);
    std::vector<std::pair<std::size_t, std::string_view>> zoned;
    stamps_.resize(sheet_.rows());
    const Frame::Column* const typed = sheet_.times(column_);
    for (std::size_t row = 0; row < sheet_.rows(); ++row) {
      const auto [stamp, zone] = typed ? Written{io::stamp_at(*typed, row)}
                                       : parse_cell(sheet_.text(row, column_), day_first);
      stamps_[row] = stamp;
      if (stamp && !zone.empty()) zoned.emplace_back(row, zone);
    }
    const int hours = add_hours();
    if (kind_ == Times::kSeries) {
      const bool ends = !period_ && holds_ends(hours >= 0 ? hours : column_, hours >= 0);
      if (ends) move_to_starts();
      if (hours >= 0) follow_clock_changes(sheet_, days_, known_zone(hours), stamps_);
      if (ends) start_before_skipped_hours(known_zone(hours));
    }
    for (const auto& [row, zone] : zoned) place(row, file_.zones().find(zone), /*second=*/true);
    if (!zoned.empty()) notes_ += ", in the zones beside the times";
    add_stated_zone(hours);
    file_.record(role_, column_, notes_);
    return std::move(stamps_);
  }

 private:
  const std::string& header(int column) const { return sheet_.headers()[column]; }

  // Of some columns, those that belong to the same end of a stay or an interval as this one.
  std::vector<int> beside(std::vector<int> columns) const {
    Side side = side_of(header(column_));
    if (side == Side::kNeither) side = role_ == "departure" ? Side::kEnd : Side::kStart;
    const auto differs = [&](int other) { return side_of(header(other)) != side; };
    std::erase(columns, column_);
    if (!std::ranges::all_of(columns, differs)) {
      std::erase_if(columns, differs);
    } else if (kind_ == Times::kEvents) {
      std::erase_if(columns, [&](int other) { return side_of(header(other)) != Side::kNeither; });
    }
    return columns;
  }

  // Returns the column of the times of day, or −1 if they stand with their dates.
  int add_hours() {
    int hours = file_.second_column(role_);
    const auto timed = [](const auto& stamp) { return stamp && stamp->timed; };
    const auto past_midnight = [](const auto& stamp) { return stamp && stamp->wall % kDay != 0; };
    const auto read = [](const auto& stamp) { return stamp.has_value(); };
    if (hours < 0) {
      if (std::ranges::any_of(stamps_, past_midnight) || std::ranges::none_of(stamps_, read))
        return -1;
      std::vector<int> found = file_.columns_that(parse_hour);
      std::erase_if(found, [&](int other) {
        const Words words(header(other));
        if (kind_ == Times::kSeries && words.any_of("start end anfang ende")) return false;
        return !(words.any_of("time hour hours hr he hb tid uhrzeit heure hora von bis from to") ||
                 words.any_of("stunde ora hodina godzina uur") || words.contains("hour") ||
                 words.contains("time")) ||
               words.any_of("duration total charging");
      });
      found = beside(std::move(found));
      if (found.empty() && kind_ == Times::kSeries) found = period_columns();
      const bool one_a_day =
          sheet_.rows() < 2 || sheet_.text(0, column_) != sheet_.text(1, column_);
      const bool whole_days =
          (kind_ == Times::kSeries && one_a_day) || std::ranges::any_of(stamps_, timed);
      if (found.empty() && whole_days) return -1;
      if (found.size() != 1) {
        fail(sheet_.place(std::ranges::find_if(stamps_, read) - stamps_.begin()),
             "column {} has dates but no times of day. Write both in it, as 2019-12-31T23:00, or "
             "name both columns, as in --columns '{}={}+Time'.",
             quote(header(column_)), role_, header(column_));
      }
      hours = found[0];
    }
    if (kind_ == Times::kSeries) period_ = period_length(sheet_, hours);
    days_.resize(sheet_.rows());
    for (std::size_t row = 0; row < sheet_.rows(); ++row) {
      const std::optional<Time> seconds = after_midnight(sheet_.text(row, hours));
      std::optional<io::Stamp>& stamp = stamps_[row];
      if (!seconds) stamp.reset();
      if (!stamp || !seconds) continue;
      days_[row] = round_down(stamp->wall, kDay);
      stamp = {days_[row] + *seconds, stamp->ahead};
    }
    file_.use(hours);
    notes_ += fmt::format(" with {}", quote(header(hours)));
    if (period_) notes_ += fmt::format(", in periods of {} minutes", *period_ / 60);
    return hours;
  }

  std::vector<int> period_columns() const {
    std::vector<int> found = file_.columns_that(parse_period);
    std::erase_if(found, [&](int other) {
      return !Words(header(other)).any_of("period periodo periode perioda sp hour hora ora");
    });
    return found;
  }

  std::optional<Time> after_midnight(std::string_view cell) const {
    if (!period_) return parse_hour(cell);
    const std::optional<int> number = parse_period(cell);
    return number ? std::optional((*number - 1) * *period_) : std::nullopt;
  }

  // The name of the zone that the header of the dates, or of the hours, states.
  std::string zone_in_headers(int hours) {
    const std::string name = file_.zones().in_header(header(column_), sheet_.source());
    return name.empty() && hours >= 0 ? file_.zones().in_header(header(hours), sheet_.source())
                                      : name;
  }

  // Also in a row of units, or in a title such as "All times are in UTC". A zone that follows a
  // time, such as the export's, is only that time's.
  std::string stated_zone(int hours) {
    Zones& zones = file_.zones();
    if (std::string name = zone_in_headers(hours); !name.empty()) return name;
    if (Words(header(column_)).any_of("local")) return "";
    if (sheet_.rows() > 0 && zones.is_surely_one(sheet_.text(0, column_)))
      return std::string(sheet_.text(0, column_));
    for (const std::string_view title : sheet_.titles()) {
      const Words words(title);
      if (!words.contains("time") && !words.contains("zeit") && !words.any_of("zone tz hours"))
        continue;
      std::string name = zones.in_header(title, sheet_.source());
      const std::string_view lead = trim(title.substr(0, title.find(name)));
      const bool dated = lead.ends_with('M') || (!lead.empty() && is_digit(lead.back()));
      if (!dated && zones.is_surely_one(name)) return name;
    }
    return "";
  }

  const Clock* known_zone(int hours) {
    const std::string name = stated_zone(hours);
    return name.empty() ? file_.zones().site() : file_.zones().find(name);
  }

  // Hours that are numbered up to 24 are named for their ends, and those from 0 for their starts.
  bool holds_ends(int column, bool hours_apart) const {
    const std::string_view first = sheet_.text(0, column);
    if (interval_start(first) != first || (hours_apart && first.find('-') != kNowhere))
      return false;
    const Side side = side_of(header(column));
    if (side != Side::kNeither || !hours_apart) return side == Side::kEnd;
    bool zero = false;
    bool last = false;
    bool short_day = false;
    for (std::size_t row = 0; row < sheet_.rows(); ++row) {
      const std::optional<int> seconds = parse_hour(sheet_.text(row, column));
      zero = zero || seconds == 0;
      last = last || seconds == kDay;
      short_day = short_day || (seconds == kDay - kHour && may_change(days_[row]));
    }
    last = last || (short_day && !zero);
    if (zero == last && (zero || first.size() <= 2)) {
      fail(sheet_.source(),
           "column {} may hold each hour's start or its end. Name it 'Hour Beginning' or 'Hour "
           "Ending'.",
           quote(header(column)));
    }
    return last;
  }

  // An interval starts where the one before it ends, unless a gap lies between them.
  void move_to_starts() {
    std::vector<Time> ends;
    for (const auto& stamp : stamps_) {
      if (stamp) ends.push_back(stamp->wall);
    }
    std::ranges::sort(ends);
    ends.erase(std::ranges::unique(ends).begin(), ends.end());
    for (auto& stamp : stamps_) {
      if (!stamp) continue;
      const auto k = std::ranges::lower_bound(ends, stamp->wall) - ends.begin();
      const auto step = [&](std::ptrdiff_t to) {
        return to > 0 && to < std::ssize(ends) ? ends[to] - ends[to - 1] : 0;
      };
      const Time around = std::max(step(k - 1), step(k + 1));
      const Time length = std::min(step(k) > 0 ? step(k) : around, around > 0 ? around : step(k));
      stamp->wall -= length > 0 ? length : kHour;
    }
    notes_ += ", as the end of each interval";
  }

  // The interval that ends as the clock jumps to 03:00 began an hour earlier than it seems.
  void start_before_skipped_hours(const Clock* zone) {
    if (!zone) return;
    std::set<Time> starts;
    for (const auto& stamp : stamps_) {
      if (stamp) starts.insert(stamp->wall);
    }
    for (auto& stamp : stamps_) {
      if (stamp && !stamp->ahead && !starts.contains(stamp->wall - kHour) &&
          zone->local(zone->instant(stamp->wall)) != stamp->wall) {
        stamp->wall -= kHour;
      }
    }
  }

  // Under a header that says so, or with cells that can be nothing else.
  std::vector<int> zone_columns() {
    std::vector<int> columns;
    const auto zone = [&](std::string_view cell) { return file_.zones().is_surely_one(cell); };
    for (int other = 0; other < std::ssize(sheet_.headers()); ++other) {
      const Words words(header(other));
      if (words.any_of("tz timezone offset") || (words.any_of("zone") && words.any_of("time")) ||
          file_.mostly(other, zone)) {
        columns.push_back(other);
      }
    }
    return beside(std::move(columns));
  }

  // The nearest statement holds: the header's, then a column's, then a title's.
  void add_stated_zone(int hours) {
    if (zone_in_headers(hours).empty()) {
      if (const std::vector<int> columns = zone_columns(); !columns.empty()) {
        add_zones_from(columns[0]);
        return;
      }
    }
    const std::string name = stated_zone(hours);
    if (name.empty()) return;
    const Clock* const zone = file_.zones().find(name);
    // Of two rows for a repeated hour, the file's order tells which came first.
    const auto wall = [](const auto& stamp) { return stamp ? stamp->wall : 0; };
    const bool backwards = !stamps_.empty() && wall(stamps_.front()) > wall(stamps_.back());
    std::set<Time> seen;
    for (std::size_t k = 0; k < stamps_.size(); ++k) {
      const std::size_t row = backwards ? stamps_.size() - 1 - k : k;
      place(row, zone, kind_ == Times::kSeries && !seen.insert(wall(stamps_[row])).second);
    }
    notes_ += ", in " + name;
  }

  void add_zones_from(int column) {
    for (std::size_t row = 0; row < stamps_.size(); ++row) {
      const std::optional<io::Stamp>& stamp = stamps_[row];
      const std::string_view name = sheet_.text(row, column);
      if (!stamp || stamp->ahead || is_word(name, "local")) continue;
      const Clock* const zone = file_.zones().find(name);
      if (!zone && !name.empty()) {
        fail(sheet_.place(row),
             "column {} holds {}, which is no time zone that covey knows. Write one such as "
             "Europe/Oslo or UTC+1, or give --zone if it is the site's.",
             quote(header(column)), quote(name));
      }
      // A winter's abbreviation marks the second pass through a repeated hour.
      place(row, zone, name.find('/') == kNowhere);
    }
    file_.use(column);
    notes_ += fmt::format(", in the zones of {}", quote(header(column)));
  }

  // An offset that is written with the time stands.
  void place(std::size_t row, const Clock* zone, bool second) {
    std::optional<io::Stamp>& stamp = stamps_[row];
    if (!stamp || stamp->ahead) return;
    const Time wall = stamp->wall;
    stamp.reset();
    if (!zone) return;
    const Time time = second ? second_instant(*zone, wall) : zone->instant(wall);
    if (zone->local(time) == wall || kind_ == Times::kEvents)
      stamp = {zone->local(time), static_cast<int>(zone->local(time) - time)};
  }

  TableFile& file_;
  const io::Sheet& sheet_;
  const std::string& role_;
  int column_;
  Times kind_;
  io::Stamps stamps_;
  std::vector<Time> days_;      // Each row's midnight, if its time of day is in another column.
  std::optional<Time> period_;  // In seconds, if that column numbers half or quarter hours.
  std::string notes_;
};

}  // namespace

bool holds_times(const TableFile& file, int column) {
  const std::string& header = file.sheet().headers()[column];
  const Words words(header);
  const bool timely = side_of(header) != Side::kNeither || words.contains("time") ||
                      words.any_of("date epoch unix ts t utc");
  return file.mostly(column, [&](std::string_view cell) {
    if (parse_epoch(cell)) return timely;
    return parse_cell(cell, true).stamp || parse_cell(cell, false).stamp;
  });
}

io::Stamps read_times(TableFile& file, const std::string& role, int column, Times kind) {
  return TimeColumn(file, role, column, kind).read();
}

}  // namespace covey::charging
