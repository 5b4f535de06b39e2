#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/table.h"
#include "covey/data.h"
#include "formats/cell_numbers.h"

namespace covey::io {

class CsvRecords;

// A CSV file's cells as trimmed text, without its title, blank rows and footnotes. Throws
// InputError.
class Sheet {
 public:
  explicit Sheet(const std::filesystem::path& file);
  Sheet(std::string text, std::string source);  // The text is as decode_text() gives it.

  const std::string& source() const { return source_; }
  const std::vector<std::string>& headers() const { return headers_; }
  std::size_t rows() const { return lines_.size(); }
  std::string place(std::size_t row) const;

  int find(std::string_view header) const;     // −1 if absent.
  int require(std::string_view header) const;  // Throws if absent.

  // Throws if it is not UTF-8, as it would then differ from the same name in another file.
  std::string_view text(std::size_t row, std::size_t column) const;
  // Throws unless the cell is a number or an infinity, beyond doubt.
  double number(std::size_t row, std::size_t column) const;
  double finite_number(std::size_t row, std::size_t column) const;

  Table to_table() const;  // Without a last row of totals.

 private:
  bool read_rows(CsvRecords& records, char delimiter);
  std::string_view cell(std::size_t row, std::size_t column) const;
  std::string explain(std::size_t row, std::size_t column) const;
  bool ends_in_totals(const Table& table) const;

  std::string source_, text_;
  bool ascii_;
  Marks marks_;
  std::vector<std::string> headers_;
  mutable std::optional<HeaderIndex> index_;
  std::vector<std::uint32_t> lines_;
  std::vector<std::uint32_t> edges_;  // Of each row's cells in the text, as CsvRecords gives them.
};

}  // namespace covey::io
