#include "track/learn/belief.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace covey::learn {
namespace {

// In public comfort votes the tolerance is most of a spread, and the blur 0.4 of that. A star is
// lost a little further out.
constexpr double kSpread = 0.25;  // Of the box.
constexpr double kVoteTolerance = 0.75;
constexpr double kVoteBlur = 0.4;
constexpr double kStarTolerance = 1.1;
// The grids of tempers. Tolerances are the prior's times e to a multiple of the step, and blurs are
// multiples of the prior's for votes, and in stars for stars. Format 1's step is in deviations.
constexpr double kFormat1Step = 0.625;
constexpr double kVoteStep = 0.4;
constexpr double kStarStep = 0.3;
constexpr int kStepsEachWay = 4;
constexpr int kTolerantSteps = 6;  // Upwards, for votes.
constexpr std::array kVoteBlurs{0.05, 0.35, 1.0, 2.0};
constexpr std::array kStarBlurs{0.15, 0.45};
constexpr double kGrudging = 0.03;  // The odds that a rater never gives top marks.

constexpr std::size_t kCentres = 61;
constexpr double kWidestCentre = 4;  // In standard deviations.
// Preferences change, so an answer is forgotten once it is so many answers and steps old. Within
// the steps for which they may be late, the newest can all be about decisions on one side.
constexpr std::size_t kMostAnswers = 200;
constexpr int kMostSteps = 2000;
constexpr double kSlips = 0.02;  // The share of answers that mean nothing.
// Log-likelihoods are multiples of this, so that their sums are exact in any order.
constexpr double kGrain = 0x1p-30;
constexpr double kLean = 0.15;  // From the median, in probability.
constexpr int kFewestStars = 1;
constexpr int kMostStars = 5;
constexpr std::size_t kFormat1Cells = kCentres * 9;

double centre_score(std::size_t cell) {
  return 2 * kWidestCentre * static_cast<double>(cell % kCentres) / (kCentres - 1) - kWidestCentre;
}

double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

}  // namespace

Belief::Prior Belief::prior_for(Scale scale, double lower, double upper) {
  const double spread = (upper - lower) * kSpread;
  const double tolerance = (scale == Scale::kStars ? kStarTolerance : kVoteTolerance) * spread;
  return {(lower + upper) / 2, spread, tolerance,
          scale == Scale::kVotes ? kVoteBlur * tolerance : tolerance};
}

bool Belief::is_stars(double value) {
  return value >= kFewestStars && value <= kMostStars && 2 * value == std::round(2 * value);
}

Belief::Belief(Scale scale, std::size_t coordinate, const Prior& prior)
    : scale_(scale),
      coordinate_(coordinate),
      prior_(prior),
      wish_(prior.centre),
      firmness_(scale == Scale::kStars ? 2 / (prior.tolerance * prior.tolerance) : 1) {}

std::vector<Belief::Temper> Belief::tempers() const {
  std::vector<Temper> all;
  const auto tolerance = [&](double log_ratio) { return prior_.tolerance * std::exp(log_ratio); };
  for (int k = -kStepsEachWay; scale_ == Scale::kFixedBlurVotes && k <= kStepsEachWay; ++k) {
    const double score = kFormat1Step * k;
    all.push_back({tolerance(score / 2), prior_.blur, 0, -score * score / 2});
  }
  // From a fifth of the prior's tolerance to eleven times it, with heavy tails: someone who is
  // always content is more likely to be tolerant than to want just what they happen to get.
  for (int k = -kStepsEachWay; scale_ == Scale::kVotes && k <= kTolerantSteps; ++k) {
    const double own = tolerance(kVoteStep * k);
    for (const double blur : kVoteBlurs)
      all.push_back(
          {own, blur * own * prior_.blur / prior_.tolerance, 0, -std::log1p(k * k / 4.0)});
  }
  // Raters are sharp or vague, and a few never give top marks.
  for (int k = -kStepsEachWay; scale_ == Scale::kStars && k <= kStepsEachWay; ++k) {
    for (const double blur : kStarBlurs) {
      all.push_back({tolerance(kStarStep * k), blur, kMostStars, -k * k / 8.0});
      all.push_back(
          {tolerance(kStarStep * k), blur, kMostStars - 1, -k * k / 8.0 + std::log(kGrudging)});
    }
  }
  return all;
}

template <class Visit>
void Belief::for_each_cell(Visit visit) const {
  for (std::size_t cell = 0; const Temper& temper : tempers()) {
    for (std::size_t k = 0; k < kCentres; ++k, ++cell)
      visit(cell, prior_.centre + prior_.spread * centre_score(k), temper);
  }
}

