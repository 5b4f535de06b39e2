#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "covey/error.h"

namespace covey {

[[noreturn]] void throw_input_error(std::string_view place, std::string_view message);

// Throws InputError("PLACE: MESSAGE"). The place may be empty.
template <class... Args>
[[noreturn]] void fail(std::string_view place, fmt::format_string<Args...> message,
                       Args&&... args) {
  throw_input_error(place, fmt::format(message, std::forward<Args>(args)...));
}

// "FILE:LINE"
std::string place(std::string_view file, std::size_t line);

// The user's text in quotes, cut short and made printable.
std::string quote(std::string_view text);

// The first few of the items, with semicolons between.
std::string listed(std::vector<std::string> items);

// A cure for an unknown name: "Did you mean 'x'?" if one is close, else a few of the names.
std::string suggest(std::string_view unknown, const std::vector<std::string>& names);

}  // namespace covey
