#include "formats/roster.h"

#include <cmath>
#include <unordered_set>

#include "base/fail.h"
#include "formats/sheet.h"

namespace covey::io {

std::vector<RosterLine> read_roster(const std::filesystem::path& file, int ranks) {
  const Sheet sheet(file);
  const int agent = sheet.require("agent");
  const int rank = sheet.require("rank");
  std::vector<RosterLine> lines;
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const std::string_view name = sheet.text(row, agent);
    const double number = sheet.number(row, rank);
    if (name.empty() || !seen.insert(name).second)
      fail(sheet.place(row), "agent {} is blank or listed twice. Give each one line.", quote(name));
    if (number != std::floor(number) || number < 0)
      fail(sheet.place(row), "{} is not a rank. Number them from 0.", number);
    if (ranks > 1 && number >= ranks) {
      fail(sheet.place(row), "there is no rank {} among the {} started. Start more, or move {}.",
           number, ranks, quote(name));
    }
    lines.push_back(
        {std::string(name), ranks > 1 ? static_cast<int>(number) : 0, sheet.place(row)});
  }
  return lines;
}

}  // namespace covey::io
