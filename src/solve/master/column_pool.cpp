#include "solve/master/column_pool.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace covey::fleet {
namespace {

// A quadratic cost has its optimum at no vertex, so that is only ever approached.
constexpr double kFinestCurvedGap = 1e-7;
// (x − a)² is held as x² − 2 a x + a², so it is known to no better than this part of a².
constexpr double kCancellation = 1e-11;
constexpr double kWideGap = 0.05;  // Of the cost.

}  // namespace

Remainder Remainder::of(std::span<const Limit> limits) {
  Remainder sides;
  for (const Limit& limit : limits) {
    sides.min.push_back(limit.min);
    sides.max.push_back(limit.max);
  }
  return sides;
}

ColumnPool::ColumnPool(Channel& channel, Remainder whole, const Accuracy& accuracy,
                       WorkClock& clock)
    : channel_(channel),
      clock_(clock),
      accuracy_(accuracy),
      whole_(std::move(whole)),
      profiles_(channel.profiles()),
      everyone_(agents()),
      kinds_(find_kinds(profiles_)),
      twin_counts_(agents()),
      smooth_(limits()),
      use_units_(limits()),
      scratch_(limits()),
      cost_offset_(whole_.cost),
      proposals_(agents()),
      answer_works_(agents()),
      plan_(agents()),
      unplanned_(agents()) {
  std::iota(everyone_.begin(), everyone_.end(), 0);
  for (const int kind : kinds_) ++twin_counts_[kind];
  plan_cost_.add(whole_.cost);
  double cost_size = 0;
  double curved_offsets = 0;
  std::vector<double> use_sizes(limits());
  for (const Profile& profile : profiles_) {
    cost_size += profile.cost_size;
    cost_step_ = common_step(cost_step_, profile.cost_step);
    cost_offset_ += profile.cost_offset;
    if (profile.curved) {
      curved_ = true;
      accuracy_.gap = std::max(accuracy_.gap, kFinestCurvedGap);
      curved_offsets += std::abs(profile.cost_offset);
    }
    for (const Profile::Use& use : profile.uses) {
      if (use.smooth) smooth_[use.limit] = true;
      use_sizes[use.limit] += use.size;
      use_units_[use.limit] = std::max(use_units_[use.limit], use.unit);
    }
  }
  accuracy_.absolute_gap = std::max(accuracy_.absolute_gap, kCancellation * curved_offsets);
  if (std::isnan(cost_step_)) cost_step_ = 0;
  double use_size = 0;
  for (int j = 0; j < limits(); ++j) {
    const double side = std::min(std::abs(whole_.min[j]), std::abs(whole_.max[j]));
    use_units_[j] = power_of_two(use_units_[j] > 0 ? use_units_[j] : side);
    use_size += use_sizes[j] / use_units_[j];
    // In large units, rounding is all that the recheck allows.
    slacks_.push_back(accuracy.tolerance / 4 * std::min(1.0, use_units_[j]) +
                      2e-15 * (use_units_[j] + (std::isfinite(side) ? side : 0)));
  }
  cost_unit_ = power_of_two(cost_size / std::max(1.0, use_size));
}

std::vector<std::vector<int>> ColumnPool::list_users() const {
  std::vector<std::vector<int>> users(limits());
  for (const int agent : everyone_) {
    for (const Profile::Use& use : profiles_[agent].uses) users[use.limit].push_back(agent);
  }
  return users;
}

double ColumnPool::leeway(std::span<const double> prices) const {
  double worth = 0;
  for (int j = 0; j < limits(); ++j)
    worth += std::abs(prices[j]) * std::max(slack(j) / 2, 1e-11 * use_unit(j));
  return worth;
}

void ColumnPool::file(int agent, std::vector<Proposal>& fresh) {
  for (Proposal& proposal : fresh) proposals_[kinds_[agent]].push_back(std::move(proposal));
  fresh.clear();
}

