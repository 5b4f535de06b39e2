#include "solve/master/column_pool.h"

#include <cmath>

namespace covey::fleet {
namespace {

double power_of_two(double size) { return size > 0 ? std::ldexp(1, std::ilogb(size)) : 1; }

}  // namespace

ColumnPool::ColumnPool(Channel& channel, std::span<const Limit> limits, const Accuracy& accuracy)
    : channel_(channel),
      named_(limits),
      accuracy_(accuracy),
      smooth_(limits.size()),
      use_units_(limits.size()) {
  for (const Limit& limit : limits) {
    whole_.min.push_back(limit.min);
    whole_.max.push_back(limit.max);
  }
  const std::vector<Profile> profiles = channel.profiles();
  proposals_.resize(profiles.size());
  double cost_size = 0;
  std::vector<double> use_sizes(limits.size());
  for (const Profile& profile : profiles) {
    cost_size += profile.cost_size;
    whole_costs_ = whole_costs_ && profile.whole_cost;
    for (const auto [limit, smooth, size, unit] : profile.uses) {
      smooth_[limit] = smooth_[limit] || smooth;
      use_sizes[limit] += size;
      use_units_[limit] = std::max(use_units_[limit], unit);
    }
  }
  double use_size = 0;
  for (std::size_t j = 0; j < limits.size(); ++j) {
    use_units_[j] = power_of_two(use_units_[j]);
    use_size += use_sizes[j] / use_units_[j];
  }
  cost_unit_ = power_of_two(cost_size / std::max(1.0, use_size));
}

const std::vector<Bid>* ColumnPool::price(const PriceRequest& request) {
  bids_.resize(request.agents.size());
  if (!channel_.price(request, bids_)) return nullptr;
  ++rounds_;
  for (std::size_t k = 0; k < bids_.size(); ++k) {
    work_ += bids_[k].work;
    for (Proposal& fresh : bids_[k].fresh)
      proposals_[request.agents[k]].push_back(std::move(fresh));
  }
  return &bids_;
}

std::vector<int> ColumnPool::cheapest_points(int agent, std::span<const double> prices,
                                             std::size_t count) const {
  std::vector<std::pair<double, int>> ranked;
  for (int k = 0; k < std::ssize(proposals_[agent]); ++k) {
    if (!proposals_[agent][k].ray)
      ranked.emplace_back(priced_cost(proposals_[agent][k], prices), k);
  }
  std::vector<int> numbers(std::min(count, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(numbers));
  for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = ranked[k].second;
  return numbers;
}

double ColumnPool::add_use(int agent, const Mixture& mixture, double factor,
                           std::span<double> use) const {
  double cost = 0;
  for (const auto [number, weight] : mixture) {
    const Proposal& proposal = proposals_[agent][number];
    cost += factor * weight * proposal.cost;
    for (const auto [limit, amount] : proposal.use) use[limit] += factor * weight * amount;
  }
  return cost;
}

Remainder ColumnPool::remainder(const std::vector<Mixture>& plan,
                                std::span<const int> agents) const {
  // Compensated, as an equality over a large fleet must still hold to the tolerance.
  std::vector<Sum> use(limits());
  Sum cost;
  for (int agent = 0; agent < std::ssize(plan); ++agent) {
    if (!agents.empty() && agents.front() == agent) {
      agents = agents.subspan(1);
      continue;
    }
    for (const auto [number, weight] : plan[agent]) {
      const Proposal& proposal = proposals_[agent][number];
      cost.add(weight * proposal.cost);
      for (const auto [limit, amount] : proposal.use) use[limit].add(weight * amount);
    }
  }
  Remainder left = whole_;
  left.cost = cost.value();
  for (int j = 0; j < limits(); ++j) {
    left.min[j] -= use[j].value();
    left.max[j] -= use[j].value();
  }
  return left;
}

bool ColumnPool::is_pure(int agent, const Mixture& mixture) const {
  int pattern = Proposal::kContinuous;
  for (const Term part : mixture) {
    const Proposal& proposal = proposals_[agent][part.index];
    if (proposal.pattern == Proposal::kContinuous) continue;
    if (proposal.ray || (pattern != Proposal::kContinuous && pattern != proposal.pattern)) {
      return false;
    }
    pattern = proposal.pattern;
  }
  return true;
}

void ColumnPool::offer(const std::vector<Mixture>& plan) {
  const double cost = remainder(plan, {}).cost;
  if (cost >= best_cost_ - 1e-12 * std::abs(cost)) return;
  best_cost_ = channel_.submit(plan).value_or(best_cost_);
}

double ColumnPool::strengthen(double bound) const {
  if (!whole_costs_ || !std::isfinite(bound)) return bound;
  return std::max(bound, std::ceil(bound - 1e-6 - 1e-9 * std::abs(bound)));
}

void ColumnPool::raise_bound(double bound) {
  bound_ = std::max(bound_, strengthen(bound));
  channel_.report_bound(bound_);
}

void ColumnPool::prove_empty(int agent) {
  empty_agent_ = agent;
  raise_bound(kInfinity);
}

double ColumnPool::allowance(double cost) const {
  return std::max(accuracy_.absolute_gap, accuracy_.gap * std::max(std::abs(cost), 1e-9));
}

bool ColumnPool::closes(double cost, double bound) const {
  return std::isfinite(cost) &&
         cost - strengthen(bound) <= allowance(cost) + 1e-13 * std::abs(cost);
}

double admissible_price(const Remainder& remainder, int limit, double price) {
  return std::clamp(price, std::isfinite(remainder.min[limit]) ? -kInfinity : 0,
                    std::isfinite(remainder.max[limit]) ? kInfinity : 0);
}

void add_limit_terms(const Remainder& remainder, std::span<const double> prices, Sum& sum) {
  for (std::size_t j = 0; j < prices.size(); ++j) {
    if (prices[j] != 0) sum.add(-prices[j] * (prices[j] > 0 ? remainder.max[j] : remainder.min[j]));
  }
}

double priced_cost(const Proposal& proposal, std::span<const double> prices) {
  double value = proposal.cost;
  for (const auto [limit, amount] : proposal.use) value += prices[limit] * amount;
  return value;
}

}  // namespace covey::fleet
