#include "risk/scenario/dependence.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "base/table.h"

namespace covey::scenario {
namespace {

std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  state = (state ^ word) * 0x9E3779B97F4A7C15;
  return state ^ (state >> 29);
}

// One number for each of the first samples, from the columns that the formulas use.
std::vector<std::uint64_t> digests(Series columns, std::size_t most) {
  std::vector<std::uint64_t> result(columns.empty() ? 0
                                                    : std::min(most, columns[0]->values.size()));
  for (const Column* column : columns) {
    for (std::size_t j = 0; j < result.size(); ++j) {
      result[j] = mix(result[j], std::bit_cast<std::uint64_t>(column->values[j] + 0.0));
    }
  }
  return result;
}

std::vector<std::uint64_t> sorted(std::vector<std::uint64_t> values) {
  std::ranges::sort(values);
  return values;
}

std::size_t occurrences(const std::vector<std::uint64_t>& sorted_values, std::uint64_t value) {
  return std::ranges::equal_range(sorted_values, value).size();
}

bool has_many_digits(double value) {
  constexpr int kFewDigits = 6;  // What C's %g prints.
  constexpr double kRounding = 1e-6;
  const double scaled =
      value * std::pow(10, kFewDigits - 1 - std::floor(std::log10(std::abs(value))));
  // Sixtieths, such as hours from minutes, have many digits but few values.
  const auto whole = [](double x) { return std::abs(x - std::round(x)) < kRounding; };
  return value != 0 && !whole(scaled) && !whole(60 * value);
}

// The values from −1 to 1: their distances from a typical one, in typical distances, and clipped.
// This treats all lines alike, so that under independence every order of the result is as likely.
std::vector<double> clipped(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  std::vector<double> x(values.begin(), values.end());
  // The first pass trims outliers, which would make all the other values look the same.
  constexpr double kOutlying = 3;
  constexpr double kConstant = 1e-12;  // A relative spread that is only rounding.
  for (const double width : {kOutlying, 1.0}) {
    const double mean = std::reduce(x.begin(), x.end()) / count;
    const auto distance = [&](double value) { return std::abs(value - mean); };
    const double spread =
        std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(), distance) / count;
    if (spread <= kConstant * std::abs(mean)) return {};
    const double scale = 1 / (width * spread);
    for (double& value : x) value = std::clamp((value - mean) * scale, -1.0, 1.0);
  }
  return x;
}

// Given the values that remain, an independent line is any of them with equal chance. So a stake on
// its lying above their mean is fair, whatever the earlier lines suggested.
struct Gambler {
  // Stakes on the last line, against it, on the last few weeks and on the line of a week ago.
  enum Signal { kMemory, kAlternation, kSeason, kWeek, kSignals };
  static constexpr std::size_t kWeekLength = 7;
  static constexpr double kSeasonRate = 1.0 / 16;  // Of a moving mean.
  static constexpr double kSeasonGain = 2;         // That mean is small, so its stake is raised.
  // Of the most that can be staked without the risk of owing. A bold and a careful bet on each.
  static constexpr std::array kStakes{0.9, 0.35};

  explicit Gambler(std::span<const double> x) {
    // Wealth is kept within these. The floor adds next to nothing, and lets a late change show.
    constexpr double kLeast = 1e-12;
    constexpr double kMost = 1e30;
    constexpr std::size_t kStride = 32;
    std::array<double, kSignals * kStakes.size()> wealth{};
    wealth.fill(1);
    // The logarithm of each bet's winnings above the cap, which tells apart bets that reach it.
    decltype(wealth) score{};
    double remaining = std::reduce(x.begin(), x.end());
    double season = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double mean = remaining / static_cast<double>(x.size() - j);
      const double gain = (x[j] - mean) / (1 + std::abs(mean));
      const double last = j > 0 ? x[j - 1] : 0;
      const std::array signals{last, -last, std::clamp(kSeasonGain * season, -1.0, 1.0),
                               j >= kWeekLength ? x[j - kWeekLength] : 0};
      for (std::size_t k = 0; k < wealth.size(); ++k)
        wealth[k] *= 1 + kStakes[k / kSignals] * signals[k % kSignals] * gain;
      for (std::size_t k = 0; j % kStride == 0 && k < wealth.size(); ++k) {
        if (wealth[k] > kMost) score[k] += std::log(wealth[k] / kMost);
        wealth[k] = std::clamp(wealth[k], kLeast, kMost);
      }
      season += kSeasonRate * (x[j] - season);
      remaining -= x[j];
    }
    mean_wealth = std::reduce(wealth.begin(), wealth.end()) / static_cast<double>(wealth.size());
    if (mean_wealth < kRefutingWealth) return;
    for (std::size_t k = 0; k < wealth.size(); ++k) score[k] += std::log(wealth[k]);
    best = static_cast<Signal>((std::ranges::max_element(score) - score.begin()) % kSignals);
  }

  double mean_wealth = 0;
  Signal best = kMemory;  // If the wealth refutes independence.
};

}  // namespace

