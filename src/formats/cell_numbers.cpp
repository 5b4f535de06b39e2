#include "formats/cell_numbers.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>

#include "base/text.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

char other(char mark) { return mark == '.' ? ',' : '.'; }

// The last point or comma, or 0.
char last_mark(std::string_view cell) {
  while (!cell.empty() && cell.back() != '.' && cell.back() != ',') cell.remove_suffix(1);
  return cell.empty() ? '\0' : cell.back();
}

std::string_view unsigned_part(std::string_view cell) {
  if (cell.starts_with("\u2212")) return cell.substr(3);
  return cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
}

// With `group` between its thousands, if it has any, and `decimal` before its fraction.
std::optional<double> parse_with(std::string_view cell, std::string_view group, char decimal) {
  std::string_view rest = unsigned_part(cell);
  std::string text(rest.size() < cell.size() && cell[0] != '+' ? "-" : "");
  if (!group.empty()) {
    const std::size_t first = std::ranges::find_if_not(rest, is_digit) - rest.begin();
    if (first < 1 || first > 3 || rest[0] == '0') return std::nullopt;
    text += rest.substr(0, first);
    for (rest.remove_prefix(first); rest.starts_with(group); rest.remove_prefix(3)) {
      rest.remove_prefix(group.size());
      if (std::ranges::find_if_not(rest, is_digit) - rest.begin() != 3) return std::nullopt;
      text += rest.substr(0, 3);
    }
  }
  if (rest.find(other(decimal)) != std::string_view::npos) return std::nullopt;
  text += rest;
  std::ranges::replace(text, decimal, '.');
  return parse_number(text);
}

// A cell with spaces or apostrophes between its thousands, or with nothing.
std::optional<double> parse_unmarked(std::string_view cell, char decimal) {
  if (const auto value = parse_with(cell, "", decimal)) return value;
  for (const std::string_view group : {" ", "\u00A0", "\u202F", "'", "\u2019"}) {
    if (cell.find(group) != std::string_view::npos) return parse_with(cell, group, decimal);
  }
  return std::nullopt;
}

bool may_be_number(std::string_view cell) {
  const std::string_view rest = unsigned_part(cell);
  return !rest.empty() &&
         (is_digit(rest[0]) || rest[0] == '.' || rest[0] == ',' || lower_case(rest[0]) == 'i');
}

}  // namespace

bool may_be_thousands(std::string_view cell) {
  cell = unsigned_part(cell);
  if (cell.size() < 5 || cell.size() > 7 || cell[0] == '0') return false;
  const std::size_t mark = cell.size() - 4;
  return (cell[mark] == '.' || cell[mark] == ',') &&
         std::ranges::count_if(cell, is_digit) == std::ssize(cell) - 1;
}

void Marks::hear(std::string_view cell) {
  const char mark = may_be_number(cell) ? last_mark(cell) : '\0';
  if (mark == 0) return;
  if (const char group = other(mark); std::ranges::count(cell, group) > 0) {
    if (!seen(group).grouping && parse_with(cell, {&group, 1}, mark))
      seen(mark).decimal = seen(group).grouping = true;
  } else if (!seen(mark).decimal && !may_be_thousands(cell)) {
    seen(mark).decimal = parse_unmarked(cell, mark).has_value();
  }
}

// A mark is decimal if some number shows it to be, or else if the delimiter suggests it.
inline bool Marks::is_decimal(char mark) const {
  return !seen(other(mark)).decimal && (seen(mark).decimal || mark == suggested_);
}

double Marks::parse_any(std::string_view cell) const {
  if (!may_be_number(cell)) return kNoNumber;
  const char mark = last_mark(cell);
  const char rival = other(mark);
  std::optional<double> value;
  if (mark == 0) {
    value = parse_unmarked(cell, '.');
  } else if (cell.find(rival) != std::string_view::npos) {
    value = parse_with(cell, {&rival, 1}, mark);
  } else if (seen(mark).grouping && !seen(mark).decimal) {
    value = parse_with(cell, {&mark, 1}, rival);
  } else if (is_decimal(mark) || !may_be_thousands(cell)) {
    value = parse_unmarked(cell, mark);
  }
  return value.value_or(kNoNumber);
}

// Most cells are a few digits and perhaps a mark. Up to 15 digits are exact in a double, as is the
// power of ten, so one division rounds correctly.
double Marks::parse(std::string_view cell) const {
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (!cell.empty() && cell.size() <= kPowers.size() && is_digit(cell.back())) {
    const bool negative = cell[0] == '-';
    const char* at = cell.begin() + (negative ? 1 : 0);
    std::int64_t digits = 0;
    const auto read_digits = [&] {
      for (; at != cell.end() && is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
    };
    read_digits();
    if (at != cell.end() && (*at == '.' || *at == ',') && is_decimal(*at)) ++at;
    const std::size_t decimals = cell.end() - at;
    read_digits();
    if (at == cell.end())
      return static_cast<double>(digits) / kPowers[decimals] * (negative ? -1 : 1);
  }
  if (is_decimal('.')) {
    if (const std::optional<double> value = parse_number(cell)) return *value;
  }
  return parse_any(cell);
}

}  // namespace covey::io
