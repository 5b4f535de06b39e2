#include "charge/files/drivers.h"

#include "base/fail.h"
#include "base/text.h"
#include "formats/unicode.h"
#include "page/escape.h"

namespace covey::charging {
namespace {

// What two encodings of a name have in common.
std::string without_accents(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if ((c & 0x80) == 0) {
      plain += lower_case(c);
    } else if (!plain.ends_with('?')) {
      plain += '?';
    }
  }
  return plain;
}

}  // namespace

std::string driver_key(std::string_view name) {
  std::string key;
  for (std::size_t k = 0; k < name.size(); ++k) {
    const bool leads = key.empty() || !is_digit(key.back());
    if (name[k] != '0' || !leads || k + 1 == name.size() || !is_digit(name[k + 1])) key += name[k];
  }
  return report::readable(io::folded(lower_case(key)));
}

int Drivers::number(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  std::vector<std::string>& names = problem_.drivers;
  const auto [entry, added] = by_key_.try_emplace(driver_key(name), static_cast<int>(names.size()));
  if (added) {
    names.emplace_back(name);
  } else {
    merged_.push_back(fmt::format("{} and {}", quote(name), quote(names[entry->second])));
  }
  return by_name_[name] = entry->second;
}

void Drivers::finish() {
  if (!merged_.empty()) {
    problem_.notes.warnings.push_back(
        fmt::format("Names that differ only by case or leading zeros are taken for one driver: {}.",
                    listed(merged_)));
  }
  std::unordered_map<std::string, std::string_view> unicode;
  for (const std::string& name : problem_.drivers) {
    if (!io::is_ascii(name) && is_utf8(name)) unicode.emplace(without_accents(name), name);
  }
  for (const std::string& name : problem_.drivers) {
    const auto twin = is_utf8(name) ? unicode.end() : unicode.find(without_accents(name));
    if (twin == unicode.end()) continue;
    problem_.notes.warnings.push_back(fmt::format(
        "{} and {} are taken for two drivers. If they are one, save all files as UTF-8.",
        quote(name), quote(twin->second)));
  }
}

}  // namespace covey::charging
