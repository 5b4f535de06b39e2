#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/table.h"
#include "covey/data.h"
#include "covey/frame.h"
#include "formats/cell_numbers.h"

namespace covey::io {

class CsvRecords;
class FrameCells;

// A CSV file's cells as trimmed text, without its title, blank rows and footnotes. Throws
// InputError.
class Sheet {
 public:
  // A row with fewer cells than the header may have lost any of them. Only where an empty cell
  // cannot pass for a value is it safe to take them for the last.
  enum class ShortRows { kRefuse, kPad };

  explicit Sheet(const std::filesystem::path& file, ShortRows short_rows = ShortRows::kRefuse);
  // The text is as decode_text() gives it.
  Sheet(std::string text, std::string source, ShortRows short_rows = ShortRows::kRefuse);
  // In place of a file. Every row is data, and its place is its number.
  Sheet(const std::shared_ptr<const Frame>& frame, std::string source);

  const std::string& source() const { return source_; }
  const std::vector<std::string>& headers() const { return headers_; }
  std::size_t rows() const { return lines_.size(); }
  std::string place(std::size_t row) const;

  int find(std::string_view header) const;     // −1 if absent.
  int require(std::string_view header) const;  // Throws if absent.

  std::string_view text(std::size_t row, std::size_t column) const;  // In any encoding.
  // Null unless the column came from a frame as times, which then need no parsing.
  const Frame::Column* times(std::size_t column) const;
  // Throws unless the cell is a number or an infinity, beyond doubt.
  double number(std::size_t row, std::size_t column) const;
  double finite_number(std::size_t row, std::size_t column) const;
  // Absent unless it is a finite number. Throws for one such as 1,234 that may be either of two.
  std::optional<double> number_if_any(std::size_t row, std::size_t column) const;

  std::vector<std::string_view> titles() const;  // The lines above the header.

  Table to_table() const;  // Without the last rows, if they sum up the others.

 private:
  bool read_rows(CsvRecords& records, char delimiter, ShortRows short_rows);
  std::string_view cell(std::size_t row, std::size_t column) const;
  double parse(std::size_t row, std::size_t column) const;
  std::string explain(std::size_t row, std::size_t column) const;

  std::string source_, text_;
  std::shared_ptr<FrameCells> frame_;  // Or else the text.
  Marks marks_;
  std::vector<std::string> headers_;
  std::size_t header_line_ = 1;
  std::size_t header_start_ = 0;
  mutable std::optional<HeaderIndex> index_;
  std::vector<std::uint32_t> lines_;
  std::vector<std::uint32_t> edges_;  // Of each row's cells in the text, as CsvRecords gives them.
};

}  // namespace covey::io
