#include "track/gradient/regret_bound.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

namespace covey::tracking {
namespace {

constexpr int kSquarings = 60;  // The 2⁶⁰th root of a norm is the radius to a double's digits.
// Powers are followed until they have shrunk to kFaded, with a stride that doubles after each
// kPowersAStride, for as many strides as there are squarings.
constexpr double kFaded = 1e-3;
constexpr int kPowersAStride = 100;
constexpr double kLeastConvexity = 1e-12;  // Of the largest curvature: less is rounding.

using Eigen::Index;
using Eigen::Matrix3d;
using Eigen::MatrixXd;
using Eigen::Vector3d;
using Eigen::VectorXd;

// The constants come from dense matrices over the whole fleet, at every step.
constexpr std::size_t kLargestFleet = 100;

VectorXd eigenvalues(const MatrixXd& symmetric) {
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

double norm(const MatrixXd& matrix) {
  return matrix.size() == 0
             ? 0
             : std::sqrt(std::max(0.0, eigenvalues(matrix.transpose() * matrix).maxCoeff()));
}

// The spectral radius, by Gelfand's formula on repeated squares.
double radius(Matrix3d power) {
  double log_radius = 0;
  for (int squarings = 0; squarings < kSquarings; ++squarings) {
    log_radius += std::ldexp(std::log(power.norm()), -squarings);
    power /= power.norm();
    power = power * power;
  }
  return std::exp(log_radius);
}

// sup_k ‖Mᵏ‖/ρ̃ᵏ, over k that grow by about a hundredth at a time.
double overshoot(const Matrix3d& scaled) {
  double largest = 1;
  Matrix3d power = Matrix3d::Identity();
  Matrix3d stride = scaled;
  for (int taken = 1; taken <= kSquarings * kPowersAStride && power.norm() > kFaded; ++taken) {
    power = power * stride;
    largest = std::max(largest, norm(power));
    if (taken % kPowersAStride == 0) stride = stride * stride;
  }
  return largest;
}

struct Constants {
  double mu = kInfinity;
  double l1 = 0, l2 = 0, l3 = 0;
  double lambda = 0;  // Λ
};

struct Step {
  double g = 0;                         // ‖∇F(x*)‖
  double b1 = 0, b2 = 0;                // The largest error in an agent's learned gradients.
  double zeta = 0, omega = 0, eta = 0;  // The problem's changes since the step before.

  void keep(Archive& archive) {
    archive("g", g)("b1", b1)("b2", b2)("zeta", zeta)("omega", omega)("eta", eta);
  }
};

}  // namespace

// Matrices here have a row for each agent and a column for each component.
class RegretBounder::Measures {
 public:
  Measures(const Context& context, const Graph& graph, const GradientBlock& block)
      : context_(context),
        block_(block),
        agents_(graph.agents()),
        n_(static_cast<Index>(context.costs.n)),
        m_(static_cast<Index>(context.costs.m)) {
    MatrixXd weights = MatrixXd::Identity(agents_, agents_);
    for (int i = 0; i < agents_; ++i) {
      for (std::size_t e = 0; e < graph.neighbours(i).size(); ++e) {
        weights(i, graph.neighbours(i)[e]) = graph.weights(i)[e];
        weights(i, i) -= graph.weights(i)[e];
      }
    }
    constants_.lambda = norm(weights.array() - 1.0 / static_cast<double>(agents_));
    SetScratch sets;
    context.sets.evaluate(0, {0, context.costs.agents}, sets, scratch_);
    diameter_ = (view(&sets.shapes[agents_ * n_], n_) - view(sets.shapes.data(), n_)).norm();
  }

  void record(const Optimum& optimum) {
    const Lanes now = block_.lanes({0, context_.costs.agents});
    MatrixXd point(agents_, n_ + m_);
    point << view(now.x, n_), view(now.s, m_);
    const MatrixXd r = view(now.r, m_);
    const MatrixXd best = view(optimum.point().data(), n_);
    const MatrixXd slopes = run(Output::kTrueGradient, now.step, point, r);
    const MatrixXd learned =
        view(block_.directions().data(), n_) - run(Output::kPull, now.step, point, r);
    Step step{
        view(optimum.gradient().data(), n_).norm(),
        (learned - slopes.leftCols(n_)).rowwise().norm().maxCoeff(),
        (view(block_.slopes().data(), m_) - slopes.rightCols(m_)).rowwise().norm().maxCoeff()};
    if (now.step == 0) {
      const auto spread = [](const MatrixXd& y) {
        return (y.rowwise() - y.colwise().mean()).norm();
      };
      start_ = {(point.leftCols(n_) - best).norm(), spread(point.rightCols(m_)), spread(r)};
    } else {
      const auto change = [&](Output output, const MatrixXd& at) {
        return (run(output, now.step, at, r) - run(output, now.step - 1, at, r))
            .rightCols(m_)
            .norm();
      };
      step.zeta = (best - last_best_).norm();
      step.omega = change(Output::kShare, last_point_);
      step.eta = change(Output::kTrueGradient, last_point_);
    }
    steps_.push_back(step);
    find_constants(now.step, point, slopes);
    last_point_ = point;
    last_best_ = best;
  }

