#include "charge/files/price_file.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "charge/clock.h"

namespace covey::charging {
namespace {

constexpr std::size_t kRowsSeen = 100;

// The columns in which most of the first cells pass the test.
template <class Test>
std::vector<int> columns_that(const io::Sheet& sheet, Test test) {
  const std::size_t rows = std::min(kRowsSeen, sheet.rows());
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(sheet.headers()); ++column) {
    std::size_t passed = 0;
    for (std::size_t row = 0; row < rows; ++row) passed += test(sheet.text(row, column)) ? 1 : 0;
    if (2 * passed > rows) columns.push_back(column);
  }
  return columns;
}

bool mentions(const io::Sheet& sheet, int column, std::string_view word) {
  return lower_case(sheet.headers()[column]).find(word) != std::string::npos;
}

// The one column of numbers, or of those the one that speaks of a price.
int price_column(const TableFile& file, const Files& files, const std::vector<int>& times) {
  if (file.find("price") >= 0 || files.columns.contains("price")) return file.require("price");
  const io::Sheet& sheet = file.sheet();
  std::vector<int> columns = columns_that(sheet, [](std::string_view cell) {
    return !cell.empty() && is_digit(cell.back()) && !io::looks_like_time(cell) &&
           cell.find_first_not_of("0123456789.,+-eE−") == std::string_view::npos;
  });
  std::erase_if(columns, [&, several = columns.size() > 1](int column) {
    return std::ranges::count(times, column) > 0 ||
           (several && !mentions(sheet, column, "price") && !mentions(sheet, column, "wh"));
  });
  return columns.size() == 1 ? columns[0] : file.require("price");
}

bool any_offset(const io::Stamps& stamps) {
  return std::ranges::any_of(stamps, [](const auto& stamp) { return stamp && stamp->ahead; });
}

void warn_of_gap(Problem& problem) {
  std::vector<Time> steps;
  for (std::size_t k = 1; k < problem.prices.size(); ++k)
    steps.push_back(problem.prices[k].from - problem.prices[k - 1].from);
  if (steps.empty()) return;
  const auto longest = std::ranges::max_element(steps) - steps.begin();
  const Time gap = steps[longest];
  std::ranges::nth_element(steps, steps.begin() + steps.size() / 2);
  if (const Time usual = steps[steps.size() / 2]; usual > kHour || gap <= 2 * kHour) return;
  problem.warnings.push_back(
      fmt::format("The prices have gaps, the longest from {} to {}. Each price is taken to hold "
                  "until the next.",
                  problem.clock.text(problem.prices[longest].from),
                  problem.clock.text(problem.prices[longest + 1].from)));
}

}  // namespace

PriceFile::PriceFile(const Files& files) : file_(files.prices, files) {
  const io::Sheet& sheet = file_.sheet();
  if (sheet.rows() == 0) fail(sheet.source(), "there are no prices. Add one a line: time,price.");
  std::vector<int> columns = columns_that(sheet, io::looks_like_time);
  if (columns.empty() || file_.find("time") >= 0 || files.columns.contains("time")) {
    const int named = file_.require("time");
    std::erase(columns, named);
    columns.insert(columns.begin(), named);
  }
  const int price = price_column(file_, files, columns);
  read_times(columns);
  const double scale = mentions(sheet, price, "kwh") ? 1000 : 1;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    std::optional<io::Stamp>& stamp = times_.columns[0][row];
    if (!stamp) file_.skip_cell(row, columns[0], "a time");
    const std::optional<double> value = file_.number(row, price);
    if (value && std::abs(*value) > 1e9) file_.skip_cell(row, price, "a possible price");
    if (!value || std::abs(*value) > 1e9) stamp.reset();
    per_mwh_.push_back(scale * value.value_or(0));
  }
}

// The first column has the times. A second that has them in local time where the first has UTC, or
// the other way round, gives the offsets.
void PriceFile::read_times(const std::vector<int>& columns) {
  times_ = file_.times(columns);
  const bool first_is_utc = any_offset(times_.columns[0]);
  const auto other = std::ranges::find(times_.columns, !first_is_utc, any_offset);
  for (std::size_t row = 0; other != times_.columns.end() && row < other->size(); ++row) {
    const std::optional<io::Stamp> utc = first_is_utc ? times_.columns[0][row] : (*other)[row];
    const std::optional<io::Stamp> local = first_is_utc ? (*other)[row] : times_.columns[0][row];
    if (!utc || !local) {
      // UTC alone would pass for an offset of zero.
      file_.skip_cell(row, columns[times_.columns[0][row] ? other - times_.columns.begin() : 0],
                      "a time");
      times_.columns[0][row].reset();
      continue;
    }
    const Time ahead = local->wall - (utc->wall - utc->ahead.value_or(0));
    if (ahead % kSlot != 0 || std::abs(ahead) > 14 * kHour) {
      fail(file_.sheet().place(row),
           "{} and {} are not one moment in UTC and in local time. Remove the wrong column.",
           io::to_text(*utc), io::to_text(*local));
    }
    times_.columns[0][row] = {local->wall, static_cast<int>(ahead)};
  }
  times_.columns.resize(1);
}

void PriceFile::add_to(Problem& problem) {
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
  for (const auto& [time, row] : placed) {
    const io::Stamp stamp = stamps[row].value_or(io::Stamp{});
    if (!stamp.ahead && clock.local(time) != stamp.wall) {
      file_.skip(row, "the clock skipped this time");
    } else if (problem.prices.empty() || problem.prices.back().from != time) {
      problem.prices.push_back({time, per_mwh_[row]});
    } else if (problem.prices.back().per_mwh == per_mwh_[row]) {
      file_.skip(row, "it repeats another price");
    } else {
      fail(file_.sheet().place(row),
           "this is a second price for {}. Keep one area's prices, with their times in one column; "
           "or if the clock went back then, give --zone.",
           clock.text(time));
    }
  }
  file_.close(problem.skipped);
  warn_of_gap(problem);
}

}  // namespace covey::charging