OrderEvidence bet_on_order(Series columns) {
  constexpr std::array kSigns{"follows the line before", "swings from one line to the next",
                              "drifts or has seasons", "repeats every seven lines"};
  OrderEvidence evidence;
  double best = kRefutingWealth;
  for (const Column* column : columns) {
    std::vector<double> x = clipped(column->values);
    // A season may widen the values without moving them.
    for (const bool size : {false, true}) {
      if (size) {
        for (double& value : x) value = 2 * std::abs(value) - 1;
        const double mean = std::reduce(x.begin(), x.end()) / static_cast<double>(x.size());
        for (double& value : x) value = (value - mean) / (1 + std::abs(mean));
      }
      const Gambler gambler(x);
      evidence.wealth += gambler.mean_wealth / static_cast<double>(2 * columns.size());
      // The values' own order is the plainer sign, so it is named if it is enough.
      if (gambler.mean_wealth < best || (size && !evidence.sign.empty())) continue;
      best = gambler.mean_wealth;
      evidence.sign = fmt::format("{}column {} {}", size ? "the spread of " : "",
                                  quote(column->name), kSigns[gambler.best]);
    }
  }
  return evidence;
}

Repeats find_repeats(Series columns, const Table& samples) {
  // Of a false alarm for one agent, so that a million agents hardly ever raise one.
  constexpr double kChance = 1e-12;
  constexpr std::size_t kLongestOpening = 256;
  constexpr std::size_t kTried = 32;
  const std::vector<std::uint64_t> all = digests(columns, SIZE_MAX);
  const auto count = static_cast<double>(all.size());
  std::vector<std::size_t> copies;  // Of each of the first samples.
  const auto copies_of = [&](std::size_t j) {
    while (copies.size() <= j) copies.push_back(std::ranges::count(all, all[copies.size()]));
    return copies[j];
  };
  // The shortest opening that is too unlikely to come again by chance.
  std::size_t opening = 0;
  double chance = count;
  for (; opening < std::min(kLongestOpening, all.size() / 2) && chance > kChance; ++opening)
    chance *= static_cast<double>(copies_of(opening)) / count;
  const auto again =
      std::search(all.begin() + opening, all.end(), all.begin(), all.begin() + opening);
  if (chance <= kChance && again != all.end())
    return {"the first samples come again at " + place(samples, again - all.begin()), true};
  if (all.size() < 2 * kTried || std::ranges::count(copies, 1) > 3 * std::ssize(copies) / 4)
    return {};

  copies_of(kTried - 1);
  copies.resize(kTried);
  // A file pasted twice and shuffled. By chance, at most 37% of samples have the same number.
  if (copies[0] > 1 && std::cmp_equal(std::ranges::count(copies, copies[0]), kTried) &&
      all.size() >= 2 * kTried * copies[0]) {
    return {fmt::format("each sample is there {} times", copies[0]), true};
  }
  // Measurements with many digits seldom repeat unless they were resampled.
  std::size_t repeated = 0;
  for (std::size_t j = 0; j < kTried; ++j) {
    const auto fine = [&](const Column* column) { return has_many_digits(column->values[j]); };
    if (copies[j] > 1 && std::ranges::any_of(columns, fine)) ++repeated;
  }
  return {4 * repeated >= kTried ? "many samples are repeated to the last digit" : ""};
}

std::optional<std::uint64_t> fingerprint(Series columns) {
  // With 16 values among 32, two of a million agents hardly ever agree by chance.
  constexpr std::size_t kFirst = 32;
  constexpr int kLeastDistinct = 16;
  const std::vector<std::uint64_t> first = digests(columns, kFirst);
  std::vector<std::uint64_t> distinct = sorted(first);
  if (std::ranges::unique(distinct).begin() - distinct.begin() < kLeastDistinct)
    return std::nullopt;
  return std::accumulate(first.begin(), first.end(), std::uint64_t{0}, mix);
}

bool overlap(const SampledRows& known, const SampledRows& held_out) {
  const auto own = digests(known.columns(), SIZE_MAX);
  const auto unseen = digests(held_out.columns(), SIZE_MAX);
  if (own.empty() || unseen.empty()) return false;
  const auto seen = sorted(own);
  const std::optional<std::uint64_t> print = fingerprint(known.columns());
  if (seen.front() != seen.back() &&
      (own == unseen || (print && print == fingerprint(held_out.columns())))) {
    return true;
  }
  // A fresh draw is among the known about as often as a known one has a twin.
  const auto share = [&](const std::vector<std::uint64_t>& values, std::size_t least) {
    const auto found =
        std::ranges::count_if(values, [&](auto v) { return occurrences(seen, v) >= least; });
    return static_cast<double>(found) / static_cast<double>(values.size());
  };
  constexpr double kNoise = 3;  // Over √N, it is six standard errors of a share or more.
  const double noise = kNoise / std::sqrt(static_cast<double>(std::min(own.size(), unseen.size())));
  // Where twins are rare, a few copies stand out. So many twins may be missing from the known by
  // chance, and so many of the unseen be among them.
  constexpr double kMissedTwins = 12;
  constexpr double kChanceHits = 6;
  const double rare = 2 * share(own, 2) + kMissedTwins / static_cast<double>(own.size()) +
                      kChanceHits / static_cast<double>(unseen.size());
  return share(unseen, 1) > std::min(share(own, 2) + noise, rare);
}

}  // namespace covey::scenario
