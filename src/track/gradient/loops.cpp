#include "track/gradient/loops.h"

#include <algorithm>
#include <cmath>

namespace covey::tracking {
namespace {

constexpr double kRounding = 1e-9;  // Of a curvature or a gap.
constexpr double kGapRatio = 1.5;   // Between the graph's modes that are tried, from the slowest.
// A loop that does not settle even at this share of the gap is unstable at any step.
constexpr double kTinyStep = 1e-3;
// A loop's own rate of decay is found to within this factor, down to kSlowestDecay. A drift may
// slow it by up to kMostSlowing.
constexpr double kDecayRatio = 0.8;
constexpr double kSlowestDecay = 1e-12;
constexpr double kMostSlowing = 10;

using Polynomial = std::array<double, 5>;  // From the constant up.

Polynomial operator*(const Polynomial& p, const Polynomial& q) {
  Polynomial product{};
  for (std::size_t i = 0; i < p.size(); ++i) {
    for (std::size_t j = 0; i + j < product.size(); ++j) product[i + j] += p[i] * q[j];
  }
  return product;
}

Polynomial operator+(Polynomial p, const Polynomial& q) {
  for (std::size_t k = 0; k < p.size(); ++k) p[k] += q[k];
  return p;
}

}  // namespace

// Loops are classed by the share of C, and by how nearly B cancels the other two.
void Loops::add(double a, double b, double c) {
  const double size = a + c + std::abs(b);
  if (!(a > 0 && a + b + c > 0 && c > -kRounding * a && std::isfinite(size))) return;
  c = std::max(c, 0.0);
  const double spare = b < 0 ? 1 - b * b / (4 * a * c) : 1;
  const int balance = std::min(kClasses - 1, static_cast<int>(kClasses * c / (a + c)));
  const int nearness = spare > 0 ? std::min(kClasses - 1, -std::ilogb(spare)) : kClasses - 1;
  Loop& kept = loops_[balance * kClasses + nearness];
  kept = std::max(kept, {size, a, b, c});
}

void Loops::merge(const Loops& other) {
  for (std::size_t k = 0; k < loops_.size(); ++k) loops_[k] = std::max(loops_[k], other.loops_[k]);
}

// A disagreement that loses the share g at each step has h = (z − 1)/(z − 1 + g), and the poles
// solve (z − 1)² + step (z − 1 + drift)(A + Bh + Ch²) = 0. With z = (1 − decay)(1 + w)/(1 − w) that
// is a quartic in w, whose roots Routh's criterion places. Without drift, z = 1 is no pole: its
// factor is replaced by w, which the criterion lets pass.
bool Loops::Loop::settles(double step, double drift, double gap, double decay) const {
  const Polynomial p{-decay, 2 - decay};
  const Polynomial e{1, -1};
  const Polynomial w{0, 1};
  for (int k = 0; gap * std::pow(kGapRatio, k) < kGapRatio; ++k) {
    const Polynomial q = p + Polynomial{std::min(gap * std::pow(kGapRatio, k), 1.0)} * e;
    const Polynomial bend = Polynomial{a} * q * q + Polynomial{b} * p * q + Polynomial{c} * p * p;
    const auto [k0, k1, k2, k3, k4] =
        (drift > 0 ? p : w) * p * q * q +
        Polynomial{step} * e * (drift > 0 ? p + Polynomial{drift} * e : w) * bend;
    if (!(k0 >= 0 && std::min({k1, k2, k3, k4}) > 0 && k3 * k2 * k1 > k4 * k1 * k1 + k3 * k3 * k0))
      return false;
  }
  return true;
}

double Loops::longest_step() const { return 1 / std::ranges::max(loops_).size; }

bool Loops::settle(double step, double gap) const {
  gap = std::max(gap, kRounding);
  return std::ranges::all_of(loops_, [&](const Loop& loop) {
    return loop.size == 0 || loop.settles(kMargin * step, 0, gap) ||
           !loop.settles(kTinyStep * gap / loop.size, 0, gap);
  });
}

// At best a drift halves the slowest decay. One that leaves kBrisk is fast enough in any case.
bool Loops::ring(double step, double drift, double gap) const {
  constexpr double kBrisk = 0.0005;
  return std::ranges::any_of(loops_, [&](const Loop& loop) {
    if (loop.size == 0 || !loop.settles(step, 0, gap)) return false;
    double decay = kMostSlowing * kBrisk;
    while (decay > kSlowestDecay && !loop.settles(step, 0, gap, decay)) decay *= kDecayRatio;
    return !loop.settles(step, drift, gap, decay / kMostSlowing) ||
           !loop.settles(kMargin * step, drift, gap);
  });
}

}  // namespace covey::tracking
