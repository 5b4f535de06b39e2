#include "formats/csv_records.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/fail.h"

namespace covey::io {

CsvRecords::CsvRecords(std::string& text, std::size_t start, std::size_t line, char delimiter,
                       const std::string& source)
    : text_(text),
      at_(start),
      delimiter_(delimiter),
      source_(source),
      next_line_(static_cast<std::uint32_t>(line)) {}

// Of the delimiter or line end at or after `at`. It looks at eight bytes at a time.
inline std::size_t CsvRecords::find_end(std::size_t at) const {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (std::uint64_t word = 0; at + 8 <= text_.size(); at += 8) {
    std::memcpy(&word, &text_[at], 8);
    // Its lowest set bit is the top one of the first byte that equals c.
    const auto equals = [&](char c) {
      const std::uint64_t zeroed = word ^ (kOnes * static_cast<unsigned char>(c));
      return (zeroed - kOnes) & ~zeroed & (kOnes << 7);
    };
    if (const std::uint64_t found = equals(delimiter_) | equals('\n') | equals('\r'))
      return at + std::countr_zero(found) / 8;
  }
  while (at < text_.size() && text_[at] != delimiter_ && text_[at] != '\n' && text_[at] != '\r')
    ++at;
  return at;
}

// Returns where the cell ends.
std::size_t CsvRecords::unquote(std::size_t opening) {
  const std::uint32_t first_line = next_line_;
  std::size_t out = opening;
  std::size_t at = opening + 1;
  for (; at < text_.size() && (text_[at] != '"' || text_[at + 1] == '"'); ++at) {
    if (text_[at] == '"') ++at;
    if (text_[at] == '\n' || (text_[at] == '\r' && text_[at + 1] != '\n')) ++next_line_;
    text_[out++] = text_[at];
  }
  const std::size_t end = at < text_.size() ? find_end(at + 1) : at;
  // A stray quote would swallow the lines up to the next.
  if (at == text_.size() || (next_line_ > first_line && text_.find_first_not_of(' ', at + 1) < end))
    fail(place(source_, first_line), "a quote opens here and is not closed. Close or remove it.");
  while (++at < end) text_[out++] = text_[at];
  std::fill(&text_[out], &text_[end], ' ');
  quoted_ = true;
  return end;
}

bool CsvRecords::next(std::vector<std::uint32_t>& edges) {
  if (at_ >= text_.size()) return false;
  line_ = next_line_;
  quoted_ = false;
  edges.assign(1, static_cast<std::uint32_t>(at_));
  std::size_t end = at_ - 1;
  do {
    std::size_t first = end + 1;
    while (text_[first] == ' ') ++first;
    end = text_[first] == '"' ? unquote(first) : find_end(first);
    if (edges.size() > kMostColumns) {
      fail(place(source_, line_), "this line has over {} cells. Check that it is a table.",
           kMostColumns);
    }
    edges.push_back(static_cast<std::uint32_t>(end + 1));
  } while (text_[end] == delimiter_);
  at_ = end + (text_[end] == '\r' && text_[end + 1] == '\n' ? 2 : 1);
  ++next_line_;
  return true;
}

}  // namespace covey::io
