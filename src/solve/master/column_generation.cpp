#include "solve/master/column_generation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/random.h"
#include "solve/master/twins.h"

namespace covey::fleet {
namespace {

// Half-widths of the box, in price units.
constexpr double kWidestBox = 1e10;
constexpr double kNarrowestBox = 1e-7;
// After the box has had to grow so often in a row, the limits may be infeasible.
constexpr int kPushesBeforeProof = 5;
constexpr double kWellKept = 0.4;
constexpr double kStuckGrowth = 3, kGrowth = 2, kSlowGrowth = 1.2;
constexpr double kShrink = 0.7, kSlowShrink = 0.9;
constexpr std::size_t kSeedColumns = 6;       // For each agent at the start...
constexpr std::size_t kRestoredColumns = 12;  // ...and when its bounds change.
// While the agents' quick answers are in doubt, finer prices than this part of that are noise.
constexpr double kDoubtPart = 0.1;
constexpr double kPricersShare = 0.25;  // Of the accuracy, for their own slack.

// Whether a sample of the bids suggests that the fleet holds only a few kinds of agent.
bool are_alike(const std::vector<Bid>& bids) {
  constexpr std::size_t kSample = 32;
  constexpr int kFew = 8;
  if (bids.size() < kSample) return false;
  std::array<double, kSample> bounds{};
  for (std::size_t k = 0; k < kSample; ++k) bounds[k] = bids[k * bids.size() / kSample].bound;
  std::ranges::sort(bounds);
  const auto zero = std::ranges::count(bounds, 0.0);  // Idle agents are alike only for now.
  return zero < kFew && std::ranges::unique(bounds).begin() - bounds.begin() <= kFew;
}

}  // namespace

ColumnGeneration::Start ColumnGeneration::around(const ColumnPool& pool, std::vector<double> prices,
                                                 double part) {
  std::vector<double> reach = pool.price_scales(prices);
  for (double& half : reach) half *= part;
  return {std::move(prices), std::move(reach)};
}

ColumnGeneration::Start ColumnGeneration::in_units(const ColumnPool& pool,
                                                   std::vector<double> prices, double part) {
  std::vector<double> reach(prices.size());
  for (int j = 0; j < pool.limits(); ++j) reach[j] = part * pool.price_unit(j);
  return {std::move(prices), std::move(reach)};
}

// With branching each agent has a slot, which is empty while it goes with an earlier twin.
std::vector<Master::Slot> ColumnGeneration::make_slots(const ColumnPool& pool, const Layout& layout,
                                                       std::vector<int>& slot_of) {
  std::vector<Master::Slot> slots;
  std::unordered_map<int, int> by_kind;
  for (const int agent : layout.agents) {
    const int next = static_cast<int>(slots.size());
    const int slot =
        pool.twins(agent) > 1 ? by_kind.try_emplace(pool.kind(agent), next).first->second : next;
    if (slot == next || layout.branches) slots.push_back({agent, 0});
    ++slots[slot].count;
    slot_of.push_back(slot);
  }
  return slots;
}

ColumnGeneration::ColumnGeneration(ColumnPool& pool, Layout layout, Start start)
    : pool_(pool),
      agents_(layout.agents),
      master_([&] {
        std::vector<Master::Slot> slots = make_slots(pool, layout, slot_of_);
        const int size = static_cast<int>(slots.size());
        const int groups = layout.groups > 0 ? std::min(layout.groups, size) : size;
        return Master(pool, std::move(slots), groups, std::move(layout.remainder));
      }()),
      has_rays_(master_.slots().size()),
      centre_(std::move(start.prices)),
      reach_(std::move(start.reach)),
      answers_(master_.slots().size()) {
  for (int j = 0; j < pool.limits(); ++j)
    centre_[j] = admissible_price(master_.remainder(), j, centre_[j]);
  list_twins();
  unasked_ = active_;
}

void ColumnGeneration::list_twins() {
  const std::size_t slots = master_.slots().size();
  twin_starts_.assign(slots + 2, 0);
  for (const int slot : slot_of_) ++twin_starts_[slot + 2];
  active_.clear();
  for (int slot = 0; std::cmp_less(slot, slots); ++slot) {
    if (twin_starts_[slot + 2] > 0) active_.push_back(slot);
    twin_starts_[slot + 2] += twin_starts_[slot + 1];
  }
  twins_.resize(agents_.size());
  for (std::size_t k = 0; k < agents_.size(); ++k)
    twins_[twin_starts_[slot_of_[k] + 1]++] = agents_[k];
}

std::span<const int> ColumnGeneration::twins_in(int slot) const {
  return {twins_.data() + twin_starts_[slot], twins_.data() + twin_starts_[slot + 1]};
}

void ColumnGeneration::seed(const std::vector<Mixture>& plan) {
  for (std::size_t k = 0; !plan.empty() && k < agents_.size(); ++k) {
    for (const Term part : plan[agents_[k]]) master_.add_proposal(slot_of_[k], part.index);
  }
  for (const int slot : active_) {
    const auto [agent, count] = master_.slots()[slot];
    const std::size_t columns = kSeedColumns * std::min(count, pool_.limits() + 1);
    for (const int k : pool_.cheapest_points(agent, centre_, columns))
      master_.add_proposal(slot, k);
  }
}

// Each twin goes with the first that has the same bounds.
void ColumnGeneration::regroup_twins(const std::vector<BranchBounds>& bounds) {
  std::unordered_map<int, std::vector<int>> leaders;  // By kind.
  for (int k = 0; k < std::ssize(agents_); ++k) {
    if (pool_.twins(agents_[k]) == 1) continue;
    std::vector<int>& known = leaders[pool_.kind(agents_[k])];
    const auto same =
        std::ranges::find_if(known, [&](int other) { return bounds[other] == bounds[k]; });
    slot_of_[k] = same == known.end() ? known.emplace_back(k) : *same;
  }
  if (!leaders.empty()) list_twins();
}

void ColumnGeneration::restrict(const std::vector<BranchBounds>& bounds, Start start) {
  const std::vector<Master::Slot>& slots = master_.slots();
  const bool branches = slots.size() == agents_.size() && master_.groups() == std::ssize(slots);
  if (branches) regroup_twins(bounds);
  pool_.spend(20.0 * static_cast<double>(agents_.size()));

  const bool moved = start.prices != centre_ || !started_ || !unasked_.empty();
  unasked_.clear();
  bounds_.resize(slots.size());
  for (int k = 0; k < std::ssize(agents_); ++k) {
    const int slot = branches ? k : slot_of_[k];
    const int count = static_cast<int>(twins_in(slot).size());
    if (count == slots[slot].count && (count == 0 || bounds[k] == bounds_[slot])) continue;
    bounds_[slot] = bounds[k];
    if (!branches) continue;
    std::vector<Interval> weights;
    if (count > 0) {
      unasked_.push_back(slot);
      weights = pool_.channel().admit(agents_[k], bounds[k]);
      pool_.spend(500 + 30.0 * static_cast<double>(weights.size()));
      for (int ray = 0; ray < std::ssize(pool_.proposals(agents_[k])); ++ray) {
        if (pool_.proposals(agents_[k])[ray].ray) master_.add_ray(slot, ray);
      }
      has_rays_[slot] = 1;
      const bool pattern = !bounds[k].empty() && bounds[k][0].variable == BranchBound::kPattern;
      const bool fresh = slots[slot].count == 0 && !pattern;
      for (const int point : pool_.cheapest_points(
               agents_[k], start.prices, fresh ? pool_.limits() + 1 : kRestoredColumns, weights))
        master_.add_proposal(slot, point);
    }
    master_.admit(slot, count, weights);
  }
  if (moved || !branches) unasked_ = active_;
  centre_ = std::move(start.prices);
  reach_ = std::move(start.reach);
  started_ = false;
  value_ = bound_ = -kInfinity;
  pushes_ = 0;
}

// Returns whether any is new. With groups of several slots, all must have been asked.
bool ColumnGeneration::add_columns(std::span<const int> slots, const std::vector<Bid>& bids) {
  bool news = false;
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const int slot = slots[k];
    if (bids[k].ray >= 0 && master_.add_ray(slot, bids[k].ray)) news = true;
    const int agent = master_.slots()[slot].agent;
    if (std::exchange(has_rays_[slot], 1) != 0 || pool_.profile(agent).entries > 0) continue;
    const bool free = bounds_.empty() || bounds_[slot].empty();
    for (int ray = 0; ray < std::ssize(pool_.proposals(agent)); ++ray) {
      const Proposal& proposal = pool_.proposals(agent)[ray];
      if (proposal.ray && (free || bounds_[slot][0].variable < 0) && master_.add_ray(slot, ray))
        news = true;
    }
  }
  if (master_.groups() == std::ssize(master_.slots())) {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (bids[k].point >= 0 && master_.add_points(slots[k], {&bids[k].point, 1})) news = true;
    }
    return news;
  }
  std::vector<int> points;
  for (int group = 0; group < master_.groups(); ++group) {
    points.clear();
    for (int k = master_.first_of(group); k < master_.first_of(group + 1); ++k)
      points.push_back(bids[k].point);
    if (std::ranges::count(points, -1) == 0 && master_.add_points(group, points)) news = true;
  }
  return news;
}

