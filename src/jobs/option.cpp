#include "jobs/option.h"

#include "base/fail.h"

namespace covey::jobs {
namespace {

std::string in_words(Range range) {
  if (range.most < kInfinity) return fmt::format(" from {} to {}", range.least, range.most);
  return range.least > -kInfinity ? fmt::format(" of {} or more", range.least) : "";
}

// An entry whose value goes to `take` as it comes.
template <class Value, class Take>
Option entry(Option::Kind kind, std::string name, std::string placeholder, std::string help,
             Take take) {
  return {kind, std::move(name), std::move(placeholder), std::move(help),
          [take = std::move(take)](const Option::Value& value, const std::string& label) {
            take(std::get<Value>(value), label);
          }};
}

}  // namespace

Option Option::otherwise(std::string words) && {
  unset = std::move(words);
  initial = {};
  return std::move(*this);
}

Option Option::required() && {
  is_required = true;
  return std::move(*this);
}

Option Option::positional() && {
  is_positional = true;
  return std::move(*this).command_line_only();
}

Option Option::command_line_only() && {
  in_python = false;
  return std::move(*this);
}

std::string Option::description() const {
  std::string shown = unset;
  if (const auto* whole = std::get_if<std::int64_t>(&initial)) shown = std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&initial)) shown = fmt::format("{}", *real);
  if (const auto* word = std::get_if<std::string>(&initial)) shown = *word;
  return shown.empty() ? help : fmt::format("{} (default: {})", help, shown);
}

double detail::checked(double value, Range range, const std::string& label) {
  if (!(value >= range.least && value <= range.most))
    fail("", "`{}` is {}. Give a number{}.", label, value, in_words(range));
  return value;
}

std::int64_t detail::checked(std::int64_t value, Range range, std::int64_t largest,
                             const std::string& label) {
  if (value > largest || value < -largest)
    fail("", "`{}` is {}. Give a whole number of at most {} in size.", label, value, largest);
  if (const auto real = static_cast<double>(value); real < range.least || real > range.most)
    fail("", "`{}` is {}. Give a whole number{}.", label, value, in_words(range));
  return value;
}

std::size_t position_of(const std::string& word, const Words& names, const std::string& label) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) fail("", "unknown {} {}. {}", label, quote(word), suggest(word, names));
  return found - names.begin();
}

Option path(std::string name, std::string placeholder, std::filesystem::path& field,
            std::string help) {
  return entry<std::string>(Option::Kind::kPath, std::move(name), std::move(placeholder),
                            std::move(help),
                            [&field](const std::string& value, const std::string& label) {
                              if (value.empty()) fail("", "`{}` is empty. Give a path.", label);
                              field = value;
                            });
}

Option text(std::string name, std::string placeholder, std::string& field, std::string help) {
  return parsed(
      std::move(name), std::move(placeholder),
      [&field](const std::string& value, const std::string&) { field = value; }, std::move(help));
}

Option pairs(std::string name, std::string placeholder, Pairs& field, std::string help) {
  return entry<Pairs>(Option::Kind::kPairs, std::move(name), std::move(placeholder),
                      std::move(help),
                      [&field](const Pairs& value, const std::string&) { field = value; });
}

Option parsed(std::string name, std::string placeholder,
              std::function<void(const std::string&, const std::string&)> parse, std::string help) {
  return entry<std::string>(Option::Kind::kText, std::move(name), std::move(placeholder),
                            std::move(help), std::move(parse));
}

Option words(std::string name, std::string placeholder,
             std::function<void(const Words&, const std::string&)> parse, std::string help) {
  return entry<Words>(Option::Kind::kWords, std::move(name), std::move(placeholder),
                      std::move(help), std::move(parse));
}

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace covey::jobs
