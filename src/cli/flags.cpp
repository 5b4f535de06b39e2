#include "cli/flags.h"

#include <fmt/ranges.h>

#include <charconv>

#include "base/fail.h"
#include "formats/text_file.h"

namespace covey::cli {
namespace {

using jobs::Option;
using Kind = Option::Kind;

jobs::Pairs pairs_in(const jobs::Words& words, const std::string& label) {
  jobs::Pairs pairs;
  for (const std::string& word : words) {
    const std::size_t mark = word.find('=');
    if (mark == std::string::npos)
      fail(label, "{} has no =. Write pairs such as a=b, with commas between.", quote(word));
    pairs[word.substr(0, mark)] = word.substr(mark + 1);
  }
  return pairs;
}

// CLI11's own conversions would read 010 as octal, and let NaN through.
Option::Value value_of(Kind kind, const jobs::Words& words, const std::string& label) {
  if (kind == Kind::kWords) return words;
  if (kind == Kind::kPairs) return pairs_in(words, label);
  const std::string& word = words.back();
  if (kind == Kind::kNumber) {
    if (const std::optional<double> number = io::parse_number(word)) return *number;
    fail("", "`{}` is {}. Give a number.", label, quote(word));
  }
  if (kind != Kind::kInteger) return word;
  std::int64_t integer = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), integer);
  if (error != std::errc() || end != word.data() + word.size())
    fail("", "`{}` is {}. Give a whole number.", label, quote(word));
  return integer;
}

void add_switch(CLI::App& command, const Option& option, const std::string& label) {
  const bool off = option.initial == Option::Value(false);
  command.add_flag_function(
      off ? label : fmt::format("{},!--no-{}", label, label.substr(2)),
      [set = option.set, label](std::int64_t count) { set(count > 0, label); },
      option.description());
}

void add_valued(CLI::App& command, const Option& option, const std::string& label) {
  const auto take = [set = option.set, kind = option.kind, label](const CLI::results_t& words) {
    try {
      set(value_of(kind, words, label), label);
    } catch (const InputError& error) {
      throw CLI::ValidationError(error.what());
    }
    return true;
  };
  CLI::Option& added = *command.add_option(label, CLI::callback_t(take), option.description());
  added.required(option.is_required);
  added.type_name(option.choices.empty() ? option.placeholder
                                         : fmt::format("{}", fmt::join(option.choices, "|")));
  if (option.kind == Kind::kWords || option.kind == Kind::kPairs)
    added.delimiter(',')->take_all()->allow_extra_args(option.kind == Kind::kPairs);
}

}  // namespace

void add_flags(CLI::App& command, const jobs::Options& options) {
  for (const Option& option : options) {
    std::string label = option.is_positional ? option.name : "--" + option.name;
    std::ranges::replace(label, '_', '-');
    (option.kind == Kind::kFlag ? add_switch : add_valued)(command, option, label);
  }
}

}  // namespace covey::cli
