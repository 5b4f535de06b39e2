#include "risk/files/near_names.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/fail.h"
#include "base/text.h"

namespace covey::io {
namespace {

// Shorter words differ by one letter without being typing errors, as in c1 and r1.
constexpr std::size_t kShortestWord = 4;

// A name without its case, punctuation and leading zeros: Site(02) has "site" and "2".
struct Spelling {
  explicit Spelling(std::string_view name) {
    for (std::size_t k = 0; k < name.size(); ++k) {
      const char c = lower_case(name[k]);
      if (is_digit(c)) {
        const bool last = k + 1 == name.size() || !is_digit(name[k + 1]);
        if (c != '0' || last || !(numbers.empty() || numbers.back() == ' ')) numbers += c;
        if (last) numbers += ' ';
      } else if ((c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80) {
        letters += c;
      }
    }
  }
  std::string letters, numbers;
};

// One letter added, dropped or changed, or two exchanged.
bool one_slip_apart(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (a.size() < kShortestWord) return false;
  const std::size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.size() != b.size()) return a.substr(1) == b;
  return a.size() < 2 || a.substr(1) == b.substr(1) ||
         (a[0] == b[1] && a[1] == b[0] && a.substr(2) == b.substr(2));
}

}  // namespace

std::string_view plain_name(std::string_view name) {
  const bool wrapped = name.size() > 5 && (name[0] == 'c' || name[0] == 'r') && name[1] == '_' &&
                       (name[2] == 'u' || name[2] == 'l' || name[2] == 'e') && name[3] == '_' &&
                       name.back() == '_';
  return wrapped ? name.substr(4, name.size() - 5) : name;
}

NearNames::NearNames(const std::vector<Limit>& limits) : limits_(limits) {
  for (int j = 0; j < std::ssize(limits); ++j) {
    Spelling spelling(limits[j].name);
    letters_.push_back(std::move(spelling.letters));
    by_numbers_[spelling.numbers].push_back(j);
  }
}

void NearNames::check(const Agent& agent, const std::string& source) const {
  struct Family {
    int shares = 0;
    int rows = 0;
    int limit = 0;
    const Row* row = nullptr;
  };
  std::map<std::string_view, Family> families;  // Of the agent's shares, by their letters.
  std::vector<bool> shared(limits_.size());
  for (const Share& share : agent.shares) {
    shared[share.limit] = true;
    Family& family = families[letters_[share.limit]];
    if (family.shares++ == 0) family.limit = share.limit;
  }
  for (const Row& row : agent.model.rows) {
    const auto [letters, numbers] = Spelling(plain_name(row.name));
    const auto alike =
        agent.shares.size() < limits_.size() ? by_numbers_.find(numbers) : by_numbers_.end();
    for (const int j : alike == by_numbers_.end() ? std::span<const int>() : alike->second) {
      if (shared[j] || (letters != letters_[j] && !one_slip_apart(letters, letters_[j]))) continue;
      fail(source,
           "row {} nearly names the limit {}, of which this agent has no share. Spell it as the "
           "limit if it is the share; else give it a name less like it.",
           quote(row.name), quote(limits_[j].name));
    }
    const auto family = families.find(letters);
    if (family == families.end() || numbers.empty() || letters.size() < kShortestWord) continue;
    if (family->second.rows++ == 0) family->second.row = &row;
  }
  // An odd one out among shares: a wrong number, or a limit that is not listed.
  for (const auto& [letters, family] : families) {
    if (!family.row) continue;
    const bool bare = family.row->upper == 0 || family.row->lower == 0;
    if (family.rows > family.shares - (bare ? 0 : 1)) continue;
    fail(source,
         "row {} is named like the limit {}, but is not among the limits. List it there, correct "
         "its number, or give it a name less like theirs.",
         quote(family.row->name), quote(limits_[family.limit].name));
  }
}

}  // namespace covey::io