// An answer from a search that was cut short makes the centre look better than it is, and no step
// could then leave it. Later points correct that.
void ColumnGeneration::revise_centre(std::span<const int> slots, const std::vector<Bid>& bids) {
  for (std::size_t k = 0; k < slots.size(); ++k) {
    Answer& known = answers_[slots[k]];
    if (bids[k].point < 0 || !(known.value - known.bound > 1e-9 * std::abs(known.value))) continue;
    const auto [agent, count] = master_.slots()[slots[k]];
    const double value = priced_cost(pool_.proposals(agent)[bids[k].point], centre_);
    if (value < known.value) value_ -= count * (std::exchange(known.value, value) - value);
  }
}

// The other slots' answers stand.
std::optional<ColumnGeneration::Round> ColumnGeneration::ask(const std::vector<double>& prices,
                                                             bool with_cost,
                                                             std::span<const int> slots,
                                                             std::vector<Answer>& answers) {
  std::vector<int> agents;
  std::vector<BranchBounds> bounds;
  for (const int slot : slots) {
    agents.push_back(master_.slots()[slot].agent);
    if (!bounds_.empty()) bounds.push_back(bounds_[slot]);
  }
  const std::vector<Bid>* bids =
      pool_.price({prices, with_cost, agents, bounds, {}, with_cost ? effort_ : Effort{}});
  if (!bids) return std::nullopt;
  Round round{.news = add_columns(slots, *bids)};
  if (started_ && with_cost) revise_centre(slots, *bids);
  round.alike = master_.groups() < std::ssize(slots) && are_alike(*bids);
  for (std::size_t k = 0; k < slots.size(); ++k)
    answers[slots[k]] = {(*bids)[k].bound, (*bids)[k].value};

  round.use = master_.ray_use();
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const auto [agent, count] = master_.slots()[slots[k]];
    if ((*bids)[k].point < 0 || !started_) continue;
    for (const auto [j, amount] : pool_.proposals(agent)[(*bids)[k].point].use)
      round.use[j] += count * amount;
  }

  Sum value;
  value.add(with_cost ? master_.remainder().cost : 0);
  add_limit_terms(master_.remainder(), prices, value);
  Sum bound = value;
  for (const int slot : active_) {
    const double count = master_.slots()[slot].count;
    const auto [least, found] = answers[slot];
    if (least == kInfinity) return Round{kInfinity, kInfinity, false};
    if (found == kInfinity) round.complete = false;
    std::isfinite(least) ? bound.add(count * least) : void(round.bound = -kInfinity);
    std::isfinite(found) ? value.add(count * found) : void(round.value = -kInfinity);
  }
  round.value += value.value();
  round.bound += bound.value() - 10 * bound.noise();
  return round;
}

