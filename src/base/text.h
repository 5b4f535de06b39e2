#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace covey {

// These look at ASCII only, whatever the locale.
inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower_case(c);
  return result;
}

// Whether `text` is the lower-case `word`, in any letter case.
inline bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, [](char a, char b) { return lower_case(a) == b; });
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool is_utf8(std::string_view text);

// Text pasted from a document has these, and they look like a plain space, - or *.
inline constexpr std::array<std::string_view, 5> kLookalikes{"\u00A0", "\u202F", "\u2212", "\u2013",
                                                             "\u00D7"};

}  // namespace covey
