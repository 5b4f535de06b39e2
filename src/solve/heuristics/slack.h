#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// By how much each limit's use may still change, and what a change costs. With a stiffness above 0
// the smooth limits are soft: passing one has a price and is no excess.
class Slack {
 public:
  Slack(const ColumnPool& pool, std::span<const double> prices, double stiffness, Remainder left)
      : left_(std::move(left)), prices_(prices.size()), curvatures_(prices.size()) {
    for (int j = 0; j < pool.limits(); ++j) {
      if (stiffness == 0 || !pool.is_smooth(j) ||
          !(left_.max[j] < kInfinity || left_.min[j] > -kInfinity)) {
        left_.min[j] -= pool.slack(j);
        left_.max[j] += pool.slack(j);
        continue;
      }
      // At stiffness 1, a tenth more use is taken to raise the price by a tenth.
      const double level = std::min(std::abs(pool.whole().min[j]), std::abs(pool.whole().max[j]));
      prices_[j] = prices[j];
      curvatures_[j] = stiffness * std::max(std::abs(prices[j]), 0.1 * pool.price_unit(j)) /
                       std::max(level, 4 * pool.use_unit(j));
      // Under a price, slack is as costly to make up for as excess.
      if (prices[j] > 0) left_.min[j] = left_.max[j];
      if (prices[j] < 0) left_.max[j] = left_.min[j];
    }
  }

  bool is_soft(int limit) const { return curvatures_[limit] > 0; }
  double min(int limit) const { return left_.min[limit]; }
  double max(int limit) const { return left_.max[limit]; }

  // Of a hard limit, after a change.
  double excess(int limit, double change = 0) const {
    return is_soft(limit) ? 0 : std::abs(overshoot(limit, change));
  }
  // What it should cost to make up for a soft limit after a change, and the slope of that.
  double strain(int limit, double change = 0) const {
    const double over = is_soft(limit) ? overshoot(limit, change) : 0;
    return over * (prices_[limit] + curvatures_[limit] * over / 2);
  }
  double price(int limit) const {
    return prices_[limit] + curvatures_[limit] * overshoot(limit, 0);
  }

  void take(std::span<const Term> use, double sign) {
    for (const auto [limit, amount] : use) {
      left_.min[limit] -= sign * amount;
      left_.max[limit] -= sign * amount;
    }
  }

  double first_cost() const { return left_.cost; }

 private:
  double overshoot(int limit, double change) const {
    return change - std::min(std::max(change, min(limit)), max(limit));
  }

  Remainder left_;
  std::vector<double> prices_, curvatures_;
};

}  // namespace covey::fleet