const std::vector<Bid>* ColumnPool::price(PriceRequest request) {
  std::vector<std::vector<Term>> tolls;
  std::vector<double> none;
  if (std::ssize(request.prices) > limits()) {
    for (auto own = request.prices; !own.empty(); own = own.subspan(limits())) {
      std::vector<Term>& terms = tolls.emplace_back();
      for (int j = 0; j < limits(); ++j) {
        if (own[j] != 0) terms.push_back({j, own[j]});
      }
    }
    none.resize(limits());
    request.prices = none;
    request.tolls = tolls;
  }
  bids_.resize(request.agents.size());
  if (!channel_.price(request, bids_)) return nullptr;
  spend(500);
  for (std::size_t k = 0; k < bids_.size(); ++k) {
    constexpr double kNewest = 0.3;
    if (double& mean = answer_works_[kinds_[request.agents[k]]];
        request.bounds.empty() || request.bounds[k].empty())
      mean = std::lerp(mean, bids_[k].work, kNewest);
    spend(std::exchange(bids_[k].work, 0));
    file(request.agents[k], bids_[k].fresh);
  }
  return &bids_;
}

Mixture ColumnPool::bid_within(int agent, std::vector<Room> rooms) {
  Learned learned = channel_.bid_within(agent, std::move(rooms), {});
  spend(learned.work);
  file(agent, learned.fresh);
  return std::move(learned.mixture);
}

std::vector<Mixture> ColumnPool::learn(Plan points, bool* grew) {
  std::vector<Mixture> plan;
  for (Learned& learned : channel_.learn(everyone_, std::move(points))) {
    file(static_cast<int>(plan.size()), learned.fresh);
    if (grew && learned.grew) *grew = true;
    plan.push_back(std::move(learned.mixture));
  }
  if (std::ranges::any_of(plan, &Mixture::empty)) plan.clear();
  return plan;
}

std::vector<int> ColumnPool::cheapest_points(int agent, std::span<const double> prices,
                                             std::size_t count,
                                             std::span<const Interval> admitted) const {
  // An old proposal is seldom cheap, and ranking thousands would cost more than asking again.
  constexpr std::size_t kMostRanked = 2000;
  const std::vector<Proposal>& own = proposals(agent);
  std::vector<std::pair<double, int>> ranked;
  for (int k = static_cast<int>(own.size()); k-- > 0 && ranked.size() < kMostRanked;) {
    if (own[k].ray || (!admitted.empty() && admitted[k].upper == 0)) continue;
    ranked.emplace_back(priced_cost(own[k], prices), k);
    clock_.work += 20.0 + static_cast<double>(own[k].use.size());
  }
  std::vector<int> numbers(std::min(count, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(numbers));
  for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = ranked[k].second;
  return numbers;
}

std::vector<double> ColumnPool::price_scales(std::span<const double> prices) const {
  double mean = 0;
  for (int j = 0; j < limits(); ++j) mean += std::abs(prices[j]) / price_unit(j) / limits();
  if (mean < 1e-6) mean = 1;  // No limit binds, so the prices say nothing.
  std::vector<double> scales(limits());
  for (int j = 0; j < limits(); ++j) scales[j] = std::abs(prices[j]) + mean * price_unit(j);
  return scales;
}

double ColumnPool::add_use(int agent, const Mixture& mixture, double factor,
                           std::span<double> use) const {
  for (const auto [number, weight] : mixture) {
    for (const auto [limit, amount] : proposals(agent)[number].use)
      use[limit] += factor * weight * amount;
  }
  return factor * cost_of(agent, mixture);
}

double ColumnPool::cost_of(int agent, const Mixture& mixture) const {
  double cost = 0;
  for (const auto [number, weight] : mixture) cost += weight * proposals(agent)[number].cost;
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
    cost.add(cost_of(agent, plan[agent]));
    for (const auto [number, weight] : plan[agent]) {
      for (const auto [limit, amount] : proposals(agent)[number].use)
        use[limit].add(weight * amount);
    }
  }
  Remainder left = whole_;
  left.cost += cost.value();
  for (int j = 0; j < limits(); ++j) {
    left.min[j] -= use[j].value();
    left.max[j] -= use[j].value();
  }
  return left;
}

bool ColumnPool::is_pure(int agent, const Mixture& mixture) const {
  int pattern = Proposal::kContinuous;
  for (const auto [number, weight] : mixture) {
    const Proposal& proposal = proposals(agent)[number];
    if (proposal.pattern == Proposal::kContinuous) continue;
    if (proposal.pattern == Proposal::kWhole && std::abs(weight - std::round(weight)) < 1e-10)
      continue;
    if (proposal.ray || (pattern != Proposal::kContinuous && pattern != proposal.pattern))
      return false;
    pattern = proposal.pattern;
  }
  return true;
}

