#include "solve/relaxation/slack_rows.h"

#include <algorithm>

#include "base/wide.h"

namespace covey::fleet {

template <class Real>
void SlackRows<Real>::reserve(int rows) {
  barrier_.reserve(rows);
  slack_rows_.reserve(rows);
  sides_.reserve(rows);
  multipliers_.reserve(rows);
}

template <class Real>
void SlackRows<Real>::add(Interval sides, double activity) {
  constexpr double kNarrowest = 1e-12;
  const bool slack = sides.upper - sides.lower > kNarrowest;
  if (slack) {
    barrier_.add(sides, inside(sides, activity), 0);
    slack_rows_.push_back(size());
  }
  sides_.push_back({sides.lower, sides.upper});
  multipliers_.push_back(slack ? barrier_.last_multiplier() : 0);
}

template <class Real>
void SlackRows<Real>::describe(std::vector<int>& shape) const {
  barrier_.describe(shape);
  shape.push_back(static_cast<int>(slack_rows_.size()));
  shape.insert(shape.end(), slack_rows_.begin(), slack_rows_.end());
}

template <class Real>
void SlackRows<Real>::place(const SlackRows<double>& one, int lane) {
  barrier_.place(one.barrier_, lane);
  slack_rows_ = one.slack_rows_;
  put(one.sides_, lane, sides_);
  put(one.multipliers_, lane, multipliers_);
}

template <class Real>
void SlackRows<Real>::fill(std::span<Real> right) const {
  std::ranges::copy(residuals_, right.begin());
  for (std::size_t k = 0; k < slack_rows_.size(); ++k)
    right[slack_rows_[k]] += compliances_[k] * pulls_[k];
}

template <class Real>
COVEY_WIDE SlackRows<Real>::Standing SlackRows<Real>::linearize(std::span<const Real> activities,
                                                                std::span<Real> diagonal,
                                                                std::span<Real> right) {
  constexpr double kLeastCurvature = 1e-20;
  residuals_.resize(size());
  compliances_.resize(slack_rows_.size());
  pulls_.resize(slack_rows_.size());
  Standing standing{barrier_.linearize(compliances_)};
  for (int row = 0; row < size(); ++row) {
    residuals_[row] = sides_[row].lower - activities[row];
    diagonal[row] = kRegularization;
  }
  for (std::size_t k = 0; k < slack_rows_.size(); ++k) {
    const int row = slack_rows_[k];
    residuals_[row] = barrier_.values()[k] - activities[row];
    compliances_[k] = 1 / greater(compliances_[k], kLeastCurvature);
    diagonal[row] += compliances_[k];
    pulls_[k] = -multipliers_[row];
  }
  const auto least = [](double y, double lower, double upper) {
    const double side = y > 0 ? lower : upper;
    return y != 0 ? y * side : 0;
  };
  for (int row = 0; row < size(); ++row) {
    const auto& [lower, upper] = sides_[row];
    standing.violation =
        greater(greater(standing.violation, lower - activities[row]), activities[row] - upper);
    standing.bound += by_lane(least, multipliers_[row], lower, upper);
  }
  fill(right);
  return standing;
}

template <class Real>
COVEY_WIDE void SlackRows<Real>::aim(double target, double weight, std::span<Real> right) {
  barrier_.aim(target, weight, pulls_);
  fill(right);
}

template <class Real>
COVEY_WIDE Steps<Real> SlackRows<Real>::follow(std::span<const Real> changes) {
  changes_.assign(changes.begin(), changes.end());
  for (std::size_t k = 0; k < slack_rows_.size(); ++k)
    barrier_.direction()[k] = compliances_[k] * (pulls_[k] - changes_[slack_rows_[k]]);
  return barrier_.measure();
}

template <class Real>
COVEY_WIDE void SlackRows<Real>::step(const Real& primal, const Real& dual) {
  barrier_.step(primal, dual);
  // Only rounding could give a multiplier the sign of an open side.
  const auto admissible = [](double y, double lower, double upper) {
    const double side = y > 0 ? lower : upper;
    return std::abs(side) == kInfinity ? 0 : y;
  };
  for (int row = 0; row < size(); ++row) {
    multipliers_[row] = by_lane(admissible, multipliers_[row] + dual * changes_[row],
                                sides_[row].lower, sides_[row].upper);
  }
}

template class SlackRows<double>;
template class SlackRows<Lanes>;

}  // namespace covey::fleet