// Agents that are all but twins give every group the same column, and the master then learns as
// slowly as with one group. A round in which each group has its own prices restores the variety.
void ColumnGeneration::scatter() {
  std::vector<int> agents;
  std::vector<std::vector<Term>> tolls;
  for (int group = 0; group < master_.groups(); ++group) {
    Random random(0, Purpose::kScatter, group, scatters_);
    std::vector<Term> own(centre_.size());
    for (int j = 0; j < pool_.limits(); ++j) own[j] = {j, random.uniform(-1, 1) * reach_[j]};
    for (int k = master_.first_of(group); k < master_.first_of(group + 1); ++k) {
      agents.push_back(master_.slots()[k].agent);
      tolls.push_back(own);
    }
  }
  ++scatters_;
  if (const std::vector<Bid>* bids = pool_.price({centre_, true, agents, bounds_, tolls, effort_}))
    add_columns(active_, *bids);
}

// Prices that minimize the excess over the limits, at which even the agents' best efforts fall
// short, prove that no plan exists.
bool ColumnGeneration::proves_infeasible() {
  const Start box = in_units(pool_, std::vector<double>(centre_.size()), 1);
  if (master_.solve({box.prices, box.reach, false}) != Simplex::Status::kOptimal ||
      master_.feasible()) {
    pushes_ = 0;
    return false;
  }
  const std::vector<double> proof = master_.prices();
  std::vector<Answer> answers(answers_.size());
  const std::optional<Round> round = ask(proof, false, active_, answers);
  return round && round->bound > pool_.leeway(proof);
}

std::optional<ColumnGeneration::End> ColumnGeneration::try_prices(const Goal& goal,
                                                                  const std::vector<double>& prices,
                                                                  std::span<const int> slots,
                                                                  Round& round) {
  std::vector<Answer> answers = answers_;
  std::optional<Round> answer = ask(prices, true, slots, answers);
  if (!answer) return End::kPaused;
  round = *std::move(answer);
  if (round.bound == kInfinity) return End::kInfeasible;
  if (!round.complete) return End::kStalled;
  if (round.value > value_ || value_ == -kInfinity) {
    centre_ = prices;
    value_ = round.value;
    answers_ = std::move(answers);
    unasked_.clear();
  }
  bound_ = std::max(bound_, round.bound);
  if (goal.global) pool_.raise_bound(bound_);
  if (bound_ > goal.ceiling || (goal.cut_off && pool_.closes(pool_.best_cost(), bound_)))
    return End::kCutOff;
  return std::nullopt;
}

