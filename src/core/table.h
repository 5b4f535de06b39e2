#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "covey/data.h"

namespace covey {

// The position of `name` among a file's headers, or -1. An exact match wins over one that differs
// in letter case or spaces; two equally good matches are an error.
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
