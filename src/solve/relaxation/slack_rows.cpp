#include "solve/relaxation/slack_rows.h"

#include <cmath>

namespace covey::fleet {

void SlackRows::add(Interval sides, double activity) {
  constexpr double kNarrowest = 1e-12;
  const bool slack = sides.upper - sides.lower > kNarrowest;
  if (slack) {
    barrier_.add(sides, inside(sides, activity), 0);
    slack_rows_.push_back(size());
    compliances_.push_back(0);
    pulls_.push_back(0);
  }
  sides_.push_back(sides);
  multipliers_.push_back(slack ? barrier_.last_multiplier() : 0);
  changes_.push_back(0);
  residuals_.push_back(0);
}

void SlackRows::fill(std::span<double> right) const {
  std::ranges::copy(residuals_, right.begin());
  for (std::size_t k = 0; k < slack_rows_.size(); ++k)
    right[slack_rows_[k]] += compliances_[k] * pulls_[k];
}

SlackRows::Standing SlackRows::linearize(std::span<const double> activities,
                                         std::span<double> diagonal, std::span<double> right) {
  Standing standing{barrier_.linearize(compliances_)};
  for (int row = 0; row < size(); ++row) {
    residuals_[row] = sides_[row].lower - activities[row];
    diagonal[row] = kRegularization;
  }
  for (std::size_t k = 0; k < slack_rows_.size(); ++k) {
    const int row = slack_rows_[k];
    residuals_[row] = barrier_.values()[k] - activities[row];
    compliances_[k] = 1 / std::max(compliances_[k], 1e-20);
    diagonal[row] += compliances_[k];
    pulls_[k] = -multipliers_[row];
  }
  for (int row = 0; row < size(); ++row) {
    const auto [lower, upper] = sides_[row];
    standing.violation =
        std::max({standing.violation, lower - activities[row], activities[row] - upper});
    const double y = multipliers_[row];
    if (y != 0) standing.bound += y * (y > 0 ? lower : upper);
  }
  fill(right);
  return standing;
}

void SlackRows::aim(double target, double weight, std::span<double> right) {
  barrier_.aim(target, weight, pulls_);
  fill(right);
}

StepReport SlackRows::follow(std::span<const double> changes) {
  std::ranges::copy(changes, changes_.begin());
  for (std::size_t k = 0; k < slack_rows_.size(); ++k)
    barrier_.direction()[k] = compliances_[k] * (pulls_[k] - changes_[slack_rows_[k]]);
  return barrier_.measure();
}

void SlackRows::step(double primal, double dual) {
  barrier_.step(primal, dual);
  for (int row = 0; row < size(); ++row) {
    // Only rounding could give it the sign of an open side.
    multipliers_[row] = std::clamp(multipliers_[row] + dual * changes_[row],
                                   sides_[row].upper < kInfinity ? -kInfinity : 0,
                                   sides_[row].lower > -kInfinity ? kInfinity : 0);
  }
}

}  // namespace covey::fleet
