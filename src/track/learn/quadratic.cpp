// Each rating is weighted by the inverse of the error expected of it:
//
//   (noise + 5 × misfit × distance⁶ + residual²/4) × e^(age/100).
//
// The noise and the misfit are measured on ratings before they are fitted, near the decision and
// far from it. So the fit is local for an exact user who is not quadratic, and wide for a noisy
// one. Misfit counts for more, as it does not average out. The residual's part discounts outliers.
// Age counts the steps that brought ratings, so that silence forgets nothing.
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "track/learn/preference.h"

namespace covey::learn {
namespace {

constexpr double kErrorsAveraged =
    20;  // For a level of error, which is then known to a factor of 1.6.
// The ratings that are kept: at least so many, and so many for each coefficient.
constexpr std::ptrdiff_t kFewestKept = 200;
constexpr std::ptrdiff_t kKeptACoefficient = 4;
// Ratings that differ by less than this share of their mean are alike, and no squared error is
// below the second share of their spread's square.
constexpr double kAlike = 1e-13;
constexpr double kLeastError = 1e-16;
constexpr double kShortScale = 5;  // Rounded ratings that spread less are taken for stars.
constexpr double kRoundingVariance = 1.0 / 12;  // Of a uniform error of one star's width.
// A rating's variance is the noise, kMisfit times a quadratic's error at its distance, and
// kWildness times its own squared surprise. At first the noise is kFirstNoise of the spread's
// square.
constexpr double kMisfit = 5;
constexpr double kWildness = 0.25;
constexpr double kFirstNoise = 0.1;
constexpr int kHistoryPasses = 3;  // Of reweighting, by which its outliers have lost their pull.
// The prior's precision on a change of preferences over the memory, for ratings of unit spread.
constexpr double kSteadiness = 1000;

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostCoupled, kMostCoupled>;

constexpr double kMemory = 100;  // In steps that brought ratings.
constexpr double kBeyond =
    0.25;  // How far past its ratings and the point a fit is believed, in scales.
constexpr double kMeanOverGeometric = 3.56;  // Of the squares of normal errors.

// A running geometric mean of squared errors, which a few wild ones cannot move far.
class ErrorLevel {
 public:
  void add(double squared) {
    count_ = std::min(count_ + 1, kErrorsAveraged);
    log_ += (std::log(squared) - log_) / count_;
  }
  bool known() const { return count_ > 0; }
  double variance() const { return kMeanOverGeometric * std::exp(log_); }
  void keep(Archive& archive) { archive("count", count_)("log", log_); }

 private:
  double count_ = 0;
  double log_ = 0;
};

class Quadratic final : public Preference {
 public:
  Quadratic(std::vector<double> scale, bool local)
      : scale_(std::move(scale)),
        d_(std::ssize(scale_)),
        features_(2 + 2 * d_ + (coupled() ? d_ * (d_ + 1) / 2 : d_)),
        local_(local) {}

  void add(const Observation& observation) override {
    rounded_ = rounded_ && observation.rounded;
    const std::pair key(observation.step, observation.question);
    const auto at = std::ranges::lower_bound(records_, key, {}, &Record::key);
    const Index position = at - records_.begin();
    if (at != records_.end() && at->key == key) {
      changed_ = changed_ || at->value != observation.value;
      at->value = observation.value;
      return;
    }
    records_.insert(at, {key, observation.value, true});
    points_.insert(points_.begin() + position * d_, observation.point.begin(),
                   observation.point.end());
    changed_ = true;
  }

  void gradient(std::span<const double> point, std::span<double> slopes,
                MlpScratch& /*scratch*/) override {
    find_slopes(point, slopes);
  }

  // A fit that curves downwards is turned over, which keeps its size and sends nobody to an edge.
  void describe(std::span<const double> point, Shape& shape) override {
    shape.slopes.resize(d_);
    find_slopes(point, shape.slopes);
    if (!informed()) {
      shape.slopes.clear();
      return;
    }
    Small bends = Small::Zero(coupled() ? d_ : 0, coupled() ? d_ : 0);
    shape.bends.clear();
    for_each_product([&](Index column, Index k, Index j) {
      const double bend = coefficients_[column] * (k == j ? 2 : 1);
      if (coupled()) bends(k, j) = bends(j, k) = bend;
      shape.bends.push_back(std::abs(bend));
    });
    if (coupled() && bends.llt().info() != Eigen::Success) {
      const Eigen::SelfAdjointEigenSolver<Small> parts(bends);
      bends = parts.eigenvectors() * parts.eigenvalues().cwiseAbs().asDiagonal() *
              parts.eigenvectors().transpose();
    }
    auto bend = shape.bends.begin();
    for_each_product([&](Index, Index k, Index j) {
      *bend = (coupled() ? bends(k, j) : *bend) / (scale_[k] * scale_[j]);
      ++bend;
    });
    shape.least.resize(d_);
    shape.most.resize(d_);
    for (Index k = 0; k < d_; ++k) {
      shape.least[k] = std::min(point[k], centre_[k] + least_[k] * scale_[k]) - kBeyond * scale_[k];
      shape.most[k] = std::max(point[k], centre_[k] + most_[k] * scale_[k]) + kBeyond * scale_[k];
    }
  }

