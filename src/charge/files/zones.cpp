#include "charge/files/zones.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <regex>

#include "base/fail.h"
#include "base/text.h"
#include "charge/clock.h"
#include "formats/times.h"

namespace covey::charging {
namespace {

struct Abbreviations {
  std::string_view zone;
  double hours;  // Ahead of UTC in winter.
  std::string_view winter, summer, either;
};

// Europe's markets write CET all year, for a clock that changes. Where America's write EST in
// summer, they mean it.
constexpr auto kAbbreviations = std::to_array<Abbreviations>({
    {"Europe/Lisbon", 0, "", "west", "wet wet/west"},
    {"Europe/London", 0, "", "bst", "gmt/bst"},
    {"Europe/Brussels", 1, "", "cest mesz", "cet cet/cest mez mez/mesz"},
    {"Europe/Helsinki", 2, "", "eest", "eet eet/eest"},
    {"America/New_York", -5, "est", "edt", "et ept est/edt"},
    {"America/Chicago", -6, "cst", "cdt", "ct cpt cst/cdt"},
    {"America/Denver", -7, "mst", "mdt", "mt mpt mst/mdt"},
    {"America/Los_Angeles", -8, "pst", "pdt", "pt ppt pst/pdt"},
    {"Australia/Sydney", 10, "aest", "aedt", "aest/aedt"},
    {"Pacific/Auckland", 12, "nzst", "nzdt", "nzt nzst/nzdt"},
});

Clock fixed_clock(double seconds) { return {{{0, static_cast<int>(seconds)}}, true}; }

bool lists(std::string_view list, const std::string& word) {
  return (' ' + std::string(list) + ' ').find(' ' + word + ' ') != std::string::npos;
}

// The offset that the zone has under this abbreviation, in a recent winter or summer.
std::optional<double> offset_in(const std::string& zone, const std::string& abbreviation) {
  using namespace std::chrono;
  for (const month season : {January, July}) {
    const sys_info period = locate_zone(zone)->get_info(sys_days(2025y / season / 15));
    if (is_word(period.abbrev, abbreviation)) return period.offset.count();
  }
  return std::nullopt;
}

}  // namespace

std::optional<Clock> Zones::look_up(const std::string& name) const {
  if (const std::optional<int> ahead = io::parse_offset(name)) return fixed_clock(*ahead);
  const std::string word = lower_case(name);
  if (word.empty()) return std::nullopt;
  for (const Abbreviations& known : kAbbreviations) {
    if (lists(known.either, word)) return zone_clock(std::string(known.zone));
  }
  if (const auto ahead = site_.empty() ? std::nullopt : offset_in(site_, word))
    return fixed_clock(*ahead);
  for (const auto& [zone, hours, winter, summer, either] : kAbbreviations) {
    if (word == winter || lists(summer, word))
      return fixed_clock((hours + (word == winter ? 0 : 1)) * kHour);
  }
  if (name.find('/') == std::string::npos) return std::nullopt;
  try {
    return zone_clock(name);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

const Clock* Zones::find(std::string_view name) {
  auto entry = known_.find(name);
  if (entry == known_.end()) entry = known_.emplace(name, look_up(std::string(name))).first;
  const std::optional<Clock>& clock = entry->second;
  return clock ? &*clock : nullptr;
}

bool Zones::is_surely_one(std::string_view name) {
  const bool word = name.size() > 2 && name[0] >= 'A' && name[0] <= 'Z';
  return word && !is_word(name, "west") && !is_word(name, "est") && find(name) != nullptr;
}

const Clock* Zones::site() {
  if (site_.empty()) return nullptr;
  if (!site_clock_) site_clock_ = zone_clock(site_);
  return &*site_clock_;
}

std::string Zones::in_header(std::string_view header, std::string_view source) {
  constexpr std::size_t kLongestHeader = 200;
  const std::string text(header.substr(0, kLongestHeader));
  // An offset, then a name with a slash, then a word.
  static const std::array kForms{
      std::regex(R"((utc|gmt) ?[+-] ?\d\d?(:?\d\d)?|[+-]\d\d:\d\d|utc|gmt(?!/))",
                 std::regex::icase),
      std::regex(R"([A-Za-z]+(/[A-Za-z_]+)+)"), std::regex(R"([A-Z]{2,4}(?![A-Za-z])|[a-z]+)")};
  for (const std::regex& form : kForms) {
    for (std::sregex_iterator at(text.begin(), text.end(), form), end; at != end; ++at) {
      const std::string name = at->str();
      // As a plain word, "west" is a region.
      const bool bracketed = at->position() > 0 && text[at->position() - 1] == '(';
      if (is_word(name, "west") && !bracketed) continue;
      if (find(name)) return name;
      if (bracketed && name.size() >= 3 && name.size() <= 4 && name.back() == 'T') {
        fail(source,
             "column {} is in the time zone {}, which covey does not know. If it is the site's, "
             "give --zone AREA/CITY; else write its offset in the header, as in (UTC+9).",
             quote(header), name);
      }
    }
  }
  return "";
}

}  // namespace covey::charging
