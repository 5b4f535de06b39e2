#include "charge/files/table_file.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "formats/text_file.h"

namespace covey::charging {
namespace {

io::Sheet read_csv(const std::filesystem::path& file) {
  if (io::extension(file) == ".parquet")
    fail(file.string(), "names and times cannot be read from Parquet. Save the table as CSV.");
  return io::Sheet(file);
}

}  // namespace

TableFile::TableFile(const std::filesystem::path& file, const Files& files)
    : files_(files), sheet_(read_csv(file)) {}

// The history and the cars share their options, and need not share their names.
int TableFile::find(const std::string& role) const {
  const auto named = files_.columns.find(role);
  const int column = named == files_.columns.end() ? -1 : sheet_.find(named->second);
  return column >= 0 ? column : sheet_.find(role);
}

int TableFile::require(const std::string& role) const {
  if (const int column = find(role); column >= 0) return column;
  const auto named = files_.columns.find(role);
  const std::string& name = named == files_.columns.end() ? role : named->second;
  fail(sheet_.source(), "the header has no column {}. {} To name another, give --columns {}=NAME.",
       quote(name), suggest(name, sheet_.headers()), role);
}

FileTimes TableFile::times(const std::vector<int>& columns) const {
  FileTimes times{sheet_.source(), io::read_times(sheet_, columns, files_.day_first)};
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (lower_case(sheet_.headers()[columns[c]]).find("utc") == std::string::npos) continue;
    for (std::optional<io::Stamp>& stamp : times.columns[c]) {
      if (stamp) stamp->ahead = stamp->ahead.value_or(0);
    }
  }
  return times;
}

std::optional<double> TableFile::number(std::size_t row, int column) {
  try {
    const double value = sheet_.text(row, column).empty() ? kInfinity : sheet_.number(row, column);
    if (std::isfinite(value)) return value;
  } catch (const InputError&) {
    // One that may be 1.234 or 1,234 is not missing: the user can say which.
    const std::string_view cell = sheet_.text(row, column);
    if (cell.size() > 4 && !is_digit(cell[cell.size() - 4]) && is_digit(cell[cell.size() - 5]) &&
        cell.find_first_not_of("0123456789.,-") == std::string_view::npos) {
      throw;
    }
  }
  skip_cell(row, column, "a number");
  return std::nullopt;
}

void TableFile::skip(std::size_t row, std::string reason) {
  skipped_.emplace_back(row, std::move(reason));
}

void TableFile::skip_cell(std::size_t row, int column, std::string_view expected) {
  const std::string_view cell = sheet_.text(row, column);
  const std::string header = "column " + quote(sheet_.headers()[column]);
  skip(row, cell.empty()
                ? header + " is empty"
                : fmt::format("{} holds {}, which is not {}", header, quote(cell), expected));
}

void TableFile::close(std::vector<Skipped>& skipped) {
  const auto row_of = [](const auto& entry) { return entry.first; };
  std::ranges::stable_sort(skipped_, {}, row_of);
  skipped_.erase(std::ranges::unique(skipped_, {}, row_of).begin(), skipped_.end());
  if (!skipped_.empty() && skipped_.size() == sheet_.rows()) {
    fail(sheet_.place(0),
         "{}, and no other row can be used either. Write times as 2019-12-31T23:00, and numbers "
         "without their unit.",
         skipped_[0].second);
  }
  for (auto& [row, reason] : skipped_) skipped.push_back({sheet_.place(row), std::move(reason)});
}

}  // namespace covey::charging
