#include "solve/districts.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <memory>
#include <numeric>

#include "solve/coordinator.h"
#include "solve/heuristics/balance.h"

namespace covey::fleet {
namespace {

// A limit of the trunk has so many times the agents of the largest district, so that no district
// moves its price much, and the districts have so many limits for each of the trunk's.
constexpr int kLeastWidth = 4;
constexpr int kLeastLocalLimits = 3;

constexpr double kFirstTurn = 0.001 * kSecond;  // Of each district.
constexpr double kReach = 0.02;                 // How far off a district's prices may be.
// The part of the gap allowed that the districts may leave open. The rest is for the balancing.
constexpr double kDistrictsShare = 0.5;
constexpr int kMostPasses = 3;  // Each has the prices at which the last one balanced.

// The districts at one set of prices on the trunk.
class Districts {
 public:
  Districts(ColumnPool& pool, std::span<const int> trunk, const std::vector<double>& prices)
      : pool_(pool), tolls_(pool.limits()) {
    std::vector<bool> local(pool.limits(), true);
    for (const int j : trunk) {
      local[j] = false;
      tolls_[j] = admissible_price(pool.whole(), j, prices[j]);
    }
    std::vector<Subfleet::Part> parts = connect(pool, local, Subfleet::Role::kDistrict);
    std::vector<bool> placed(pool.agents());
    for (const Subfleet::Part& part : parts) {
      for (const int agent : part.agents) placed[agent] = true;
    }
    for (const int agent : pool.everyone()) {
      if (!placed[agent]) parts.push_back({Subfleet::Role::kDistrict, {agent}});
    }
    const Relaxation start{prices};
    for (Subfleet::Part& part : parts) {
      part.tolls = tolls_;
      auto fleet = std::make_unique<Subfleet>(pool, std::move(part), start);
      auto coordinator = std::make_unique<Coordinator>(
          fleet->pool(), Coordinator::Setting{.start = {fleet->start().prices}, .reach = kReach});
      members_.push_back({std::move(fleet), std::move(coordinator)});
    }
  }

  // Gives each a turn, the widest gap first, until their gaps add up to no more than this. False if
  // none could use one.
  bool advance(double turn, double allowance) {
    const double share = allowance / static_cast<double>(members_.size());
    std::ranges::stable_sort(members_, std::greater{}, &Member::gap);
    bool worked = false;
    for (double open = gap(); Member& member : members_) {
      ColumnPool& own = member.fleet->pool();
      if (share < kInfinity) own.set_accuracy({own.accuracy().tolerance, 0, share});
      if (own.solved() || member.coordinator->exhausted() ||
          (open <= allowance && open < kInfinity))
        continue;
      const double before = member.gap();
      member.coordinator->run(pool_.work() + turn);
      if (own.bound() == kInfinity) pool_.raise_bound(kInfinity);
      if (pool_.done()) return false;
      if (open < kInfinity) open -= before - member.gap();
      worked = true;
    }
    return worked;
  }

  // The Lagrangian at the tolls, by the districts' bounds.
  double bound() const {
    Sum bound;
    add_limit_terms(pool_.whole(), tolls_, bound);
    for (const Member& member : members_) {
      if (!std::isfinite(member.fleet->pool().bound())) return -kInfinity;
      bound.add(member.fleet->pool().bound());
    }
    return bound.value() - 10 * bound.noise();
  }

  double gap() const {
    return std::transform_reduce(members_.begin(), members_.end(), 0.0, std::plus{},
                                 std::mem_fn(&Member::gap));
  }

  std::vector<Mixture> plan() const {
    std::vector<Mixture> plan(pool_.agents());
    for (const Member& member : members_)
      member.fleet->export_plan(member.fleet->pool().plan(), plan);
    return plan;
  }

 private:
  struct Member {
    std::unique_ptr<Subfleet> fleet;
    std::unique_ptr<Coordinator> coordinator;

