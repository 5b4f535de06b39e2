#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/sum.h"
#include "solve/published/published.h"

namespace covey::fleet {

void require_inequalities(std::span<const Limit> limits) {
  for (const Limit& limit : limits) {
    if (limit.min == limit.max) {
      fail("", "this method tightens the limits, and {} is an equality. Use the default method.",
           quote(limit.name));
    }
  }
}

Inequalities::Inequalities(ColumnPool& pool) : pool_(pool), everyone_(pool.agents()) {
  std::iota(everyone_.begin(), everyone_.end(), 0);
  for (int j = 0; j < pool.limits(); ++j) {
    if (std::isfinite(pool.whole().max[j])) sides_.push_back({j, 1});
    if (std::isfinite(pool.whole().min[j])) sides_.push_back({j, -1});
  }
}

double Inequalities::bound(std::size_t side) const {
  const auto [limit, sign] = sides_[side];
  return sign > 0 ? pool_.whole().max[limit] : -pool_.whole().min[limit];
}

double Inequalities::price_per_use(std::size_t side) const {
  return pool_.price_unit(sides_[side].limit) / pool_.use_unit(sides_[side].limit);
}

std::vector<double> Inequalities::prices(std::span<const double> multipliers) const {
  std::vector<double> result(pool_.limits());
  for (std::size_t s = 0; s < size(); ++s)
    result[sides_[s].limit] += sides_[s].sign * multipliers[s];
  return result;
}

std::vector<double> Inequalities::use(int agent, int proposal) const {
  std::vector<double> by_limit(pool_.limits());
  pool_.add_use(agent, {{proposal, 1}}, 1, by_limit);
  std::vector<double> result;
  result.reserve(size());
  for (const auto [limit, sign] : sides_) result.push_back(sign * by_limit[limit]);
  return result;
}

std::vector<int> Inequalities::ask(const std::vector<double>& prices, bool with_cost) {
  const std::vector<Bid>* bids = pool_.price({prices, with_cost, everyone_, {}});
  if (!bids) return {};
  std::vector<int> proposals;
  Sum bound;
  bool bounded = with_cost && std::ssize(prices) == pool_.limits();
  for (const int agent : everyone_) {
    const Bid& bid = (*bids)[agent];
    if (bid.bound == kInfinity) pool_.raise_bound(kInfinity);
    if (bid.ray >= 0) {
      fail("",
           "this method needs bounded agents, and agent number {} is not. Bound its variables, "
           "or use the default method.",
           agent + 1);
    }
    if (bid.point < 0) return {};
    proposals.push_back(bid.point);
    bounded = bounded && std::isfinite(bid.bound);
    if (bounded) bound.add(bid.bound);
  }
  // Any common prices give a bound on the problem as it was before tightening.
  if (bounded) {
    add_limit_terms(pool_.whole(), prices, bound);
    pool_.raise_bound(bound.value() - bound.noise());
    if (bound.value() > best_bound_) {
      best_bound_ = bound.value();
      best_prices_ = prices;
    }
  }
  return proposals;
}

void Inequalities::prove_bound(const std::vector<std::vector<double>>& multipliers) {
  std::vector<double> mean(size());
  for (const std::vector<double>& own : multipliers) {
    for (std::size_t s = 0; s < size(); ++s) mean[s] += own[s] / pool_.agents();
  }
  ask(prices(mean));
}

void Inequalities::offer(std::span<const int> proposals) {
  if (proposals.empty()) return;
  std::vector<Mixture> plan;
  plan.reserve(proposals.size());
  for (const int proposal : proposals) plan.push_back({{proposal, 1}});
  const Remainder room = pool_.remainder(plan, {});
  for (int j = 0; j < pool_.limits(); ++j) {
    if (room.min[j] > pool_.slack(j) || room.max[j] < -pool_.slack(j)) return;
  }
  pool_.offer(plan);
}

}  // namespace covey::fleet
