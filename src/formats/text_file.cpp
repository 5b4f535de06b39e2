#include "formats/text_file.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "covey/data.h"
#include "formats/unicode.h"

namespace covey::io {

namespace {

constexpr std::size_t kSniffed = 4096;

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

// The length of the byte-order mark.
std::size_t check_encoding(std::string_view text, std::string_view source) {
  if (text.starts_with("PK\3\4") || text.starts_with("\xD0\xCF\x11\xE0")) {
    fail(place(source, 1),
         "this is a workbook or an archive. Save the sheet as CSV, or unpack the archive.");
  }
  if (text.substr(0, kSniffed).find('\0') != std::string_view::npos) {
    fail(place(source, 1), "this is not UTF-8 text. Save it as UTF-8, uncompressed.");
  }
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

char line_ending(std::string_view text) {
  const bool old_mac = text.find('\n') == std::string_view::npos && text.find('\r') < text.size();
  return old_mac ? '\r' : '\n';
}

}  // namespace

std::ifstream open_file(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    fail(path.string(), "cannot be read: {}. Check that this names a file.",
         error ? error.message() : "it is not a plain file");
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) fail(path.string(), "cannot be opened. Check its permissions.");
  return stream;
}

std::string read_text(const std::filesystem::path& path, std::size_t most) {
  std::ifstream stream = open_file(path);
  return read_text(stream, path, most);
}

std::string read_text(std::istream& stream, const std::filesystem::path& path, std::size_t most) {
  constexpr std::size_t kBlock = 1 << 16;
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  std::string bytes;
  const auto read_more = [&](std::size_t wanted) {
    const std::size_t had = bytes.size();
    if (std::max(had, size) > most)
      fail(path.string(), "it has over {} MB. Check that it is the right file.", most / 1'000'000);
    bytes.resize(had + wanted);
    stream.read(&bytes[had], static_cast<std::streamsize>(wanted));
    bytes.resize(had + stream.gcount());
  };
  if (error) fail(path.string(), "cannot be read: {}. Check the file.", error.message());
  // What is not text is refused before it takes any memory.
  read_more(std::min(size + 1, kBlock));
  if (!is_utf16(bytes)) check_encoding(bytes, path.string());
  bytes.reserve(size + (stream ? kBlock : 0));
  while (stream) read_more(kBlock);
  if (stream.bad()) fail(path.string(), "cannot be read to its end. Check the disk.");
  return decode_text(std::move(bytes), path.string());
}

std::string decode_text(std::string bytes, std::string_view source) {
  if (is_utf16(bytes)) {
    std::optional<std::string> text = from_utf16(std::move(bytes));
    if (!text) fail(place(source, 1), "this UTF-16 text is cut off or broken. Save it again.");
    bytes = std::move(*text);
  }
  bytes.erase(0, check_encoding(bytes, source));
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // DOS ends a file so.
  return composed(std::move(bytes));
}

std::filesystem::path locate(const std::filesystem::path& folder, const std::string& name) {
  std::error_code ignored;
  const bool apart = !is_ascii(name) && !exists(folder / name, ignored) &&
                     exists(folder / decomposed(name), ignored);
  return folder / (apart ? decomposed(name) : name);
}

Lines::Lines(std::string_view text) : rest_(text), ending_(line_ending(text)) {}

Lines::Lines(std::istream& stream, std::string_view source) : stream_(&stream), source_(source) {
  refill();
  rest_.remove_prefix(check_encoding(rest_, source));
  ending_ = line_ending(rest_);
}

bool Lines::refill() {
  if (!stream_ || !*stream_) return false;
  const std::size_t kept = rest_.size();
  if (kept > kLongestLine) {
    fail(place(source_, number_ + 1), "this line has over {} MB. Break it into several.",
         kLongestLine / 1'000'000);
  }
  if (rest_.data() != block_.data()) std::ranges::copy(rest_, block_.begin());
  block_.resize(std::max({block_.size(), 2 * kept, std::size_t{1} << 16}));
  stream_->read(&block_[kept], static_cast<std::streamsize>(block_.size() - kept));
  rest_ = {block_.data(), kept + stream_->gcount()};
  ascii_ = is_ascii(rest_);
  return true;
}

bool Lines::next(std::string_view& line) {
  std::size_t end = rest_.find(ending_);
  while (end == std::string_view::npos && refill()) end = rest_.find(ending_);
  if (rest_.empty()) return false;
  line = rest_.substr(0, end);
  rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (!ascii_ && !is_ascii(line)) line = line_ = composed(std::string(line));
  ++number_;
  return true;
}

std::optional<double> parse_number(std::string_view text) {
  if (text == "1") return 1;
  if (text == "-1") return -1;
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || std::isnan(value)) return std::nullopt;
  return value;
}

double widen(double bound) { return std::abs(bound) >= 1e20 ? bound * kInfinity : bound; }

std::string extension(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

}  // namespace covey::io
