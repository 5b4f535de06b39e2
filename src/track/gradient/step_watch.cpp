// How a block tries its steps, and notices that a run has gone wrong.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/wide.h"
#include "track/algorithm/workspace.h"
#include "track/gradient/gradient_block.h"

namespace covey::tracking {
namespace {

constexpr double kDeepestCut = 0.1;  // Of a step, in one trial: a wild stride is a poor guide.
// A move whose square is below these shares of the decision's has no stride, or no direction.
constexpr double kUnmeasurable = 1e-22;
constexpr double kUndirected = 1e-18;
constexpr double kLargestSquare = 1e38;  // That a float holds.
// An agent's top speed fades by kPeakFading in a step. A turn at kNearPeak of it is a swing, and
// one at kNewRecord times the last record is the next.
constexpr float kPeakFading = 0.98f;
constexpr float kNearPeak = 0.8f;
constexpr float kNewRecord = 1.5f;
// A step grows slowly while its stride is below 1, and quickly if it was cut to below kShortStride.
constexpr float kSlowGrowth = 1.02f;
constexpr float kQuickGrowth = 1.5f;
constexpr double kShortStride = 0.25;

// A stride is a step's length times the stiffness along it. At 1 it lands on the least cost in its
// direction, and beyond 2 it lands higher than it began.
constexpr double kLongestStride = 1.25;
constexpr float kLeastGain = 1e-12f;
// Suspicion rises by kSwing when a stride beyond 2 turns an agent back at nearly its top speed, and
// faster beyond 4. Otherwise it falls by one.
constexpr int kSwing = 4;
constexpr int kLasting = 128;
// So many swings, each half as fast again as all before it, are a divergence however slow.
constexpr int kMostRecords = 20;

}  // namespace

// A move that is lost in rounding counts as none, with a stride of 1.
void GradientBlock::measure_strides(Tile tile, Workspace& work) const {
  const Stepping& stepping = context_.stepping;
  const std::size_t count = tile.count;
  work.moves.resize(n_ * count);
  for (std::size_t k = 0; k < n_; ++k) {
    for (std::size_t j = 0; j < count; ++j) {
      work.moves[k * count + j] = work.next[k * count + j] - x_[k * count_ + tile.first + j];
    }
  }
  const std::vector<double>& change = work.response.to(work.moves, stepping.feedback, work.costs);
  work.strides.resize(count);
  for (std::size_t j = 0; j < count; ++j) {
    double rise = 0;
    double square = 0;
    double size = 0;
    for (std::size_t at = j; at < change.size(); at += count) {
      rise += change[at] * work.moves[at];
      square += work.moves[at] * work.moves[at];
      size += work.next[at] * work.next[at];
    }
    work.strides[j] =
        square <= kUnmeasurable * size ? 1 : work.lengths[j] * stepping.delta * rise / square;
  }
  for (std::size_t j = 0; !stepping.chosen && context_.asking.learns() && j < count; ++j) {
    work.strides[j] +=
        stepping.alpha * stepping.delta * people_->stiffness(tile.first + j, stepping.feedback);
  }
}

// Shortens each step that would overshoot, or land where the cost is undefined.
bool GradientBlock::back_off(Tile tile, Workspace& work) {
  bool any = false;
  for (std::size_t j = 0; j < tile.count; ++j) {
    Pace& pace = paces_[tile.first + j];
    if (work.strides[j] <= kLongestStride || pace.gain <= kLeastGain) continue;
    const double factor = work.strides[j] < 1 / kDeepestCut ? 1 / work.strides[j] : kDeepestCut;
    work.lengths[j] *= factor;
    pace.gain *= static_cast<float>(factor);
    for (std::size_t at = tile.first + j; at < velocity_.size(); at += count_)
      velocity_[at] *= factor;
    pace.back_offs = std::min(pace.back_offs + 1, UINT16_MAX);
    any = true;
  }
  return any;
}

void GradientBlock::keep_pace(Tile tile, Workspace& work) {
  const Stepping& stepping = context_.stepping;
  for (std::size_t j = 0; j < tile.count; ++j) {
    const double stride = work.strides[j];
    // A velocity that gathers faster than the step can check it would ring.
    const double drift =
        stepping.chosen && stride > 0 ? std::min(2 * stride, stepping.drift) : stepping.drift;
    double along = 0;
    double square = 0;
    double size = 0;
    for (std::size_t k = 0; k < n_; ++k) {
      const std::size_t at = k * count_ + tile.first + j;
      const double moved = work.moves[k * tile.count + j];
      along += moved * std::exchange(last_move_[at], moved);
      square += moved * moved;
      size += x_[at] * x_[at];
      if (stepping.drift > 0) velocity_[at] += drift * (moved - velocity_[at]);
    }
    Pace& pace = paces_[tile.first + j];
    const float length = std::sqrt(static_cast<float>(std::min(square, kLargestSquare)));
    const bool turned = along < 0 && square > kUndirected * size;
    const bool swing = turned && length > kNearPeak * pace.peak && !(stride <= 2);
    const int rise = stride <= 4 ? kSwing : 4 * kSwing;
    pace.suspicion = std::clamp(pace.suspicion + (swing ? rise : -1), 0, kLasting);
    pace.peak = std::max(length, kPeakFading * pace.peak);
    if (turned && pace.peak > kNewRecord * pace.record) {
      pace.record = pace.peak;
      ++pace.records;
    }
    if (stride < 1)
      pace.gain = std::min(
          stepping.top_gain,
          pace.gain * (stride < kShortStride && pace.gain < 1 ? kQuickGrowth : kSlowGrowth));
  }
}

COVEY_WIDE GradientBlock::Trouble GradientBlock::inspect(Tile tile) const {
  const auto agent = [&](std::size_t j) { return context_.costs.roll.numbers[tile.first + j]; };
  for (const std::vector<double>* values : {&x_, &direction_, &shares_, &slopes_}) {
    for (std::size_t row = tile.first; row < values->size(); row += count_) {
      const std::span<const double> part(&(*values)[row], tile.count);
      // An exponent of all ones carries into the sign. Without a branch, the loop vectorizes.
      std::uint64_t carries = 0;
      for (const double v : part)
        carries |= (std::bit_cast<std::uint64_t>(v) & 0x7FF0000000000000) + 0x0010000000000000;
      if (carries >> 63 == 0) continue;
      return {agent(std::ranges::find_if_not(part, [](double v) { return std::isfinite(v); }) -
                    part.begin())};
    }
  }
  for (std::size_t j = 0; context_.stepping.watch && j < tile.count; ++j) {
    const Pace& pace = paces_[tile.first + j];
    if (pace.suspicion >= kLasting || pace.records >= kMostRecords) return {agent(j), true};
  }
  return {};
}

std::int64_t GradientBlock::back_offs() const {
  std::int64_t total = 0;
  for (const Pace& pace : paces_) total += pace.back_offs;
  return total;
}

}  // namespace covey::tracking
