// What the TOML parser leaves to its caller.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace covey::io {

// Throws InputError at what toml++ 3.3 does not survive. A key of many parts overflows its stack,
// and a character past ASCII where it looks for a space reaches code that is marked unreachable.
// No newer release is packaged, and toml11 4.4 overflows its stack on such keys and on brackets.
void screen_toml(std::string_view text, std::string_view source);

// For a line that the parser refused. Empty unless it shows one of the usual slips.
std::string_view cure_for(std::string_view text, std::size_t line);

}  // namespace covey::io
