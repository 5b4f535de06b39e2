// A table in memory with text and times as well as numbers, in place of a CSV file.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace covey {

struct Frame {
  struct Column {
    enum class Kind {
      kNumbers,
      kTimes,  // What a clock shows, as seconds since 1970.
      kWords,  // Positions in `words`, which are read as a file's cells would be.
    };

    std::string name;
    Kind kind = Kind::kNumbers;
    std::vector<double> values{};  // One for each row. NaN is an empty cell.
    std::vector<std::string> words{};
    std::vector<double> ahead{};  // For times with a zone: each one's seconds ahead of UTC.
  };

  std::vector<Column> columns;
};

}  // namespace covey
