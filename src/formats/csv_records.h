#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace covey::io {

inline constexpr std::size_t kMostColumns = 1'000'000;

// Splits CSV text into records, whose lines end in LF, CRLF or CR. A quoted cell is unquoted where
// it stands, and padded with spaces. Throws InputError.
class CsvRecords {
 public:
  CsvRecords(std::string& text, std::size_t start, std::size_t line, char delimiter,
             const std::string& source);

  // Cell k of the next record lies from edges[k] to before edges[k + 1] − 1. False at the end.
  bool next(std::vector<std::uint32_t>& edges);

  std::uint32_t line() const { return line_; }  // On which that record starts.
  bool quoted() const { return quoted_; }       // Whether any of its cells was.

 private:
  std::size_t find_end(std::size_t at) const;
  std::size_t unquote(std::size_t opening);

  std::string& text_;
  std::size_t at_;
  char delimiter_;
  const std::string& source_;
  std::uint32_t line_ = 0, next_line_;
  bool quoted_ = false;
};

}  // namespace covey::io
