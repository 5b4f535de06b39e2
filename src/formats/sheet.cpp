#include "formats/sheet.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"
#include "formats/csv_records.h"
#include "formats/frame_cells.h"
#include "formats/sheet_layout.h"
#include "formats/summary_rows.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

// Also of the spaces that do not break, and of those that do not show.
std::string_view trim_all(std::string_view cell) {
  for (std::size_t before = 0; before != cell.size();) {
    before = cell.size();
    cell = trim(cell);
    for (const std::string_view space : {"\u00A0", "\u202F", "\u200B", "\uFEFF"}) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

inline std::string_view cell_at(const std::string& text, const std::uint32_t* edge) {
  if (edge[0] == edge[1]) return {};  // A short row lacks it.
  const std::string_view cell(text.data() + edge[0], edge[1] - edge[0] - 1);
  const auto shows = [](char c) { return static_cast<signed char>(c) > ' '; };
  return cell.empty() || (shows(cell.front()) && shows(cell.back())) ? cell : trim_all(cell);
}

// Such as "Source: the meter" or "* estimated".
bool is_marked_as_note(std::string_view cell) {
  return cell.starts_with("# ") || cell.starts_with('*') ||
         (cell.find(": ") != std::string_view::npos && !is_digit(cell[0]));
}

// A cell that is alone on its line. After a blank row, any sentence is one.
bool is_note(std::string_view cell, bool apart) {
  const bool prose = cell.find(' ') != std::string_view::npos && lower_case(cell[0]) >= 'a' &&
                     lower_case(cell[0]) <= 'z';
  return is_marked_as_note(cell) || (apart && prose);
}

}  // namespace

Sheet::Sheet(const std::filesystem::path& file, ShortRows short_rows)
    : Sheet(read_text(file), file.string(), short_rows) {}

Sheet::Sheet(std::string text, std::string source, ShortRows short_rows)
    : source_(std::move(source)), text_(std::move(text)) {
  const auto [delimiter, start, header_line] = find_layout(text_);
  if (header_line == 0) {
    fail(covey::place(source_, 1), "the file is empty. Write a header, then one line a row.");
  }
  header_line_ = header_line;
  header_start_ = start;
  CsvRecords records(text_, start, header_line, delimiter, source_);
  const bool quoted = read_rows(records, delimiter, short_rows);
  marks_ = Marks(delimiter);
  // Only the mark that the delimiter does not suggest can raise a doubt.
  if (delimiter == ',' ? !quoted : text_.find(delimiter == ';' ? '.' : ',', start) > text_.size())
    return;
  for (std::size_t row = 0; row < rows(); ++row) {
    for (std::size_t column = 0; column < headers_.size(); ++column) marks_.hear(cell(row, column));
  }
}

Sheet::Sheet(const std::shared_ptr<const Frame>& frame, std::string source)
    : source_(std::move(source)), frame_(std::make_shared<FrameCells>(frame, source_)) {
  for (const Frame::Column& column : frame->columns) {
    for (const std::string& word : frame_->words(headers_.size())) marks_.hear(word);
    headers_.emplace_back(trim_all(column.name));
  }
  lines_.resize(frame_->rows());
  std::iota(lines_.begin(), lines_.end(), 1);
}

// Columns after the last with a name are left out. Returns whether any cell was quoted.
bool Sheet::read_rows(CsvRecords& records, char delimiter, ShortRows short_rows) {
  std::vector<std::uint32_t> edges;
  const auto blank = [&](std::size_t first, std::size_t last) {
    while (first < std::min(last, edges.size() - 1) && cell_at(text_, &edges[first]).empty())
      ++first;
    return first >= std::min(last, edges.size() - 1);
  };
  records.next(edges);
  const std::size_t header_line = records.line();
  const std::size_t width = edges.size() - 1;
  for (std::size_t k = 0; k < width; ++k) headers_.emplace_back(cell_at(text_, &edges[k]));
  while (headers_.size() > 1 && headers_.back().empty()) headers_.pop_back();
  const std::size_t named = headers_.size();
  const auto refuse = [&](std::pair<std::size_t, std::size_t> line_and_cells) {
    fail(covey::place(source_, line_and_cells.first),
         "this line has {} cells, but the header (line {}) has {}. Give every line the same "
         "number, and quote any cell that holds a {}.",
         line_and_cells.second, header_line, width, quote({&delimiter, 1}));
  };
  // Room for as many rows as the first lines suggest.
  const std::string_view start = std::string_view(text_).substr(0, 1 << 16);
  const std::size_t expected = std::ranges::count(start, '\n') * text_.size() / start.size();
  lines_.reserve(std::min(expected + expected / 8, text_.size() / named));
  edges_.reserve(lines_.capacity() * (named + 1));

  std::size_t widest = 0;  // The header's cells, or more if every row has empty ones after them.
  std::size_t kept = 0;    // The rows above what may be footnotes.
  std::optional<std::pair<std::size_t, std::size_t>> ragged_note;
  bool apart = false;
  bool quoted = false;
  while (records.next(edges)) {
    const std::size_t cells = edges.size() - 1;
    quoted = quoted || records.quoted();
    // In a single column, "" is how a missing value differs from a blank line.
    if (blank(0, cells > width ? cells : named) && !(width == 1 && records.quoted())) {
      apart = true;
      continue;
    }
    if (widest == 0) widest = std::max(cells, width);
    bool fits =
        cells > width ? cells == widest && blank(named, cells) : cells >= named && widest == width;
    const std::string_view first = cell_at(text_, edges.data());
    const bool alone = blank(1, cells);
    const bool note = alone ? is_note(first, apart) : !fits && is_marked_as_note(first);
    if (cells < named && !note && short_rows == ShortRows::kPad) {
      fits = true;
      edges.resize(named + 1, edges.back());
    }
    if (!fits && !ragged_note) ragged_note = {records.line(), cells};
    if (ragged_note && !note) refuse(*ragged_note);
    if (fits) {
      lines_.push_back(records.line());
      edges_.insert(edges_.end(), edges.begin(), edges.begin() + named + 1);
    }
    if (note) continue;
    kept = rows();
    apart = false;
  }
  lines_.resize(kept);
  return quoted;
}

std::string Sheet::place(std::size_t row) const {
  return frame_ ? fmt::format("{}, row {}", source_, lines_[row])
                : covey::place(source_, lines_[row]);
}

int Sheet::find(std::string_view header) const {
  if (!index_) index_.emplace(headers_);
  return index_->find(header, source_);
}

std::vector<std::string_view> Sheet::titles() const {
  std::vector<std::string_view> titles;
  Lines lines(std::string_view(text_).substr(0, header_start_));
  for (std::string_view line; lines.next(line);) {
    if (!line.empty()) titles.push_back(line);
  }
  return titles;
}

int Sheet::require(std::string_view header) const {
  const int column = find(header);
  if (column < 0 && header_line_ > 1) {
    fail(covey::place(source_, header_line_),
         "this line is taken for the header, and has no column {}. If it is a row, correct its "
         "numbers. {}",
         quote(header), suggest(header, headers_));
  }
  if (column < 0) {
    fail(source_, "the header has no column {}. {}", quote(header), suggest(header, headers_));
  }
  return column;
}

inline std::string_view Sheet::cell(std::size_t row, std::size_t column) const {
  if (frame_) return frame_->text(row, column);
  return cell_at(text_, &edges_[row * (headers_.size() + 1) + column]);
}

inline double Sheet::parse(std::size_t row, std::size_t column) const {
  if (frame_ && frame_->column(column).kind == Frame::Column::Kind::kNumbers)
    return frame_->column(column).values[row];
  return marks_.parse(cell(row, column));
}

const Frame::Column* Sheet::times(std::size_t column) const {
  const bool typed = frame_ && frame_->column(column).kind == Frame::Column::Kind::kTimes;
  return typed ? &frame_->column(column) : nullptr;
}

std::string_view Sheet::text(std::size_t row, std::size_t column) const {
  return cell(row, column);
}

std::string Sheet::explain(std::size_t row, std::size_t column) const {
  const std::string_view found = cell(row, column);
  std::string problem = "is empty. Fill it in, or remove the line";
  if (may_be_thousands(found)) {
    problem = fmt::format(
        "holds {}, where the mark may be decimal or part thousands. Save the file with commas "
        "between cells, decimal points and no thousands marks",
        quote(found));
  } else if (!found.empty()) {
    problem = fmt::format(
        "holds {}. Write a finite number such as 1234.5, with no unit or thousands marks",
        quote(found));
  }
  return fmt::format("{}: column {} {}.", place(row), quote(headers_[column]), problem);
}

double Sheet::number(std::size_t row, std::size_t column) const {
  const double value = parse(row, column);
  if (std::isnan(value)) throw InputError(explain(row, column));
  return value;
}

double Sheet::finite_number(std::size_t row, std::size_t column) const {
  const double value = number(row, column);
  if (std::isinf(value)) throw InputError(explain(row, column));
  return value;
}

std::optional<double> Sheet::number_if_any(std::size_t row, std::size_t column) const {
  const double value = parse(row, column);
  if (std::isfinite(value)) return value;
  if (may_be_thousands(cell(row, column))) throw InputError(explain(row, column));
  return std::nullopt;
}

Table Sheet::to_table() const {
  Table table{rows(), {}, source_, lines_};
  table.columns.reserve(headers_.size());
  for (const std::string& header : headers_)
    table.columns.emplace_back(header).values.reserve(rows());
  std::vector<std::size_t> faults(headers_.size(), rows());  // Each column's first.
  // A band of rows at a time, so that its text stays in cache from one column to the next.
  constexpr std::size_t kBand = 256;
  for (std::size_t first = 0; first < rows(); first += kBand) {
    const std::size_t last = std::min(rows(), first + kBand);
    for (std::size_t c = 0; c < headers_.size(); ++c) {
      std::vector<double>& values = table.columns[c].values;
      values.resize(last);
      for (std::size_t row = first; row < last; ++row) {
        values[row] = parse(row, c);
        if (std::isfinite(values[row])) continue;
        values[row] = kNoNumber;
        faults[c] = std::min(faults[c], row);
      }
    }
  }
  for (std::size_t c = 0; c < headers_.size(); ++c) {
    if (faults[c] < rows()) table.columns[c].fault = explain(faults[c], c);
  }
  table.rows = count_data_rows(table, [&](std::size_t row, std::size_t c) { return cell(row, c); });
  table.lines.resize(table.rows);
  for (std::size_t c = 0; c < headers_.size(); ++c) {
    table.columns[c].values.resize(table.rows);
    if (faults[c] >= table.rows) table.columns[c].fault.clear();
  }
  return table;
}

}  // namespace covey::io
