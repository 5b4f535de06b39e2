#include "solve/heuristics/best_response.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

constexpr double kFirstPenalty = 0.002;  // As a part of the price's scale.
constexpr double kGrowth = 0.05;         // In each sweep, of a broken limit's penalty...
constexpr double kCommonGrowth = 0.01;   // ...and of all.
constexpr std::size_t kMostWoken = 200;  // Of the agents that use a broken limit, in each sweep.
constexpr double kMostPenalty = 1e6;

class Responses {
 public:
  Responses(ColumnPool& pool, const Relaxation& start, Random& random)
      : pool_(pool),
        random_(random),
        prices_(start.prices),
        scales_(pool.price_scales(prices_)),
        penalties_(scales_),
        plan_(pool.agents()),
        use_(pool.limits()),
        users_(pool.limits()),
        due_(pool.agents(), 1) {
    for (double& penalty : penalties_) penalty *= kFirstPenalty * random.uniform(0.5, 1.5);
    for (const int agent : pool.everyone()) {
      for (const Profile::Use& use : pool.profile(agent).uses) users_[use.limit].push_back(agent);
      if (start.plan.empty() || start.plan[agent].empty()) continue;
      const auto weight = [&](Term part) {
        return pool.proposals(agent)[part.index].ray ? -1 : part.coefficient;
      };
      take(agent, std::ranges::max(start.plan[agent], {}, weight).index);
    }
  }

  bool run(const ResponseStyle& style) {
    std::vector<int> order = pool_.everyone();
    while (pool_.work() < style.until && !pool_.done()) {
      for (std::size_t k = order.size(); k > 1; --k)
        std::swap(order[k - 1],
                  order[static_cast<std::size_t>(random_.uniform() * static_cast<double>(k))]);
      for (const int agent : order) {
        if (std::exchange(due_[agent], 0) != 0 && !respond(agent, true)) return false;
      }
      if (!raise_penalties(style.pace)) return pool_.offer(plan_) && polish(order);
    }
    return false;
  }

 private:
  double excess(int limit, double use) const {
    const double over = std::max(pool_.whole().min[limit] - use, use - pool_.whole().max[limit]);
    return over > pool_.slack(limit) ? over : 0;
  }

  void take(int agent, int point) {
    pool_.add_use(agent, plan_[agent], -1, use_);
    plan_[agent] = {{point, 1}};
    pool_.add_use(agent, plan_[agent], 1, use_);
  }

  // What the limit adds to the cost at this use. Beyond the penalty, its price counts only the
  // part that is over or short.
  double burden(int limit, double use, bool priced) const {
    return (priced ? prices_[limit] * use : 0) + penalties_[limit] * excess(limit, use);
  }

  double burden(int agent, int point, bool priced) const {
    const Proposal& proposal = pool_.proposals(agent)[point];
    double sum = proposal.cost;
    for (const auto [j, amount] : proposal.use)
      sum += burden(j, use_[j] + amount, priced) - burden(j, use_[j], priced);
    return sum;
  }

  // The toll is the burden's slope across the agent's own lump, which is exact for an on/off use.
  bool respond(int agent, bool priced) {
    const int before = plan_[agent].empty() ? -1 : plan_[agent][0].index;
    pool_.add_use(agent, plan_[agent], -1, use_);
    std::vector<Term> tolls;
    for (const Profile::Use& use : pool_.profile(agent).uses) {
      const int j = use.limit;
      const double lump = use.step > 0 ? use.step : use.unit;
      const double from =
          use_[j] + std::max(use.range.lower, std::min(0.0, use.range.upper - lump));
      if (lump == 0) continue;
      const double toll = penalties_[j] * (excess(j, from + lump) - excess(j, from)) / lump -
                          (priced ? 0 : prices_[j]);
      if (toll != 0) tolls.push_back({j, toll});
    }
    pool_.spend(6.0 * static_cast<double>(pool_.profile(agent).uses.size()));
    const std::vector<Bid>* bids =
        pool_.price({prices_, true, {&agent, 1}, {}, {&tolls, 1}, {.thorough = false}});
    const int point = bids ? (*bids)[0].point : -1;
    if (point < 0) return false;
    const bool better = before < 0 || burden(agent, point, priced) < burden(agent, before, priced);
    plan_[agent].clear();
    take(agent, better ? point : before);
    return true;
  }

  // Returns whether any limit is broken.
  bool raise_penalties(double pace) {
    bool broken = false;
    for (int j = 0; j < pool_.limits(); ++j) {
      penalties_[j] =
          std::min(penalties_[j] * (1 + pace * kCommonGrowth), kMostPenalty * scales_[j]);
      if (excess(j, use_[j]) == 0) continue;
      broken = true;
      const double push = (use_[j] > pool_.whole().max[j] ? 1 : -1) * random_.uniform();
      prices_[j] = admissible_price(pool_.whole(), j, prices_[j] + push * penalties_[j]);
      penalties_[j] = std::min(penalties_[j] * (1 + pace * random_.uniform(0, 2 * kGrowth)),
                               kMostPenalty * scales_[j]);
      const std::size_t stride = 1 + users_[j].size() / kMostWoken;
      for (auto k = static_cast<std::size_t>(random_.uniform() * static_cast<double>(stride));
           k < users_[j].size(); k += stride)
        due_[users_[j][k]] = 1;
      pool_.spend(static_cast<double>(users_[j].size()));
    }
    pool_.spend(5.0 * pool_.limits() + 15.0 * pool_.agents());
    return broken;
  }

  // Prices leave room unused. Each agent may now take what fits.
  bool polish(const std::vector<int>& order) {
    for (int j = 0; j < pool_.limits(); ++j) penalties_[j] = 1e3 * scales_[j];
    if (std::ranges::all_of(order, [&](int agent) { return respond(agent, false); }) &&
        !raise_penalties(0))
      pool_.offer(plan_);
    return true;
  }

  ColumnPool& pool_;
  Random& random_;
  std::vector<double> prices_, scales_, penalties_;
  std::vector<Mixture> plan_;
  std::vector<double> use_;
  std::vector<std::vector<int>> users_;
  std::vector<std::uint8_t> due_;
};

}  // namespace

bool respond_in_turn(ColumnPool& pool, const Relaxation& start, const ResponseStyle& style,
                     Random& random) {
  return Responses(pool, start, random).run(style);
}

}  // namespace covey::fleet
