#include "covey/files.h"
#include "io/parquet.h"
#include "io/sheet.h"
#include "io/text_file.h"

covey::Table covey::read_table(const std::filesystem::path& file) {
  return io::extension(file) == ".parquet" ? io::read_parquet(file) : io::Sheet(file).to_table();
}
