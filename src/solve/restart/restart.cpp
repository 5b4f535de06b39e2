#include "solve/restart/restart.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "solve/heuristics/repair.h"
#include "solve/relaxation/relaxation.h"

namespace covey::fleet {
namespace {

constexpr std::size_t kKeptColumns = 6;  // For each agent: as many as a master starts with.
// A larger fleet's master takes no single columns, and its relaxation rounds well by itself.
constexpr int kAgentsPerLimit = 12;
// New prices come from a sample with this part of the agents, and at least so many. They are found
// to this part of the gap allowed. A second attempt has a sample that is so many times as large.
constexpr double kSample = 0.1;
constexpr double kLeastSample = 20;
constexpr double kSampleAccuracy = 0.05;
constexpr double kSampleGrowth = 2.5;
constexpr int kAttempts = 2;
constexpr double kHopeless = 5;  // There is none after a gap of so many times that allowed.
// Reallocation needs many agents to make up for each other. It asks each twin apart.
constexpr int kLeastKinds = 12;
constexpr int kMostTwins = 3;  // Of a kind, in the mean.

bool is_mostly_continuous(const Profile& profile) {
  return !profile.rigid && profile.entries > 0 && 4 * profile.integers < profile.variables;
}

// The cheapest at these prices. Where there are integers, each has other values of those.
std::vector<int> choose_columns(const ColumnPool& pool, int agent, std::span<const double> prices) {
  const std::vector<Proposal>& proposals = pool.proposals(agent);
  const auto pattern = [&](int proposal) { return proposals[proposal].pattern; };
  std::vector<int> chosen;
  for (const int point : pool.cheapest_points(agent, prices, proposals.size())) {
    if (pool.profile(agent).integers == 0 ||
        std::ranges::count(chosen, pattern(point), pattern) == 0)
      chosen.push_back(point);
    if (chosen.size() == kKeptColumns) break;
  }
  return chosen;
}

// Seeks the best plan with the old one's integers. An agent whose point no longer holds takes its
// answer to the prices instead.
void keep_integers(ColumnPool& pool, std::vector<double> prices, std::vector<Mixture> plan) {
  std::vector<int> lost = pool.everyone();
  std::erase_if(lost, [&](int agent) { return !plan[agent].empty(); });
  if (2 * std::ssize(lost) > pool.agents()) return;
  const std::vector<Bid>* bids =
      pool.price({.prices = prices, .agents = lost, .effort = {.thorough = false}});
  if (bids == nullptr || std::ranges::count(*bids, -1, &Bid::point) > 0) return;
  for (std::size_t k = 0; k < lost.size(); ++k) plan[lost[k]] = {{(*bids)[k].point, 1}};
  settle(pool, prices, pool.everyone(), plan);
}

}  // namespace

Restart::Restart(Memory& memory, const Fleet& fleet, const SolveOptions& options, AgentPool& agents,
                 ColumnPool& pool)
    : memory_(memory),
      fleet_(fleet),
      options_(options),
      agents_(agents),
      pool_(pool),
      setting_{memory.horizon_, keys_of(fleet.limits)} {
  memory.match_agents(fleet);
  restarted_.reserve(fleet.agents.size());
  for (const int agent : pool.everyone()) {
    AgentMemory& own = *memory.agents_[agent];
    Member& member = agents.member(agent);
    const bool given = agent < std::ssize(options.plan);
    member.restarted = &restarted_.emplace_back(fleet.agents[agent].model, own, setting_,
                                                given ? &options.plan[agent] : nullptr);
    if (pool.kind(agent) != agent) continue;
    kinds_.push_back(agent);
    Bidder& bidder = member.bidder();
    bidder.borrow(own.pricer.lend(bidder.program(), bidder.options().pricing));
  }
}

// Twins share their proposals, and so go in turn.
template <class Call>
std::vector<Position> Restart::ask_positions(std::span<const int> agents,
                                             std::vector<typename Call::Own> own) {
  std::vector<std::vector<std::size_t>> turns;
  std::unordered_map<int, std::size_t> asked;
  for (std::size_t k = 0; k < agents.size(); ++k) {
    const std::size_t turn = pool_.twins(agents[k]) > 1 ? asked[pool_.kind(agents[k])]++ : 0;
    if (turn == turns.size()) turns.emplace_back();
    turns[turn].push_back(k);
  }
  std::vector<Position> positions(agents.size());
  for (const std::vector<std::size_t>& turn : turns) {
    std::vector<int> targets;
    std::vector<typename Call::Own> theirs;
    for (const std::size_t k : turn) {
      targets.push_back(agents[k]);
      if (!own.empty()) theirs.push_back(std::move(own[k]));
    }
    for (std::size_t t = 0; Position& position : agents_.ask(Call{}, targets, std::move(theirs))) {
      pool_.file(targets[t], position.learned.fresh);
      pool_.spend(position.work);
      positions[turn[t++]] = std::move(position);
    }
  }
  return positions;
}

std::vector<double> Restart::first_prices() const {
  std::vector<double> prices = options_.prices;
  if (prices.empty() && !memory_.prices_.empty()) {
    const std::vector<int> positions = memory_.limits_.match(setting_.limits, setting_.horizon);
    if (std::ranges::count(positions, -1) == std::ssize(positions)) return {};
    for (const int j : positions) prices.push_back(j < 0 ? 0 : memory_.prices_[j]);
  }
  for (int j = 0; j < std::ssize(prices); ++j)
    prices[j] = admissible_price(pool_.whole(), j, prices[j]);
  return prices;
}

bool Restart::is_large() const { return std::ssize(kinds_) > kAgentsPerLimit * pool_.limits(); }

// Those are the fleets that column generation is slow for, and whose relaxation is close.
bool Restart::suits_reallocation() const {
  double balance = 0;
  for (const int agent : kinds_) {
    const Profile& profile = pool_.profile(agent);
    balance += is_mostly_continuous(profile) ? profile.entries : -profile.entries;
  }
  const auto is_linear = [](const Agent& agent) { return agent.model.products.empty(); };
  return balance > 0 && pool_.is_smooth() && std::ssize(kinds_) >= kLeastKinds &&
         pool_.agents() <= kMostTwins * std::ssize(kinds_) &&
         std::ranges::all_of(fleet_.agents, is_linear);
}

// The sample keeps its own use of each limit and gets its part of what is left. So it need not be
// typical of the fleet's use, but only of how that changes.
void Restart::reallocate(Reallocation& plan, NewtonChannel& blocks, std::vector<double>& prices) {
  Random random(static_cast<std::uint64_t>(setting_.horizon.first), Purpose::kSample);
  double part = std::max(kSample, kLeastSample / static_cast<double>(kinds_.size()));
  double best = -kInfinity;
  for (int attempt = 0; attempt < kAttempts && !pool_.done(); ++attempt, part *= kSampleGrowth) {
    if (attempt > 0 && part > 1) return;
    const std::vector<int> sample = plan.sample(part, random);
    std::vector<double> trial =
        price_part(pool_, blocks, sample, plan.part_for(sample), kSampleAccuracy);
    if (trial.empty() && (attempt > 0 || prices.empty())) return;
    if (trial.empty()) trial = prices;
    const double bound = prove_bound(trial);
    if (bound > best || prices.empty()) prices = std::move(trial);
    best = std::max(best, bound);
    if (pool_.done()) return;
    plan.sweep(prices);
    if (!pool_.has_plan() || pool_.best_cost() - best > kHopeless * pool_.allowance(best)) return;
  }
}

// The Lagrangian at these prices. The relaxations of most agents start from their last bases.
double Restart::prove_bound(const std::vector<double>& prices) {
  std::vector<int> relaxed;
  std::vector<int> others;
  for (const int agent : kinds_)
    (is_mostly_continuous(pool_.profile(agent)) ? relaxed : others).push_back(agent);
  const std::vector<Bid>* answers =
      pool_.price({.prices = prices, .agents = others, .effort = {.thorough = false}});
  if (!answers) return -kInfinity;
  Sum bound;
  add_limit_terms(pool_.whole(), prices, bound);
  const auto add = [&](std::span<const int> agents, const std::vector<Bid>& bids) {
    for (std::size_t k = 0; k < bids.size(); ++k) {
      pool_.spend(bids[k].work);
      if (!std::isfinite(bids[k].bound)) return false;
      bound.add(pool_.twins(agents[k]) * bids[k].bound);
    }
    return true;
  };
  if (!add(others, *answers) || !add(relaxed, agents_.ask(call::Relax{prices}, relaxed)))
    return -kInfinity;
  pool_.raise_bound(bound.value() - 10 * bound.noise());
  return bound.value();
}

std::vector<double> Restart::run(NewtonChannel& blocks) {
  std::vector<double> prices = first_prices();
  if (!memory_.has_plan_ && options_.plan.empty()) return prices;
  pool_.channel().report_phase("restart");
  if (memory_.result_ && memory_.result_->summary.bound)  // The fleet is the same.
    pool_.raise_bound(agents_.sign() * *memory_.result_->summary.bound);
  std::vector<Position> positions = ask_positions<call::Recall>(pool_.everyone());
  std::vector<Mixture> old(positions.size());
  std::ranges::transform(positions, old.begin(), [](auto& own) { return own.learned.mixture; });
  Reallocation plan(pool_, std::move(positions),
                    [this](std::span<const int> agents, auto allocations) {
                      return ask_positions<call::Allocate>(agents, std::move(allocations));
                    });
  plan.offer();
  if (options_.method != SolveMethod::kDefault) return prices;
  if (suits_reallocation()) {
    reallocate(plan, blocks, prices);
  } else if (pool_.is_smooth() && !prices.empty() && !is_large() && !pool_.done()) {
    keep_integers(pool_, prices, std::move(old));
  }
  return prices;
}

void Restart::remember(const std::vector<double>& prices) {
  memory_.has_plan_ = memory_.has_plan_ || pool_.has_plan();
  std::vector<std::vector<int>> columns(pool_.agents());
  if (!prices.empty()) {
    memory_.limits_ = {setting_.limits, setting_.horizon.first};
    memory_.prices_ = prices;
    if (!is_large()) {
      for (const int agent : kinds_) {
        if (pool_.profile(agent).entries > 0) columns[agent] = choose_columns(pool_, agent, prices);
      }
    }
  }
  agents_.ask_all(call::Remember{}, std::move(columns));
}

}  // namespace covey::fleet
