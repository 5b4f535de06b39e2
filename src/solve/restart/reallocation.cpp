#include "solve/restart/reallocation.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

// How far above its price an agent buys, and how far below it sells, as a part of the price's
// scale. It is about the error of the prices, so that nobody moves for that alone.
constexpr double kSpread = 0.02;
// A batch is given this many times its part of what is left, so that little remains for the last.
constexpr double kHaste = 3;
// A batch has at most such a part of the fleet, and of the agents that are still to come.
constexpr std::size_t kBatches = 20;
constexpr std::size_t kLastBatches = 6;
// While a limit stays broken, small batches move again, and the penalty grows by this each time. It
// grows slowly, so that the many who can give way cheaply are asked before any is forced to.
constexpr double kFirming = 1.1;
constexpr double kFirmest = 1e4;
constexpr int kMostMendings = 200;
constexpr std::size_t kMendingBatches = 50;

// Outside its range, an agent's use costs the price of the side that it passes, and a penalty.
Allocation priced(Interval range, double price, double spread, double penalty) {
  if (range.lower == range.upper) return {range, price, penalty, penalty};
  const double within = price - std::clamp(price, -spread, spread);
  return {.range = range,
          .price = within,
          .below = within - std::min(price, 0.0) + penalty,
          .above = std::max(price, 0.0) - within + penalty};
}

}  // namespace

Reallocation::Reallocation(ColumnPool& pool, std::vector<Position> positions, Fit fit)
    : pool_(pool),
      positions_(std::move(positions)),
      fit_(std::move(fit)),
      order_(pool.everyone()),
      totals_(pool.limits()),
      weights_(pool.limits()) {
  for (const int agent : order_) {
    positions_[agent].use.resize(pool.profile(agent).uses.size());
    add(agent, 1);
    weigh(agent, 1, weights_);
  }
  // Those that can only move in lumps go first, so that the others can make up for them.
  std::ranges::stable_partition(order_, [&](int agent) { return pool.profile(agent).rigid; });
}

void Reallocation::add(int agent, double sign) {
  for (std::size_t k = 0; const Profile::Use& use : pool_.profile(agent).uses)
    totals_[use.limit].add(sign * positions_[agent].use[k++]);
}

void Reallocation::weigh(int agent, double sign, std::vector<double>& weights) const {
  for (const Profile::Use& use : pool_.profile(agent).uses) weights[use.limit] += sign * use.size;
}

int Reallocation::find_broken() const {
  for (int j = 0; j < pool_.limits(); ++j) {
    const double total = totals_[j].value();
    if (std::max(total - pool_.whole().max[j], pool_.whole().min[j] - total) > pool_.slack(j))
      return j;
  }
  return -1;
}

bool Reallocation::offer() {
  std::vector<Mixture> plan;
  plan.reserve(positions_.size());
  for (const Position& position : positions_) plan.push_back(position.learned.mixture);
  return find_broken() < 0 && std::ranges::none_of(plan, &Mixture::empty) && pool_.offer(plan);
}

std::vector<int> Reallocation::sample(double part, Random& random) const {
  std::vector<std::pair<double, int>> drawn;
  for (const int agent : pool_.everyone()) {
    if (pool_.kind(agent) == agent) drawn.emplace_back(random.uniform(), agent);
  }
  std::ranges::sort(drawn);
  std::vector<double> weights(pool_.limits());
  const auto is_short = [&](const Profile::Use& use) {
    return weights[use.limit] < part * weights_[use.limit];
  };
  std::vector<int> agents;
  for (const auto& [draw, agent] : drawn) {
    if (std::ranges::none_of(pool_.profile(agent).uses, is_short)) continue;
    agents.push_back(agent);
    weigh(agent, 1, weights);
  }
  std::ranges::sort(agents);
  return agents;
}

Remainder Reallocation::part_for(std::span<const int> agents) const {
  std::vector<double> weights(pool_.limits());
  std::vector<double> own(pool_.limits());
  for (const int agent : agents) {
    weigh(agent, 1, weights);
    for (std::size_t k = 0; const Profile::Use& use : pool_.profile(agent).uses)
      own[use.limit] += positions_[agent].use[k++];
  }
  Remainder part = pool_.whole();
  for (int j = 0; j < pool_.limits(); ++j) {
    for (double* side : {&part.min[j], &part.max[j]}) {
      if (weights[j] > 0) *side = own[j] + weights[j] / weights_[j] * (*side - totals_[j].value());
    }
  }
  return part;
}

bool Reallocation::move(std::span<const int> batch, std::span<const double> waiting,
                        std::span<const double> prices, double firmness) {
  const std::vector<double> scales = pool_.price_scales(prices);
  std::vector<double> weights(pool_.limits());
  for (const int agent : batch) weigh(agent, 1, weights);
  std::vector<std::vector<Allocation>> allocations;
  for (const int agent : batch) {
    std::vector<Allocation>& own = allocations.emplace_back();
    for (const Profile::Use& use : pool_.profile(agent).uses) {
      const int j = use.limit;
      const double now = positions_[agent].use[own.size()];
      const double part = use.size > 0 ? use.size / std::max(weights[j], waiting[j] / kHaste) : 0;
      const auto share = [&](double side) {
        return std::isfinite(side) ? now + part * (side - totals_[j].value()) : side;
      };
      const double spread = kSpread * scales[j];
      own.push_back(priced({share(pool_.whole().min[j]), share(pool_.whole().max[j])}, prices[j],
                           spread, firmness * spread));
    }
  }
  for (std::size_t k = 0; Position& position : fit_(batch, std::move(allocations))) {
    const int agent = batch[k++];
    if (position.learned.mixture.empty()) return false;
    add(agent, -1);
    positions_[agent] = std::move(position);
    add(agent, 1);
  }
  return !pool_.done();
}

bool Reallocation::sweep(std::span<const double> prices) {
  std::vector<double> waiting = weights_;
  for (std::span<const int> rest = order_; !rest.empty();) {
    const std::size_t size =
        std::max<std::size_t>(1, std::min(order_.size() / kBatches, rest.size() / kLastBatches));
    if (!move(rest.first(size), waiting, prices, /*firmness=*/1)) return false;
    for (const int agent : rest.first(size)) weigh(agent, -1, waiting);
    rest = rest.subspan(size);
  }
  std::ranges::fill(waiting, 0);
  double firmness = 1;
  for (int turn = 0; turn < kMostMendings && find_broken() >= 0; ++turn) {
    firmness = std::min(firmness * kFirming, kFirmest);
    const std::vector<int> batch = next_users(find_broken());
    if (batch.empty() || !move(batch, waiting, prices, firmness)) return false;
  }
  return offer();
}

// A batch of its users, who take turns.
std::vector<int> Reallocation::next_users(int limit) {
  const std::size_t size = std::max<std::size_t>(1, order_.size() / kMendingBatches);
  std::vector<int> batch;
  for (std::size_t tried = 0; tried < order_.size() && batch.size() < size; ++tried) {
    const int agent = order_[mended_++ % order_.size()];
    if (std::ranges::binary_search(pool_.profile(agent).uses, limit, {}, &Profile::Use::limit))
      batch.push_back(agent);
  }
  return batch;
}

}  // namespace covey::fleet
