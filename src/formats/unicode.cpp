#include "formats/unicode.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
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

std::string folded(std::string text) {
  return normalized_words(std::move(text),
                          static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
}

std::optional<std::string> from_utf16(std::string bytes) {
  std::string text(bytes.size() / 2 * 3, '\0');  // Two bytes become at most three.
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace covey::io
