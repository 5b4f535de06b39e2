#include "solve/master/first_prices.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/random.h"

namespace covey::fleet {
namespace {

constexpr int kShrink = 8;  // From one sample to the next smaller.
constexpr int kLeastSample = 100;
constexpr double kFirstReach = 0.1;  // In price units.

constexpr int kMostSteps = 1500;
constexpr int kFirstRefutal =
    32;                          // The step from which, ever less often, it asks if no plan exists.
constexpr double kNewest = 0.1;  // The weight of a new subgradient in the mean.
// The step's factor grows after a gain, and shrinks after so many steps in a row without one.
constexpr int kPatience = 10;
constexpr double kLastReach = 0.002;  // How far off the result may be, as a part of the prices.
constexpr double kLeastFactor = 1e-4;

// L at the prices, and each limit's use in its units. Empty if an agent has no answer.
std::optional<double> evaluate(ColumnPool& pool, const std::vector<int>& kinds,
                               const std::vector<double>& prices, std::vector<double>& use) {
  const std::vector<Bid>* bids =
      pool.price({.prices = prices, .agents = kinds, .effort = {.thorough = false}});
  if (!bids) return std::nullopt;
  Sum bound;
  bound.add(pool.whole().cost);
  add_limit_terms(pool.whole(), prices, bound);
  std::ranges::fill(use, 0);
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    const Bid& bid = (*bids)[k];
    if (!std::isfinite(bid.bound) || bid.point < 0) return std::nullopt;
    const double count = pool.twins(kinds[k]);
    bound.add(count * bid.bound);
    Mixture mixture{{bid.point, 1}};
    const std::vector<Proposal>& proposals = pool.proposals(kinds[k]);
    for (int ray = 0; pool.profile(kinds[k]).entries == 0 && ray < std::ssize(proposals); ++ray) {
      if (proposals[ray].ray && std::isfinite(proposals[ray].most) &&
          priced_cost(proposals[ray], prices) < 0)
        mixture.push_back({ray, proposals[ray].most});
    }
    pool.add_use(kinds[k], mixture, count, use);
  }
  pool.raise_bound(bound.value() - 10 * bound.noise());
  return bound.value();
}

}  // namespace

bool refute(ColumnPool& pool, std::vector<double> prices) {
  double largest = 0;
  for (int j = 0; j < std::ssize(prices); ++j) {
    prices[j] = admissible_price(pool.whole(), j, prices[j]);
    largest = std::max(largest, std::abs(prices[j]) / pool.price_unit(j));
  }
  if (pool.has_plan() || largest == 0 || !std::isfinite(largest)) return false;
  for (double& price : prices) price /= power_of_two(largest);
  const std::vector<Bid>* bids = pool.price({.prices = prices,
                                             .with_cost = false,
                                             .agents = pool.everyone(),
                                             .effort = {.thorough = false}});
  if (!bids || !std::ranges::all_of(*bids, [](const Bid& bid) { return std::isfinite(bid.bound); }))
    return false;
  Sum excess;
  add_limit_terms(pool.whole(), prices, excess);
  for (const Bid& bid : *bids) excess.add(bid.bound);
  if (excess.value() - 10 * excess.noise() <= pool.leeway(prices)) return false;
  pool.raise_bound(kInfinity);
  return true;
}

ColumnGeneration::Start sample_prices(ColumnPool& pool, int groups) {
  auto start = ColumnGeneration::in_units(pool, std::vector<double>(pool.limits()), kFirstReach);
  std::vector<int> sizes;
  for (int size = pool.agents() / kShrink; size >= kLeastSample; size /= kShrink)
    sizes.push_back(size);
  for (; !sizes.empty(); sizes.pop_back()) {
    std::vector<int> agents(sizes.back());
    const double stride = static_cast<double>(pool.agents()) / sizes.back();
    Random random(0, Purpose::kSample);
    for (int k = 0; k < sizes.back(); ++k) {
      agents[k] =
          static_cast<int>(k * stride) + static_cast<int>(random.uniform() * std::floor(stride));
    }
    Remainder part = pool.whole();
    for (int j = 0; j < pool.limits(); ++j) {
      part.min[j] /= stride;
      part.max[j] /= stride;
    }
    ColumnGeneration generation(pool, {agents, part, groups}, start);
    // A part that cannot keep its limits says nothing of the whole.
    if (generation.run({.accuracy = 1, .rounds = 80}) != ColumnGeneration::End::kConverged) break;
    start = ColumnGeneration::in_units(pool, generation.prices(),
                                       kFirstReach / std::sqrt(sizes.back()));
  }
  return start;
}

ColumnGeneration::Start ascend_by_subgradients(ColumnPool& pool) {
  std::vector<int> kinds = pool.everyone();
  std::erase_if(kinds, [&](int agent) { return pool.kind(agent) != agent; });
  const Remainder& whole = pool.whole();
  std::vector<double> centre(pool.limits());
  std::vector<double> prices = centre;
  std::vector<double> use = centre;
  std::optional<double> best = evaluate(pool, kinds, centre, use);
  std::vector<double> mean = use;
  std::vector<double> direction = centre;
  double factor = 0.1;
  for (int step = 0, idle = 0; best && step < kMostSteps && factor > kLeastFactor && !pool.done();
       ++step) {
    if (step >= kFirstRefutal && std::has_single_bit(static_cast<unsigned>(step)) &&
        refute(pool, centre))
      break;
    double squares = 0;
    for (int j = 0; j < pool.limits(); ++j) {
      const double side = side_in_play(whole, j, centre[j], mean[j]);
      direction[j] = (mean[j] - side) / pool.use_unit(j);
      squares += direction[j] * direction[j];
    }
    if (squares == 0) break;
    // Polyak's step, towards a bound somewhat above the best.
    const double rise =
        std::max(0.1 * std::abs(*best), pool.cost_unit() * (step < 20 ? pool.limits() : 1));
    for (int j = 0; j < pool.limits(); ++j) {
      prices[j] = admissible_price(
          whole, j, centre[j] + factor * rise / squares * direction[j] / pool.use_unit(j));
    }
    const std::optional<double> value = evaluate(pool, kinds, prices, use);
    if (!value) break;
    for (int j = 0; j < pool.limits(); ++j) mean[j] += kNewest * (use[j] - mean[j]);
    pool.spend(20.0 * pool.limits());
    if (*value > *best) {
      best = value;
      centre = prices;
      factor = std::min(2.0, 1.1 * factor);
      idle = 0;
    } else if (++idle % kPatience == 0) {
      factor *= 0.6;
    }
  }
  return ColumnGeneration::around(pool, centre, kLastReach);
}

}  // namespace covey::fleet