    double gap() const { return fleet->pool().best_cost() - fleet->pool().bound(); }
  };

  ColumnPool& pool_;
  std::vector<double> tolls_;
  std::vector<Member> members_;
};

}  // namespace

std::vector<Subfleet::Part> connect(const ColumnPool& pool, const std::vector<bool>& limits,
                                    Subfleet::Role role) {
  boost::disjoint_sets_with_storage<> sets(pool.limits());
  std::vector<bool> used(pool.limits());
  std::vector<int> firsts(pool.agents(), -1);  // Of each agent's limits.
  for (const int agent : pool.everyone()) {
    for (const Profile::Use& use : pool.profile(agent).uses) {
      if (!limits[use.limit]) continue;
      if (firsts[agent] < 0) firsts[agent] = use.limit;
      sets.union_set(use.limit, firsts[agent]);
      used[use.limit] = true;
    }
  }
  std::vector<Subfleet::Part> parts(1, {role});
  std::vector<int> numbers(pool.limits(), -1);
  for (int j = 0, count = 0; j < pool.limits(); ++j) {
    if (!limits[j]) continue;
    int& number = numbers[sets.find_set(j)];
    if (number < 0) number = used[j] ? count++ : 0;
    if (number == std::ssize(parts)) parts.push_back({role});
    parts[number].limits.push_back(j);
    parts[number].remainder.min.push_back(pool.whole().min[j]);
    parts[number].remainder.max.push_back(pool.whole().max[j]);
  }
  for (const int agent : pool.everyone()) {
    if (firsts[agent] >= 0) parts[numbers[sets.find_set(firsts[agent])]].agents.push_back(agent);
  }
  return parts;
}

// Joins the agents by one limit after another, the narrowest first, until the next is far wider
// than any set so far.
std::vector<int> find_trunk(const ColumnPool& pool) {
  if (pool.is_smooth() || pool.limits() <= kLeastLocalLimits) return {};
  const std::vector<std::vector<int>> users = pool.list_users();
  std::vector<int> order(pool.limits());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int j) { return users[j].size(); });
  boost::disjoint_sets_with_storage<> sets(pool.agents());
  std::vector<int> sizes(pool.agents(), 1);
  int largest = 1;
  for (int next = 0; next < pool.limits(); ++next) {
    const std::vector<int>& own = users[order[next]];
    if (largest > 1 && std::ssize(own) >= kLeastWidth * largest &&
        next >= kLeastLocalLimits * (pool.limits() - next))
      return {order.begin() + next, order.end()};
    for (const int agent : own) {
      const auto [one, other] = std::pair(sets.find_set(own[0]), sets.find_set(agent));
      if (one == other) continue;
      sets.link(one, other);
      largest = std::max(largest, sizes[sets.find_set(one)] = sizes[one] + sizes[other]);
    }
  }
  return {};
}

std::vector<double> solve_in_districts(ColumnPool& pool, std::span<const int> trunk,
                                       std::vector<double> prices,
                                       const std::function<bool()>& is_over) {
  std::vector<double> best = prices;
  for (int pass = 0; pass < kMostPasses && !pool.done() && !is_over(); ++pass) {
    Districts districts(pool, trunk, prices);
    const std::vector<double> tolled = prices;
    for (double turn = kFirstTurn; !is_over(); turn *= 2) {
      const double allowance =
          std::min(kDistrictsShare * pool.allowance(pool.bound()), districts.gap() / 2);
      if (!districts.advance(turn, allowance)) break;
      if (districts.bound() > pool.bound()) best = tolled;
      pool.raise_bound(districts.bound());
      if (districts.gap() == kInfinity) continue;
      prices = balance(pool, trunk, tolled, districts.plan());
      // Once most of the gap is not the districts', more work on them is wasted.
      if (pool.done() || 4 * districts.gap() < pool.best_cost() - pool.bound()) break;
    }
  }
  return best;
}

}  // namespace covey::fleet
