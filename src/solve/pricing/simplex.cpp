#include "solve/pricing/simplex.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

// Stands in for an infinite bound. A result that leans on it is never reported.
constexpr double kArtificial = 1e8;
constexpr double kZero = 1e-11;
constexpr double kLeastPivot = 1e-8;

void add_multiple(double factor, const double* __restrict from, double* __restrict to,
                  std::size_t count) {
  for (std::size_t j = 0; j < count; ++j) to[j] += factor * from[j];
}

}  // namespace

void Simplex::load(const Model& model, double tolerance) {
  n_ = model.variables.size();
  tolerance_ = tolerance;
  const std::size_t count = n_ + model.rows.size();
  for (auto* values : {&lower_, &upper_, &norm_, &activity_}) values->resize(count);
  start_.resize(count + 1);
  terms_.clear();
  for (std::size_t j = 0; j < n_; ++j) {
    const auto [lower, upper] = range(model.variables[j]);
    lower_[j] = std::isfinite(lower) ? lower : std::min(upper, 0.0) - kArtificial;
    upper_[j] = std::isfinite(upper) ? upper : std::max(lower, 0.0) + kArtificial;
    norm_[j] = 1;
    terms_.push_back({static_cast<int>(j), 1});
    start_[j + 1] = terms_.size();
  }
  for (std::size_t k = n_; k < count; ++k) {
    const Row& row = model.rows[k - n_];
    double least = 0;
    double most = 0;
    double largest = 0;
    for (const Term term : row.terms) {
      const double a = term.coefficient * lower_[term.index];
      const double b = term.coefficient * upper_[term.index];
      least += std::min(a, b);
      most += std::max(a, b);
      largest = std::max(largest, std::abs(term.coefficient));
      terms_.push_back(term);
    }
    lower_[k] = std::isfinite(row.lower) ? row.lower : std::min(least, row.upper);
    upper_[k] = std::isfinite(row.upper) ? row.upper : std::max(most, row.lower);
    norm_[k] = largest > 0 ? largest : 1;
    start_[k + 1] = terms_.size();
  }
  model_ = &model;
}

std::span<const Term> Simplex::terms(int constraint) const {
  return {terms_.data() + start_[constraint], terms_.data() + start_[constraint + 1]};
}

double Simplex::side(std::size_t slot) const {
  return sense_[slot] > 0 ? lower_[basis_[slot]] : upper_[basis_[slot]];
}

// Writes the constraint as a combination of the basis: α = a B⁻¹.
void Simplex::express(int constraint) {
  std::ranges::fill(alpha_, 0);
  for (const auto [j, a] : terms(constraint)) add_multiple(a, &inverse_[j * n_], alpha_.data(), n_);
}

// Puts the constraint that was just expressed into the slot.
void Simplex::exchange(std::size_t slot, int constraint) {
  const double pivot = alpha_[slot];
  for (double* row = inverse_.data(); row != inverse_.data() + n_ * n_; row += n_) {
    if (std::abs(row[slot]) < 1e-14) {
      row[slot] = 0;
      continue;
    }
    const double factor = row[slot] / pivot;
    add_multiple(-factor, alpha_.data(), row, n_);
    row[slot] = factor;
  }
  slot_[basis_[slot]] = -1;
  basis_[slot] = constraint;
  slot_[constraint] = static_cast<int>(slot);
}