  RegretBound finish() const {
    const auto [mu, l1, l2, l3, lambda] = constants_;
    const double alpha = context_.stepping.alpha;
    if (block_.back_offs() > 0) return {{}, {}, "agents shortened their steps during the run"};
    if (!(mu > kLeastConvexity * l1)) return {{}, {}, "the cost is not strongly convex"};
    if (alpha * l1 > 1)
      return {{}, {}, fmt::format("it needs alpha to be at most 1/L1 = {:.4g}", 1 / l1)};
    RegretBound result{corrected(), printed(), {}};
    if (!result.paper) {
      result.reason = "the paper's form needs a smaller delta, for its matrix to contract";
    }
    if (!std::isfinite(result.bound.value_or(0)))
      result = {{}, {}, "with this delta and open sets it overflows"};
    return result;
  }

  void keep(Archive& archive) {
    auto& [mu, l1, l2, l3, lambda] = constants_;
    archive("mu", mu)("l1", l1)("l2", l2)("l3", l3)("steps", steps_);
    last_point_.conservativeResize(agents_, n_ + m_);
    last_best_.conservativeResize(agents_, n_);
    archive.fixed("start", std::span(start_.data(), 3));
    for (MatrixXd* last : {&last_point_, &last_best_})
      archive.fixed("", std::span(last->data(), last->size()));
  }

 private:
  MatrixXd view(const double* values, Index columns) const {
    return Eigen::Map<const MatrixXd>(values, agents_, columns);
  }

  MatrixXd run(Output output, int step, const MatrixXd& point, const MatrixXd& r) {
    const std::size_t agents = context_.costs.agents;
    MatrixXd results(agents_, context_.costs.size(output));
    context_.costs.run(
        output, {step, {0, agents}, agents, point.data(), point.data() + agents_ * n_, r.data()},
        results.data(), agents, scratch_);
    return results;
  }

  // The cost is quadratic and φ linear, so that differences give their derivatives exactly.
  void find_constants(int step, const MatrixXd& point, const MatrixXd& slopes) {
    std::vector<MatrixXd> hessians(agents_, MatrixXd(n_ + m_, n_ + m_));
    MatrixXd jacobian(m_, agents_ * n_);  // Of N σ.
    const MatrixXd shares = run(Output::kShare, step, point, point);
    for (Index k = 0; k < n_ + m_; ++k) {
      const double h = 1 + point.col(k).cwiseAbs().maxCoeff();
      MatrixXd moved = point;
      moved.col(k).array() += h;
      const MatrixXd bend = (run(Output::kTrueGradient, step, moved, point) - slopes) / h;
      const MatrixXd rise = (run(Output::kShare, step, moved, point) - shares) / h;
      for (Index i = 0; i < agents_; ++i) {
        hessians[i].col(k) = bend.row(i);
        if (k < n_) jacobian.col(i * n_ + k) = rise.row(i);
      }
    }
    // G(x, s) is the direction with exact mean slopes; ∇F(x) = G(x, 1σ(x)).
    const double mean = 1 / static_cast<double>(agents_);
    MatrixXd by_x(agents_ * n_, agents_ * n_);
    MatrixXd by_s(agents_ * n_, agents_ * m_);
    for (Index i = 0; i < agents_; ++i) {
      const MatrixXd& h = hessians[i];
      by_x.middleCols(i * n_, n_) = mean * jacobian.transpose() * h.bottomLeftCorner(m_, n_);
      by_x.block(i * n_, i * n_, n_, n_) += h.topLeftCorner(n_, n_);
      by_s.middleCols(i * m_, m_) = mean * jacobian.transpose() * h.bottomRightCorner(m_, m_);
      by_s.block(i * n_, i * m_, n_, m_) += h.topRightCorner(n_, m_);
      constants_.l2 = std::max(
          {constants_.l2, norm(h.bottomLeftCorner(m_, n_)), norm(h.bottomRightCorner(m_, m_))});
      constants_.l3 = std::max(constants_.l3, norm(jacobian.middleCols(i * n_, n_)));
    }
    const VectorXd curvatures = eigenvalues(by_x + mean * by_s * jacobian.replicate(agents_, 1));
    constants_.mu = std::min(constants_.mu, curvatures.minCoeff());
    constants_.l1 = std::max({constants_.l1, curvatures.maxCoeff(), norm(by_s)});
  }

