#include "solve/heuristics/swaps.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/heuristics/slack.h"

namespace covey::fleet {
namespace {

constexpr std::size_t kMovesPerAgent = 12;
constexpr std::size_t kMostPaired = 1500;

class Swaps {
 public:
  Swaps(ColumnPool& pool, std::span<const double> prices, std::span<const int> agents,
        double stiffness, std::vector<Mixture>& plan)
      : pool_(pool),
        prices_(prices),
        agents_(agents),
        soft_(stiffness > 0),
        plan_(plan),
        room_(pool, prices, stiffness, pool.remainder(plan, {})),
        cost_(room_.first_cost()),
        weights_(pool.limits(), 1),
        dense_(pool.limits()) {
    for (int j = 0; j < pool.limits(); ++j) cost_ += room_.strain(j);
    for (const int agent : agents) add_moves(agent);
    pool.spend(static_cast<double>(moves_.size()) * (100 + 2 * pool.limits()));
  }

  // Takes the move that loses least for each unit of excess that it removes. Where none removes
  // any, the limits still passed gain weight, until passing others instead is an improvement.
  bool repair() {
    for (int stalls = 0; stalls < 60 && !pool_.channel().stopped();) {
      bool feasible = true;
      for (int j = 0; j < pool_.limits(); ++j) feasible = feasible && room_.excess(j) == 0;
      if (feasible) return true;
      if (const Move* best = best_relief()) {
        apply(*best);
        continue;
      }
      for (int j = 0; j < pool_.limits(); ++j) weights_[j] *= room_.excess(j) > 0 ? 1.5 : 1;
      if (++stalls % 4 == 0) ask_for_moves(1, 0.02);
    }
    return false;
  }

  void improve() {
    std::ranges::fill(weights_, 1);
    for (bool asked = false; !good_enough() && !pool_.channel().stopped();) {
      if (take_single_moves() || take_pairs()) {
        asked = false;
      } else if (std::exchange(asked, true)) {
        return;
      } else {
        ask_for_moves(0, 1);
        ask_for_moves(1, 1);
      }
    }
  }

 private:
  struct Move {
    int agent = 0;
    int proposal = 0;
    double cost = 0;  // Changes: in cost, in priced cost, and in use.
    double loss = 0;
    std::vector<Term> use{};
  };
  using Moves = std::vector<const Move*>;

  auto moves_of(int agent) { return std::ranges::equal_range(moves_, agent, {}, &Move::agent); }

  void add_moves(int agent) {
    for (const int proposal : pool_.cheapest_points(agent, prices_, kMovesPerAgent)) {
      describe(moves_.emplace_back(agent, proposal));
    }
  }

  // Quotes each agent its own prices: `base` times the common ones, and a toll wherever the others
  // leave it no room for what it has been seen to use. Its answer becomes a move.
  void ask_for_moves(double base, double toll) {
    std::vector<double> quotes;
    for (const int agent : agents_) {
      std::vector<double> most(prices_.size());
      std::vector<double> least(prices_.size());
      for (const Move& move : moves_of(agent)) {
        for (const auto [j, amount] : move.use) {
          most[j] = std::max(most[j], amount);
          least[j] = std::min(least[j], amount);
        }
      }
      for (int j = 0; j < pool_.limits(); ++j) {
        const int push =
            static_cast<int>(most[j] > room_.max(j)) - static_cast<int>(least[j] < room_.min(j));
        const double hard = base * prices_[j] + push * toll * weights_[j] * pool_.price_unit(j);
        quotes.push_back(room_.is_soft(j) ? room_.price(j) : hard);
      }
    }
    const std::vector<Bid>* bids =
        pool_.price({.prices = quotes, .agents = agents_, .effort = {.thorough = false}});
    if (!bids) return;
    std::vector<Move> fresh;
    for (std::size_t k = 0; k < agents_.size(); ++k) {
      const int point = (*bids)[k].point;
      if (point < 0 || std::ranges::count(moves_of(agents_[k]), point, &Move::proposal) > 0)
        continue;
      describe(fresh.emplace_back(agents_[k], point));
    }
    const auto added = moves_.insert(moves_.end(), fresh.begin(), fresh.end());
    std::ranges::inplace_merge(moves_, added, {}, &Move::agent);
  }

  void describe(Move& move) {
    const Proposal& proposal = pool_.proposals(move.agent)[move.proposal];
    move.cost = proposal.cost + pool_.add_use(move.agent, plan_[move.agent], -1, dense_);
    for (const auto [limit, amount] : proposal.use) dense_[limit] += amount;
    move.loss = move.cost;
    move.use.clear();
    for (int j = 0; j < pool_.limits(); ++j) {
      if (dense_[j] == 0) continue;
      move.loss += prices_[j] * dense_[j];
      move.use.push_back({j, std::exchange(dense_[j], 0)});
    }
  }