void Simplex::start(std::span<const double> cost, const Basis& basis) {
  cost_.assign(cost.begin(), cost.end());
  for (auto* values : {&multipliers_, &held_, &alpha_, &work_}) values->assign(n_, 0);
  inverse_.assign(n_ * n_, 0);
  slot_.assign(lower_.size(), -1);
  basis_.resize(n_);
  for (std::size_t j = 0; j < n_; ++j) {
    inverse_[j * n_ + j] = 1;
    slot_[j] = basis_[j] = static_cast<int>(j);
  }
  // From the basis of all bounds, each wanted row replaces a bound that is not wanted.
  spare_.resize(n_);
  std::iota(spare_.begin(), spare_.end(), 0);
  for (const int constraint : basis) {
    if (std::cmp_less(constraint, n_)) spare_[constraint] = -1;
  }
  std::erase(spare_, -1);
  for (const int constraint : basis) {
    if (std::cmp_less(constraint, n_)) continue;
    express(constraint);
    const auto best =
        std::ranges::max_element(spare_, {}, [&](int i) { return std::abs(alpha_[i]); });
    if (std::abs(alpha_[*best]) < 1e-6 * norm_[constraint]) continue;
    exchange(*best, constraint);
    spare_.erase(best);
  }
  for (std::size_t j = 0; j < n_; ++j) {
    if (cost[j] != 0) add_multiple(cost[j], &inverse_[j * n_], multipliers_.data(), n_);
  }
  cost_size_ = fleet::cost_size(*model_, cost);
  sense_.resize(n_);
  for (std::size_t i = 0; i < n_; ++i) {
    // Where the cost is indifferent, the nearer side is more likely a real one.
    const int k = basis_[i];
    if (std::abs(multipliers_[i]) * norm_[k] <= 1e-13 * cost_size_) multipliers_[i] = 0;
    const bool low =
        multipliers_[i] == 0 ? std::abs(lower_[k]) <= std::abs(upper_[k]) : multipliers_[i] > 0;
    sense_[i] = low ? 1 : -1;
  }
}

void Simplex::set_bounds(int variable, double lower, double upper) {
  lower_[variable] = lower;
  upper_[variable] = upper;
  // While a variable is fixed its multiplier may take either sign.
  const int slot = slot_[variable];
  if (slot >= 0 && multipliers_[slot] != 0) sense_[slot] = multipliers_[slot] > 0 ? 1 : -1;
}

// x = B⁻¹ b, from scratch.
void Simplex::locate() {
  for (std::size_t i = 0; i < n_; ++i) held_[i] = side(i);
  for (std::size_t j = 0; j < n_; ++j) {
    const double* row = &inverse_[j * n_];
    activity_[j] =
        slot_[j] >= 0 ? held_[slot_[j]] : std::transform_reduce(row, row + n_, held_.data(), 0.0);
  }
  objective_ = std::transform_reduce(cost_.begin(), cost_.end(), activity_.begin(), 0.0);
}

// Returns −1 if x is feasible.
int Simplex::most_violated() {
  int worst = -1;
  double most = 0;
  for (int k = 0; k < std::ssize(lower_); ++k) {
    if (std::cmp_greater_equal(k, n_)) {
      double activity = 0;
      for (const auto [j, a] : terms(k)) activity += a * activity_[j];
      activity_[k] = activity;
    }
    const double excess = std::max(lower_[k] - activity_[k], activity_[k] - upper_[k]);
    if (excess > most * norm_[k] && excess > tolerance_ * std::min(1.0, norm_[k])) {
      most = excess / norm_[k];
      worst = k;
    }
  }
  return worst;
}

bool Simplex::holds_at(std::span<const double> point) {
  std::ranges::copy(point, activity_.begin());
  return most_violated() < 0;
}

// The slot whose multiplier reaches zero first as the entering one grows; among near ties, that
// with the largest pivot (Harris). −1 if none does.
std::ptrdiff_t Simplex::ratio_test(int constraint, double direction) {
  const double slack = kZero * cost_size_;
  const auto pivot = [&](std::size_t i) {
    const double size = direction * sense_[i] * alpha_[i];
    const int k = basis_[i];
    return size * norm_[k] > kLeastPivot * norm_[constraint] && lower_[k] < upper_[k] ? size : 0;
  };
  double limit = kInfinity;
  candidates_.clear();
  for (std::size_t i = 0; i < n_; ++i) {
    if (alpha_[i] == 0 || pivot(i) == 0) continue;
    candidates_.push_back(i);
    limit = std::min(limit, (std::abs(multipliers_[i]) + slack / norm_[basis_[i]]) / pivot(i));
  }
  std::ptrdiff_t best = -1;
  double largest = 0;
  for (const std::size_t i : candidates_) {
    const double size = std::abs(alpha_[i]);
    if (std::abs(multipliers_[i]) <= limit * size && size * norm_[basis_[i]] > largest) {
      largest = size * norm_[basis_[i]];
      best = static_cast<std::ptrdiff_t>(i);
    }
  }
  return best;
}