int ColumnPool::pattern(int agent, const Mixture& mixture) const {
  const auto weight = [&](Term part) {
    return proposals(agent)[part.index].ray ? -1 : part.coefficient;
  };
  return proposals(agent)[std::ranges::max(mixture, {}, weight).index].pattern;
}

bool ColumnPool::offer(const std::vector<Mixture>& plan) {
  Sum cost;
  cost.add(whole_.cost);
  for (int agent = 0; agent < agents(); ++agent) cost.add(cost_of(agent, plan[agent]));
  if (!(cost.value() < best_cost_ - 1e-11 * std::abs(cost.value()) - cost.noise())) return false;
  std::vector<int> changed;
  std::vector<Mixture> mixtures;
  for (int agent = 0; agent < agents(); ++agent) {
    if (plan[agent] == plan_[agent]) continue;
    changed.push_back(agent);
    mixtures.push_back(plan[agent]);
    spend(500 + 10.0 * (profiles_[agent].entries + profiles_[agent].variables));
  }
  return adopt_part(changed, std::move(mixtures));
}

bool ColumnPool::adopt_part(std::span<const int> agents, std::vector<Mixture> mixtures) {
  if (!channel_.submit(agents, mixtures)) return false;
  for (std::size_t k = 0; k < agents.size(); ++k) {
    Mixture& own = plan_[agents[k]];
    unplanned_ -= own.empty() ? 1 : 0;
    plan_cost_.add(-cost_of(agents[k], own));
    own = std::move(mixtures[k]);
    plan_cost_.add(cost_of(agents[k], own));
  }
  if (unplanned_ == 0) best_cost_ = plan_cost_.value();
  return true;
}

void ColumnPool::note_plan(std::vector<Mixture> plan) {
  plan_ = std::move(plan);
  unplanned_ = 0;
  plan_cost_ = {};
  plan_cost_.add(whole_.cost);
  for (int agent = 0; agent < agents(); ++agent) plan_cost_.add(cost_of(agent, plan_[agent]));
  best_cost_ = plan_cost_.value();
}

double ColumnPool::strengthen(double bound) const {
  if (cost_step_ == 0 || !std::isfinite(bound)) return bound;
  const double steps = (bound - cost_offset_) / cost_step_;
  const double doubt = 1e-6 + 1e-9 * (std::abs(bound) + std::abs(cost_offset_)) / cost_step_;
  return std::max(bound, cost_offset_ + cost_step_ * std::ceil(steps - doubt));
}

void ColumnPool::raise_bound(double bound) {
  bound = strengthen(bound);
  // A rechecked plan refutes it. HiGHS can err so, and tolerances can add a hair.
  bound = std::min(bound, best_cost_);
  if (!(bound > bound_)) return;
  bound_ = bound;
  channel_.report_bound(bound_);
}

double ColumnPool::allowance(double cost) const {
  return std::max(accuracy_.absolute_gap, accuracy_.gap * std::abs(cost));
}

bool ColumnPool::closes(double cost, double bound) const {
  // The last term lets a cost of zero be proven, whatever the units.
  return std::isfinite(cost) &&
         cost - strengthen(bound) <= allowance(cost) + 1e-11 * (std::abs(cost) + cost_unit_);
}

bool ColumnPool::is_wide_open() const {
  return !has_plan() || best_cost_ - bound_ > kWideGap * std::abs(best_cost_);
}

bool ColumnPool::done() {
  if (solved() || channel_.stopped()) return true;
  if (clock_.work >= clock_.next_turn) {
    clock_.turn();
    if (solved() || channel_.stopped()) return true;
  }
  return clock_.work >= deadline_ || (stops_at_plan_ && has_plan());
}

double admissible_price(const Remainder& remainder, int limit, double price) {
  return std::clamp(price, std::isfinite(remainder.min[limit]) ? -kInfinity : 0,
                    std::isfinite(remainder.max[limit]) ? kInfinity : 0);
}

double side_in_play(const Remainder& remainder, int limit, double price, double use) {
  if (price == 0) return std::clamp(use, remainder.min[limit], remainder.max[limit]);
  return price > 0 ? remainder.max[limit] : remainder.min[limit];
}

void add_limit_terms(const Remainder& remainder, std::span<const double> prices, Sum& sum) {
  for (std::size_t j = 0; j < prices.size(); ++j) {
    if (prices[j] != 0) sum.add(-prices[j] * (prices[j] > 0 ? remainder.max[j] : remainder.min[j]));
  }
}

}  // namespace covey::fleet
