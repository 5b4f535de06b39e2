#include "solve/relaxation/barrier.h"

#include <algorithm>

#include "base/wide.h"

namespace covey::fleet {
namespace {

constexpr double kFirstProduct = 0.1;  // Of distance and multiplier.
constexpr double kFirstDistance = 0.3;

}  // namespace

template <class Real>
void Barrier<Real>::reserve(int variables) {
  values_.reserve(variables);
  direction_.reserve(variables);
  sides_.reserve(2 * variables);
  pairs_.reserve(2 * variables);
}

template <class Real>
void Barrier<Real>::add(Interval bounds, double value, double slope) {
  for (const int sign : {1, -1}) {
    const double distance = sign > 0 ? value - bounds.lower : bounds.upper - value;
    if (distance == kInfinity) continue;
    sides_.push_back({static_cast<int>(values_.size()), static_cast<double>(sign)});
    pairs_.push_back({distance, 0, kFirstProduct / distance + std::max(0.0, sign * slope), 0});
  }
  values_.emplace_back(value);
  direction_.emplace_back(0);
}

template <class Real>
Real Barrier<Real>::last_multiplier() const {
  Real sum = 0;
  for (auto k = std::ssize(sides_) - 1; k >= 0 && sides_[k].variable + 1 == std::ssize(values_);
       --k)
    sum += sides_[k].sign * pairs_[k].multiplier;
  return sum;
}

template <class Real>
void Barrier<Real>::describe(std::vector<int>& shape) const {
  shape.push_back(static_cast<int>(sides_.size()));
  for (const auto [variable, sign] : sides_) shape.push_back(sign > 0 ? variable : -1 - variable);
}

template <class Real>
void Barrier<Real>::place(const Barrier<double>& one, int lane) {
  for (std::size_t k = sides_.size(); k < one.sides_.size(); ++k)
    sides_.push_back({one.sides_[k].variable, one.sides_[k].sign});
  put(one.values_, lane, values_);
  direction_.resize(values_.size());
  pairs_.resize(sides_.size());
  for (std::size_t k = 0; k < pairs_.size(); ++k) {
    put(one.pairs_[k].distance, lane, pairs_[k].distance);
    put(one.pairs_[k].multiplier, lane, pairs_[k].multiplier);
  }
}

template <class Real>
COVEY_WIDE Real Barrier<Real>::linearize(std::span<Real> curvatures) {
  std::ranges::fill(curvatures, 0);
  Real products = 0;
  for (std::size_t k = 0; Pair& pair : pairs_) {
    pair.inverse = 1 / pair.distance;
    pair.aim = 0;
    curvatures[sides_[k++].variable] += pair.multiplier * pair.inverse;
    products += pair.multiplier * pair.distance;
  }
  return products;
}

template <class Real>
COVEY_WIDE void Barrier<Real>::aim(double target, double weight, std::span<Real> right) {
  for (std::size_t k = 0; Pair& pair : pairs_) {
    const auto [variable, sign] = sides_[k++];
    const Real move = sign * direction_[variable];
    pair.aim = target - weight * move * pair.change(move);
    right[variable] += sign * pair.aim * pair.inverse;
  }
}

template <class Real>
COVEY_WIDE Steps<Real> Barrier<Real>::measure() const {
  Steps<Real> report;
  // The greatest part of a distance, and of a multiplier, that the step takes.
  Real primal = 0;
  Real dual = 0;
  for (std::size_t k = 0; const Pair& pair : pairs_) {
    const auto [variable, sign] = sides_[k++];
    const Real move = sign * direction_[variable];
    const Real change = pair.change(move);
    primal = greater(primal, -move * pair.inverse);
    dual = greater(dual, -change / pair.multiplier);
    report.primal_slope += move * pair.multiplier;
    report.dual_slope += pair.distance * change;
    report.curvature += move * change;
  }
  report.primal = 1 / primal;
  report.dual = 1 / dual;
  return report;
}

template <class Real>
COVEY_WIDE void Barrier<Real>::step(const Real& primal, const Real& dual) {
  for (std::size_t k = 0; Pair& pair : pairs_) {
    const auto [variable, sign] = sides_[k++];
    const Real move = sign * direction_[variable];
    pair.multiplier += dual * pair.change(move);
    pair.distance += primal * move;
  }
  for (std::size_t k = 0; k < values_.size(); ++k) values_[k] += primal * direction_[k];
}

template class Barrier<double>;
template class Barrier<Lanes>;

double inside(Interval sides, double activity) {
  const double margin = std::min(kFirstDistance, (sides.upper - sides.lower) / 4);
  return std::clamp(activity, sides.lower + margin, sides.upper - margin);
}

}  // namespace covey::fleet
