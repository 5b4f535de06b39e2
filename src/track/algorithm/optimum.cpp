#include "track/algorithm/optimum.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "track/gradient/curvature.h"

namespace covey::tracking {
namespace {

constexpr double kLeastSize = 1e-3;  // Of a box, for a decision that is near zero.
// The search ends at a residual of kRounding; or of kCloseEnough, once it has not fallen for
// kShortIdle iterations. After kLongIdle it has failed.
constexpr double kRounding = 1e-14;
constexpr double kCloseEnough = 1e-10;
constexpr int kShortIdle = 20;
constexpr int kLongIdle = 1000;
// The line search has its authors' memory and share of the promised decrease.
constexpr std::size_t kRecentCosts = 10;
constexpr double kSufficient = 1e-4;
constexpr int kMostHalvings = 100;
constexpr double kUnseenDecrease =
    1e-7;  // Below this residual the cost's fall is lost in rounding.
// Where the cost does not curve, a step grows by kGrowth, up to kLongestStep safe ones.
constexpr double kGrowth = 4;
constexpr double kLongestStep = 1e6;

constexpr int kMostIterations = 20'000;

void flatten(Optimum::Decisions decisions, std::vector<double>& x) {
  x.clear();
  for (const std::span<const double> part : decisions) x.insert(x.end(), part.begin(), part.end());
}

}  // namespace

Optimum::Optimum(const std::vector<Context>& kinds, Decisions start,
                 const Communicator& communicator)
    : communicator_(communicator), sigma_(kinds[0].costs.m), mean_slope_(sigma_.size()) {
  flatten(start, x_);
  gradient_ = trial_ = trial_gradient_ = x_;
  std::size_t offset = 0;
  double stiffest = 0;
  for (const Context& context : kinds) {
    const Costs& costs = context.costs;
    Part& part = parts_.emplace_back(context, offset);
    context.sets.evaluate(0, {0, costs.agents}, part.sets, scratch_);
    const std::size_t size = costs.n * costs.agents;
    for (std::size_t k = 0; k < size; ++k) {
      least_size_ = std::min(least_size_, kLeastSize * extent(x_[offset + k], part.sets.shapes[k],
                                                              part.sets.shapes[size + k]));
    }
    offset += size;
    stiffest = std::max(stiffest, measure_stiffness(costs, communicator));
  }
  communicator.reduce("least size", least_size_,
                      [](double& own, double other) { own = std::min(own, other); });
  if (stiffest > 0) yardstick_ = length_ = 1 / stiffest;
}

template <std::size_t N, class Term>
std::array<double, N> Optimum::add_up(Term term) const {
  std::vector<ExactSum> sums(N);
  for (const Part& part : parts_) {
    const Costs& costs = part.context.costs;
    for (std::size_t i = 0; i < costs.agents; ++i) {
      std::array<double, N> own{};
      for (std::size_t k = 0; part.absent[i] == 0 && k < costs.n; ++k) {
        const std::array<double, N> terms = term(part.offset + k * costs.agents + i);
        for (std::size_t j = 0; j < N; ++j) own[j] += terms[j];
      }
      for (std::size_t j = 0; j < N; ++j) sums[j].add(own[j]);
    }
  }
  communicator_.add("sums for the optimum", sums);
  std::array<double, N> totals{};
  std::ranges::transform(sums, totals.begin(), &ExactSum::value);
  return totals;
}

// Over the present agents, the sums of `count` outputs: the first, or those past the decisions'.
std::vector<double> Optimum::add_terms(std::size_t count, bool past_decisions) const {
  std::vector<ExactSum> sums(count);
  for (const Part& part : parts_) {
    const Costs& costs = part.context.costs;
    const double* terms = part.terms.data() + (past_decisions ? costs.n * costs.agents : 0);
    for (ExactSum& sum : sums) {
      for (std::size_t i = 0; i < costs.agents; ++i, ++terms) {
        if (part.absent[i] == 0) sum.add(*terms);
      }
    }
  }
  communicator_.add("sums for the optimum", sums);
  std::vector<double> totals(count);
  std::ranges::transform(sums, totals.begin(), &ExactSum::value);
  return totals;
}

// ∂F/∂x_i = ∇₁f_i + ∇φ_i (1/N) Σ_j ∇₂f_j
double Optimum::evaluate(std::span<const double> x, std::vector<double>& gradient) {
  ++evaluations_;
  const auto lanes = [&](const Part& part) {
    const std::size_t agents = part.context.costs.agents;
    return Lanes{step_,         {0, agents},        agents, x.data() + part.offset,
                 sigma_.data(), mean_slope_.data(), false,  true};
  };
  for (Part& part : parts_)
    part.context.costs.run(Output::kShare, lanes(part), part.terms, scratch_);
  const auto mean = [&](double total) { return total / agents_; };
  std::ranges::transform(add_terms(sigma_.size(), false), sigma_.begin(), mean);
  for (Part& part : parts_)
    part.context.costs.run(Output::kTrueCost, lanes(part), part.terms, scratch_);
  const std::vector<double> totals = add_terms(sigma_.size() + 1, true);
  std::ranges::transform(std::span(totals).first(sigma_.size()), mean_slope_.begin(), mean);
  for (const Part& part : parts_) {
    const Costs& costs = part.context.costs;
    double* own = gradient.data() + part.offset;
    costs.run(Output::kPull, lanes(part), own, costs.agents, scratch_);
    for (std::size_t row = 0; row < costs.n * costs.agents; row += costs.agents) {
      for (std::size_t i = 0; i < costs.agents; ++i)
        own[row + i] = part.absent[i] == 0 ? own[row + i] + part.terms[row + i] : 0;
    }
  }
  return totals.back();
}

// Sets the trial point to P[x − length × gradient].
void Optimum::try_step(double length) {
  for (std::size_t k = 0; k < x_.size(); ++k)
    trial_[k] = length > 0 ? x_[k] - length * gradient_[k] : x_[k];
  for (Part& part : parts_) {
    const std::size_t agents = part.context.costs.agents;
    part.context.sets.project(step_, {0, agents}, trial_.data() + part.offset, agents, part.sets);
  }
}

// How far a safe step would move x, relative to its size.
double Optimum::residual() {
  try_step(yardstick_);
  std::vector<double> largest{0, least_size_};
  double& move = largest[0];
  double& size = largest[1];
  for (std::size_t k = 0; k < x_.size(); ++k) {
    move = std::isfinite(gradient_[k]) ? std::max(move, std::abs(trial_[k] - x_[k])) : kInfinity;
    size = std::max(size, std::abs(x_[k]));
  }
  communicator_.take_largest("distance to the optimum", largest);
  return largest[0] / largest[1];
}

// Spectral projected gradient (Birgin, Martínez and Raydan 2000).
bool Optimum::minimize() {
  try_step(0);
  x_.swap(trial_);
  cost_ = evaluate(x_, gradient_);
  std::array<double, kRecentCosts> recent{};
  recent.fill(cost_);
  double least = kInfinity;
  int idle = 0;
  for (int iteration = 0; iteration < kMostIterations && std::isfinite(cost_); ++iteration) {
    const double now = residual();
    idle = now < least ? 0 : idle + 1;
    least = std::min(least, now);
    if (now <= kRounding || (idle > kShortIdle && now <= kCloseEnough)) return true;
    if (idle > kLongIdle || evaluations_ > budget_) break;

    // Near the optimum differences of F drown in rounding, so the test leaves room for that.
    const double ceiling = std::ranges::max(recent) + kRounding * std::abs(cost_);
    for (int halving = 0; halving < kMostHalvings; ++halving, length_ /= 2) {
      try_step(length_);
      const auto [descent] =
          add_up<1>([&](std::size_t k) { return std::array{gradient_[k] * (trial_[k] - x_[k])}; });
      cost_ = evaluate(trial_, trial_gradient_);
      if (cost_ <= ceiling + kSufficient * descent ||
          (now <= kUnseenDecrease && length_ <= yardstick_))
        break;
    }
    const auto [moved, bent] = add_up<2>([&](std::size_t k) {
      const double move = trial_[k] - x_[k];
      return std::array{move * move, move * (trial_gradient_[k] - gradient_[k])};
    });
    length_ = std::min(bent > 0 ? moved / bent : kGrowth * length_, kLongestStep * yardstick_);
    x_.swap(trial_);
    gradient_.swap(trial_gradient_);
    recent[iteration % recent.size()] = cost_;
  }
  return false;
}

std::optional<Optimum::Comparison> Optimum::compare(int step, Decisions decisions, double budget) {
  budget_ = budget;
  step_ = step;
  std::uint64_t present = 0;
  for (std::size_t k = 0; Part& part : parts_) {
    const std::size_t agents = part.context.costs.agents;
    part.context.sets.evaluate(step, {0, agents}, part.sets, scratch_);
    part.absent.resize(agents);
    std::ranges::transform(decisions[k++].first(agents), part.absent.begin(),
                           [](double x) { return std::isnan(x) ? 1 : 0; });
    present += std::ranges::count(part.absent, 0);
  }
  communicator_.reduce("agents", present, [](auto& own, auto other) { own += other; });
  agents_ = static_cast<double>(present);
  if (!minimize()) return std::nullopt;
  flatten(decisions, trial_);
  const double regret = evaluate(trial_, trial_gradient_) - cost_;
  if (!std::isfinite(regret)) return std::nullopt;
  const auto [distance, size] = add_up<2>([&](std::size_t k) {
    return std::array{(trial_[k] - x_[k]) * (trial_[k] - x_[k]), x_[k] * x_[k]};
  });
  return Comparison{regret, std::sqrt(distance), std::sqrt(size)};
}

void Optimum::keep(Archive& archive) { archive.fixed("x", std::span(x_))("length", length_); }

}  // namespace covey::tracking
