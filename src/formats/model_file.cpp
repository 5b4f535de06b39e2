#include "formats/model_file.h"

#include "base/fail.h"
#include "covey/files.h"
#include "formats/gzip_file.h"
#include "formats/text_file.h"

namespace covey {

Model read_model(const std::filesystem::path& file) {
  const std::string format = io::extension(io::without_gz(file));
  if (format != ".mps" && format != ".lp") {
    fail(file.string(),
         "unknown kind of model file. Give a .mps or .lp file, which may be gzipped.");
  }
  const std::unique_ptr<std::istream> stream = io::open_unpacked(file);
  return format == ".lp" ? io::parse_lp(io::read_text(*stream, file), file.string())
                         : io::parse_mps(*stream, file.string());
}

}  // namespace covey
