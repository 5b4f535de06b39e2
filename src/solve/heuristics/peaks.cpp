#include "solve/heuristics/peaks.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "solve/heuristics/rounding.h"
#include "solve/heuristics/sequence.h"
#include "solve/heuristics/swaps.h"

namespace covey::fleet {
namespace {

constexpr std::size_t kLeastLimits = 3;  // On which a peak makes room.
constexpr int kBisections = 6;
constexpr int kMostFailures = 3;  // Each takes as long as many successes.
constexpr int kMostMovers = 1000;

bool makes_offers(const ColumnPool& pool, int agent) { return pool.profile(agent).entries == 0; }

// The given part of the way between two mixtures of offers. A whole number goes towards the first.
Mixture blend(const ColumnPool& pool, int agent, const Mixture& from, const Mixture& to,
              double part) {
  std::map<int, std::pair<double, double>> weights;
  for (const auto [number, weight] : from) weights[number].first += weight;
  for (const auto [number, weight] : to) weights[number].second += weight;
  Mixture mixture;
  for (const auto& [number, ends] : weights) {
    double weight = std::lerp(ends.first, ends.second, part);
    if (pool.proposals(agent)[number].pattern == Proposal::kWhole) {
      const double least = std::ceil(std::min(ends.first, ends.second) - 1e-9);
      weight = ends.first < ends.second ? std::max(least, std::floor(weight)) : std::ceil(weight);
    }
    if (weight > 0) mixture.push_back({number, weight});
  }
  return mixture;
}

// The offers follow the others' use.
void refit_and_offer(ColumnPool& pool, std::vector<Mixture> plan, Random& random) {
  plan_in_sequence(pool, {std::vector<double>(pool.limits()), std::move(plan)},
                   {.until = 0, .settles = false}, random);
}

}  // namespace

bool has_peak(const ColumnPool& pool, const Relaxation& root) {
  bool found = false;
  for (int agent = 0; agent < std::ssize(root.plan); ++agent) {
    if (!makes_offers(pool, agent)) {
      if (pool.profile(agent).is_smooth()) return false;
      continue;
    }
    for (const Term part : root.plan[agent]) {
      const Proposal& offer = pool.proposals(agent)[part.index];
      found = found || (offer.ray && offer.use.size() >= kLeastLimits && offer.most > 1);
    }
  }
  return found;
}

void lower_peak(ColumnPool& pool, const Relaxation& root, bool from_plan, Random& random) {
  std::vector<Mixture> start = root.plan;
  round_mixtures(pool, start);
  if (!from_plan) refit_and_offer(pool, start, random);
  std::vector<int> movers = most_flexible(pool, root.plan, root.prices, kMostMovers);
  std::erase_if(movers, [&](int agent) { return makes_offers(pool, agent); });
  double part = 0.5;  // Of the way from the relaxation to the best plan.
  for (int step = 0, failures = 0;
       step < kBisections && failures < kMostFailures && pool.has_plan() && !pool.done(); ++step) {
    std::vector<Mixture> plan = from_plan ? pool.plan() : start;
    for (const int agent : pool.everyone()) {
      if (makes_offers(pool, agent))
        plan[agent] = blend(pool, agent, root.plan[agent], pool.plan()[agent], part);
    }
    const double before = pool.best_cost();
    if (repair_by_swaps(pool, root.prices, movers, 0, plan)) refit_and_offer(pool, plan, random);
    const bool gained = pool.best_cost() < before;
    failures += gained ? 0 : 1;
    part = gained ? random.uniform(0.3, 0.7) : (1 + part) / 2;
    from_plan = from_plan || gained;
  }
}

}  // namespace covey::fleet
