#include "solve/heuristics/responses.h"

#include <algorithm>
#include <utility>

namespace covey::fleet {

double excess_over(const ColumnPool& pool, int limit, double use) {
  const double over = std::max(pool.whole().min[limit] - use, use - pool.whole().max[limit]);
  return over > pool.slack(limit) ? over : 0;
}

Responses::Responses(ColumnPool& pool, std::vector<Mixture> plan)
    : pool_(pool),
      plan_(std::move(plan)),
      use_(pool.limits()),
      prices_(pool.limits()),
      order_(pool.everyone()) {
  for (const int agent : order_) pool.add_use(agent, plan_[agent], 1, use_);
}

// A mixture's points are weighed apart. That is exact where they have the same use.
double Responses::weigh(int agent, const Mixture& mixture, const Burden& burden) const {
  double sum = 0;
  for (const auto [number, weight] : mixture) {
    const Proposal& proposal = pool_.proposals(agent)[number];
    sum += weight * proposal.cost;
    for (const auto [j, amount] : proposal.use)
      sum += weight * (burden.at(j, use_[j] + amount) - burden.at(j, use_[j]));
  }
  return sum;
}

// The price is the burden's slope across the agent's own lump, which is exact for an on/off use.
bool Responses::respond(int agent, const Burden& burden) {
  Mixture& own = plan_[agent];
  pool_.add_use(agent, own, -1, use_);
  for (const Profile::Use& use : pool_.profile(agent).uses) {
    const int j = use.limit;
    const double lump = use.step > 0 ? use.step : use.unit;
    const double from = use_[j] + std::max(use.range.lower, std::min(0.0, use.range.upper - lump));
    prices_[j] = lump > 0 ? (burden.at(j, from + lump) - burden.at(j, from)) / lump : 0;
  }
  pool_.spend(15.0 * static_cast<double>(pool_.profile(agent).uses.size()));
  const std::vector<Bid>* bids =
      pool_.price({.prices = prices_, .agents = {&agent, 1}, .effort = {.thorough = false}});
  const int point = bids ? (*bids)[0].point : -1;
  if (point < 0) return false;
  if (Mixture offered{{point, 1}};
      own.empty() || (offered != own && weigh(agent, offered, burden) < weigh(agent, own, burden)))
    own = std::move(offered);
  pool_.add_use(agent, own, 1, use_);
  return true;
}

std::span<const int> Responses::shuffled(Random& random) {
  for (std::size_t k = order_.size(); k > 1; --k)
    std::swap(order_[k - 1],
              order_[static_cast<std::size_t>(random.uniform() * static_cast<double>(k))]);
  return order_;
}

}  // namespace covey::fleet