double Belief::chance(const Answer& answer, double centre, const Temper& temper) const {
  const double offset = answer.x - centre;
  if (scale_ != Scale::kStars) {
    const double less = answer.choice == 2 ? 0 : sigmoid((offset - temper.tolerance) / temper.blur);
    const double more =
        answer.choice == 0 ? 0 : sigmoid((-offset - temper.tolerance) / temper.blur);
    return (1 - kSlips) * (answer.choice == 1 ? 1 - less - more : less + more) + kSlips / 3;
  }
  const double stars = answer.choice / 2.0;
  const double half_step = answer.choice % 2 == 0 ? 0.5 : 0.25;
  const double error = stars - temper.top + std::pow(offset / temper.tolerance, 2);
  const double below_top = stars == kMostStars ? 1 : sigmoid((error + half_step) / temper.blur);
  const double below_bottom =
      stars == kFewestStars ? 0 : sigmoid((error - half_step) / temper.blur);
  return (1 - kSlips) * (below_top - below_bottom) + kSlips / kMostStars;
}

void Belief::weigh(const Answer& answer, double sign) {
  if (log_likelihoods_.empty()) log_likelihoods_.resize(kCentres * tempers().size());
  for_each_cell([&](std::size_t cell, double centre, const Temper& temper) {
    log_likelihoods_[cell] +=
        sign * kGrain * std::nearbyint(std::log(chance(answer, centre, temper)) / kGrain);
  });
  changed_ = true;
}

int Belief::choice_of(double value) const {
  return static_cast<int>(scale_ == Scale::kStars ? -2 * value : value + 1);
}

void Belief::add(const Observation& observation) {
  const Answer answer{observation.point[coordinate_], choice_of(observation.value)};
  const auto [entry, added] =
      answers_.try_emplace({observation.step, observation.question}, answer);
  if (!added) weigh(std::exchange(entry->second, answer), -1);
  weigh(answer, 1);
  while (answers_.size() > kMostAnswers &&
         answers_.begin()->first.first + kMostSteps < answers_.rbegin()->first.first)
    weigh(answers_.extract(answers_.begin()).mapped(), -1);
}

std::vector<double> Belief::posterior() const {
  std::vector<double> weights;
  for_each_cell([&](std::size_t cell, double, const Temper& temper) {
    weights.push_back(temper.log_weight - std::pow(centre_score(cell), 2) / 2 +
                      (informed() ? log_likelihoods_[cell] : 0));
  });
  const double top = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(weight - top);
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
  return weights;
}

// E[k (x − c)²] is least at E[k c] / E[k]. But stars on one setting cannot tell on which side of it
// c lies, and that mean may fall between the two. So for stars it takes quantiles, high and low by
// turns, which close in on c as the belief does.
void Belief::update() {
  if (!std::exchange(changed_, false)) return;
  const std::vector<double> weights = posterior();
  std::array<double, kCentres> masses{};
  wish_ = firmness_ = 0;
  for_each_cell([&](std::size_t cell, double centre, const Temper& temper) {
    const double firmness = scale_ == Scale::kStars ? 2 / (temper.tolerance * temper.tolerance) : 1;
    masses[cell % kCentres] += weights[cell] * firmness;
    firmness_ += weights[cell] * firmness;
    wish_ += weights[cell] * firmness * centre;
  });
  wish_ /= firmness_;
  if (scale_ != Scale::kStars) return;
  // Multiples of the golden ratio fall in no rhythm that ratings could share.
  const double turn =
      std::abs(answers_.rbegin()->first.first + static_cast<double>(answers_.size()));
  double left = firmness_ * (0.5 + (std::fmod(turn * std::numbers::phi, 1) < 0.5 ? kLean : -kLean));
  std::size_t k = 0;
  for (; k + 1 < kCentres && left > masses[k]; ++k) left -= masses[k];
  wish_ = prior_.centre +
          prior_.spread *
              (centre_score(k) + (left / masses[k] - 0.5) * (centre_score(1) - centre_score(0)));
}

void Belief::gradient(std::span<const double> point, std::span<double> slopes,
                      MlpScratch& /*scratch*/) {
  update();
  std::ranges::fill(slopes, 0);
  slopes[coordinate_] = firmness_ * (point[coordinate_] - wish_);
}

void Belief::describe(std::span<const double> /*point*/, Shape& shape) {
  update();
  shape.wish = wish_;
  shape.firmness = firmness_;
}

void Belief::keep(Archive& archive) {
  std::vector<std::pair<std::pair<int, int>, Answer>> answers(answers_.begin(), answers_.end());
  archive("answers", answers);
  if (!archive.reads()) return;
  *this = Belief(scale_, coordinate_, prior_);
  for (const auto& [key, answer] : answers) {
    const bool valid = scale_ == Scale::kStars ? is_stars(answer.choice / 2.0)
                                               : answer.choice >= 0 && answer.choice <= 2;
    archive.expect(valid && key.first <= INT32_MAX - kMostSteps &&
                   answers_.emplace(key, answer).second);
    weigh(answer, 1);
  }
}

// Format 1 went on to store what follows from the votes.
void Belief::keep_format_1(Archive& archive) {
  keep(archive);
  std::vector<double> derived(kFormat1Cells + 1);
  bool changed = false;
  archive.fixed("", std::span(derived))("", changed);
}

double Belief::predict(double x, double value) const {
  const std::vector<double> weights = posterior();
  double total = 0;
  for_each_cell([&](std::size_t cell, double centre, const Temper& temper) {
    total += weights[cell] * chance({x, choice_of(value)}, centre, temper);
  });
  return total;
}

}  // namespace covey::learn
