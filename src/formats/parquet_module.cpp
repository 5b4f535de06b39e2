// The entry of the module that parquet_loader.cpp loads.
#include "formats/parquet.h"

extern "C" void covey_read_parquet(const std::filesystem::path& file, covey::Table& table) {
  table = covey::io::read_parquet(file);
}
