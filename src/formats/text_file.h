#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace covey::io {

inline constexpr std::size_t kLargestFile = 4'000'000'000;  // Places in it fit 32 bits.
inline constexpr std::size_t kLongestLine = 16'000'000;     // Of a file that is read as a stream.

// These throw InputError if the file cannot be read.
std::ifstream open_file(const std::filesystem::path& path);
// As decode_text() gives it.
std::string read_text(const std::filesystem::path& path, std::size_t most = kLargestFile);
// The same from a stream of the file, which may give more bytes than it has.
std::string read_text(std::istream& stream, const std::filesystem::path& path,
                      std::size_t most = kLargestFile);

// As composed UTF-8, without a byte-order mark. Throws if it is plainly not text.
std::string decode_text(std::string bytes, std::string_view source);

// The file in the folder, however the accents in its name are stored there.
std::filesystem::path locate(const std::filesystem::path& folder, const std::string& name);

// Walks through text by lines, which may end in LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(std::string_view text);
  // Reads UTF-8 a block at a time. A line is then valid only until the next.
  Lines(std::istream& stream, std::string_view source);

  bool next(std::string_view& line);
  std::size_t number() const { return number_; }  // Of the last line returned, from 1.

 private:
  bool refill();

  std::istream* stream_ = nullptr;
  std::string source_, block_, line_;
  bool ascii_ = true;  // Whether the block is.
  std::string_view rest_;
  char ending_ = '\n';
  std::size_t number_ = 0;
};

// The whole text as a decimal number or an infinity. Never NaN.
std::optional<double> parse_number(std::string_view text);

// Model files write infinity as 1e20 or more.
double widen(double bound);

// The extension in lower case, such as ".csv".
std::string extension(const std::filesystem::path& path);

}  // namespace covey::io
