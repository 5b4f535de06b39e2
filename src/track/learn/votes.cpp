#include "track/learn/votes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace covey::learn {
namespace {

constexpr std::size_t kCentres = 61;
constexpr std::size_t kTolerances = 9;
// Preferences change, so a vote is forgotten once it is so many votes and steps old. Within the
// steps for which votes may be late, the newest can all be about decisions on one side.
constexpr std::size_t kMostVotes = 200;
constexpr int kMostSteps = 2000;
constexpr double kSlips = 0.02;  // The share of votes that mean nothing.

// A cell's place in each prior, in standard deviations.
double centre_score(std::size_t cell) {
  return 8.0 * static_cast<double>(cell % kCentres) / (kCentres - 1) - 4;
}
double tolerance_score(std::size_t cell) {
  const std::size_t row = cell / kCentres;
  return 5.0 * static_cast<double>(row) / (kTolerances - 1) - 2.5;
}

double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

}  // namespace

Votes::Prior Votes::prior_for(double lower, double upper) {
  const double quarter = (upper - lower) / 4;
  return {(lower + upper) / 2, quarter, 0.75 * quarter, 0.75 * quarter};
}

Votes::Votes(std::size_t coordinate, const Prior& prior)
    : coordinate_(coordinate), prior_(prior), preferred_(prior.centre) {
  for (std::size_t cell = 0; cell < kCentres * kTolerances; ++cell) {
    log_weights_.push_back(-(std::pow(centre_score(cell), 2) + std::pow(tolerance_score(cell), 2)) /
                           2);
  }
}

double Votes::centre_of(std::size_t cell) const {
  return prior_.centre + prior_.spread * centre_score(cell);
}

std::array<double, 3> Votes::chances(std::size_t cell, double x) const {
  const double tolerance = prior_.tolerance * std::exp(tolerance_score(cell) / 2);
  const double less = sigmoid((x - centre_of(cell) - tolerance) / prior_.blur);
  const double more = sigmoid((centre_of(cell) - tolerance - x) / prior_.blur);
  std::array result{less, 1 - less - more, more};
  for (double& chance : result) chance = (1 - kSlips) * chance + kSlips / 3;
  return result;
}

void Votes::weigh(const Vote& vote, double sign) {
  for (std::size_t cell = 0; cell < log_weights_.size(); ++cell) {
    log_weights_[cell] += sign * std::log(chances(cell, vote.x)[vote.choice]);
  }
}

void Votes::add(const Observation& observation) {
  const Vote vote{observation.point[coordinate_], static_cast<int>(observation.value) + 1};
  const auto [entry, added] = votes_.try_emplace({observation.step, observation.question}, vote);
  if (!added) weigh(std::exchange(entry->second, vote), -1);
  weigh(vote, 1);
  while (votes_.size() > kMostVotes &&
         votes_.begin()->first.first + kMostSteps < votes_.rbegin()->first.first) {
    weigh(votes_.extract(votes_.begin()).mapped(), -1);
  }
  changed_ = true;
}

std::vector<double> Votes::posterior() const {
  std::vector<double> weights = log_weights_;
  const double top = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(weight - top);
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
  return weights;
}

void Votes::gradient(std::span<const double> point, std::span<double> slopes,
                     MlpScratch& /*scratch*/) {
  if (std::exchange(changed_, false)) {
    const std::vector<double> weights = posterior();
    preferred_ = 0;
    for (std::size_t cell = 0; cell < weights.size(); ++cell)
      preferred_ += weights[cell] * centre_of(cell);
  }
  std::ranges::fill(slopes, 0);
  slopes[coordinate_] = point[coordinate_] - preferred_;
}

void Votes::keep(Archive& archive) {
  std::vector<std::pair<std::pair<int, int>, Vote>> votes(votes_.begin(), votes_.end());
  archive("votes", votes).fixed("log_weights", std::span(log_weights_));
  archive("preferred", preferred_)("changed", changed_);
  for (const auto& [key, vote] : votes)
    archive.expect(vote.choice >= 0 && vote.choice <= 2 && key.first <= INT32_MAX - kMostSteps);
  if (archive.reads()) votes_ = {votes.begin(), votes.end()};
}

std::array<double, 3> Votes::predict(double x) const {
  const std::vector<double> weights = posterior();
  std::array<double, 3> result{};
  for (std::size_t cell = 0; cell < weights.size(); ++cell) {
    const std::array<double, 3> own = chances(cell, x);
    for (std::size_t k = 0; k < 3; ++k) result[k] += weights[cell] * own[k];
  }
  return result;
}

}  // namespace covey::learn
