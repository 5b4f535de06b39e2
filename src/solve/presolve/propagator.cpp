#include "solve/presolve/propagator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace covey::fleet {
namespace {

// A continuous range must shrink by this part, or a cycle of rows would go on for ever.
constexpr double kLeastGain = 0.05;
constexpr std::size_t kMostVisits = 12;  // Of each row, on average.
// As parts of the sum of a row's terms' sizes: what rounding may do, and what is a conflict.
constexpr double kRounding = 1e-14;
constexpr double kConflict = 1e-9;
constexpr double kAlmostWhole = 1e-6;

}  // namespace

Propagator::Propagator(const Program& program)
    : program_(program),
      columns_(program.rows.transposed(program.variables())),
      lower_(program.lower),
      upper_(program.upper),
      queued_(program.rows.size()) {
  for (int k = 0; k < program.variables(); ++k) {
    lower_[k] = std::max(lower_[k], program.least(k));
    upper_[k] = std::min(upper_[k], program.most(k));
  }
}

bool Propagator::propagate_all() {
  queue_.resize(queued_.size());
  std::iota(queue_.begin(), queue_.end(), 0);
  std::ranges::fill(queued_, 1);
  return run();
}

bool Propagator::fix(int variable, double value) {
  if (value < lower_[variable] || value > upper_[variable]) return false;
  if (lower_[variable] == upper_[variable]) return true;
  trail_.clear();
  narrow(variable, value, value);
  if (run()) return true;
  for (const auto [k, lower, upper] : std::views::reverse(trail_)) {
    lower_[k] = lower;
    upper_[k] = upper;
  }
  return false;
}

bool Propagator::run() {
  bool holds = true;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const int row = queue_[next];
    if (holds && next < kMostVisits * queued_.size()) {
      holds = narrow_by(row, 1, program_.row_upper[row]) &&
              narrow_by(row, -1, -program_.row_lower[row]);
    }
    queued_[row] = 0;
  }
  queue_.clear();
  return holds;
}

void Propagator::narrow(int variable, double lower, double upper) {
  trail_.push_back({variable, lower_[variable], upper_[variable]});
  lower_[variable] = lower;
  upper_[variable] = upper;
  for (const Term entry : columns_[variable]) {
    if (queued_[entry.index] != 0) continue;
    queued_[entry.index] = 1;
    queue_.push_back(entry.index);
  }
}

Propagator::Room Propagator::room_in(int row, double sign, double side, int left_out) const {
  Room room{side, std::abs(side)};
  for (const auto [k, coefficient] : program_.rows[row]) {
    if (k == left_out) continue;
    const double a = sign * coefficient;
    const double least = a * (a > 0 ? lower_[k] : upper_[k]);
    room.widest = std::max(room.widest, std::abs(a) * (upper_[k] - lower_[k]));
    if (least == -kInfinity) {
      ++room.open;
    } else {
      room.value -= least;
      room.size += std::abs(least);
    }
  }
  return room;
}

// The new upper end of the range, rounded; or the old one, if the gain is too small.
double Propagator::worthwhile(int variable, Interval range, double limit, double noise) const {
  if (program_.integer[variable] != 0) return std::floor(limit + kAlmostWhole + noise);
  if (std::abs(limit) < noise && range.lower <= 0) limit = 0;
  if (range.upper == kInfinity) return limit;
  const double width =
      range.lower == -kInfinity ? std::abs(range.upper) : range.upper - range.lower;
  return limit < range.upper - kLeastGain * std::min(width, std::abs(range.upper) + std::abs(limit))
             ? limit
             : range.upper;
}

// From sign × terms ≤ side: each term is at most the side, less the least of the others.
bool Propagator::narrow_by(int row, double sign, double side) {
  if (side == kInfinity) return true;
  const Room all = room_in(row, sign, side, -1);
  const int open = all.open;
  if (open > 1 || all.widest <= all.value) return true;
  if (open == 0 && all.value < -kConflict * all.size) return false;
  const double room = open == 0 && all.value < kRounding * all.size ? 0 : all.value;
  for (const auto [k, coefficient] : program_.rows[row]) {
    // In terms of y = ±x, whose coefficient is positive.
    const double a = std::abs(coefficient);
    const bool plain = sign * coefficient > 0;
    const double low = plain ? lower_[k] : -upper_[k];
    const double high = plain ? upper_[k] : -lower_[k];
    if (open == 1 ? low > -kInfinity : a * (high - low) <= room) continue;
    double limit = (open == 1 ? 0 : low) + room / a;
    double size = all.size;
    // A far bound of its own would swallow the rest. Only one term of a row can be that large.
    if (open == 0 && a * std::abs(low) > size / 2) {
      const Room others = room_in(row, sign, side, k);
      limit = std::max(low, others.value / a);
      size = others.size;
    }
    limit = worthwhile(k, {low, high}, limit, kRounding * size / a);
    if (limit >= high) continue;
    narrow(k, plain ? low : -limit, plain ? limit : -low);
  }
  return true;
}

}  // namespace covey::fleet
