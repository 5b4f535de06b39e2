#include "solve/heuristics/rounding.h"

#include <algorithm>
#include <cmath>

#include "solve/master/master.h"

namespace covey::fleet {
namespace {

void settle_chunk(const ColumnPool& pool, std::span<const double> prices, std::vector<int>& chunk,
                  std::vector<Mixture>& plan) {
  Remainder own{std::vector<double>(pool.limits()), {}, 0};
  for (const int agent : chunk) pool.add_use(agent, plan[agent], 1, own.min);
  own.max = own.min;
  Master master(pool, chunk, static_cast<int>(chunk.size()), own);
  for (int k = 0; k < std::ssize(chunk); ++k) {
    for (const Term part : plan[chunk[k]]) master.add_proposal(k, part.index);
  }
  std::vector<double> lowest;
  std::vector<double> highest;
  for (int j = 0; j < pool.limits(); ++j) {
    lowest.push_back(prices[j] - 1e3 * pool.price_unit(j));
    highest.push_back(prices[j] + 1e3 * pool.price_unit(j));
  }
  const bool solved = master.solve(lowest, highest) == LinearProgram::Status::kOptimal;
  if (solved) master.mixtures(plan);
  std::erase_if(chunk, [&](int agent) { return !solved || pool.is_pure(agent, plan[agent]); });
}

}  // namespace

void move_to_vertex(const ColumnPool& pool, std::span<const double> prices,
                    std::vector<Mixture>& plan) {
  const std::size_t size = 64 + 4 * static_cast<std::size_t>(pool.limits());
  std::vector<int> chunk;
  for (int agent = 0; agent < pool.agents(); ++agent) {
    if (!pool.is_pure(agent, plan[agent])) chunk.push_back(agent);
    if (chunk.size() == size) settle_chunk(pool, prices, chunk, plan);
  }
  if (!chunk.empty()) settle_chunk(pool, prices, chunk, plan);
}

void round_mixtures(const ColumnPool& pool, std::vector<Mixture>& plan) {
  for (int agent = 0; agent < pool.agents(); ++agent) {
    Mixture& mixture = plan[agent];
    if (pool.is_pure(agent, mixture)) continue;
    const auto proposal = [&](Term part) -> const Proposal& {
      return pool.proposals(agent)[part.index];
    };
    int pattern = 0;
    double heaviest = 0;
    for (const Term part : mixture) {
      double weight = 0;
      for (const Term other : mixture) {
        if (proposal(other).pattern == proposal(part).pattern) weight += other.coefficient;
      }
      if (!proposal(part).ray && weight > heaviest) {
        heaviest = weight;
        pattern = proposal(part).pattern;
      }
    }
    std::erase_if(mixture, [&](Term part) {
      return proposal(part).pattern != pattern && proposal(part).pattern != Proposal::kContinuous;
    });
    for (Term& part : mixture) part.coefficient /= proposal(part).ray ? 1 : heaviest;
  }
}

std::vector<int> most_flexible(const ColumnPool& pool, const std::vector<Mixture>& plan,
                               std::span<const double> prices, int count) {
  std::vector<std::pair<double, int>> losses;
  for (int agent = 0; agent < pool.agents(); ++agent) {
    const std::vector<Proposal>& proposals = pool.proposals(agent);
    const Proposal& own = proposals[plan[agent][0].index];
    double least = kInfinity;
    for (const Proposal& other : proposals) {
      if (&other == &own) continue;
      least =
          std::min(least, priced_cost(other, prices) - (other.ray ? 0 : priced_cost(own, prices)));
    }
    losses.emplace_back(pool.is_pure(agent, plan[agent]) ? least : -kInfinity, agent);
  }
  const auto end = losses.begin() + std::min(count, pool.agents());
  std::ranges::nth_element(losses, end);
  std::vector<int> agents;
  for (auto loss = losses.begin(); loss != end; ++loss) agents.push_back(loss->second);
  std::ranges::sort(agents);
  return agents;
}

}  // namespace covey::fleet
