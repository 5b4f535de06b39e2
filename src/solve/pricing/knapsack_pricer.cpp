// Prices a knapsack by dynamic programming over the few items that the linear bound leaves in
// doubt.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/wide.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

constexpr double kMostCells = 2e7;  // Items × steps of capacity.

// An item is a variable's move away from its lighter value.
struct Item {
  int variable;
  int weight;
  double profit;
};

// after[c] = the most profit within capacity c, once this item may be taken too.
COVEY_WIDE void add_item(Item item, const double* __restrict before, double* __restrict after,
                         int capacity) {
  std::copy_n(before, item.weight, after);
  for (int c = item.weight; c <= capacity; ++c)
    after[c] = std::max(before[c], before[c - item.weight] + item.profit);
}

class KnapsackPricer final : public Pricer {
 public:
  KnapsackPricer(std::vector<int> weights, double capacity)
      : weights_(std::move(weights)), capacity_(capacity) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    thread_local std::vector<Item> items;
    items.clear();
    double room = capacity_;
    Answer answer{0, true, 200 + 3.0 * static_cast<double>(x.size()), PricerKind::kKnapsack};
    for (int k = 0; k < std::ssize(x); ++k) {
      const int weight = weights_[k];
      if (weight == 0) {
        answer.bound += minimize_alone(question, k, x);
        continue;
      }
      x[k] = weight > 0 ? question.lower[k] : question.upper[k];
      room -= weight * x[k];
      answer.bound += question.cost[k] * x[k];
      const double profit = weight > 0 ? -question.cost[k] : question.cost[k];
      if (profit > 0 && question.lower[k] < question.upper[k])
        items.push_back({k, std::abs(weight), profit});
    }
    if (room < 0) return {kInfinity, false, answer.work, answer.pricer};
    const auto take = [&](const Item& item) {
      x[item.variable] += weights_[item.variable] > 0 ? 1 : -1;
      answer.bound -= item.profit;
    };
    answer.work += 60.0 * static_cast<double>(items.size());
    const int capacity = settle_the_clear(items, static_cast<int>(room), take);
    std::erase_if(items, [&](const Item& item) { return item.weight > capacity; });
    if (items.empty()) return answer;

    thread_local std::vector<double> table;
    const std::size_t width = capacity + 1;
    table.resize(std::max(table.size(), (items.size() + 1) * width));
    std::fill_n(table.begin(), width, 0.0);
    for (std::size_t i = 0; i < items.size(); ++i)
      add_item(items[i], &table[i * width], &table[(i + 1) * width], capacity);
    for (std::size_t i = items.size(), c = capacity; i-- > 0;) {
      if (table[(i + 1) * width + c] == table[i * width + c]) continue;
      take(items[i]);
      c -= items[i].weight;
    }
    answer.work += 0.3 * static_cast<double>(items.size() * width);
    return answer;
  }

 private:
  // With r the profit per weight of the first item that does not fit, going against the linear
  // optimum on an item loses |profit − r × weight|. If that is more than the greedy packing lacks,
  // the item is settled (Dembo and Hammer). Leaves the others, and returns the room for them.
  static int settle_the_clear(std::vector<Item>& items, int room, const auto& take) {
    std::erase_if(items, [&](const Item& item) { return item.weight > room; });
    std::ranges::sort(items, {}, [](const Item& item) {
      return std::pair(-item.profit / item.weight, item.variable);
    });
    double rate = 0;
    double lacking = 0;
    for (int left = room; const Item& item : items) {
      if (item.weight <= left) {
        left -= item.weight;
        if (rate > 0) lacking -= item.profit;
      } else if (rate == 0) {
        rate = item.profit / item.weight;
        lacking = rate * left;
      }
    }
    std::erase_if(items, [&](const Item& item) {
      const double gain = item.profit - rate * item.weight;
      if (std::abs(gain) <= lacking + 1e-9 * item.profit) return false;
      if (gain > 0) {
        take(item);
        room -= item.weight;
      }
      return true;
    });
    return room;
  }

  std::vector<int> weights_;  // In steps.
  double capacity_;
};

}  // namespace

std::unique_ptr<Pricer> make_knapsack_pricer(const Program& program,
                                             const PricerOptions& /*options*/) {
  if (program.rows.size() != 1 ||
      std::isfinite(program.row_lower[0]) == std::isfinite(program.row_upper[0]))
    return nullptr;
  const double sign = std::isfinite(program.row_upper[0]) ? 1 : -1;
  double step = 0;
  double least = 0;
  for (const auto [k, a] : program.rows[0]) {
    if (program.integer[k] == 0 || program.upper[k] - program.lower[k] > 1) return nullptr;
    step = common_step(step, a);
    least += std::min(sign * a * program.lower[k], sign * a * program.upper[k]);
  }
  const double side = sign > 0 ? program.row_upper[0] : -program.row_lower[0];
  if (!(step > 0 && (side - least) / step * program.variables() <= kMostCells)) return nullptr;
  std::vector<int> weights(program.variables());
  for (const auto [k, a] : program.rows[0]) {
    if (std::abs(a) > kMostCells * step) return nullptr;
    weights[k] = static_cast<int>(std::round(sign * a / step));
  }
  const double slack = program.tolerance / 2 + 2e-15 * std::abs(side);
  return std::make_unique<KnapsackPricer>(std::move(weights), std::floor((side + slack) / step));
}

}  // namespace covey::fleet
