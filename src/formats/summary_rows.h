// Rows of totals, means or maxima, which would pass for more samples, agents or steps.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "covey/data.h"

namespace covey::io {

// Whether the whole text is a word such as "Total", "Average:" or "max".
bool names_a_summary(std::string_view label);

// How many rows are data, before those that sum them up. A row is left out if both its label and
// its numbers show what it is, and refused, with InputError, if only one of them does.
// `cell` gives the text of a row and column; the table has NaN where that is no number.
std::size_t count_data_rows(const Table& table,
                            const std::function<std::string_view(std::size_t, std::size_t)>& cell);

}  // namespace covey::io
