// The method of multipliers, with one agent moving at a time. A limit of the trunk has the price
//
//   π + ρ (use − side),
//
// whose slope ρ starts so gentle that all agents feel about the same price, and then grows until
// single agents close what is left. The other limits are walls.
#include "solve/heuristics/balance.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "solve/heuristics/responses.h"

namespace covey::fleet {
namespace {

// As parts of a price's scale: what it rises by at first if every agent adds a lump...
constexpr double kFirstSlope = 0.3;
// ...and the most that one lump may ever move it.
constexpr double kLastSlope = 0.01;
constexpr double kGrowth = 2;  // In each sweep, of the slope and then of the fine on an excess.
constexpr double kWall = 1e3;
constexpr int kMostSweeps = 60;

class Balance final : public Burden {
 public:
  Balance(ColumnPool& pool, std::span<const int> trunk, std::vector<double> prices)
      : pool_(pool),
        trunk_(trunk),
        prices_(std::move(prices)),
        scales_(pool.price_scales(prices_)),
        slopes_(pool.limits()),
        fines_(scales_) {
    for (double& fine : fines_) fine *= kWall;
    for (const int j : trunk) {
      slopes_[j] = kFirstSlope * scales_[j] / pool.use_unit(j) / pool.agents();
      fines_[j] = 0;
    }
  }

  std::vector<double> run(std::vector<Mixture> plan) {
    Responses responses(pool_, std::move(plan));
    Random random(0, Purpose::kSample, 3);
    std::vector<double> found = prices_;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      for (const int agent : responses.shuffled(random)) {
        if (!responses.respond(agent, *this)) return found;
      }
      const bool gentle = raise_slopes(responses.use());
      if (gentle) found = prices_;
      if (!gentle && !raise_fines(responses.use())) break;
    }
    pool_.offer(responses.plan());
    return found;
  }

  double at(int limit, double use) const override {
    const double fine = fines_[limit] * excess_over(pool_, limit, use);
    if (slopes_[limit] == 0) return fine;
    const double price = price_at(limit, use);
    return fine + price * price / (2 * slopes_[limit]);
  }

 private:
  double price_at(int limit, double use) const {
    const double shifted = use + prices_[limit] / slopes_[limit];
    const Remainder& sides = pool_.whole();
    return slopes_[limit] * (shifted - std::clamp(shifted, sides.min[limit], sides.max[limit]));
  }

  // False once they are all at their steepest.
  bool raise_slopes(std::span<const double> use) {
    bool raised = false;
    for (const int j : trunk_) {
      if (slopes_[j] * pool_.use_unit(j) >= kLastSlope * scales_[j]) continue;
      prices_[j] = price_at(j, use[j]);
      slopes_[j] *= kGrowth;
      raised = true;
    }
    return raised;
  }

  // False if no limit is passed.
  bool raise_fines(std::span<const double> use) {
    bool passed = false;
    for (const int j : trunk_) {
      if (excess_over(pool_, j, use[j]) == 0) continue;
      fines_[j] = std::min(kWall * scales_[j], kGrowth * fines_[j] + kLastSlope * scales_[j]);
      passed = true;
    }
    return passed;
  }

  ColumnPool& pool_;
  std::span<const int> trunk_;
  std::vector<double> prices_, scales_, slopes_, fines_;
};

}  // namespace

std::vector<double> balance(ColumnPool& pool, std::span<const int> trunk,
                            std::vector<double> prices, std::vector<Mixture> plan) {
  pool.channel().report_phase("rounding");
  return Balance(pool, trunk, std::move(prices)).run(std::move(plan));
}

}  // namespace covey::fleet