// For weights on the basis's rows and `residual` = c on entry: min c·x over the box, given
// c·x = Σ w_i (a_i·x) + (c − Σ w_i a_i)·x. It is −∞ if an artificial bound matters.
double Simplex::least_over_box(std::span<const double> weights, std::span<double> residual,
                               double noise) const {
  double least = 0;
  for (std::size_t i = 0; i < n_; ++i) {
    if (weights[i] == 0 || std::cmp_less(basis_[i], n_)) continue;
    const Row& row = model_->rows[basis_[i] - n_];
    const double side = weights[i] > 0 ? row.lower : row.upper;
    if (std::isinf(side)) continue;  // An implied side says no more than the box.
    least += weights[i] * side;
    for (const auto [j, a] : terms(basis_[i])) residual[j] -= weights[i] * a;
  }
  for (std::size_t j = 0; j < n_; ++j) {
    const double end = residual[j] > 0 ? lower_[j] : upper_[j];
    if (std::abs(end) < kArtificial) {
      least += residual[j] * end;
    } else if (std::abs(residual[j]) > noise) {
      return -kInfinity;
    }
  }
  return least;
}

double Simplex::proven_bound() {
  work_ = cost_;
  return least_over_box(multipliers_, work_, 100 * kZero * cost_size_);
}

// Whether the constraint cannot reach its side: direction × a·x stays below it on the whole box.
bool Simplex::proves_infeasible(int constraint, double direction) {
  const bool is_row = std::cmp_greater_equal(constraint, n_);
  std::ranges::fill(work_, 0);
  for (const auto [j, a] : terms(constraint)) work_[j] = -direction * a;
  for (double& weight : alpha_) weight *= -direction;
  const double most = -least_over_box(alpha_, work_, kZero * norm_[constraint]);
  double needed = direction > 0 ? lower_[constraint] : -upper_[constraint];
  if (is_row) {
    const Row& row = model_->rows[constraint - n_];
    needed = direction > 0 ? row.lower : -row.upper;
  }
  return (is_row || std::abs(needed) < kArtificial) &&
         most < needed - tolerance_ / 2 * std::min(1.0, norm_[constraint]);
}

Simplex::Result Simplex::solve(double cutoff, int& budget) {
  locate();
  for (bool fresh = true; --budget >= 0;) {
    if (objective_ >= cutoff) return Result::kCutOff;
    const int entering = most_violated();
    if (entering < 0 || slot_[entering] >= 0) {
      if (fresh) return entering < 0 ? Result::kOptimal : Result::kFailed;
      locate();
      fresh = true;
      continue;
    }
    const double direction = activity_[entering] < lower_[entering] ? 1 : -1;
    express(entering);
    const std::ptrdiff_t slot = ratio_test(entering, direction);
    if (slot < 0) {
      return proves_infeasible(entering, direction) ? Result::kInfeasible : Result::kFailed;
    }
    const double multiplier =
        sense_[slot] * multipliers_[slot] > 0 ? multipliers_[slot] / alpha_[slot] : 0;
    add_multiple(-multiplier, alpha_.data(), multipliers_.data(), n_);
    multipliers_[slot] = multiplier;
    sense_[slot] = direction;
    exchange(slot, entering);
    const double move = side(slot) - activity_[entering];
    for (std::size_t j = 0; j < n_; ++j) activity_[j] += move * inverse_[j * n_ + slot];
    objective_ += move * multiplier;
    fresh = false;
  }
  return Result::kFailed;
}

}  // namespace covey::fleet
