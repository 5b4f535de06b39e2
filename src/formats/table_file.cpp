#include "covey/files.h"
#include "formats/parquet.h"
#include "formats/sheet.h"
#include "formats/text_file.h"

covey::Table covey::read_table(const std::filesystem::path& file) {
  return io::extension(file) == ".parquet" ? io::read_parquet(file) : io::Sheet(file).to_table();
}
