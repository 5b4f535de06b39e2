// Tables and TOML files.
#pragma once

#include <cmath>

#include "formats/settings_file.h"
#include "formats/sheet.h"
#include "formats/text_file.h"
#include "formats/times.h"
#include "target.h"

namespace covey::fuzz {

// A value is its cell's number, or else its column says why not. An empty cell is never one.
inline bool accepts_table(std::string_view input) {
  succeeds("t.csv:", [&] {
    const io::Sheet padded(io::decode_text(std::string(input), "t.csv"), "t.csv",
                           io::Sheet::ShortRows::kPad);
    const int last = std::ssize(padded.headers()) - 1;
    const std::optional<bool> day_first = io::find_date_order(padded, last, std::nullopt);
    for (std::size_t row = 0; row < padded.rows(); ++row) {
      const std::optional<io::Stamp> stamp = io::parse_time(padded.text(row, last), day_first);
      check(!stamp || stamp->wall >= 0);
    }
  });
  std::optional<io::Sheet> read;
  Table table;
  const bool accepted = succeeds("t.csv:", [&] {
    table = read.emplace(io::decode_text(std::string(input), "t.csv"), "t.csv").to_table();
  });
  if (!accepted || !read) return false;
  check(table.lines.size() == table.rows && table.rows <= read->rows());
  check(std::ranges::adjacent_find(table.lines, std::greater_equal()) == table.lines.end());
  succeeds("t.csv:", [&] { check(read->require("Need kWh") < std::ssize(table.columns)); });
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const auto& [name, values, fault] = table.columns[c];
    check(values.size() == table.rows);
    check(fault.empty() == std::ranges::all_of(values, [](double v) { return std::isfinite(v); }));
    for (std::size_t row = 0; row < table.rows; ++row) {
      if (std::isnan(values[row])) continue;
      succeeds("t.csv:", [&] {
        const std::string_view cell = read->text(row, c);
        check(cell.find_first_of("0123456789") < cell.size());
        // The plain reading, unless its point parts thousands.
        const double plain = io::parse_number(cell).value_or(values[row]);
        check(values[row] == plain ||
              (io::may_be_thousands(cell) && values[row] == std::round(1000 * plain)));
      });
    }
  }
  return true;
}

inline std::vector<std::string> table_seeds() {
  return {
      "Needs, March\nExported,2024-03-01\n\nid,need_kwh,x,\n\"a, \"\"b\"\"\n\",\"1,234.5\",-2e1,\n"
      " \nb, 0.125 ,\"1,000\",\nTotal,1234.625,980,\n\nSource: a meter\n",
      "\xEF\xBB\xBFsep=;\r\n;\"Need\r\n(kWh)\";e\xCC\x81\r\n0;1,5;\u22121\u00A0234,5\r\n1;;inf\r\n",
      std::string("\xFF\xFE"
                  "a\0\t\0b\0\r\0"
                  "1\0\t\0"
                  "2\0",
                  16),
      "a,b\nx,1\ny,3\nTotal,4\nMean kWh,2.0\nMax,3\n",
      "a,t\n1,13.02.2024 06:00 PM+01\n2,\n",
      "need_kwh\n1,5\n\"\"\n"};
}

// Asks each value for every type that it may be asked for.
inline void ask(const io::Setting& setting) {
  succeeds("p.toml:", [&] { check(!setting.formula().origin.empty()); });
  succeeds("p.toml:", [&] { check(std::abs(setting.integer(-9, 9)) <= 9); });
  succeeds("p.toml:", [&] { check(setting.relative_path().find('\\') == std::string::npos); });
  succeeds("p.toml:", [&] { setting.allow({"steps"}); });
  if (!setting.is_table() && !setting.is_list()) return;
  for (const io::Setting& part : setting.is_table() ? setting.entries() : setting.items())
    ask(part);
}

inline bool accepts_settings(std::string_view input) {
  return succeeds("p.toml:", [&] {
    ask(io::SettingsFile(io::decode_text(std::string(input), "p.toml"), "p.toml").root());
  });
}

inline std::vector<std::string> settings_seeds() {
  return {
      "steps = 1_0 # A comment\nagents = 'a\\b.csv'\n[decision]\nx = { start = [1, \"t\", -inf] }\n"
      "[[kinds]]\na.\"b c\".d = \"\"\"x\\\n\\u00e9\"\"\"\"\ne = [true, 2e-3, 0xF, "
      "2024-03-01T10:00:00Z]\n"};
}

inline constexpr Target kTable{accepts_table, table_seeds};
inline constexpr Target kSettings{accepts_settings, settings_seeds};

}  // namespace covey::fuzz
