// The data that both jobs take: tables of numbers, and formulas of their columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace covey {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Bytes = std::vector<std::uint8_t>;

// Takes each message between agents or with the coordinator, as JSON. See docs/privacy.md.
using MessageLog = std::function<void(std::string_view)>;

struct Column {
  std::string name;
  std::vector<double> values;
  // For a column that is not all numbers, the error to raise if a formula uses it. Its values
  // are then absent, or NaN where a cell is at fault.
  std::string fault{};
};

struct Table {
  std::size_t rows = 0;
  std::vector<Column> columns{};
  // For messages: the file, and the line of each row in it. Both may be empty.
  std::string source{};
  std::vector<std::uint32_t> lines{};
};

// See docs/formulas.md.
struct Formula {
  std::string text;
  std::string origin{};  // For messages: "problem.toml:12".
};

}  // namespace covey
