#include "track/curves/sizes.h"

#include "base/wide.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::flag;

// A box of up to kSnugBox sizes is a decision's width. Beyond that the width falls again, to
// kOpenWidth sizes. While the size is unknown, a box of up to kLargestBox is believed, and
// otherwise the guess is 1. A guess that is too small costs a few rounds, and one too large the
// answer's digits.
constexpr double kSnugBox = 30;
constexpr double kOpenWidth = 4;
constexpr double kLargestBox = 300;
// A value below this share of a size or a span shows no size and no move.
constexpr double kRounding = 1e-12;
// A size that is too large falls at this share of the rate, and faster the further off it is.
constexpr double kShrinking = 0.3;

// Between near ties, a flat variable creeps for many lags. So its stride grows by the share
// kLengthening of the rate while it creeps on, and else shrinks by as much. It is cut by kTurn when
// the variable turns, and to what would have made the move kLongestMove of its width.
constexpr double kLengthening = 0.5;
constexpr double kTurn = 0.7;
constexpr double kLongestMove = 0.1;
constexpr double kLongestStride = 30;

}  // namespace

Sizes::Sizes(const Costs& costs) {
  sizes_.resize(costs.n, costs.agents);
  CostScratch scratch;
  costs.run(Output::kStart, {0, {0, costs.agents}}, sizes_[0], costs.agents, scratch);
  for (double& start : sizes_.values()) start = std::abs(start);
  firsts_ = sizes_;
  strides_.assign(costs.n, costs.agents, 1);
}

COVEY_WIDE void Sizes::apply(Tile tile, newton::Task& task) const {
  const std::size_t n = sizes_.rows();
  for (newton::LaneArray* array : {&task.box, &task.width, &task.least_size})
    array->resize(n, tile.count);
  task.stride.copy_lanes(strides_, tile.first, tile.count);
  for (std::size_t k = 0; k < n; ++k) {
    const double* known = sizes_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double sides = task.upper[k][j] - task.lower[k][j];
      const double box = task.box[k][j] = sides > 0 ? sides : HUGE_VAL;
      const double least = task.least_size[k][j] = known[j] > 0 ? known[j] : 1;
      const double size = greater(least, std::abs(task.centre[k][j]));
      const double snug = kSnugBox * size;
      const double believed = lesser(box, greater(kOpenWidth * size, snug * (snug / box)));
      task.width[k][j] = flag(known[j] == 0) * flag(box <= kLargestBox) != 0 ? box : believed;
    });
  }
}

COVEY_WIDE void Sizes::learn(Tile tile, const newton::Task& task, const newton::LaneArray& shown,
                             const newton::LaneArray& hints, const double* rates) {
  for (std::size_t k = 0; k < sizes_.rows(); ++k) {
    double* firsts = firsts_[k] + tile.first;
    double* sizes = sizes_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double guess = task.box[k][j] <= kLargestBox ? task.box[k][j] : 1;
      const double seen = greater(shown[k][j], hints[k][j] <= guess ? hints[k][j] : 0);
      const double unit = firsts[j] > 0 ? firsts[j] : task.span[k][j];
      const double shows = flag(seen > kRounding * unit) * flag(newton::finite(seen));
      firsts[j] = firsts[j] == 0 && shows != 0 ? seen : firsts[j];
      const double size = greater(sizes[j], firsts[j]);
      const double now = greater(seen, firsts[j]);
      const double grown = size + rates[j] * (now - size);
      const double shrunk =
          size / (1 + kShrinking * rates[j] * (std::sqrt(std::sqrt(size / now)) - 1));
      const double next = now > size ? grown : shrunk;
      sizes[j] = shows != 0 ? next : size;
    });
  }
}

COVEY_WIDE void Sizes::adapt_strides(Tile tile, const newton::Task& task,
                                     const newton::LaneArray& last, const double* rates) {
  for (std::size_t k = 0; k < sizes_.rows(); ++k) {
    const double* before = last[k] + tile.first;
    double* strides = strides_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double lead = task.x[k][j] - task.centre[k][j];
      const double last_lead = before[j] - task.centre[k][j];
      const double move = std::abs(lead) / task.width[k][j];
      const double creeps = flag(task.pull[k][j] > 0) * flag(move > kRounding) *
                            flag(std::abs(lead) >= std::abs(last_lead));
      const double drift = 1 + kLengthening * rates[j] * (2 * creeps - 1);
      const double factor = lesser(lead * last_lead < 0 ? kTurn : drift, kLongestMove / move);
      strides[j] = lesser(kLongestStride, greater(1, strides[j] * factor));
    });
  }
}

void Sizes::keep(Archive& archive) {
  archive.fixed("firsts", firsts_.values()).fixed("sizes", sizes_.values());
  archive.fixed("strides", strides_.values());
}

}  // namespace covey::tracking
