#pragma once

#include <cstddef>
#include <string_view>

namespace covey::io {

inline constexpr char kNoDelimiter = '\x1f';

// Where a CSV file's table starts, below any title, and how its cells are separated.
struct Layout {
  char delimiter = ',';
  std::size_t start = 0;        // Of the header.
  std::size_t header_line = 0;  // 0 if the file is blank.
};

Layout find_layout(std::string_view text);

}  // namespace covey::io
