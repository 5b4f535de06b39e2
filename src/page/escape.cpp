#include "page/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace covey::report {
namespace {

// The bytes of the first character, or 0 if it is a control or not UTF-8.
std::size_t character_size(std::string_view text) {
  const unsigned char first = text[0];
  if (first <= 0x7f)
    return (first >= ' ' && first != 0x7f) || first == '\t' || first == '\n' || first == '\r' ? 1
                                                                                              : 0;
  const std::string_view character = text.substr(0, std::countl_one(first));
  return is_utf8(character) ? character.size() : 0;
}

}  // namespace

std::string readable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t size = character_size(text);
    if (size > 0) {
      result += text.substr(0, size);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

std::string html_text(std::string_view text) {
  std::string result;
  for (const char c : readable(text)) {
    if (c == '<' || c == '>' || c == '&' || c == '"') {
      result += fmt::format("&#{};", int{c});
    } else {
      result += c;
    }
  }
  return result;
}

std::string csv_text(std::string_view text) {
  std::string cell = readable(text);
  if (cell.find_first_of("=+-@' \t\r\n") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace covey::report