// `kept` is the part of the master's promise that the step kept. After a gain, the binding sides of
// the box grow where the subgradient still points outward. After a loss the box shrinks, most where
// the step went too far.
void ColumnGeneration::adapt_box(const std::vector<double>& from, const Round& round, double kept) {
  const bool stuck = !round.news;
  const Remainder& sides = master_.remainder();
  pushes_ = (stuck || kept > kWellKept) && !master_.feasible() ? pushes_ + 1 : 0;
  for (int j = 0; j < pool_.limits(); ++j) {
    const double price = master_.prices()[j];
    const double side = side_in_play(sides, j, price, round.use[j]);
    const double slope = (price - from[j]) * (round.use[j] - side);
    if (master_.trades(j) && stuck) {
      reach_[j] *= kStuckGrowth;
    } else if (master_.trades(j) && slope > 0 && kept > 0) {
      reach_[j] *= kept > kWellKept ? kGrowth : kSlowGrowth;
    } else if (kept < 0 && std::isfinite(kept) && !stuck) {
      reach_[j] = std::max(kNarrowestBox * pool_.price_unit(j),
                           reach_[j] * (slope < 0 ? kShrink : kSlowShrink));
    }
  }
}

std::optional<ColumnGeneration::End> ColumnGeneration::step(const Goal& goal) {
  bool widest = false;
  for (int j = 0; j < pool_.limits(); ++j)
    widest = widest || reach_[j] > kWidestBox * pool_.price_unit(j);
  const double pause = std::min(goal.work, pool_.clock().next_turn);
  const Simplex::Status status =
      master_.solve({centre_, reach_}, std::max(1e6, pause - pool_.work()));
  if (status == Simplex::Status::kUnfinished) return std::nullopt;
  if (status == Simplex::Status::kUnbounded && !widest && pool_.limits() > 0) {
    // No price in the box makes up for some ray.
    for (double& reach : reach_) reach *= 4;
    return std::nullopt;
  }
  if (status == Simplex::Status::kUnbounded) return End::kUnbounded;
  if (status != Simplex::Status::kOptimal || widest) return End::kStalled;

  const double accuracy = std::max({goal.accuracy * pool_.allowance(master_.value()), goal.slack,
                                    goal.thorough ? 0 : kDoubtPart * doubt(),
                                    1e-12 * (std::abs(master_.value()) + pool_.cost_unit())});
  effort_.slack = kPricersShare * accuracy / static_cast<double>(agents_.size());
  const double before = value_;
  const double promised = master_.value() - before;
  if (master_.feasible() &&
      (master_.cost() - before <= accuracy || pool_.strengthen(bound_) >= master_.cost())) {
    return End::kConverged;
  }
  if (promised <= accuracy && master_.trades()) {  // Only the box is in the way.
    for (int j = 0; j < pool_.limits(); ++j) reach_[j] *= master_.trades(j) ? kStuckGrowth : 1;
    // On a curve, what is missing is a point on the other side, and a wide box would ask for one
    // absurdly far off.
    Round round;
    return pool_.is_curved() ? try_prices(goal, master_.prices(), active_, round) : std::nullopt;
  }
  Round round;
  const std::vector<double> from = centre_;
  if (const auto end = try_prices(goal, master_.prices(), active_, round)) return end;
  if (round.alike) scatter();
  if (!master_.trades() && !round.news) return End::kConverged;
  adapt_box(from, round, (round.value - before) / promised);
  if (pushes_ >= kPushesBeforeProof && proves_infeasible()) return End::kInfeasible;
  return std::nullopt;
}

ColumnGeneration::End ColumnGeneration::run(const Goal& goal) {
  effort_.thorough = goal.thorough;
  if (goal.thorough)
    effort_.slack = kPricersShare * goal.slack / static_cast<double>(agents_.size());
  if (!started_) {
    Round round;
    const auto end = try_prices(goal, std::vector(centre_), std::vector(unasked_), round);
    started_ = unasked_.empty();
    if (end) return *end;
  }
  for (int round = 0; round < goal.rounds; ++round) {
    if (pool_.done() || pool_.work() >= goal.work) return End::kPaused;
    if (const auto end = step(goal)) return *end;
  }
  return End::kStalled;
}

void ColumnGeneration::mixtures(std::vector<Mixture>& plan) const {
  std::vector<Mixture> means = master_.mixtures();
  for (const int slot : active_) {
    if (const std::span<const int> twins = twins_in(slot); twins.size() == 1) {
      plan[twins[0]] = std::move(means[slot]);
    } else {
      deal_to_twins(pool_, means[slot], twins, plan);
    }
  }
}

}  // namespace covey::fleet
