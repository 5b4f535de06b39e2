#include "solve/relaxation/barrier.h"

#include <cmath>
#include <ranges>

namespace covey::fleet {
namespace {

constexpr double kFirstProduct = 0.1;  // Of distance and multiplier.
constexpr double kFirstDistance = 0.3;
constexpr double kDust = 1e-9;

}  // namespace

void StepReport::add(const StepReport& other, double count) {
  primal = std::min(primal, other.primal);
  dual = std::min(dual, other.dual);
  primal_slope += count * other.primal_slope;
  dual_slope += count * other.dual_slope;
  curvature += count * other.curvature;
}

void Barrier::add(Interval bounds, double value, double slope) {
  for (const float sign : {1.0F, -1.0F}) {
    const double distance = sign > 0 ? value - bounds.lower : bounds.upper - value;
    if (distance == kInfinity) continue;
    sides_.push_back({static_cast<int>(values_.size()), sign, distance, 0,
                      kFirstProduct / distance + std::max(0.0, sign * slope), 0});
  }
  values_.push_back(value);
  direction_.push_back(0);
}

double Barrier::last_multiplier() const {
  double sum = 0;
  for (const Side& side : std::views::reverse(sides_)) {
    if (side.variable + 1 != std::ssize(values_)) break;
    sum += side.sign * side.multiplier;
  }
  return sum;
}

double Barrier::linearize(std::span<double> curvatures) {
  std::ranges::fill(curvatures, 0);
  double products = 0;
  for (Side& side : sides_) {
    side.inverse = 1 / side.distance;
    side.aim = 0;
    curvatures[side.variable] += side.multiplier * side.inverse;
    products += side.multiplier * side.distance;
  }
  return products;
}

void Barrier::aim(double target, double weight, std::span<double> right) {
  for (Side& side : sides_) {
    const double move = side.sign * direction_[side.variable];
    side.aim = target - weight * move * side.change(move);
    right[side.variable] += side.sign * side.aim * side.inverse;
  }
}

StepReport Barrier::measure() const {
  StepReport report;
  double fastest = 0;  // The greatest part of a distance that the step takes.
  for (const Side& side : sides_) {
    const double move = side.sign * direction_[side.variable];
    const double change = side.change(move);
    fastest = std::max(fastest, -move * side.inverse);
    if (-change * report.dual > side.multiplier) report.dual = side.multiplier / -change;
    report.primal_slope += move * side.multiplier;
    report.dual_slope += side.distance * change;
    report.curvature += move * change;
  }
  if (fastest > 0) report.primal = 1 / fastest;
  return report;
}

void Barrier::step(double primal, double dual) {
  for (Side& side : sides_) {
    const double move = side.sign * direction_[side.variable];
    side.multiplier += dual * side.change(move);
    side.distance += primal * move;
  }
  for (std::size_t k = 0; k < values_.size(); ++k) values_[k] += primal * direction_[k];
}

double inside(Interval sides, double activity) {
  const double margin = std::min(kFirstDistance, (sides.upper - sides.lower) / 4);
  return std::clamp(activity, sides.lower + margin, sides.upper - margin);
}

double least_product(double slope, Interval range, double value) {
  const double end = slope > 0 ? range.lower : range.upper;
  return slope * (std::isinf(end) && std::abs(slope) <= kDust ? value : end);
}

}  // namespace covey::fleet
