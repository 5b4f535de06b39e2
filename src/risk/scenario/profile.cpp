#include "risk/scenario/profile.h"

#include <algorithm>
#include <cmath>

#include "risk/certify/certified_group.h"

namespace covey::scenario {
namespace {

// None of these bears on validity, only on the margin.

// A tail is fitted to the top quarter of the samples, but to this many if that is at most half.
constexpr std::size_t kLeastTail = 16;
// A row has a cap, as solar power has at 0, if a tenth of its samples, and this many, lie on it.
constexpr std::size_t kLeastOnCap = 4;
// A cap gives way only at this scale, or at twice the largest score of the fit if that is more.
constexpr double kLeastWait = 16;
constexpr double kSpreadsInRange = 4;  // For a capped row, which has no tail to measure.

// Samples count as skewed if their skewness is this many standard errors, √(6/n), from 0.
constexpr double kSkewed = 3;
// A normal law's upper quartile, and its mean excess over that, in standard deviations.
constexpr double kNormalQuartile = 0.674;
constexpr double kNormalExcess = 0.597;

struct Moments {
  explicit Moments(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    for (const double value : values) mean += value / count;
    double second = 0;
    double third = 0;
    for (const double value : values) {
      const double distance = value - mean;
      second += distance * distance / count;
      third += distance * distance * distance / count;
    }
    deviation = std::sqrt(second);
    skewed = !(std::abs(third) < kSkewed * std::sqrt(6 / count) * second * deviation);
  }

  double mean = 0;
  double deviation = 0;
  bool skewed = false;
};

bool is_fitted(std::size_t sample) { return sample % certify::kFitEvery == certify::kFitEvery - 1; }

// How far each sample tightens the row, up to a constant.
std::vector<double> tightness(const SampledRows& sampled, std::size_t row) {
  const std::vector<double> origin(sampled.agent().model.variables.size());
  std::vector<double> all;
  all.reserve(sampled.samples().rows);
  sampled.for_each_excess(sampled.rows()[row], origin, false,
                          [&](std::size_t /*first*/, std::span<const double> amounts) {
                            all.insert(all.end(), amounts.begin(), amounts.end());
                          });
  return all;
}

}  // namespace

// An exponential tail: a high quantile, and the mean excess over it. These give the short side of a
// skewed error a short margin. Without skew they are taken from the mean and the standard
// deviation, which are less noisy: the scale must cover the row whose spread was most underrated.
Profile::Level Profile::fit(std::size_t row, std::span<const double> tightness) {
  std::vector<double> values;
  for (std::size_t j = 0; j < tightness.size(); ++j) {
    if (is_fitted(j)) values.push_back(tightness[j]);
  }
  const std::size_t tail = std::max(values.size() / 4, std::min(kLeastTail, values.size() / 2));
  std::ranges::nth_element(values, values.begin() + tail, std::greater());
  const double base = values[tail];
  const auto [least, most] = std::ranges::minmax(values);
  const std::size_t on_cap = std::ranges::count(values, most);
  if (most == base || on_cap >= std::max(kLeastOnCap, values.size() / 10))
    return {.row = row, .base = most, .spread = (most - least) / kSpreadsInRange, .capped = true};
  if (const Moments moments(values); !moments.skewed) {
    return {row, moments.mean + kNormalQuartile * moments.deviation,
            kNormalExcess * moments.deviation, false};
  }
  double excess = 0;
  double above = 0;
  for (const double value : values) {
    excess += std::max(0.0, value - base);
    above += value > base ? 1 : 0;
  }
  return {row, base, excess / above, false};
}

Profile::Profile(const SampledRows& sampled) : scores_(sampled.samples().rows, -kInfinity) {
  double spreads = 0;
  for (std::size_t row = 0; row < sampled.rows().size(); ++row) {
    if (!sampled.rows()[row].only_right_side() || sampled.rows()[row].parts.empty()) continue;
    const std::vector<double> values = tightness(sampled, row);
    const Level& level = levels_.emplace_back(fit(row, values));
    spreads += level.spread;
    for (std::size_t j = 0; !level.capped && j < values.size(); ++j)
      scores_[j] = std::max(scores_[j], (values[j] - level.base) / level.spread);
  }
  wait_ = kLeastWait;
  for (std::size_t j = 0; j < scores_.size(); ++j) {
    if (is_fitted(j)) wait_ = std::max(wait_, 2 * scores_[j]);
  }
  for (Level& level : levels_) {
    if (!level.capped) continue;
    // A row that never moved borrows the others' spread, in case it does.
    if (level.spread == 0)
      level.spread = spreads > 0 ? spreads / static_cast<double>(levels_.size()) : 1;
    const std::vector<double> values = tightness(sampled, level.row);
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (values[j] > level.base)
        scores_[j] = std::max(scores_[j], wait_ + (values[j] - level.base) / level.spread);
    }
  }
}

std::vector<double> Profile::calibration_scores() const {
  std::vector<double> scores;
  for (std::size_t j = 0; j < scores_.size(); ++j) {
    if (!is_fitted(j)) scores.push_back(scores_[j]);
  }
  return scores;
}

Profile::Outcome Profile::hold(SampledRows& sampled, double scale, bool discard) const {
  Outcome outcome;
  for (std::size_t j = 0; discard && j < scores_.size(); ++j) {
    if (scores_[j] > scale) outcome.discarded.push_back(j);
  }
  double held = 0;
  double own = 0;
  for (const auto& [row, base, spread, capped] : levels_) {
    std::vector<double> values = tightness(sampled, row);
    double mean = 0;
    for (const double value : values) mean += value / static_cast<double>(values.size());
    own += std::ranges::max(values) - mean;
    for (const std::size_t j : outcome.discarded) values[j] = -kInfinity;
    const double worst = std::ranges::max(values);
    const double level = base + spread * (capped ? std::max(0.0, scale - wait_) : scale);
    held += std::max(level, worst) - mean;
    sampled.ignore(row, outcome.discarded);
    sampled.tighten(row, std::max(0.0, level - worst));
  }
  if (own > 0) outcome.margin = held / own;
  return outcome;
}

double calibrate(std::vector<double> scores, std::size_t above) {
  std::ranges::nth_element(scores, scores.begin() + above, std::greater());
  return scores[above];
}

}  // namespace covey::scenario
