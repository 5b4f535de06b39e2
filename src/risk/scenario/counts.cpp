#include "risk/scenario/counts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "base/range.h"

namespace covey::scenario {
namespace {

using Entry = SampledRows::Entry;

// +1 for a row with an upper side, −1 for a lower one.
double side_of(const Entry& entry) { return std::isfinite(entry.certain.upper) ? 1 : -1; }

// Integers with more than `widest` values count as continuous.
Complexity measure(const Model& model, const std::vector<const Entry*>& rows, bool every_variable,
                   double widest) {
  const auto values = [](const Variable& x) {
    const auto [lower, upper] = range(x);
    return x.integer ? std::max(1.0, upper - lower + 1) : kInfinity;
  };
  std::vector<bool> counted(model.variables.size(), every_variable);
  Complexity result;
  for (const Entry* entry : rows) {
    const Row& row = entry->certain;
    bool holds_continuous = false;
    for (const Term term : row.terms) {
      counted[term.index] = true;
      holds_continuous = holds_continuous || values(model.variables[term.index]) > widest;
    }
    if (holds_continuous)
      result.rows += (std::isfinite(row.lower) ? 1 : 0) + (std::isfinite(row.upper) ? 1 : 0);
  }
  for (std::size_t k = 0; k < counted.size(); ++k) {
    if (!counted[k]) continue;
    if (values(model.variables[k]) > widest) {
      ++result.continuous;
    } else {
      result.log_combinations += std::log(values(model.variables[k]));
    }
  }
  return result;
}

constexpr double kAnyFinite = std::numeric_limits<double>::max();

certify::Readings read(const Model& model, const std::vector<const Entry*>& rows) {
  constexpr double kManyValues = 1000;  // Such an integer may cost less counted as continuous.
  const auto up_to = [&](double widest) {
    return measure(model, rows, /*every_variable=*/false, widest);
  };
  return {up_to(kAnyFinite), up_to(kManyValues), up_to(1)};
}

// How tight each sample makes the group: the larger, the tighter.
std::vector<double> tightness(const SampledRows& sampled, const std::vector<std::size_t>& group,
                              bool by_feature) {
  const std::size_t samples = sampled.samples().rows;
  std::vector<double> result(samples, -kInfinity);
  std::vector<double> values;
  formula::Scratch scratch;
  for (const std::size_t row : std::span(group).first(by_feature ? 1 : group.size())) {
    const Entry& entry = sampled.rows()[row];
    sampled.evaluate(entry, 0, samples, values, scratch);
    for (std::size_t j = 0; j < samples; ++j) {
      double right = side_of(entry) > 0 ? entry.certain.upper : entry.certain.lower;
      for (std::size_t k = 0; k < entry.parts.size(); ++k) {
        right += entry.parts[k].factors[0].coefficient * values[k * samples + j];
      }
      result[j] = std::max(result[j], -side_of(entry) * right);
    }
  }
  return result;
}

}  // namespace

RightSides group_right_sides(const SampledRows& sampled) {
  using Key = std::vector<std::pair<int, double>>;
  std::array<std::map<Key, std::size_t>, 2> numbers;
  std::array<RightSides, 2> ways{{{{}, false}, {{}, true}}};
  for (std::size_t r = 0; r < sampled.rows().size(); ++r) {
    const Entry& entry = sampled.rows()[r];
    if (entry.parts.empty() || !entry.only_right_side()) continue;
    std::array<Key, 2> keys;
    for (const auto [index, value] : entry.certain.terms)
      keys[0].emplace_back(index, side_of(entry) * value);
    std::ranges::sort(keys[0]);
    const double direction = side_of(entry) * entry.parts[0].factors[0].coefficient;
    keys[1] = {{entry.parts[0].feature, std::copysign(1.0, direction)}};
    if (entry.parts.size() > 1) keys[1] = {{-1, static_cast<double>(r)}};
    for (std::size_t way = 0; way < 2; ++way) {
      const auto [known, added] = numbers[way].try_emplace(keys[way], ways[way].groups.size());
      if (added) ways[way].groups.emplace_back();
      ways[way].groups[known->second].push_back(r);
    }
  }
  // The two ways cannot be chained: a row that joins by one need not fail with one that joins by
  // the other.
  return ways[ways[1].groups.size() < ways[0].groups.size() ? 1 : 0];
}

certify::Facts count(const SampledRows& sampled) {
  const Model& model = sampled.agent().model;
  std::vector<const Entry*> all;
  std::vector<const Entry*> with_coefficients;
  for (const Entry& entry : sampled.rows()) {
    all.push_back(&entry);
    if (!entry.only_right_side()) with_coefficients.push_back(&entry);
  }
  return {.agent = sampled.agent().name,
          .samples = static_cast<std::int64_t>(sampled.samples().rows),
          .paper = measure(model, all, true, kAnyFinite),
          .uncertain = read(model, all),
          .coefficients = read(model, with_coefficients),
          .has_coefficients = !with_coefficients.empty(),
          .right_sides = std::ssize(group_right_sides(sampled).groups)};
}

std::vector<std::size_t> discard(SampledRows& sampled, std::size_t total) {
  const auto [groups, by_feature] = group_right_sides(sampled);
  std::vector<std::size_t> all;
  for (std::size_t g = 0; g < groups.size() && g < total; ++g) {
    const std::vector<double> tight = tightness(sampled, groups[g], by_feature);
    std::vector<std::size_t> worst(tight.size());
    std::iota(worst.begin(), worst.end(), 0);
    const std::size_t share = (total - g - 1) / groups.size() + 1;
    std::ranges::nth_element(worst, worst.begin() + share, {},
                             [&](std::size_t j) { return std::pair(-tight[j], j); });
    worst.resize(share);
    std::ranges::sort(worst);
    for (const std::size_t row : groups[g]) sampled.ignore(row, worst);
    all.insert(all.end(), worst.begin(), worst.end());
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

}  // namespace covey::scenario
