#include "charge/files/series_file.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "charge/clock.h"
#include "charge/files/time_column.h"

namespace covey::charging {
namespace {

constexpr double kLargestValue = 1e12;

[[noreturn]] void refuse_doubt(const io::Sheet& sheet, const std::string& role,
                               const std::vector<int>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const int column : columns) names.push_back(quote(sheet.headers()[column]));
  fail(sheet.source(), "the {0} may be in any of {1}. Choose one with --columns {0}=NAME.", role,
       listed(names));
}

// The one column of numbers that can be meant, or of several the one that says so.
int value_column(const TableFile& file, const Files& files, const std::string& role,
                 Quantity quantity) {
  if (file.find(role) >= 0 || files.columns.contains(role)) return file.require(role);
  const io::Sheet& sheet = file.sheet();
  std::vector<int> columns = file.columns_that([](std::string_view cell) {
    return cell.find_first_of("0123456789") != std::string_view::npos &&
           cell.find_first_not_of("0123456789.,+-eE' −\u00A0\u202F") == std::string_view::npos;
  });
  const auto says_so = [&](int column) {
    const std::string& header = sheet.headers()[column];
    const Words words(header);
    if (quantity != Quantity::kPrice) return unit_in(header, quantity).has_value();
    return words.any_of("lmp lbmp rrp preis pris prix precio prijs tariff") ||
           words.contains("price") ||
           (unit_in(header, quantity) && (header.find('/') < header.size() || words.any_of("per")));
  };
  std::erase_if(columns, [&](int column) {
    const std::string& header = sheet.headers()[column];
    const Words words(header);
    const bool other_amount = quantity == Quantity::kPrice && unit_in(header, quantity);
    return header.empty() || file.used(column) || holds_times(file, column) ||
           words.any_of("revision version id index sequence flag code count number status") ||
           words.any_of("volume loss losses congestion") ||
           (!says_so(column) &&
            (other_amount || (words.any_of("hour hours hr he hb period interval year month day") &&
                              !words.any_of("ahead"))));
  });
  if (std::ranges::count_if(columns, says_so) == 1) return *std::ranges::find_if(columns, says_so);
  if (columns.size() > 1) refuse_doubt(sheet, role, columns);
  return columns.empty() ? file.require(role) : columns[0];
}

bool any_offset(const io::Stamps& stamps) {
  return std::ranges::any_of(stamps, [](const auto& stamp) { return stamp && stamp->ahead; });
}

void warn_of_gap(const std::vector<std::pair<Time, double>>& series, const std::string& source,
                 Problem& problem) {
  std::vector<Time> steps;
  for (std::size_t k = 1; k < series.size(); ++k)
    steps.push_back(series[k].first - series[k - 1].first);
  if (steps.empty()) return;
  const auto longest = std::ranges::max_element(steps) - steps.begin();
  const Time gap = steps[longest];
  std::ranges::nth_element(steps, steps.begin() + steps.size() / 2);
  if (const Time usual = steps[steps.size() / 2]; usual > kHour || gap <= 2 * kHour) return;
  problem.notes.warnings.push_back(fmt::format(
      "{} has gaps, the longest from {} to {}. Each value is taken to hold until the next.", source,
      problem.clock.text(series[longest].first), problem.clock.text(series[longest + 1].first)));
}

}  // namespace

SeriesFile::SeriesFile(TableFile& file, const Files& files, std::string role, Quantity quantity)
    : file_(file), role_(std::move(role)), times_{file.sheet().source(), {}} {
  const io::Sheet& sheet = file_.sheet();
  if (sheet.rows() == 0) fail(sheet.source(), "it has no rows. Add one a line: time,{}.", role_);
  find_times(files);
  const TableFile::Numbers numbers =
      file_.numbers(role_, value_column(file_, files, role_, quantity), quantity);
  unit_stated_ = numbers.unit || numbers.unit_column >= 0;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    std::optional<io::Stamp>& stamp = times_.columns[0][row];
    if (!stamp) file_.skip(row, file_.fault(row, time_column_, "a time"));
    values_.push_back(file_.number(row, numbers).value_or(kInfinity));
    if (std::abs(values_.back()) <= kLargestValue) continue;
    file_.skip(row, file_.fault(row, numbers.column, "a number"));
    stamp.reset();
  }
}

