#pragma once

#include <string>
#include <string_view>

#include "base/fail.h"

namespace covey {

// An option out of range. A reader that knows where the option was set can add the place.
class OptionError : public InputError {
 public:
  OptionError(std::string_view option, const std::string& message)
      : InputError(message), option_(option) {}
  std::string_view option() const { return option_; }

 private:
  std::string_view option_;  // Always a literal.
};

// Write `holds` so that NaN fails it.
template <class Value>
void require(bool holds, std::string_view option, const Value& value, std::string_view range) {
  if (!holds) throw OptionError(option, fmt::format("{} is {}. Choose {}.", option, value, range));
}

}  // namespace covey
