#include "request.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace covey::python {
namespace {

using jobs::Option;
using Kind = Option::Kind;

std::int64_t integer_of(const Given& given) {
  const nb::handle value = given.value();
  if (std::int64_t exact = 0; !PyBool_Check(value.ptr()) && nb::try_cast(value, exact, false))
    return exact;
  constexpr double kLargestExact = 0x1p53;
  const double number = given.number();
  if (!(std::abs(number) <= kLargestExact) || number != std::floor(number))
    given.wrong("a whole number");
  return static_cast<std::int64_t>(number);
}

Option::Value value_of(Kind kind, const Given& given) {
  jobs::Words words;
  jobs::Pairs pairs;
  switch (kind) {
    case Kind::kFlag:
      return given.flag();
    case Kind::kInteger:
      return integer_of(given);
    case Kind::kNumber:
      return given.number();
    case Kind::kPath:
      return given.path().string();
    case Kind::kWords:
      if (nb::isinstance<nb::str>(given.value())) return jobs::Words{given.text()};
      for (const Given& item : given.items()) words.push_back(item.text());
      return words;
    case Kind::kPairs:
      for (const auto& [key, value] : given.entries()) pairs[key] = value.text();
      return pairs;
    default:
      return given.text();
  }
}

nb::object initial_of(const Option::Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return nb::bool_(*flag);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return nb::int_(*whole);
  if (const auto* real = std::get_if<double>(&value)) return nb::float_(*real);
  if (const auto* word = std::get_if<std::string>(&value)) return to_str(*word);
  return nb::none();
}

}  // namespace

void set_options(const jobs::Options& options, const Given& given, Names objects) {
  for (const Option& option : options) {
    const Given value = given[option.name.c_str()];
    const bool object = std::ranges::count(objects, option.name) > 0 && value && !value.is_path();
    if (option.in_python && !object && (value || option.is_required))
      option.set(value_of(option.kind, value), option.name);
  }
}

MessageLog message_function(const Given& function) {
  if (!function) return {};
  if (PyCallable_Check(function.value().ptr()) == 0) function.wrong("a function");
  return [call = function.value()](std::string_view line) {
    const nb::gil_scoped_acquire lock;
    call(to_str(line));
  };
}

jobs::Host host_of(Control& control, const Given& given) {
  const Given log = given["log_messages"];
  return {control.progress, &control.interrupt,
          log.is_path() ? MessageLog() : message_function(log)};
}

nb::list describe_options(const jobs::Options& options) {
  // In the order of Option::Kind.
  constexpr std::array kTypes{
      "bool", "int", "float", "str", "Path", "str", "str | Sequence[str]", "Mapping[str, str]"};
  nb::list described;
  for (const Option& option : options) {
    if (!option.in_python) continue;
    nb::list choices;
    for (const std::string& choice : option.choices) choices.append(to_str(choice));
    nb::dict entry;
    entry["name"] = to_str(option.name);
    entry["type"] = kTypes.at(static_cast<std::size_t>(option.kind));
    entry["choices"] = choices;
    entry["default"] = initial_of(option.initial);
    entry["help"] = to_str(option.description());
    described.append(entry);
  }
  return described;
}

}  // namespace covey::python
