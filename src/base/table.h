#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "covey/data.h"

namespace covey {

// Finds columns by name. An exact match wins over one that differs in letter case, spaces or
// punctuation: "Energy (kWh)" is energy_kwh.
class HeaderIndex {
 public:
  HeaderIndex() = default;
  explicit HeaderIndex(const std::vector<std::string>& headers);

  // −1 if absent. Two equally good matches are an error, at `source`.
  int find(std::string_view name, std::string_view source) const;

 private:
  std::unordered_map<std::string, int> exact_, loose_;
};

// The same, for one look-up.
int find_header(const std::vector<std::string>& headers, std::string_view name,
                std::string_view source);

std::vector<std::string> headers(const Table& table);

// The column's values, one a row and all finite; throws otherwise.
const std::vector<double>& numbers(const Table& table, std::size_t column);

// The same for some rows only, so that the others may be empty.
std::vector<double> numbers(const Table& table, std::size_t column,
                            const std::vector<std::size_t>& rows);

// Where a row came from: "FILE:LINE", or "FILE, row N" without lines.
std::string place(const Table& table, std::size_t row);

}  // namespace covey
