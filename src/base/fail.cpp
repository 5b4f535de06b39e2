#include "base/fail.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace covey {
namespace {

constexpr std::size_t kLongestQuote = 80;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void throw_input_error(std::string_view place, std::string_view message) {
  throw InputError(place.empty() ? std::string(message) : fmt::format("{}: {}", place, message));
}

std::string place(std::string_view file, std::size_t line) {
  return fmt::format("{}:{}", file, line);
}

std::string quote(std::string_view text) {
  std::size_t size = std::min(text.size(), kLongestQuote);
  while (size < text.size() && size > kLongestQuote - 3 && (text[size] & 0xC0) == 0x80) --size;
  // The debug format escapes control characters and broken UTF-8, inside double quotes.
  const std::string escaped = fmt::format("{:?}", text.substr(0, size));
  return fmt::format("'{}{}'", escaped.substr(1, escaped.size() - 2),
                     text.size() > kLongestQuote ? "..." : "");
}

std::string listed(std::vector<std::string> items) {
  constexpr std::size_t kMostNamed = 12;
  if (items.size() > kMostNamed) {
    items[kMostNamed] = fmt::format("and {} more", items.size() - kMostNamed);
    items.resize(kMostNamed + 1);
  }
  return fmt::format("{}", fmt::join(items, "; "));
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& names) {
  const std::string wanted = lower_case(unknown.substr(0, kLongestQuote));
  const std::string* closest = nullptr;
  std::size_t least = std::min(wanted.size(), wanted.size() / 4 + 2);
  for (const std::string& name : names) {
    // Names that differ so much in length cannot be the closest.
    const std::size_t size = std::min(name.size(), kLongestQuote);
    if (std::max(size, wanted.size()) - std::min(size, wanted.size()) >= least) continue;
    const std::size_t distance = edit_distance(wanted, lower_case(name.substr(0, kLongestQuote)));
    if (distance < least) {
      least = distance;
      closest = &name;
    }
  }
  if (!is_utf8(unknown) || (closest && !is_utf8(*closest)))
    return "An accent in the name is not stored as UTF-8. Save its file as UTF-8.";
  if (closest) return fmt::format("Did you mean {}?", quote(*closest));
  if (names.empty()) return "There are none to choose from.";
  constexpr std::size_t kMostListed = 16;
  std::vector<std::string> listed;
  for (std::size_t k = 0; k < std::min(names.size(), kMostListed); ++k) {
    listed.push_back(quote(names[k]));
  }
  return fmt::format("Choose from {}{}.", fmt::join(listed, ", "),
                     names.size() > kMostListed ? " and others" : "");
}

}  // namespace covey
