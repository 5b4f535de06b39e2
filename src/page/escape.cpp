#include "page/escape.h"

#include <fmt/format.h>

#include <algorithm>

namespace covey::report {
namespace {

// The bytes of the first character, or 0 if it is a control or not UTF-8 (Unicode, table 3-7).
std::size_t character_size(std::string_view text) {
  const auto byte = [&](std::size_t k) {
    return k < text.size() ? static_cast<unsigned char>(text[k]) : 0;
  };
  const int first = byte(0);
  if (first < 0x7f) return first >= ' ' || first == '\t' || first == '\n' || first == '\r' ? 1 : 0;
  if (first < 0xc2 || first > 0xf4) return 0;
  const std::size_t size = 2 + (first >= 0xe0 ? 1 : 0) + (first >= 0xf0 ? 1 : 0);
  for (std::size_t k = 1; k < size; ++k) {
    if ((byte(k) & 0xc0) != 0x80) return 0;
  }
  const int lead = first << 8 | byte(1);
  const bool overlong = (lead >= 0xe080 && lead < 0xe0a0) || (lead >= 0xf080 && lead < 0xf090);
  const bool surrogate = lead >= 0xeda0 && lead <= 0xedbf;
  return overlong || surrogate || lead >= 0xf490 ? 0 : size;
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