// Of the columns that hold times, those of starts are best, and those of dates alone are worst.
void SeriesFile::find_times(const Files& files) {
  const io::Sheet& sheet = file_.sheet();
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(sheet.headers()); ++column) {
    if (holds_times(file_, column)) columns.push_back(column);
  }
  const auto zoned = [&](int column) {
    return !file_.zones().in_header(sheet.headers()[column], sheet.source()).empty();
  };
  enum Merit { kUnrelated, kDate, kEnd, kUnsaid, kEndWithZone, kStart };
  const auto merit = [&](int column) {
    const std::string& header = sheet.headers()[column];
    if (Words(header).any_of("published publication created updated modified retrieved"))
      return kUnrelated;
    const auto is_date = [](std::string_view cell) {
      const auto stamp =
          io::parse_time(cell, true) ? io::parse_time(cell, true) : io::parse_time(cell, false);
      return stamp && !stamp->timed;
    };
    if (file_.mostly(column, is_date)) return kDate;
    const Side side = side_of(header);
    if (side != Side::kEnd) return side == Side::kStart ? kStart : kUnsaid;
    // Beside the only column with a zone, a plain one may be the same ends in local time.
    return zoned(column) && std::ranges::count_if(columns, zoned) == 1 ? kEndWithZone : kEnd;
  };
  // A column "Time" may hold only the time of day.
  const int usual = file_.find("time");
  const bool named = columns.empty() || std::ranges::count(columns, usual) > 0 ||
                     (files.columns.contains("time") && (usual >= 0 || role_ == "price"));
  time_column_ = named ? file_.require("time") : std::ranges::max(columns, {}, merit);
  times_.columns = {read_times(file_, "time", time_column_, Times::kSeries)};
  if (named && !files.zone.empty()) return;

  std::vector<int> rivals = columns;
  std::erase_if(rivals, [&](int column) { return merit(column) != merit(time_column_); });
  for (const int other : rivals) {
    if (other == time_column_) continue;
    const auto in_utc = [&](int column) {
      return zoned(column) || file_.mostly(column, [](std::string_view cell) {
        return io::parse_time(cell, true).value_or(io::Stamp{}).ahead.has_value();
      });
    };
    if (any_offset(times_.columns[0]) || in_utc(other)) {
      add_offsets(time_column_, other);
      return;
    }
    if (!named) refuse_doubt(sheet, "time", rivals);
  }
}

// One column in UTC and another in local time give the offsets.
void SeriesFile::add_offsets(int column, int other) {
  io::Stamps& stamps = times_.columns[0];
  const io::Stamps others = read_times(file_, "time also", other, Times::kSeries);
  const auto off_utc = [](const auto& stamp) { return stamp && stamp->ahead != 0; };
  const bool first_is_utc =
      any_offset(stamps) && (!any_offset(others) || std::ranges::none_of(stamps, off_utc));
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    const std::optional<io::Stamp> utc = first_is_utc ? stamps[row] : others[row];
    const std::optional<io::Stamp> local = first_is_utc ? others[row] : stamps[row];
    if (!utc || !local) {
      // UTC alone would pass for an offset of zero.
      file_.skip(row, file_.fault(row, stamps[row] ? other : column, "a time"));
      stamps[row].reset();
      continue;
    }
    const Time ahead = local->wall - (utc->wall - utc->ahead.value_or(0));
    if (ahead % kSlot != 0 || std::abs(ahead) > 14 * kHour ||
        local->ahead.value_or(ahead) != ahead) {
      fail(file_.sheet().place(row),
           "{} and {} are not one moment in UTC and in local time. Choose one column with "
           "--columns time=NAME, and give --zone.",
           io::to_text(*utc), io::to_text(*local));
    }
    stamps[row] = {local->wall, static_cast<int>(ahead)};
  }
}

std::vector<std::pair<Time, double>> SeriesFile::place(Problem& problem) {
  const Clock& clock = problem.clock;
  const io::Stamps& stamps = times_.columns[0];
  std::vector<std::pair<Time, std::size_t>> placed;
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    if (const auto& stamp = stamps[row]) placed.emplace_back(instant_of(*stamp, clock), row);
  }
  // Of two rows for a repeated hour, the file's order tells which came first.
  if (!placed.empty() && placed.front().first > placed.back().first) std::ranges::reverse(placed);
  std::set<Time> repeated;
  for (auto& [time, row] : placed) {
    const io::Stamp stamp = stamps[row].value_or(io::Stamp{});
    const Time second = second_instant(clock, stamp.wall);
    if (!stamp.ahead && second != time && !repeated.insert(time).second) time = second;
  }
  std::ranges::sort(placed);
  std::vector<std::pair<Time, double>> series;
  for (const auto& [time, row] : placed) {
    const io::Stamp stamp = stamps[row].value_or(io::Stamp{});
    if (!stamp.ahead && clock.local(time) != stamp.wall) {
      file_.skip(row, "the clock skipped this time");
    } else if (series.empty() || series.back().first != time) {
      series.emplace_back(time, values_[row]);
    } else if (series.back().second == values_[row]) {
      file_.skip(row, "it repeats another row");
    } else {
      fail(file_.sheet().place(row),
           "this is a second {} for {}. Keep one area's rows; or if the clock went back then, "
           "give --zone.",
           role_, clock.text(time));
    }
  }
  file_.close(problem);
  if (role_ != "limit_kw") warn_of_gap(series, times_.source, problem);
  return series;
}

}  // namespace covey::charging
