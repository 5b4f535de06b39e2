#include "base/table.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"

namespace covey {
namespace {

constexpr int kTwice = -2;

std::string header_key(std::string_view header) {
  header = trim(header);
  if (header.starts_with("# ")) header.remove_prefix(2);  // As NumPy writes the first.
  if (header.ends_with(')') || header.ends_with(']')) header.remove_suffix(1);
  std::string key;
  for (std::size_t k = 0; k < header.size(); ++k) {
    const char c = header[k];
    const bool fixed_space = header.substr(k).starts_with("\u00A0");
    if (fixed_space || is_space(c) ||
        std::string_view("-./()[]").find(c) != std::string_view::npos) {
      if (!key.ends_with('_')) key += '_';
      k += fixed_space ? 1 : 0;
    } else {
      // In UTF-8, À to Þ are 32 below à to þ, as A is below a.
      const bool capital = key.ends_with('\xC3') && static_cast<unsigned char>(c) <= 0x9E;
      key += capital ? static_cast<char>(c + 32) : lower_case(c);
    }
  }
  return key;
}

int only(int column, std::string_view name, std::string_view source) {
  if (column == kTwice) fail(source, "two columns are named {}. Rename one of them.", quote(name));
  return column;
}

}  // namespace

HeaderIndex::HeaderIndex(const std::vector<std::string>& headers) {
  const auto add = [](auto& index, std::string key, int column) {
    if (const auto [entry, added] = index.emplace(std::move(key), column); !added)
      entry->second = kTwice;
  };
  for (int column = 0; const std::string& header : headers) {
    add(exact_, header, column);
    add(loose_, header_key(header), column++);
  }
}

int HeaderIndex::find(std::string_view name, std::string_view source) const {
  if (const auto found = exact_.find(std::string(name)); found != exact_.end())
    return only(found->second, name, source);
  const auto found = loose_.find(header_key(name));
  return found == loose_.end() ? -1 : only(found->second, name, source);
}

int find_header(const std::vector<std::string>& headers, std::string_view name,
                std::string_view source) {
  if (std::ranges::count(headers, name) != 1) return HeaderIndex(headers).find(name, source);
  return static_cast<int>(std::ranges::find(headers, name) - headers.begin());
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
