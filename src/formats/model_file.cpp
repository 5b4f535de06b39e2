#include "formats/model_file.h"

#include "base/fail.h"
#include "covey/files.h"
#include "formats/text_file.h"

namespace covey {

Model read_model(const std::filesystem::path& file) {
  const std::string format = io::extension(file);
  if (format != ".mps" && format != ".lp") {
    fail(file.string(), "unknown kind of model file. Give an uncompressed .mps or .lp file.");
  }
  if (format == ".lp") return io::parse_lp(io::read_text(file), file.string());
  std::ifstream stream = io::open_file(file);
  return io::parse_mps(stream, file.string());
}

}  // namespace covey
