#include "io/sheet.h"

#include <arrow/buffer.h>
#include <arrow/csv/parser.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/table.h"
#include "core/text.h"
#include "covey/files.h"
#include "io/sheet_layout.h"
#include "io/text_file.h"

namespace covey::io {
namespace {

// Such as 1,234 or -12.500.
bool may_be_thousands(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t mark = cell.find_first_of(".,");
  return mark >= 1 && mark <= 3 && cell[0] != '0' && cell.size() == mark + 4 &&
         std::ranges::all_of(cell.substr(mark + 1), is_digit);
}

// With a point or a comma as the decimal mark, and either minus sign.
std::optional<double> parse_loosely(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  std::string text(cell);
  if (text.starts_with("−")) text.replace(0, 3, "-");
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

struct Record {
  std::size_t newlines = 0;  // Inside its quoted cells.
  bool blank = true;
};

// Calls visit(row, cell, quoted) down one column of a parsed block.
template <class Visit>
void visit_column(const arrow::csv::BlockParser& parser, std::size_t column, Visit visit) {
  std::size_t row = 0;
  const arrow::Status status = parser.VisitColumn(
      static_cast<int>(column), [&](const std::uint8_t* data, std::uint32_t size, bool quoted) {
        visit(row++, std::string_view(reinterpret_cast<const char*>(data), size), quoted);
        return arrow::Status::OK();
      });
  static_cast<void>(status);
}

std::vector<Record> survey(const arrow::csv::BlockParser& parser) {
  std::vector<Record> records(parser.num_rows());
  for (int column = 0; column < parser.num_cols(); ++column) {
    visit_column(parser, column, [&](std::size_t row, std::string_view cell, bool quoted) {
      if (quoted) records[row].newlines += std::ranges::count(cell, '\n');
      // In a single column, "" is how a missing value differs from a blank line.
      if (!trim(cell).empty() || (quoted && parser.num_cols() == 1)) records[row].blank = false;
    });
  }
  return records;
}

}  // namespace

Sheet::Sheet(const std::filesystem::path& file) : source_(file.string()) {
  const std::string contents = read_text(file);
  const Layout layout = find_layout(contents);
  if (layout.table.empty()) {
    fail(covey::place(source_, 1), "the file is empty. Write a header, then one line a row.");
  }
  // In a single column, a comma can only be part of a number.
  delimiter_ = layout.columns == 1 ? '\x1f' : layout.delimiter;
  parse(layout.table, layout.header_line, layout.columns);
  find_decimal_mark();
}

void Sheet::parse(std::string_view text, std::size_t first_line, std::size_t columns) {
  columns_.resize(columns);
  std::vector<arrow::csv::InvalidRow> ragged;
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter_;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;  // They count as lines.
  options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    ragged.push_back(row);
    return arrow::csv::InvalidRowResult::Skip;
  };
  for (std::size_t line = first_line; !text.empty();) {
    constexpr std::size_t kBlock = 1 << 26;
    const int most_rows = static_cast<int>(std::min<std::size_t>(text.size(), 1 << 16));
    arrow::csv::BlockParser parser(options, static_cast<int>(columns), 0, most_rows);
    std::uint32_t used = 0;
    ragged.clear();
    const arrow::Status status = text.size() > kBlock ? parser.Parse(text.substr(0, kBlock), &used)
                                                      : parser.ParseFinal(text, &used);
    if (!status.ok() || used == 0) {
      fail(covey::place(source_, line), "cannot be read as CSV. Check for an unclosed quote.");
    }
    std::vector<Record> records = survey(parser);
    auto odd = ragged.begin();
    for (std::size_t row = 0; row <= records.size(); ++row) {
      for (; odd != ragged.end() &&
             odd->number == static_cast<std::int64_t>(row) + (odd - ragged.begin());
           ++odd, ++line) {
        if (odd->text.find_first_not_of(" \t,;\r\n") == std::string_view::npos) continue;
        fail(covey::place(source_, line),
             "this line has {} cells, but the header (line {}) has {}. Give every line the same "
             "number, and quote any cell that holds a {}.",
             odd->actual_columns, first_line, columns, quote({&delimiter_, 1}));
      }
      if (row == records.size()) break;
      if (line == first_line) records[row].blank = true;
      if (!records[row].blank) lines_.push_back(static_cast<std::uint32_t>(line));
      line += 1 + records[row].newlines;
    }
    for (std::size_t column = 0; column < columns; ++column) {
      visit_column(parser, column, [&](std::size_t row, std::string_view cell, bool) {
        if (headers_.size() == column) headers_.emplace_back(trim(cell));
        if (records[row].blank) return;
        columns_[column].text += trim(cell);
        columns_[column].ends.push_back(columns_[column].text.size());
      });
    }
    text.remove_prefix(used);
  }
}

// A mark is decimal if some number shows it to be, or else if the delimiter suggests it.
void Sheet::find_decimal_mark() {
  const auto has_comma = [](const Cells& cells) {
    return cells.text.find(',') != std::string::npos;
  };
  if (delimiter_ != ';' && std::ranges::none_of(columns_, has_comma)) return;
  bool point = false;
  bool comma = false;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    for (std::size_t row = 0; row < rows(); ++row) {
      const std::string_view cell = text(row, column);
      const std::size_t mark = cell.find_first_of(".,");
      if (mark == std::string_view::npos || (cell[mark] == '.' ? point : comma)) continue;
      if (!may_be_thousands(cell) && parse_loosely(cell))
        (cell[mark] == '.' ? point : comma) = true;
    }
  }
  point_is_decimal_ = !comma && (point || delimiter_ != ';');
  comma_is_decimal_ = !point && (comma || delimiter_ == ';');
}

