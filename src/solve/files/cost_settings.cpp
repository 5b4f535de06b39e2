#include "solve/files/cost_settings.h"

#include <algorithm>

#include "risk/files/agent_file.h"
#include "risk/scenario/limit_costs.h"

namespace covey::io {
namespace {

// In the patterns' order, and for each in the fleet's. A group's name stands for its members, such
// as site[3] or site(3).
std::vector<int> find_limits(const Setting& patterns, const std::vector<Limit>& limits) {
  std::vector<int> found;
  std::vector<bool> listed(limits.size());
  for (const Setting& pattern :
       patterns.items().empty() ? std::vector{patterns} : patterns.items()) {
    const std::string text = pattern.text();
    bool any = false;
    for (int j = 0; j < std::ssize(limits); ++j) {
      const std::string_view name = limits[j].name;
      if (!matches(text, name) && text != name.substr(0, name.find_first_of("[("))) continue;
      if (!listed[j]) found.push_back(j);
      listed[j] = true;
      any = true;
    }
    if (any) continue;
    std::vector<std::string> names(limits.size());
    std::ranges::transform(limits, names.begin(), &Limit::name);
    fail(pattern.place(), "{} matches no limit. {}", quote(text), suggest(text, names));
  }
  return found;
}

std::vector<double> numbers_of(const Setting& list) {
  std::vector<double> numbers;
  for (const Setting& item : list.items()) numbers.push_back(item.number());
  return numbers;
}

// From one number for all the limits, or a list with one for each. It is 0 if absent.
std::vector<double> one_for_each(const Setting& given, std::size_t limits) {
  std::vector<double> numbers = numbers_of(given);
  if (!given.is_list()) numbers.assign(limits, given ? given.number() : 0);
  if (numbers.size() != limits) {
    fail(given.place(), "there are {} numbers for {} limits. Give one for each, or one for all.",
         numbers.size(), limits);
  }
  return numbers;
}

void read_use_costs(const Setting& table, const std::vector<int>& limits, Fleet& fleet) {
  const std::vector<double> squares = one_for_each(table["square"], limits.size());
  const std::vector<double> targets = one_for_each(table["target"], limits.size());
  const std::vector<double> prices = numbers_of(table["prices"]);
  const std::vector<double> breaks = numbers_of(table["breaks"]);
  for (std::size_t k = 0; k < limits.size(); ++k) {
    fleet.use_costs.push_back({limits[k], squares[k], targets[k], prices, breaks});
    scenario::validate(fleet.use_costs.back(), fleet.limits, table.place());
  }
}

}  // namespace

void read_costs(const Setting& tables, Fleet& fleet) {
  for (const Setting& table : tables.items()) {
    table.allow({"limits", "square", "target", "prices", "breaks", "peak", "above"});
    const std::vector<int> limits = find_limits(table["limits"], fleet.limits);
    for (const auto& [key, needed] : {std::pair("target", "square"), std::pair("breaks", "prices"),
                                      std::pair("above", "peak")}) {
      if (table[key] && !table[needed])
        fail(table[key].place(), "`{}` does nothing without `{}`. Add that.", key, needed);
    }
    if (!table["square"] && !table["prices"] && !table["peak"])
      fail(table.place(), "these limits are given no cost. Add `square`, `prices` or `peak`.");
    if (table["square"] || table["prices"]) read_use_costs(table, limits, fleet);
    if (!table["peak"]) continue;
    PeakCharge& charge =
        fleet.peak_charges.emplace_back(PeakCharge{limits, table["peak"].number()});
    table["above"].read(charge.above);
    scenario::validate(charge, fleet.limits, table.place());
  }
}

}  // namespace covey::io
