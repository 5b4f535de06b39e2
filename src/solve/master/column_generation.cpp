#include "solve/master/column_generation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/random.h"

namespace covey::fleet {
namespace {

constexpr double kWidestBox = 1e10;
constexpr double kNarrowestBox = 1e-5;

// Whether a sample of the bids suggests that the fleet holds only a few kinds of agent.
bool are_alike(const std::vector<Bid>& bids) {
  constexpr std::size_t kSample = 32;
  if (bids.size() < kSample) return false;
  std::array<double, kSample> bounds{};
  for (std::size_t k = 0; k < kSample; ++k) bounds[k] = bids[k * bids.size() / kSample].bound;
  std::ranges::sort(bounds);
  const auto zero = std::ranges::count(bounds, 0.0);  // Idle agents are alike only for now.
  return zero < 8 && std::ranges::unique(bounds).begin() - bounds.begin() <= 8;
}

}  // namespace

ColumnGeneration::ColumnGeneration(ColumnPool& pool, std::vector<int> agents, int groups,
                                   Remainder remainder, std::vector<double> prices, double reach)
    : pool_(pool),
      agents_(std::move(agents)),
      remainder_(std::move(remainder)),
      master_(pool, agents_, groups, remainder_),
      centre_(std::move(prices)),
      reach_(centre_.size(), reach) {}

void ColumnGeneration::restrict(const std::vector<std::vector<BranchBound>>& cuts,
                                std::vector<double> prices, double reach) {
  cuts_.resize(agents_.size());
  for (int k = 0; k < std::ssize(agents_); ++k) {
    if (cuts[k] == cuts_[k]) continue;
    cuts_[k] = cuts[k];
    if (master_.has_columns()) master_.admit(k, pool_.channel().admitted(agents_[k], cuts_[k]));
  }
  centre_ = std::move(prices);
  std::ranges::fill(reach_, reach);
  started_ = false;
  value_ = bound_ = -kInfinity;
  pushes_ = 0;
  empty_agent_ = -1;
}

// Returns whether any is new.
bool ColumnGeneration::add_columns(const std::vector<Bid>& bids) {
  bool news = false;
  std::vector<int> points;
  for (int group = 0; group < master_.groups(); ++group) {
    points.clear();
    for (int k = master_.first_of(group); k < master_.first_of(group + 1); ++k) {
      if (bids[k].ray >= 0 && master_.add_ray(k, bids[k].ray)) news = true;
      points.push_back(bids[k].point);
    }
    if (std::ranges::count(points, -1) == 0 && master_.add_points(group, points)) news = true;
  }
  return news;
}

std::optional<ColumnGeneration::Round> ColumnGeneration::ask(const std::vector<double>& prices,
                                                             bool with_cost) {
  const std::vector<Bid>* bids = pool_.price({prices, with_cost, agents_, cuts_});
  if (!bids) return std::nullopt;
  Sum value;
  value.add(with_cost ? remainder_.cost : 0);
  add_limit_terms(remainder_, prices, value);
  Sum bound = value;
  Round round{.news = add_columns(*bids)};
  for (std::size_t k = 0; k < bids->size(); ++k) {
    const Bid& bid = (*bids)[k];
    if (bid.bound == kInfinity && empty_agent_ < 0) empty_agent_ = agents_[k];
    if (std::isfinite(bid.bound)) {
      bound.add(bid.bound);
    } else {
      round.bound = -kInfinity;
    }
    if (bid.ray >= 0) round.value = -kInfinity;
    if (bid.point >= 0) {
      value.add(priced_cost(pool_.proposals(agents_[k])[bid.point], prices));
    } else {
      round.complete = false;
    }
  }
  round.alike = are_alike(*bids);
  round.value += value.value();
  round.bound += bound.value() - bound.noise();
  return round;
}

// Identical agents give every group the same column, and the master then learns as slowly as with
// one group. A round in which each group has prices of its own, from the box, restores the variety.
void ColumnGeneration::scatter() {
  std::vector<double> prices;
  std::vector<double> own(centre_.size());
  for (int group = 0; group < master_.groups(); ++group) {
    Random random(0, Purpose::kScatter, group, pool_.rounds());
    for (int j = 0; j < pool_.limits(); ++j) {
      own[j] = centre_[j] + random.uniform(-1, 1) * reach_[j] * pool_.price_unit(j);
    }
    for (int k = master_.first_of(group); k < master_.first_of(group + 1); ++k) {
      prices.insert(prices.end(), own.begin(), own.end());
    }
  }
  if (const std::vector<Bid>* bids = pool_.price({prices, true, agents_, cuts_}))
    add_columns(*bids);
}

LinearProgram::Status ColumnGeneration::solve_master(const std::vector<double>& centre,
                                                     const std::vector<double>& reach,
                                                     bool with_cost) {
  std::vector<double> lowest(centre.size());
  std::vector<double> highest(centre.size());
  for (int j = 0; j < pool_.limits(); ++j) {
    lowest[j] = centre[j] - reach[j] * pool_.price_unit(j);
    highest[j] = centre[j] + reach[j] * pool_.price_unit(j);
  }
  const LinearProgram::Status status = master_.solve(lowest, highest, with_cost);
  pool_.spend(master_.work());
  return status;
}

// Prices that minimize the excess over the limits, at which even the agents' best efforts fall
// short, prove that no plan exists.
bool ColumnGeneration::proves_infeasible() {
  const std::size_t limits = centre_.size();
  if (solve_master(std::vector<double>(limits, 0), std::vector<double>(limits, 1), false) !=
          LinearProgram::Status::kOptimal ||
      master_.feasible()) {
    pushes_ = 0;
    return false;
  }
  const std::vector<double> proof = master_.prices();
  double margin = 0;
  for (int j = 0; j < pool_.limits(); ++j) margin += std::abs(proof[j]) * pool_.slack(j) / 2;
  const std::optional<Round> round = ask(proof, false);
  return round && round->bound > margin;
}

std::optional<ColumnGeneration::End> ColumnGeneration::try_prices(const Goal& goal,
                                                                  const std::vector<double>& prices,
                                                                  Round& round) {
  const std::optional<Round> answer = ask(prices, true);
  if (!answer) return End::kStopped;
  if (empty_agent_ >= 0) return End::kInfeasible;
  round = *answer;
  bound_ = std::max(bound_, round.bound);
  if (goal.global) pool_.raise_bound(bound_);
  if (goal.cut_off && pool_.closes(pool_.best_cost(), bound_)) return End::kCutOff;
  if (!round.complete) return pool_.channel().stopped() ? End::kStopped : End::kStalled;
  if (round.value > value_ || value_ == -kInfinity) {
    centre_ = prices;
    value_ = round.value;
  }
  return std::nullopt;
}

void ColumnGeneration::adapt_box(double promised, double gained, bool stuck) {
  const bool grow = stuck || gained >= 0.5 * promised;
  pushes_ = grow && !master_.feasible() ? pushes_ + 1 : 0;
  for (int j = 0; j < pool_.limits(); ++j) {
    if (grow && master_.trades(j)) {
      reach_[j] *= stuck ? 4 : 2;
    } else if (!grow && gained < 0 && std::isfinite(gained)) {
      reach_[j] = std::max(kNarrowestBox, reach_[j] * (gained < -promised ? 0.5 : 0.8));
    }
  }
}

std::optional<ColumnGeneration::End> ColumnGeneration::step(const Goal& goal) {
  const bool widest = std::ranges::any_of(reach_, [](double r) { return r > kWidestBox; });
  const LinearProgram::Status status = solve_master(centre_, reach_, true);
  if (status == LinearProgram::Status::kUnbounded && !widest) {
    // No price in the box makes up for some ray.
    for (double& reach : reach_) reach *= 4;
    return std::nullopt;
  }
  if (status == LinearProgram::Status::kUnbounded) return End::kUnbounded;
  if (status != LinearProgram::Status::kOptimal || widest) return End::kStalled;

  const double accuracy = std::max(goal.accuracy * pool_.allowance(master_.value()),
                                   1e-11 * (std::abs(master_.value()) + pool_.cost_unit()));
  const double before = value_;
  const double promised = master_.value() - before;
  if (master_.feasible() &&
      (master_.cost() - before <= accuracy || pool_.strengthen(bound_) >= master_.cost())) {
    return End::kConverged;
  }
  Round round;
  if (const auto end = try_prices(goal, master_.prices(), round)) return end;
  if (round.alike) scatter();
  if (!master_.trades() && !round.news) return End::kConverged;
  adapt_box(promised, round.value - before, promised <= accuracy || !round.news);
  if (pushes_ >= 6 && proves_infeasible()) return End::kInfeasible;
  return std::nullopt;
}

ColumnGeneration::End ColumnGeneration::run(const Goal& goal) {
  if (!std::exchange(started_, true)) {
    Round round;
    if (const auto end = try_prices(goal, std::vector(centre_), round)) return *end;
  }
  for (int round = 0; round < goal.rounds && pool_.work() < goal.work; ++round) {
    if (const auto end = step(goal)) return *end;
  }
  // Leaves the master with a mixture, though not the best.
  solve_master(centre_, reach_, true);
  return End::kStalled;
}

}  // namespace covey::fleet
