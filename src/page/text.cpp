// Lays a digest out as text.
#include <fmt/format.h>

#include <algorithm>

#include "page/content.h"
#include "page/escape.h"

namespace covey::report {
namespace {

std::string text_table(const Rows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t k = 0; k + 1 < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  std::string text = rows.empty() ? "" : "\n";
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      text += fmt::format("  {:<{}}", row[k], k + 1 < row.size() ? widths[k] : 0);
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string to_text(const ReportContent& content) {
  std::string text = content.answer + '\n' + text_table(content.facts) + text_table(content.table);
  if (!content.notes.empty()) text += '\n';
  for (const std::string& note : content.notes) text += note + '\n';
  return readable(text);
}

}  // namespace covey::report
