#include "solve/pricing/tangents.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace covey::fleet {
namespace {

constexpr int kLasting = 3;        // The innermost tangent and the two outermost.
constexpr double kLeastReach = 4;  // Presolve has scaled the variables to about 1.
// A cost that still falls with tangents 16⁶ times as far out is taken to be unbounded.
constexpr double kWidening = 16;
constexpr int kMostWidenings = 6;
constexpr double kNearest = 1e-9;  // Tangents closer than this are the same, up to rounding.

}  // namespace

Tangents::Tangents(const Program& program) {
  for (int k = 0; k < program.variables(); ++k) {
    if (program.square(k) == 0) continue;
    const Interval range{program.least(k), std::max(program.least(k), program.most(k))};
    Curve& curve = curves_.emplace_back(
        Curve{k, program.square(k), range, kLeastReach, std::vector<Tangent>(kLasting)});
    curve.spread();
    const double from = curve.tangents[1].at;
    const double to = curve.tangents[2].at;
    for (const double part : {0.25, 0.5, 0.75}) touch(curve, std::lerp(from, to, part), 0);
  }
}

void Tangents::Curve::spread() {
  const double inner = std::clamp(0.0, range.lower, range.upper);
  tangents[0].at = inner;
  tangents[1].at = std::max(range.lower, inner - reach);
  tangents[2].at = std::min(range.upper, inner + reach);
}

// Were there no rows, each variable would stand at −c / 2q.
void Tangents::begin(std::span<const double> cost) {
  ++turn_;
  widenings_ = 0;
  for (Curve& curve : curves_) {
    const double alone = -cost[curve.variable] / (2 * curve.weight);
    curve.reach = std::max(kLeastReach, 2 * std::abs(alone));
    curve.spread();
    touch(curve, std::clamp(alone, curve.range.lower, curve.range.upper), 0);
  }
}

bool Tangents::widen() {
  const auto open = [](const Curve& curve) {
    return std::isinf(curve.range.upper - curve.range.lower);
  };
  if (std::ranges::none_of(curves_, open) || ++widenings_ > kMostWidenings) return false;
  for (Curve& curve : curves_) {
    if (open(curve)) curve.reach *= kWidening;
    curve.spread();
  }
  return true;
}

// At x, the tangent at a is too low by q (x − a)².
bool Tangents::touch(Curve& curve, double at, double slack) {
  std::vector<Tangent>& tangents = curve.tangents;
  Tangent& nearest =
      *std::ranges::min_element(tangents, {}, [&](Tangent own) { return std::abs(own.at - at); });
  if (std::abs(nearest.at - at) <=
      std::max(std::sqrt(slack / curve.weight), kNearest * std::max(1.0, std::abs(at)))) {
    nearest.turn = turn_;
    return false;
  }
  if (std::ssize(tangents) == slots_) {
    Tangent& oldest =
        *std::ranges::min_element(std::span(tangents).subspan(kLasting), {}, &Tangent::turn);
    if (oldest.turn < turn_) {
      oldest = {at, turn_};
      return true;
    }
    slots_ += slots_ / 2;
  }
  tangents.push_back({at, turn_});
  return true;
}

bool Tangents::touch(std::span<const double> x, double slack) {
  bool added = false;
  for (Curve& curve : curves_) {
    if (touch(curve, x[curve.variable], slack / static_cast<double>(curves_.size()))) added = true;
  }
  return added;
}

// Two tangents of a parabola cross halfway between their points.
template <class Visit>
void Tangents::Curve::for_each_stretch(Visit visit) const {
  thread_local std::vector<int> order;
  order.resize(tangents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int slot) { return std::pair(tangents[slot].at, slot); });
  const Interval whole{std::min(0.0, range.lower), std::max(0.0, range.upper)};
  double from = whole.lower;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const double to =
        place + 1 == order.size()
            ? whole.upper
            : std::clamp(std::midpoint(tangents[order[place]].at, tangents[order[place + 1]].at),
                         from, whole.upper);
    visit(order[place], Interval{from, to});
    from = to;
  }
}

Program Tangents::frame(Program program) const {
  program.squares.clear();
  program.gates.clear();
  std::vector<Term> terms;
  for (const Curve& curve : curves_) {
    terms.assign(1, {curve.variable, 1});
    for (int slot = 0; slot < slots_; ++slot) {
      terms.push_back({program.variables(), -1});
      program.add_variable(curve.weight, std::min(0.0, curve.range.lower),
                           std::max(0.0, curve.range.upper), false);
      if (program.implied_lower.empty()) continue;
      program.implied_lower.push_back(program.lower.back());
      program.implied_upper.push_back(program.upper.back());
    }
    program.add_row(terms, 0, 0);
  }
  return program;
}

// Each piece is the part of the way from 0 to x that lies in its stretch. As the slopes rise, the
// cheapest pieces that add up to x are those.
double Tangents::pose(std::span<double> cost, std::span<double> lower,
                      std::span<double> upper) const {
  std::size_t first = cost.size() - pieces();
  for (const std::span<double> values : {cost, lower, upper})
    std::ranges::fill(values.subspan(first), 0);
  double constant = 0;
  for (const Curve& curve : curves_) {
    double nearest = kInfinity;  // To 0.
    curve.for_each_stretch([&](int slot, Interval stretch) {
      const double at = curve.tangents[slot].at;
      const double start = std::clamp(0.0, stretch.lower, stretch.upper);
      cost[first + slot] = 2 * curve.weight * at;
      lower[first + slot] = stretch.lower - start;
      upper[first + slot] = stretch.upper - start;
      nearest = std::min(nearest, std::abs(at));
    });
    constant -= curve.weight * nearest * nearest;
    first += slots_;
  }
  return constant;
}

double Tangents::value(std::span<const double> x) const {
  double sum = 0;
  for (const Curve& curve : curves_) {
    double highest = -kInfinity;
    for (const Tangent tangent : curve.tangents)
      highest = std::max(highest, tangent.at * (2 * x[curve.variable] - tangent.at));
    sum += curve.weight * highest;
  }
  return sum;
}

std::vector<double> Tangents::with_pieces(std::vector<double> x) const {
  for (const Curve& curve : curves_) {
    const std::size_t first = x.size();
    x.resize(first + slots_);
    curve.for_each_stretch([&](int slot, Interval stretch) {
      x[first + slot] = std::clamp(x[curve.variable], stretch.lower, stretch.upper) -
                        std::clamp(0.0, stretch.lower, stretch.upper);
    });
  }
  return x;
}

}  // namespace covey::fleet
