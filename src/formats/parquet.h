#pragma once

#include <filesystem>

#include "base/fail.h"
#include "base/table.h"
#include "covey/data.h"

namespace covey::io {

// Parquet can hold a billion equal values in a few kilobytes.
inline constexpr double kMostParquetCells = 500e6;

// Throws InputError. parquet.cpp defines it. In the programs parquet_loader.cpp stands in, and in
// the Python module python/bindings/parquet.cpp.
Table read_parquet(const std::filesystem::path& file);

// A column's faults.
inline std::string not_numbers(const Table& table, std::string_view name, std::string_view held) {
  return fmt::format("{}: column {} holds {}. Store it as numbers.", table.source, quote(name),
                     held);
}
inline std::string empty_cell(const Table& table, std::string_view name, std::size_t row) {
  return fmt::format("{}: column {} is empty. Fill it in, or remove the row.", place(table, row),
                     quote(name));
}

}  // namespace covey::io
