// A command's options, as a table from which the command line and Python both take their names,
// defaults, ranges and help. docs/architecture.md says how to add one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "covey/data.h"

namespace covey::jobs {

using Words = std::vector<std::string>;
using Pairs = std::map<std::string, std::string>;

struct Option {
  // What a front hands to `set`: a bool, an int64, a double, a string (for text, a path and a
  // choice), Words ("a,b" or a list) or Pairs ("a=b,c=d" or a dict).
  enum class Kind { kFlag, kInteger, kNumber, kText, kPath, kChoice, kWords, kPairs };
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Words, Pairs>;

  Kind kind = Kind::kFlag;
  std::string name;         // Python's keyword. `time_limit` is --time-limit on the command line.
  std::string placeholder;  // For its value, in the command line's help.
  std::string help;
  // Checks a value and stores it. `label` is the name as the user wrote it. Throws InputError.
  std::function<void(const Value&, const std::string& label)> set{};
  Value initial{};  // The default, if that is a value.
  Words choices{};

  std::string unset{};  // The default in words, if it is no value.
  bool is_required = false;
  bool is_positional = false;
  bool in_python = true;

  // These adjust an entry of a table.
  Option otherwise(std::string words) &&;
  Option required() &&;
  Option positional() &&;  // On the command line. Python's functions name theirs themselves.
  Option command_line_only() &&;

  std::string description() const;  // The help, with the default.
};

using Options = std::vector<Option>;

// Both ends are included. NaN is in no range.
struct Range {
  double least = -kInfinity;
  double most = kInfinity;
};
inline constexpr Range kAny{};  // For a number that the library checks before it starts work.
inline constexpr Range kNotNegative{.least = 0};
inline constexpr Range kFromOne{.least = 1};

namespace detail {

template <class Field>
struct Bare {
  using Type = Field;
};
template <class Field>
struct Bare<std::optional<Field>> {
  using Type = Field;
};

double checked(double value, Range range, const std::string& label);
std::int64_t checked(std::int64_t value, Range range, std::int64_t largest,
                     const std::string& label);

}  // namespace detail

// The position of a word among the names. Throws InputError, with the nearest name.
std::size_t position_of(const std::string& word, const Words& names, const std::string& label);

// Each of these makes the entry for a field of a request, which may be a std::optional. What the
// field holds now is the default. It must outlive the entry.

// One that is not off by default also has the form --no-NAME.
template <class Field>
Option flag(std::string name, Field& field, std::string help) {
  Option option{Option::Kind::kFlag, std::move(name), "", std::move(help)};
  option.set = [&field](const Option::Value& value, const std::string&) {
    field = std::get<bool>(value);
  };
  if (const std::optional<bool> now = field) option.initial = *now;
  return option;
}

template <class Field>
Option number(std::string name, std::string placeholder, Field& field, Range range,
              std::string help) {
  Option option{Option::Kind::kNumber, std::move(name), std::move(placeholder), std::move(help)};
  option.set = [&field, range](const Option::Value& value, const std::string& label) {
    field = detail::checked(std::get<double>(value), range, label);
  };
  if (const std::optional<double> now = field; now && *now < kInfinity) option.initial = *now;
  return option;
}

template <class Field>
Option integer(std::string name, std::string placeholder, Field& field, Range range,
               std::string help) {
  using Integer = detail::Bare<Field>::Type;
  Option option{Option::Kind::kInteger, std::move(name), std::move(placeholder), std::move(help)};
  option.set = [&field, range](const Option::Value& value, const std::string& label) {
    constexpr auto kLargest = std::numeric_limits<std::make_signed_t<Integer>>::max();
    field = static_cast<Integer>(
        detail::checked(std::get<std::int64_t>(value), range, kLargest, label));
  };
  if (const std::optional<Integer> now = field) option.initial = static_cast<std::int64_t>(*now);
  return option;
}

// `names` is in the order of the field's enumeration.
template <class Field>
Option choice(std::string name, Field& field, const Words& names, std::string help) {
  using Enumeration = detail::Bare<Field>::Type;
  Option option{Option::Kind::kChoice, std::move(name), "NAME", std::move(help)};
  option.choices = names;
  option.set = [&field, names](const Option::Value& value, const std::string& label) {
    field = static_cast<Enumeration>(position_of(std::get<std::string>(value), names, label));
  };
  if (const std::optional<Enumeration> now = field)
    option.initial = names.at(static_cast<std::size_t>(*now));
  return option;
}

// It stays empty unless it is given.
Option path(std::string name, std::string placeholder, std::filesystem::path& field,
            std::string help);
Option text(std::string name, std::string placeholder, std::string& field, std::string help);
Option pairs(std::string name, std::string placeholder, Pairs& field, std::string help);

// For a value with a syntax of its own. `parse` gets it and the label, and throws InputError.
Option parsed(std::string name, std::string placeholder,
              std::function<void(const std::string&, const std::string& label)> parse,
              std::string help);
Option words(std::string name, std::string placeholder,
             std::function<void(const Words&, const std::string& label)> parse, std::string help);

// One table after another.
Options operator+(Options first, const Options& second);

}  // namespace covey::jobs
