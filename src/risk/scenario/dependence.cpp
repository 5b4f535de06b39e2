#include "risk/scenario/dependence.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/table.h"

namespace covey::scenario {
namespace {

constexpr std::size_t kMostSorted = 20'000;

std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  state = (state ^ word) * 0x9E3779B97F4A7C15;
  return state ^ (state >> 29);
}

// One number for each of the first samples, from the columns that the formulas use.
std::vector<std::uint64_t> digests(const SampledRows& sampled, std::size_t most) {
  std::vector<std::uint64_t> result(std::min(most, sampled.samples().rows));
  for (const Column* column : sampled.columns()) {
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
  const double scaled = value * std::pow(10, 5 - std::floor(std::log10(std::abs(value))));
  // Sixtieths, such as hours from minutes, have many digits but few values.
  const auto whole = [](double x) { return std::abs(x - std::round(x)) < 1e-6; };
  return value != 0 && !whole(scaled) && !whole(60 * value);
}

}  // namespace

std::string find_time_order(const SampledRows& sampled) {
  const auto count = static_cast<double>(sampled.samples().rows);
  for (const Column* column : sampled.columns()) {
    const std::vector<double>& x = column->values;
    const double mean = std::reduce(x.begin(), x.end()) / count;
    double spread = 0;
    double likeness = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      spread += (x[j] - mean) * (x[j] - mean);
      if (j > 0) likeness += (x[j] - mean) * (x[j - 1] - mean);
    }
    // Independent draws have a correlation of about ±1/√N.
    if (spread <= 1e-24 * mean * mean * count) continue;
    if (std::abs(likeness) <= std::max(0.1, 4 / std::sqrt(count)) * spread) continue;
    return fmt::format("column {} has a correlation of {:.2f} from one line to the next",
                       quote(column->name), likeness / spread);
  }
  return {};
}

std::string find_repeats(const SampledRows& sampled) {
  const std::vector<std::uint64_t> all = digests(sampled, sampled.samples().rows);
  const auto seen = sorted({all.begin(), all.begin() + std::min(all.size(), kMostSorted)});
  // The shortest opening that is too unlikely to come again by chance.
  std::size_t opening = 0;
  auto chance = static_cast<double>(all.size());
  for (; opening < seen.size() / 2 && chance > 1e-4; ++opening) {
    chance *=
        static_cast<double>(occurrences(seen, all[opening])) / static_cast<double>(seen.size());
  }
  const auto again =
      std::search(all.begin() + opening, all.end(), all.begin(), all.begin() + opening);
  if (chance <= 1e-4 && again != all.end()) {
    return fmt::format("the first samples come again at {}",
                       place(sampled.samples(), again - all.begin()));
  }
  // Measurements with many digits do not repeat unless they were copied.
  std::size_t copies = 0;
  const std::size_t tried = std::min<std::size_t>(all.size(), 200);
  for (std::size_t j = 0; j < tried; ++j) {
    const auto fine = [&](const Column* column) { return has_many_digits(column->values[j]); };
    if (occurrences(seen, all[j]) > 1 && std::ranges::any_of(sampled.columns(), fine)) ++copies;
  }
  return copies >= 4 && 10 * copies >= tried ? "many samples are repeated to the last digit" : "";
}

std::optional<std::uint64_t> fingerprint(const SampledRows& sampled) {
  const std::vector<std::uint64_t> first = digests(sampled, 32);
  std::vector<std::uint64_t> distinct = sorted(first);
  if (std::ranges::unique(distinct).begin() - distinct.begin() < 10) return std::nullopt;
  return std::accumulate(first.begin(), first.end(), std::uint64_t{0}, mix);
}

bool overlap(const SampledRows& known, const SampledRows& held_out) {
  const auto own = digests(known, known.samples().rows);
  const auto unseen = digests(held_out, held_out.samples().rows);
  const auto seen = sorted(own);
  if (seen.front() != seen.back() &&
      (own == unseen || (fingerprint(known) && fingerprint(known) == fingerprint(held_out)))) {
    return true;
  }
  // A fresh draw is among the known about as often as a known one has a twin.
  const auto share = [&](const std::vector<std::uint64_t>& values, std::size_t least) {
    const auto found =
        std::ranges::count_if(values, [&](auto v) { return occurrences(seen, v) >= least; });
    return static_cast<double>(found) / static_cast<double>(values.size());
  };
  const double noise = 3 / std::sqrt(static_cast<double>(std::min(own.size(), unseen.size())));
  // Where twins are rare, a few copies stand out.
  const double rare = 2 * share(own, 2) + 12.0 / static_cast<double>(own.size()) +
                      6.0 / static_cast<double>(unseen.size());
  return share(unseen, 1) > std::min(share(own, 2) + noise, rare);
}

}  // namespace covey::scenario