  bool informed() const override { return coefficients_.size() > 0; }

  void find_slopes(std::span<const double> point, std::span<double> slopes) {
    if (std::exchange(changed_, false)) fit(point);
    std::ranges::fill(slopes, 0);
    if (coefficients_.size() == 0) return;
    // Beyond the ratings the slope is held, as a fitted curve says little there.
    const VectorXd u = offsets(point).cwiseMax(least_).cwiseMin(most_);
    for (Index k = 0; k < d_; ++k) slopes[k] = coefficients_[1 + k];
    for_each_product([&](Index column, Index k, Index j) {
      slopes[k] += coefficients_[column] * u[j];
      slopes[j] += coefficients_[column] * u[k];
    });
    for (Index k = 0; k < d_; ++k) slopes[k] /= scale_[k];
  }

  double curvature(std::size_t coordinate) const override {
    double sum = 0;
    if (coefficients_.size() == 0) return sum;
    for_each_product([&](Index column, Index k, Index j) {
      const int times = static_cast<int>(std::cmp_equal(k, coordinate)) +
                        static_cast<int>(std::cmp_equal(j, coordinate));
      sum += times * std::abs(coefficients_[column]) / (scale_[k] * scale_[j]);
    });
    return sum;
  }

  void keep(Archive& archive) override {
    archive("records", records_)("points", points_)("changed", changed_)("rounded", rounded_);
    archive("near", near_)("far", far_);
    archive.expect(std::ssize(points_) == d_ * std::ssize(records_) &&
                   !(changed_ && records_.empty()));
    bool fitted = coefficients_.size() > 0;
    archive("fitted", fitted);
    coefficients_.conservativeResize(fitted ? features_ : 0);
    if (!fitted) return;
    centre_.resize(d_);
    archive.fixed("centre", std::span(centre_));
    for (VectorXd* values : {&coefficients_, &least_, &most_}) {
      if (values != &coefficients_) values->conservativeResize(d_);
      archive.fixed("", std::span(values->data(), values->size()));
    }
  }

 private:
  struct Record {
    std::pair<int, int> key;
    double value;
    bool fresh;
    void keep(Archive& archive) { archive("key", key)("value", value)("fresh", fresh); }
  };

  bool coupled() const { return std::cmp_less_equal(d_, kMostCoupled); }

  // The features are 1, u, age, age × u, and then these products of u.
  template <class Visit>
  void for_each_product(Visit visit) const {
    Index column = 2 + 2 * d_;
    for (Index k = 0; k < d_; ++k) {
      for (Index j = coupled() ? 0 : k; j <= k; ++j) visit(column++, k, j);
    }
  }

  VectorXd offsets(std::span<const double> point) const {
    VectorXd u(d_);
    for (Index k = 0; k < d_; ++k) u[k] = (point[k] - centre_[k]) / scale_[k];
    return u;
  }

  void lay_out(const ArrayXd& ages, MatrixXd& design) const {
    const Eigen::Map<const MatrixXd> points(points_.data(), d_, ages.size());
    design.resize(ages.size(), features_);
    design.col(0).setOnes();
    design.col(1 + d_) = ages;
    for (Index k = 0; k < d_; ++k) {
      design.col(1 + k) = (points.row(k).array() - centre_[k]) * (1 / scale_[k]);
      design.col(2 + d_ + k) = design.col(1 + k).array() * ages;
    }
    for_each_product([&](Index column, Index k, Index j) {
      design.col(column) = design.col(1 + k).cwiseProduct(design.col(1 + j));
    });
  }

  // Drops the oldest records, and returns the others' ages over the memory.
  ArrayXd forget() {
    const Index extra = std::max<Index>(
        0, std::ssize(records_) - std::max<Index>(kFewestKept, kKeptACoefficient * features_));
    records_.erase(records_.begin(), records_.begin() + extra);
    points_.erase(points_.begin(), points_.begin() + extra * d_);
    ArrayXd ages = ArrayXd::Zero(std::ssize(records_));
    for (Index r = ages.size() - 2; r >= 0; --r) {
      ages[r] =
          ages[r + 1] + (records_[r].key.first == records_[r + 1].key.first ? 0 : 1 / kMemory);
    }
    return ages;
  }

