#pragma once

#include <filesystem>

#include "covey/data.h"

namespace covey::io {

// Throws InputError. parquet.cpp defines it; in the programs, parquet_loader.cpp stands in.
Table read_parquet(const std::filesystem::path& file);

}  // namespace covey::io