  // y⁺ = M y + u, and R_T ≤ Σ g_t e_t + (L1/2) e_t², with e the first entry of y.
  double corrected() const {
    const auto [mu, l1, l2, l3, lambda] = constants_;
    const double d = context_.stepping.delta;
    const double a = context_.stepping.alpha;
    const double c = l2 * (1 + l3);
    const double root = std::sqrt(agents_);
    const Matrix3d matrix{{1 - d * a * mu, d * a * l1, d * a * l3},
                          {d * l3 * (2 - a * mu), lambda + d * a * l1 * l3, d * a * l3 * l3},
                          {d * c * (2 - a * mu), 2 * l2 + d * a * c * l1, lambda + d * a * c * l3}};
    Vector3d y = start_;
    double bound = 0;
    for (std::size_t t = 1; t < steps_.size(); ++t) {
      const Step& now = steps_[t];
      const double p = d * a * root * (steps_[t - 1].b1 + l3 * steps_[t - 1].b2);
      y = matrix * y.cwiseMin(1e300) +
          Vector3d(now.zeta + p, now.omega + l3 * p,
                   now.eta + l2 * now.omega + c * p + root * (steps_[t - 1].b2 + now.b2));
      y[0] = std::min(y[0], diameter_);
      bound += now.g * y[0] + l1 / 2 * y[0] * y[0];
    }
    return bound;
  }

  // Theorem 1 and (7), with ρ̃ = (1 + ρ(M))/2 and λ = sup ‖Mᵏ‖/ρ̃ᵏ.
  std::optional<double> printed() const {
    const auto [mu, l1, l2, l3, lambda] = constants_;
    const double d = context_.stepping.delta;
    const double a = context_.stepping.alpha;
    const double c = l2 + l2 * l3;
    const Matrix3d matrix =
        Matrix3d{{1, 0, 0}, {0, lambda, 0}, {0, 2 * l2, lambda}} +
        d * Matrix3d{{-mu * a, a * l1, a * l3},
                     {2 * l3 + a * l1 * l3 + a * l1 * l3 * l3, a * l1 * l3, a * l3 * l3},
                     {(2 + a * l1 + a * l1 * l3) * c, a * l1 * c, a * l3 * c}};
    const double rho = (1 + radius(matrix)) / 2;
    if (!(rho < 1)) return std::nullopt;
    double plain = 0;
    double faded = 0;
    double u = 0;
    double q = 0;
    for (std::size_t t = 1; t < steps_.size(); ++t) {
      const Step& now = steps_[t];
      const double size =
          Vector3d(now.zeta + d * a * steps_[t - 1].b1, now.eta + now.omega,
                   now.eta + l2 * now.omega + (1 + std::sqrt(agents_)) * now.b2 + steps_[t - 1].b2)
              .norm();
      plain += size;
      faded = rho * faded + size;
      u += std::pow(rho, t + 1) * plain;
      q += faded * faded;
    }
    const double z = start_.norm();
    return l1 * std::pow(overshoot(matrix / rho), 2) / 2 *
           (z * z / (1 - rho * rho) + 2 * z * u + q);
  }

  Context context_;
  const GradientBlock& block_;
  Index agents_, n_, m_;
  CostScratch scratch_;
  Constants constants_;
  double diameter_ = 0;
  Vector3d start_;  // z_0
  std::vector<Step> steps_;
  MatrixXd last_point_, last_best_;
};

std::string RegretBounder::why_not(const std::vector<Context>& kinds) {
  const Costs& costs = kinds[0].costs;
  if (kinds[0].stepping.patience > 0) return "it does not cover a faulty network";
  if (kinds[0].stepping.drift > 0) return "it does not cover the drift estimate; set drift = 0";
  if (kinds.size() > 1 || !costs.quadratic) {
    return "its constants are known only for one kind of agent, with quadratic costs and linear "
           "aggregates";
  }
  if (kinds[0].stepping.top_gain > 1) return "it needs steps of one length; set alpha and delta";
  if (costs.set_moves) return "it needs feasible sets that do not change";
  if (costs.agents * std::max(costs.n, costs.m) > kLargestFleet) {
    return fmt::format("its constants are worked out only for up to {} decisions in all",
                       kLargestFleet);
  }
  return {};
}

RegretBounder::RegretBounder(const Context& context, const Graph& graph, const GradientBlock& block)
    : measures_(std::make_unique<Measures>(context, graph, block)) {}
RegretBounder::~RegretBounder() = default;

void RegretBounder::record(const Optimum& optimum) { measures_->record(optimum); }
RegretBound RegretBounder::finish() const { return measures_->finish(); }

void RegretBounder::keep(Archive& archive) { measures_->keep(archive); }

}  // namespace covey::tracking
