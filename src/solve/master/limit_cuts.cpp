#include "solve/master/limit_cuts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/master/knapsack_hull.h"

namespace covey::fleet {
namespace {

constexpr double kLeastDepth = 0.01;      // The distance by which a cut must pass the mixture.
constexpr double kLeastFraction = 0.002;  // Of the right side; any less makes huge coefficients.
constexpr double kDeep = 0.1;
constexpr int kMostLumps = 24;  // Items, and steps of each, for which the hull is enumerated.
constexpr std::size_t kMostDivisors = 8;
// The lumps of so many agents fill a limit almost exactly anyway.
constexpr std::size_t kMostUsers = 200;

// sign × use = least + step × z, with z whole and from 0 to `most`. Twins are one item, so that
// a cut treats them alike. With a step of 0, the use is only known to be at least `least`.
struct Item {
  std::vector<int> agents;
  double least, step, most;
  double value;               // Of z, in the mean.
  bool complemented = false;  // Whether it is counted down from `most`.

  double count() const { return static_cast<double>(agents.size()); }
};

struct Rounded {
  std::vector<double> coefficients;  // Of each item's z.
  double side = 0;
  double depth = 0;
};

// Of Σ a z ≤ b, divided by δ, with f the fraction of b: Σ (⌊a⌋ + (frac a − f)⁺ / (1 − f)) z ≤ ⌊b⌋.
Rounded round_row(const std::vector<Item>& items, double room, double divisor) {
  for (const Item& item : items)
    room -= item.complemented ? item.count() * item.step * item.most : 0;
  Rounded cut{{}, std::floor(room / divisor)};
  const double fraction = room / divisor - cut.side;
  if (fraction < kLeastFraction || fraction > 1 - kLeastFraction / 10) return {};
  double squares = 0;
  double activity = 0;
  for (const Item& item : items) {
    const double a = (item.complemented ? -item.step : item.step) / divisor;
    const double whole = std::floor(a);
    const double rounded = whole + std::max(0.0, a - whole - fraction) / (1 - fraction);
    if (item.complemented) cut.side -= item.count() * rounded * item.most;
    cut.coefficients.push_back(item.complemented ? -rounded : rounded);
    activity += item.count() * cut.coefficients.back() * item.value;
    squares += item.count() * rounded * rounded;
  }
  cut.depth = squares > 0 ? (activity - cut.side) / std::sqrt(squares) : 0;
  return cut;
}

Rounded deepest_cut(std::vector<Item>& items, double room) {
  std::vector<double> divisors;
  std::vector<Item*> inside;
  for (Item& item : items) {
    if (item.step == 0 || item.value < 1e-6 || item.value > item.most - 1e-6) continue;
    inside.push_back(&item);
    if (divisors.size() < kMostDivisors && std::ranges::count(divisors, item.step) == 0)
      divisors.push_back(item.step);
  }
  Rounded best;
  if (inside.empty()) return best;
  // The smallest lump measures all the others.
  divisors.push_back(kInfinity);
  for (const Item& item : items) {
    if (item.step > 0) divisors.back() = std::min(divisors.back(), item.step);
  }
  const auto attempt = [&](double divisor) {
    Rounded cut = round_row(items, room, divisor);
    const bool better = cut.depth > best.depth + 1e-9;
    if (better) best = std::move(cut);
    return better;
  };
  for (const double threshold :
       {2.0, 0.999, 0.5}) {  // The part of its range from which z is complemented.
    for (Item& item : items)
      item.complemented = item.step > 0 && item.value >= threshold * item.most;
    for (const double divisor : divisors) {
      for (const double part : {1, 2, 3}) attempt(divisor / part);
      for (Item* item : std::span(inside).first(std::min(inside.size(), kMostDivisors))) {
        item->complemented = !item->complemented && item->most < kInfinity;
        attempt(divisor);
        item->complemented = item->value >= threshold * item->most;
      }
    }
  }
  return best;
}

// For a few items, where rounding has found nothing deep.
Rounded hull_cut(ColumnPool& pool, const std::vector<Item>& items, double room) {
  std::vector<KnapsackItem> lumps;
  bool whole = true;
  for (const Item& item : items) {
    const double most = item.count() * item.most;
    if (most > kMostLumps || room < 0) return {};
    lumps.push_back({item.step, static_cast<int>(most), item.count() * item.value});
    whole = whole && std::abs(lumps.back().value - std::round(lumps.back().value)) < 1e-6;
  }
  if (whole) return {};
  KnapsackCut cut = separate_from_hull(lumps, room);
  pool.spend(cut.work);
  double squares = 0;
  double activity = 0;
  for (std::size_t k = 0; k < cut.coefficients.size(); ++k) {
    activity += cut.coefficients[k] * lumps[k].value;
    squares += items[k].count() * cut.coefficients[k] * cut.coefficients[k];
  }
  return {std::move(cut.coefficients), cut.side,
          squares > 0 ? (activity - cut.side) / std::sqrt(squares) : 0};
}

struct User {
  int agent;
  const Profile::Use* use;
  double amount;
};

std::optional<LimitCut> separate(ColumnPool& pool, std::span<const User> users, Side side) {
  const int j = side.limit;
  double room = side.sign > 0 ? pool.whole().max[j] : -pool.whole().min[j];
  double slack = room;
  std::vector<Item> items;
  for (const auto& [agent, use, amount] : users) {
    const double least = side.sign > 0 ? use->range.lower : -use->range.upper;
    room -= least;
    slack -= side.sign * amount;
    if (use->step == 0) continue;
    const double value = (side.sign * amount - least) / use->step;
    const auto twin =
        pool.twins(agent) == 1 ? items.end() : std::ranges::find_if(items, [&](const Item& item) {
          return pool.kind(item.agents[0]) == pool.kind(agent);
        });
    if (twin == items.end()) {
      items.push_back({{agent},
                       least,
                       use->step,
                       std::round((use->range.upper - use->range.lower) / use->step),
                       value});
    } else {
      twin->agents.push_back(agent);
      twin->value += (value - twin->value) / twin->count();
    }
  }
  if (!std::isfinite(room) || items.empty() || slack > pool.use_unit(j)) return std::nullopt;
  pool.spend(400.0 * static_cast<double>(items.size()));
  // A plan may pass the limit by its tolerance, and must not be cut off for that.
  room += 4 * pool.slack(j) + 1e-12 * std::abs(room);
  Rounded rounded = deepest_cut(items, room);
  if (rounded.depth < kDeep && items.size() <= kMostLumps) {
    Rounded exact = hull_cut(pool, items, room);
    if (exact.depth > rounded.depth) rounded = std::move(exact);
  }
  if (rounded.depth < kLeastDepth) return std::nullopt;
  LimitCut cut{j, {}, rounded.side + 1e-13 * std::abs(rounded.side)};
  for (std::size_t k = 0; k < items.size(); ++k) {
    const double weight = rounded.coefficients[k] / items[k].step;
    if (weight == 0) continue;
    cut.max += items[k].count() * weight * items[k].least;
    for (const int agent : items[k].agents) cut.weights.push_back({agent, side.sign * weight});
  }
  return cut;
}

}  // namespace

std::vector<LimitCut> separate_cuts(ColumnPool& pool, const std::vector<Mixture>& plan,
                                    int limits) {
  std::vector<std::vector<User>> users(limits);
  std::vector<double> use(pool.limits());
  for (const int agent : pool.everyone()) {
    pool.add_use(agent, plan[agent], 1, use);
    for (const Profile::Use& own : pool.profile(agent).uses) {
      const double amount = std::exchange(use[own.limit], 0);
      if (own.limit < limits && users[own.limit].size() <= kMostUsers)
        users[own.limit].push_back({agent, &own, amount});
    }
    pool.spend(10.0 * static_cast<double>(pool.profile(agent).uses.size()));
  }
  std::vector<LimitCut> cuts;
  for (int j = 0; j < limits; ++j) {
    if (users[j].size() > kMostUsers) continue;
    for (const double sign : {1.0, -1.0}) {
      if (std::optional<LimitCut> cut = separate(pool, users[j], {j, sign})) {
        cuts.push_back(*std::move(cut));
        break;
      }
    }
  }
  return cuts;
}

}  // namespace covey::fleet
