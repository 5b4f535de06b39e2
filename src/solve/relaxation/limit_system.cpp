#include "solve/relaxation/limit_system.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "covey/data.h"

namespace covey::fleet {
namespace {

// With so few limits, or an agent that uses this part of them, the dense method is the faster.
constexpr std::size_t kFewLimits = 200;
constexpr double kDensePart = 0.3;

std::size_t triangle(std::size_t size) { return size * (size + 1) / 2; }

double dense_work(std::size_t size) { return std::pow(static_cast<double>(size), 3) / 30; }

}  // namespace

struct LimitSystem::Dense {
  // In place, by blocks, so that it can be stopped. False if it was, or if the matrix is
  // indefinite.
  bool factor(const std::function<bool()>& stop) {
    constexpr Eigen::Index kBlock = 64;
    for (Eigen::Index first = 0; first < matrix.rows(); first += kBlock) {
      const Eigen::Index size = std::min(kBlock, matrix.rows() - first);
      const Eigen::Index rest = matrix.rows() - first - size;
      Eigen::Ref<Eigen::MatrixXd> corner = matrix.block(first, first, size, size);
      const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> cholesky(corner);
      if (cholesky.info() != Eigen::Success || stop()) return false;
      if (rest == 0) break;
      auto below = matrix.block(first + size, first, rest, size);
      cholesky.matrixU().solveInPlace<Eigen::OnTheRight>(below);
      matrix.bottomRightCorner(rest, rest).selfadjointView<Eigen::Lower>().rankUpdate(below, -1);
    }
    return true;
  }

  Eigen::MatrixXd matrix;  // Its lower triangle.
};

LimitSystem::LimitSystem(std::span<const std::vector<int>> touched, std::vector<double> scales,
                         double most_work)
    : touched_(touched), scales_(std::move(scales)) {
  const std::size_t limits = scales_.size();
  const auto wide = [&](const std::vector<int>& own) {
    return static_cast<double>(own.size()) > kDensePart * static_cast<double>(limits);
  };
  if (limits <= kFewLimits || std::ranges::any_of(touched, wide)) {
    if (dense_work(limits) > most_work) return;
    dense_ = std::make_unique<Dense>();
    sums_.resize(triangle(limits));
    return;
  }
  // The diagonal's places are negative until the number of entries is known.
  std::unordered_map<std::size_t, int> known;
  for (const std::vector<int>& own : touched) {
    std::vector<int>& places = places_.emplace_back();
    if (const std::size_t agent = places_.size() - 1; agent > 0 && own == touched[agent - 1]) {
      places = places_[agent - 1];
      continue;
    }
    for (std::size_t a = 0; a < own.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const auto [place, added] =
            known.try_emplace(own[a] * limits + own[b], static_cast<int>(entries_.size()));
        if (added) entries_.push_back({own[a], own[b]});
        places.push_back(place->second);
      }
      places.push_back(-1 - own[a]);
    }
  }
  for (std::vector<int>& places : places_) {
    for (int& place : places)
      place = place < 0 ? static_cast<int>(entries_.size()) - 1 - place : place;
  }
  sums_.resize(entries_.size() + limits);
  sparse_ = std::make_unique<Ldl<double>>(
      LdlShape::find(static_cast<int>(limits), 0, entries_, most_work));
}

LimitSystem::~LimitSystem() = default;

double LimitSystem::work() const {
  if (sparse_) return sparse_->shape()->work;
  return dense_ ? dense_work(scales_.size()) : kInfinity;
}

void LimitSystem::clear() { std::ranges::fill(sums_, 0); }

void LimitSystem::add(int agent, std::span<const double> response, double count) {
  if (sparse_) {
    for (std::size_t k = 0; k < response.size(); ++k)
      sums_[places_[agent][k]] += count * response[k];
  } else if (response.size() == sums_.size()) {
    for (std::size_t k = 0; k < response.size(); ++k) sums_[k] += count * response[k];
  } else {
    const std::vector<int>& own = touched_[agent];
    for (std::size_t a = 0, k = 0; a < own.size(); ++a) {
      double* const line = &sums_[triangle(own[a])];
      for (std::size_t b = 0; b <= a; ++b) line[own[b]] += count * response[k++];
    }
  }
}

bool LimitSystem::factor(std::span<const double> diagonal, const std::function<bool()>& stop) {
  const auto limits = static_cast<Eigen::Index>(scales_.size());
  if (sparse_) {
    for (std::size_t k = 0; k < entries_.size(); ++k)
      sums_[k] /= scales_[entries_[k].row] * scales_[entries_[k].column];
    const std::span<double> own = std::span(sums_).subspan(entries_.size());
    for (Eigen::Index j = 0; j < limits; ++j)
      own[j] = std::max(own[j], 0.0) / (scales_[j] * scales_[j]) + diagonal[j];
    return sparse_->factor(sums_, own, {}, stop);
  }
  Eigen::MatrixXd& matrix = dense_->matrix;
  matrix.resize(limits, limits);
  // Rounding can make it indefinite. Its diagonal then grows by these parts until it is not.
  for (const double boost : {0.0, 1e-13, 1e-10, 1e-7, 1e-4}) {
    for (Eigen::Index a = 0, k = 0; a < limits; ++a) {
      for (Eigen::Index b = 0; b <= a; ++b) matrix(a, b) = sums_[k++] / (scales_[a] * scales_[b]);
      matrix(a, a) = (std::max(matrix(a, a), 0.0) + diagonal[a]) * (1 + boost);
    }
    if (dense_->factor(stop) || stop()) break;
  }
  return !stop();
}

void LimitSystem::solve(std::span<double> x) {
  if (sparse_) {
    sparse_->forward(x, {});
    sparse_->backward({}, x);
  } else if (!x.empty()) {
    Eigen::Map<Eigen::VectorXd> vector(x.data(), static_cast<Eigen::Index>(x.size()));
    const auto lower = std::as_const(dense_->matrix).triangularView<Eigen::Lower>();
    vector = lower.transpose().solve(lower.solve(vector)).eval();
  }
}

}  // namespace covey::fleet
