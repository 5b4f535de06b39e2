#include "solve/master/knapsack_hull.h"

#include <algorithm>
#include <numeric>

#include "solve/simplex/simplex.h"

namespace covey::fleet {
namespace {

// The point is moved so far into each item, which gives unused ones their full coefficients.
constexpr double kLift = 1e-4;
constexpr int kMostPackings = 100;
constexpr double kMostNodes = 2e4;

// The most valuable packing, by depth-first search under the linear bound.
class Packer {
 public:
  Packer(std::span<const KnapsackItem> items, std::span<const double> profits)
      : items_(items), profits_(profits), order_(items.size()), taken_(items.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::erase_if(order_, [&](int k) { return profits[k] <= 0; });
    std::ranges::stable_sort(order_, {}, [&](int k) { return -profits[k] / items[k].weight; });
  }

  void search(std::size_t depth, double room, double profit) {
    if (profit > best_profit) {
      best_profit = profit;
      best = taken_;
    }
    if (depth == order_.size() || ++nodes > kMostNodes ||
        profit + bound(depth, room) <= best_profit)
      return;
    const int k = order_[depth];
    const auto fitting =
        static_cast<int>(std::min<double>(items_[k].most, room / items_[k].weight));
    for (int count = fitting; count >= 0; --count) {
      taken_[k] = count;
      search(depth + 1, room - count * items_[k].weight, profit + count * profits_[k]);
    }
  }

  std::vector<int> best;
  double best_profit = 0;
  double nodes = 0;

 private:
  double bound(std::size_t depth, double room) const {
    double profit = 0;
    for (; depth < order_.size() && room > 0; ++depth) {
      const int k = order_[depth];
      const double count = std::min<double>(items_[k].most, room / items_[k].weight);
      profit += count * profits_[k];
      room -= count * items_[k].weight;
    }
    return profit;
  }

  std::span<const KnapsackItem> items_;
  std::span<const double> profits_;
  std::vector<int> order_, taken_;
};

}  // namespace

// The least weight on packings whose sum covers the point is above 1 just if the point is outside
// their hull. The cut's coefficients are the duals of that programme.
KnapsackCut separate_from_hull(std::span<const KnapsackItem> items, double room) {
  const int size = static_cast<int>(items.size());
  Simplex cover(size);
  for (int k = 0; k < size; ++k) {
    cover.set_row_bounds(k, {items[k].value + kLift, kInfinity});
    cover.add_column(1, {0, kInfinity}, {{{k, 1}}});
  }
  KnapsackCut cut;
  std::vector<double> duals(size);
  for (int packings = 0; packings < kMostPackings; ++packings) {
    if (cover.solve({}) != Simplex::Status::kOptimal || cover.objective() < 1 + size * kLift) break;
    for (int k = 0; k < size; ++k) duals[k] = cover.dual(k) > 1e-9 ? cover.dual(k) : 0;
    Packer packer(items, duals);
    packer.search(0, room, 0);
    cut.work += cover.work() + 1000 + 30 * packer.nodes;
    if (packer.nodes > kMostNodes) break;
    if (packer.best_profit <= 1 + 1e-7) return {duals, packer.best_profit, cut.work};
    std::vector<Term> column;
    for (int k = 0; k < size; ++k) {
      if (packer.best[k] > 0) column.push_back({k, 1.0 * packer.best[k]});
    }
    cover.add_column(1, {0, kInfinity}, column);
  }
  return cut;
}

}  // namespace covey::fleet
