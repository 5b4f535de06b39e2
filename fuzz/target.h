// A fuzz target is a plain function of some bytes. libFuzzer drives it (fuzz/run), and so do the
// tests. Whatever it throws is a fault, as is a crash.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "covey/error.h"

namespace covey::fuzz {

struct Target {
  bool (*accepts)(std::string_view input);
  std::vector<std::string> (*seeds)();  // Inputs that it accepts.
};

inline void check(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds) throw std::logic_error(fmt::format("{}:{} does not hold", at.file_name(), at.line()));
}

// Whether `read` succeeds. If not, it must name the place in a line that is safe to print.
template <class Read>
bool succeeds(std::string_view place, Read read) {
  try {
    read();
    return true;
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    check(message.starts_with(place) && message.size() < 8000);
    check(message.ends_with('.') || message.ends_with('?'));
    check(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }));
    return false;
  }
}

}  // namespace covey::fuzz