  // With the strain that it adds to the soft limits as they stand.
  double full_cost(const Move& move) const {
    double cost = move.cost;
    if (!soft_) return cost;
    for (const auto [j, amount] : move.use) cost += room_.strain(j, amount) - room_.strain(j);
    return cost;
  }

  void apply(const Move& move) {
    cost_ += full_cost(move);
    room_.take(move.use, 1);
    const int agent = move.agent;
    plan_[agent] = {{move.proposal, 1}};
    for (Move& other : moves_of(agent)) describe(other);
  }

  const Move* best_relief() {
    pool_.spend(20.0 * static_cast<double>(moves_.size()));
    const Move* best = nullptr;
    double least = kInfinity;
    for (const Move& move : moves_) {
      double removed = 0;
      for (const auto [j, amount] : move.use) {
        removed += weights_[j] * (room_.excess(j) - room_.excess(j, amount)) / pool_.use_unit(j);
      }
      if (removed <= 1e-9) continue;
      const double ratio = (std::max(0.0, move.loss) + 1e-6 * pool_.cost_unit()) / removed;
      if (ratio < least) best = &move;
      least = std::min(least, ratio);
    }
    return best;
  }

  bool fits(const Move& move) const {
    return std::ranges::all_of(move.use,
                               [&](Term t) { return room_.excess(t.index, t.coefficient) == 0; });
  }

  // With soft limits the cost is only an estimate, and making up for them may add to it.
  bool good_enough() const {
    return pool_.closes(cost_ + (soft_ ? pool_.allowance(cost_) / 2 : 0), pool_.bound());
  }

  // A change in cost must be below this to count as a saving.
  double saving() const { return -1e-7 * pool_.cost_unit(); }

  bool take_single_moves() {
    for (bool any = false;; any = true) {
      pool_.spend(10.0 * static_cast<double>(moves_.size()));
      const Move* best = nullptr;
      double least = saving();
      for (const Move& move : moves_) {
        if ((!soft_ && move.cost >= least) || !fits(move) || full_cost(move) >= least) continue;
        least = full_cost(move);
        best = &move;
      }
      if (!best) return any;
      apply(*best);
    }
  }

  // A move that saves but does not fit, with the best one that makes room for it.
  bool take_pairs() {
    Moves cheap;
    for (const Move& move : moves_) {
      if (!move.use.empty()) cheap.push_back(&move);
    }
    std::ranges::stable_sort(cheap, {}, &Move::loss);
    cheap.resize(std::min(cheap.size(), kMostPaired));
    // For each limit, the moves that lower its use, then those that raise it.
    std::vector<Moves> touching(2 * prices_.size());
    for (const Move* move : cheap) {
      for (const auto [j, amount] : move->use)
        touching[2 * j + (amount > 0 ? 1 : 0)].push_back(move);
    }
    bool any = false;
    for (const Move* first : cheap) {
      const Move* second = full_cost(*first) < saving() ? best_partner(*first, touching) : nullptr;
      if (!second) continue;
      apply(*first);
      apply(*second);
      any = true;
      if (good_enough()) break;
    }
    return any;
  }

  const Move* best_partner(const Move& first, const std::vector<Moves>& touching) {
    std::vector<int> passed;
    for (const auto [j, amount] : first.use) {
      if (room_.excess(j, amount) > 0) passed.push_back(j);
    }
    if (passed.empty()) return nullptr;
    double least = saving() - full_cost(first);
    room_.take(first.use, 1);
    const Moves& partners = touching[2 * passed[0] + (room_.max(passed[0]) < 0 ? 0 : 1)];
    pool_.spend(10.0 * static_cast<double>(partners.size()));
    const Move* best = nullptr;
    for (const Move* second : partners) {
      if (second->agent == first.agent || (!soft_ && second->cost >= least) || !fits(*second))
        continue;
      const auto mended = [&](int j) {
        return std::ranges::count(second->use, j, &Term::index) > 0;
      };
      if (!std::ranges::all_of(passed, mended) || full_cost(*second) >= least) continue;
      least = full_cost(*second);
      best = second;
    }
    room_.take(first.use, -1);
    return best;
  }

  ColumnPool& pool_;
  std::span<const double> prices_;
  std::span<const int> agents_;
  bool soft_;
  std::vector<Mixture>& plan_;
  Slack room_;
  double cost_;
  std::vector<Move> moves_;  // By agent.
  std::vector<double> weights_;
  std::vector<double> dense_;  // All zero between uses.
};

}  // namespace

bool repair_by_swaps(ColumnPool& pool, std::span<const double> prices, std::span<const int> agents,
                     double stiffness, std::vector<Mixture>& plan) {
  Swaps swaps(pool, prices, agents, stiffness, plan);
  if (!swaps.repair()) return false;
  swaps.improve();
  return true;
}

}  // namespace covey::fleet