std::string Sheet::place(std::size_t row) const { return covey::place(source_, lines_[row]); }

int Sheet::find(std::string_view header) const { return find_header(headers_, header, source_); }

int Sheet::require(std::string_view header) const {
  const int column = find(header);
  if (column < 0) {
    fail(source_, "the header has no column {}. {}", quote(header), suggest(header, headers_));
  }
  return column;
}

std::string_view Sheet::text(std::size_t row, std::size_t column) const {
  const auto& [text, ends] = columns_[column];
  return std::string_view(text).substr(ends[row], ends[row + 1] - ends[row]);
}

std::optional<double> Sheet::parse_cell(std::string_view cell) const {
  const bool comma = cell.find(',') != std::string_view::npos;
  if (!(comma ? comma_is_decimal_ : point_is_decimal_) && may_be_thousands(cell)) {
    return std::nullopt;
  }
  return parse_loosely(cell);
}

std::string Sheet::explain(std::size_t row, std::size_t column) const {
  const std::string_view cell = text(row, column);
  std::string problem = "is empty. Fill it in, or remove the line";
  if (may_be_thousands(cell) && parse_loosely(cell)) {
    problem = fmt::format(
        "holds {}, where the mark may be decimal or part thousands. Save the file with commas "
        "between cells, decimal points and no thousands marks",
        quote(cell));
  } else if (!cell.empty()) {
    problem = fmt::format(
        "holds {}. Write a finite number such as 1234.5, with no unit or thousands marks",
        quote(cell));
  }
  return fmt::format("{}: column {} {}.", place(row), quote(headers_[column]), problem);
}

double Sheet::number(std::size_t row, std::size_t column) const {
  const std::optional<double> value = parse_cell(text(row, column));
  if (!value) throw InputError(explain(row, column));
  return *value;
}

Table Sheet::to_table() const {
  Table table{rows(), {}, source_, lines_};
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    Column& column = table.columns.emplace_back(headers_[c]);
    column.values.reserve(rows());
    for (std::size_t row = 0; row < rows(); ++row) {
      const double value = parse_cell(text(row, c)).value_or(std::nan(""));
      if (!std::isfinite(value) && column.fault.empty()) column.fault = explain(row, c);
      column.values.push_back(std::isfinite(value) ? value : std::nan(""));
    }
  }
  return table;
}

}  // namespace covey::io

covey::Table covey::read_table(const std::filesystem::path& file) {
  return io::extension(file) == ".parquet" ? io::read_parquet(file) : io::Sheet(file).to_table();
}
