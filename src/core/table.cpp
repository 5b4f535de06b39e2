#include "core/table.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"

namespace covey {

int find_header(const std::vector<std::string>& headers, std::string_view name,
                std::string_view source) {
  const std::string key = header_key(name);
  for (const bool exact : {true, false}) {
    const auto matches = [&](const std::string& header) {
      return exact ? header == name : header_key(header) == key;
    };
    const auto found = std::ranges::find_if(headers, matches);
    if (found == headers.end()) continue;
    if (std::any_of(found + 1, headers.end(), matches)) {
      fail(source, "two columns are named {}. Rename one of them.", quote(name));
    }
    return static_cast<int>(found - headers.begin());
  }
  return -1;
}

std::vector<std::string> headers(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

const std::vector<double>& numbers(const Table& table, std::size_t column) {
  const auto& [name, values, fault] = table.columns[column];
  if (!fault.empty()) throw InputError(fault);
  if (values.size() != table.rows) {
    fail(table.source, "column {} has {} values for {} rows. Give it one a row.", quote(name),
         values.size(), table.rows);
  }
  const auto bad = std::ranges::find_if(values, [](double v) { return !std::isfinite(v); });
  if (bad != values.end()) {
    fail(place(table, bad - values.begin()), "column {} holds {}. Write a finite number.",
         quote(name), *bad);
  }
  return values;
}

std::vector<double> numbers(const Table& table, std::size_t column,
                            const std::vector<std::size_t>& rows) {
  const auto& [name, values, fault] = table.columns[column];
  if (values.size() != table.rows) return numbers(table, column);
  std::vector<double> picked;
  picked.reserve(rows.size());
  for (const std::size_t row : rows) {
    if (!std::isfinite(picked.emplace_back(values[row])))
      fail(place(table, row), "column {} holds no number. Write a finite one.", quote(name));
  }
  return picked;
}

std::string place(const Table& table, std::size_t row) {
  if (row < table.lines.size()) return place(table.source, table.lines[row]);
  return fmt::format("{}{}row {}", table.source, table.source.empty() ? "" : ", ", row + 1);
}

}  // namespace covey
