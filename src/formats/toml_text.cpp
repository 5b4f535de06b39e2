#include "formats/toml_text.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "formats/text_file.h"
#include "formats/unicode.h"

namespace covey::io {
namespace {

constexpr int kDeepest = 32;

bool is_plain(char c) { return (c & 0x80) == 0; }

std::size_t line_of(std::string_view text, std::size_t at) {
  return 1 + std::ranges::count(text.substr(0, at), '\n');
}

// Where the string or comment that starts at `at` ends.
std::size_t skip_text(std::string_view text, std::size_t at, std::string_view source) {
  const char mark = text[at];
  if (mark == '#') return std::min(text.size(), text.find('\n', at));
  const std::string triple(3, mark);
  const bool long_form = text.substr(at).starts_with(triple);
  const std::string_view closing = std::string_view(triple).substr(long_form ? 0 : 2);
  for (at += closing.size(); at < text.size() && !text.substr(at).starts_with(closing); ++at) {
    if (!long_form && text[at] == '\n') return at;
    if (mark != '"' || text[at] != '\\') continue;
    const std::size_t next = text.find_first_not_of(" \t\r\n", ++at);
    if (long_form && next < text.size() && !is_plain(text[next]))
      fail(place(source, line_of(text, at)), "an accent or sign follows a \\. Remove the \\.");
  }
  // A long string may end in quotes of its own.
  if (long_form) return std::min(text.size(), text.find_first_not_of(mark, at));
  return std::min(text.size(), at + 1);
}

}  // namespace

void screen_toml(std::string_view text, std::string_view source) {
  int brackets = 0;
  int dots = 0;                // In this key.
  std::size_t number_end = 0;  // The parser looks for the end of a number past any quote.
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (!is_plain(c)) {
      const std::string_view cure = cure_for(text, line_of(text, at));
      fail(place(source, line_of(text, at)), "an accent or sign stands outside quotes. {}.",
           cure.empty() ? "Put its key or value in quotes" : cure);
    }
    const bool starts = at == 0 || is_space(text[at - 1]) || text[at - 1] == '=' ||
                        text[at - 1] == '[' || text[at - 1] == ',';
    if (starts && at >= number_end && (is_digit(c) || c == '+' || c == '-' || c == '.')) {
      number_end = text.find_first_of(" \t\n,]}#", at);
      if (const auto number = text.substr(at, number_end - at);
          number.find_first_of("\"'") < number.size() && !is_ascii(number))
        fail(place(source, line_of(text, at)), "a number runs into text. Part them.");
    }
    at = c == '"' || c == '\'' || c == '#' ? skip_text(text, at, source) : at + 1;
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') brackets = std::max(0, brackets - 1);
    if (c == '.') ++dots;
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (brackets > kDeepest || dots >= kDeepest) {
      fail(place(source, line_of(text, at)),
           "this is nested over {} deep. Check its brackets and keys.", kDeepest);
    }
  }
}

std::string_view cure_for(std::string_view text, std::size_t line) {
  std::string_view shown;
  for (Lines lines(text); lines.number() < line && lines.next(shown);) {
  }
  const auto has = [&](std::string_view part) { return shown.find(part) < shown.size(); };
  if (!is_utf8(text)) return "Save the file as UTF-8";
  if (has("\u201C") || has("\u201D") || has("\u2018") || has("\u2019") || has("\u201E"))
    return "Replace curly quotes with straight ones (\")";
  if (std::ranges::any_of(kLookalikes, has))
    return "Replace the typographic sign or space with a plain one";
  if (has("\\")) return "Write a path with / in place of \\";
  for (std::size_t k = 1; k + 1 < shown.size() && !has("["); ++k) {
    if (shown[k] == ',' && is_digit(shown[k - 1]) && is_digit(shown[k + 1]))
      return "Write numbers with a point, and no thousands marks";
  }
  return {};
}

}  // namespace covey::io
