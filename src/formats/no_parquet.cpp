// Stands in for parquet.cpp in a build without Arrow.
#include "base/fail.h"
#include "formats/parquet.h"

covey::Table covey::io::read_parquet(const std::filesystem::path& file) {
  fail(file.string(), "this covey was built without Arrow. Use CSV, or build it with libparquet.");
}