  // The fit is centred on the point, so that its conditioning does not depend on how far the
  // decision has travelled.
  void fit(std::span<const double> point) {
    const ArrayXd ages = forget();
    ArrayXd values(ages.size());
    for (Index r = 0; r < ages.size(); ++r) values[r] = records_[r].value;
    const double size = (values - values.mean()).abs().mean();
    if (!(size > kAlike * std::abs(values.mean()))) {
      coefficients_.resize(0);
      return;
    }
    thread_local MatrixXd design;
    const bool first = coefficients_.size() == 0;
    ArrayXd surprises = ArrayXd::Zero(ages.size());
    ArrayXd old_reach;
    if (!first) {
      lay_out(ages, design);
      surprises = (values - (design * coefficients_).array()).square();
      old_reach = reach_of(design);
    }
    centre_.assign(point.begin(), point.end());
    lay_out(ages, design);
    least_ = design.middleCols(1, d_).colwise().minCoeff();
    most_ = design.middleCols(1, d_).colwise().maxCoeff();
    const ArrayXd reach = reach_of(design);
    const double floor = kLeastError * size * size;
    for (Index r = 0; r < ages.size(); ++r) {
      if (!std::exchange(records_[r].fresh, false) || first) continue;
      // After a long move, the last fit's error comes from the distance to its own centre.
      if (!local_ || (reach[r] < std::pow(2 * kNear, 6) && old_reach[r] < 1)) {
        near_.add(surprises[r] + floor);
      } else {
        far_.add((surprises[r] + floor) / std::max(1.0, old_reach[r]));
      }
    }
    // Stars are rounded, so they look flat from nearby: only a wide fit can see their slope.
    const bool stars = rounded_ && size < kShortScale;
    const double wildness = stars ? 0 : kWildness;  // No rating on a short scale is wild.
    const double rounding = stars ? kRoundingVariance : 0;
    double noise = rounding + (near_.known() ? near_.variance() : kFirstNoise * size * size);
    const double misfit = far_.known() && !stars ? std::max(0.0, far_.variance() - noise) : 0;
    // A history comes all at once, so only its own residuals can show its noise and outliers.
    for (int pass = 0; first && ages.size() >= 2 * features_ && pass < kHistoryPasses; ++pass) {
      solve(design, values, (noise + wildness * surprises) * ages.exp(), size);
      lay_out(ages, design);
      surprises = (values - (design * coefficients_).array()).square();
      noise = rounding + kMeanOverGeometric * std::exp((surprises + floor).log().mean());
    }
    solve(design, values, (noise + kMisfit * misfit * reach + wildness * surprises) * ages.exp(),
          size);
  }

  // distance⁶, where a uniform query within the scale has a mean square of 1/3 in each coordinate.
  ArrayXd reach_of(const MatrixXd& design) const {
    return (design.middleCols(1, d_).rowwise().squaredNorm().array() * 3 / static_cast<double>(d_))
        .cube();
  }

  // Weights the design in place. A prior of the ratings' size carries the fit at first, and fades
  // as they outnumber its coefficients. It expects preferences to change slowly.
  void solve(MatrixXd& design, const ArrayXd& values, const ArrayXd& variances, double size) {
    const ArrayXd roots = variances.rsqrt();
    design.array().colwise() *= roots;
    MatrixXd normal = MatrixXd::Zero(features_, features_);
    normal.selfadjointView<Eigen::Lower>().rankUpdate(design.transpose());
    normal.diagonal().tail(features_ - 1).array() +=
        1 / std::pow(size * (1 + static_cast<double>(values.size()) / features_), 2);
    normal.diagonal().segment(1 + d_, 1 + d_).array() += kSteadiness / (size * size);
    coefficients_ = normal.selfadjointView<Eigen::Lower>().ldlt().solve(design.transpose() *
                                                                        (values * roots).matrix());
  }

  std::vector<double> scale_;
  Index d_, features_;
  bool local_;
  std::vector<Record> records_;  // By step and question.
  std::vector<double> points_;
  bool changed_ = false;
  bool rounded_ = true;

  std::vector<double> centre_;
  VectorXd coefficients_, least_, most_;
  ErrorLevel near_, far_;
};

}  // namespace

std::unique_ptr<Preference> make_quadratic(std::vector<double> scale, bool local) {
  return std::make_unique<Quadratic>(std::move(scale), local);
}

}  // namespace covey::learn
