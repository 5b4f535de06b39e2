#include "formats/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cstdlib>
#include <memory>

namespace covey::io {
namespace {

constexpr std::size_t kLongestWord = 1000;

std::string normalized(std::string_view word, utf8proc_option_t form) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(word.data()), std::ssize(word), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | form));
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, &std::free);
  return size < 0 ? std::string(word) : std::string(bytes, bytes + size);
}

// Only the runs of other characters, each with the letter before it, as most of a file is ASCII.
std::string normalized_words(std::string text, utf8proc_option_t form) {
  if (is_ascii(text)) return text;
  const auto plain = [](char c) { return (c & 0x80) == 0; };
  std::string result;
  result.reserve(text.size());
  for (auto at = text.begin(); at != text.end();) {
    auto start = std::find_if_not(at, text.end(), plain);
    const auto end = std::find_if(start, text.end(), plain);
    if (start != at) --start;
    result.append(at, start);
    const std::string_view word(start, end);
    result += word.size() <= kLongestWord ? normalized(word, form) : word;
    at = end;
  }
  return result;
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char c : text) bits |= c;
  return bits < 0x80;
}

std::string composed(std::string text) {
  return normalized_words(std::move(text), UTF8PROC_COMPOSE);
}

std::string decomposed(std::string text) {
  return normalized_words(std::move(text), UTF8PROC_DECOMPOSE);
}

std::string from_utf16(std::string_view bytes) {
  const std::size_t low = bytes[0] == '\xFF' ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[at + low]) |
                                   static_cast<unsigned char>(bytes[at + 1 - low]) << 8);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace covey::io
