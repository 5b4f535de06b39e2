#include "formats/gzip_file.h"

#include <zlib.h>

#include <algorithm>
#include <climits>

#include "base/fail.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

class GzipBuffer : public std::streambuf {
 public:
  explicit GzipBuffer(const std::filesystem::path& file) : name_(file.string()) {
    open_file(file);  // For its checks.
    file_.reset(gzopen(file.c_str(), "rbe"));
    if (!file_) fail(name_, "cannot be opened. Check its permissions.");
  }

 private:
  std::streamsize xsgetn(char* into, std::streamsize wanted) override {
    const int got = gzread(file_.get(), into, std::min<std::streamsize>(wanted, INT_MAX));
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error != Z_OK) fail(name_, "this file is cut short or damaged. Copy or compress it again.");
    return got;
  }

  pos_type seekpos(pos_type position, std::ios::openmode /*which*/) override {
    return gzseek(file_.get(), position, SEEK_SET);
  }

  std::string name_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_{nullptr, &gzclose};
};

class GzipStream : public std::istream {
 public:
  explicit GzipStream(const std::filesystem::path& file) : std::istream(nullptr), buffer_(file) {
    rdbuf(&buffer_);
    exceptions(badbit);  // Lets the buffer's own error through.
  }

 private:
  GzipBuffer buffer_;
};

}  // namespace

std::unique_ptr<std::istream> open_unpacked(const std::filesystem::path& file) {
  return std::make_unique<GzipStream>(file);
}

std::filesystem::path without_gz(std::filesystem::path file) {
  return extension(file) == ".gz" ? file.replace_extension() : file;
}

}  // namespace covey::io
