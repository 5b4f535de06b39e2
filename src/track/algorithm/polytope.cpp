#include "track/algorithm/polytope.h"

#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

namespace covey::tracking {
namespace {

constexpr int kPassesAColumn = 10;  // Only cycling, from rounding, needs more.
// Rounding, in a slope and in the residual's square.
constexpr double kNoSlope = 1e-14;
constexpr double kNoRise = 1e-15;
// A row holds if it is broken by less than this share of its terms; after a solve, the looser one.
constexpr double kHolds = 1e-13;
constexpr double kHoldsAfterSolve = 1e-8;

using Eigen::Index;
using Eigen::VectorXd;
using View = Eigen::Map<const VectorXd>;

// The residual A w − b at the best w ≥ 0, by Lawson and Hanson's active sets. Eigen's NNLS is not
// safe with more columns than rows.
VectorXd nonnegative_residual(const Eigen::MatrixXd& a, const VectorXd& b) {
  std::vector<Index> used;
  VectorXd w = VectorXd::Zero(a.cols());
  VectorXd residual = -b;
  for (Index pass = 0; pass < kPassesAColumn * a.cols() && std::ssize(used) < a.rows(); ++pass) {
    Index entering = 0;
    if ((a.transpose() * residual).minCoeff(&entering) > -kNoSlope || w[entering] > 0) break;
    used.push_back(entering);
    // Move towards the unconstrained fit on the used columns, dropping each that reaches zero.
    for (Index leaving = 0; leaving >= 0 && !used.empty();) {
      const VectorXd now = w(used);
      const VectorXd fit =
          Eigen::MatrixXd(a(Eigen::indexing::all, used)).colPivHouseholderQr().solve(b);
      double length = 1;
      leaving = -1;
      for (Index k = 0; k < fit.size(); ++k) {
        if (fit[k] >= 0 || now[k] >= length * (now[k] - fit[k])) continue;
        length = now[k] / (now[k] - fit[k]);
        leaving = k;
      }
      w(used) = now + length * (fit - now);
      if (leaving >= 0) w[used[leaving]] = 0;
      std::erase_if(used, [&](Index column) { return w[column] <= 0; });
    }
    const VectorXd next = a * w - b;
    if (!(next.squaredNorm() <= residual.squaredNorm() * (1 + kNoRise)) || next == residual) break;
    residual = next;
  }
  return residual;
}

class Projection {
 public:
  Projection(const Polytope& set, std::span<const double> x)
      : set_(set),
        n_(std::ssize(x)),
        rows_(std::ssize(set.rows) / (n_ + 2)),
        lower_(set.lower.data(), n_),
        upper_(set.upper.data(), n_),
        from_(View(x.data(), n_)) {}

  bool run(Eigen::Map<VectorXd> x) const {
    x = clip(from_);
    if ((lower_.array() > upper_.array()).any()) return false;
    const Index broken = first_broken(x);
    if (broken < 0) return true;
    // If the nearest point of the box and one row keeps the other rows, it is the answer.
    x = onto_row(broken);
    if (first_broken(x) < 0) return true;
    if (rows_ > 1) x = clip(least_distance());
    return first_broken(x, kHoldsAfterSolve) < 0;
  }

 private:
  View row(Index r) const { return {&set_.rows[r * (n_ + 2)], n_}; }
  double lower(Index r) const { return set_.rows[r * (n_ + 2) + n_]; }
  double upper(Index r) const { return set_.rows[r * (n_ + 2) + n_ + 1]; }
  VectorXd clip(const VectorXd& x) const { return x.cwiseMax(lower_).cwiseMin(upper_); }

  Index first_broken(const VectorXd& x, double relative = kHolds) const {
    for (Index r = 0; r < rows_; ++r) {
      const double slack = relative * row(r).cwiseAbs().dot(x.cwiseAbs() + from_.cwiseAbs());
      const double activity = row(r).dot(x);
      if (!(activity >= lower(r) - slack && activity <= upper(r) + slack)) return r;
    }
    return -1;
  }

  // clip(x − λa), where a·clip(x − λa) is piecewise linear in λ, with a corner at each bound.
  VectorXd onto_row(Index r) const {
    const double sign = row(r).dot(clip(from_)) > upper(r) ? 1 : -1;
    const VectorXd a = sign * row(r);
    const double side = sign > 0 ? upper(r) : -lower(r);
    std::vector<double> corners{0};
    for (Index k = 0; k < n_; ++k) {
      for (const double bound : {lower_[k], upper_[k]}) {
        const double corner = (from_[k] - bound) / a[k];
        if (corner > 0 && std::isfinite(corner)) corners.push_back(corner);
      }
    }
    std::ranges::sort(corners);
    const auto excess = [&](double step) { return a.dot(clip(from_ - step * a)) - side; };
    const auto past = std::ranges::partition_point(corners.begin() + 1, corners.end(),
                                                   [&](double c) { return excess(c) > 0; });
    const double low = *(past - 1);
    const double high = past == corners.end() ? 2 * low + excess(low) / a.squaredNorm() : *past;
    const double fall = excess(low) - excess(high);
    return clip(from_ - (fall > 0 ? low + (high - low) * excess(low) / fall : low) * a);
  }

  // Lawson and Hanson's least-distance program: min ‖y‖ with G y ≥ h, by non-negative least
  // squares.
  VectorXd least_distance() const {
    Eigen::MatrixXd columns(n_ + 1, 2 * (n_ + rows_));
    Index count = 0;
    const auto add = [&](const VectorXd& a, double low, double high) {
      const double length = a.norm();
      for (const double sign : {1.0, -1.0}) {
        const double side = sign > 0 ? low : high;
        if (std::isfinite(side) && length > 0)
          columns.col(count++) << sign * a / length, sign * (side - a.dot(from_)) / length;
      }
    };
    for (Index k = 0; k < n_; ++k) add(VectorXd::Unit(n_, k), lower_[k], upper_[k]);
    for (Index r = 0; r < rows_; ++r) add(row(r), lower(r), upper(r));
    if (count == 0) return from_;
    columns.conservativeResize(Eigen::NoChange, count);
    const double unit = columns.row(n_).maxCoeff();
    if (!(unit > 0)) return from_;
    columns.row(n_) /= unit;
    for (Index c = 0; c < count; ++c) columns.col(c).normalize();
    const VectorXd residual = nonnegative_residual(columns, VectorXd::Unit(n_ + 1, n_));
    return from_ - unit * residual.head(n_) / residual[n_];
  }

  const Polytope& set_;
  Index n_, rows_;
  View lower_, upper_;
  VectorXd from_;
};

}  // namespace

bool Polytope::project(std::span<double> x) const {
  return Projection(*this, x).run({x.data(), std::ssize(x)});
}

}  // namespace covey::tracking
