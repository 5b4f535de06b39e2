#include "solve/heuristics/best_response.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/heuristics/responses.h"

namespace covey::fleet {
namespace {

constexpr double kFirstPenalty = 0.002;  // As a part of the price's scale.
constexpr double kGrowth = 0.05;         // In each sweep, of a broken limit's penalty...
constexpr double kCommonGrowth = 0.01;   // ...and of all.
constexpr std::size_t kMostWoken = 200;  // Of the agents that use a broken limit, in each sweep.
constexpr double kMostPenalty = 1e6;

// Each agent's heaviest point.
std::vector<Mixture> round_start(const ColumnPool& pool, const std::vector<Mixture>& start) {
  std::vector<Mixture> plan(pool.agents());
  for (int agent = 0; agent < std::ssize(start); ++agent) {
    const auto weight = [&](Term part) {
      return pool.proposals(agent)[part.index].ray ? -1 : part.coefficient;
    };
    if (!start[agent].empty())
      plan[agent] = {{std::ranges::max(start[agent], {}, weight).index, 1}};
  }
  return plan;
}

class Penalties final : public Burden {
 public:
  Penalties(ColumnPool& pool, const Relaxation& start, Random& random)
      : pool_(pool),
        random_(random),
        prices_(start.prices),
        scales_(pool.price_scales(prices_)),
        penalties_(scales_),
        responses_(pool, round_start(pool, start.plan)),
        users_(pool.list_users()),
        due_(pool.agents(), 1) {
    for (double& penalty : penalties_) penalty *= kFirstPenalty * random.uniform(0.5, 1.5);
  }

  bool run(const ResponseStyle& style) {
    while (pool_.work() < style.until && !pool_.done()) {
      const std::span<const int> order = responses_.shuffled(random_);
      for (const int agent : order) {
        if (std::exchange(due_[agent], 0) != 0 && !responses_.respond(agent, *this)) return false;
      }
      if (!raise_penalties(style.pace)) return pool_.offer(responses_.plan()) && polish(order);
    }
    return false;
  }

  double at(int limit, double use) const override {
    return prices_[limit] * use + penalties_[limit] * excess_over(pool_, limit, use);
  }

 private:
  // Returns whether any limit is broken.
  bool raise_penalties(double pace) {
    bool broken = false;
    for (int j = 0; j < pool_.limits(); ++j) {
      penalties_[j] =
          std::min(penalties_[j] * (1 + pace * kCommonGrowth), kMostPenalty * scales_[j]);
      const double use = responses_.use()[j];
      if (excess_over(pool_, j, use) == 0) continue;
      broken = true;
      const double push = (use > pool_.whole().max[j] ? 1 : -1) * random_.uniform();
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
  bool polish(std::span<const int> order) {
    std::ranges::fill(prices_, 0);
    for (int j = 0; j < pool_.limits(); ++j) penalties_[j] = 1e3 * scales_[j];
    if (std::ranges::all_of(order, [&](int agent) { return responses_.respond(agent, *this); }) &&
        !raise_penalties(0))
      pool_.offer(responses_.plan());
    return true;
  }

  ColumnPool& pool_;
  Random& random_;
  std::vector<double> prices_, scales_, penalties_;
  Responses responses_;
  std::vector<std::vector<int>> users_;
  std::vector<std::uint8_t> due_;
};

}  // namespace

bool respond_in_turn(ColumnPool& pool, const Relaxation& start, const ResponseStyle& style,
                     Random& random) {
  return Penalties(pool, start, random).run(style);
}

}  // namespace covey::fleet
