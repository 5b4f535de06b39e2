#include "solve/heuristics/rounding.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "solve/master/column_generation.h"
#include "solve/master/twins.h"

namespace covey::fleet {
namespace {

void settle_chunk(ColumnPool& pool, std::span<const double> prices, std::vector<int>& chunk,
                  std::vector<Mixture>& plan) {
  Remainder own{std::vector<double>(pool.limits()), {}, 0};
  for (const int agent : chunk) pool.add_use(agent, plan[agent], 1, own.min);
  own.max = own.min;
  std::vector<Master::Slot> slots(chunk.size());
  for (std::size_t k = 0; k < chunk.size(); ++k) slots[k] = {chunk[k]};
  Master master(pool, slots, static_cast<int>(chunk.size()), own);
  for (int k = 0; k < std::ssize(chunk); ++k) {
    for (const Term part : plan[chunk[k]]) master.add_proposal(k, part.index);
  }
  // So wide that it does not trade.
  const auto box = ColumnGeneration::in_units(pool, {prices.begin(), prices.end()}, 1e3);
  const bool solved = master.solve({box.prices, box.reach}) == Simplex::Status::kOptimal;
  for (std::size_t k = 0; Mixture& mixture : solved ? master.mixtures() : std::vector<Mixture>())
    plan[chunk[k++]] = std::move(mixture);
  std::erase_if(chunk, [&](int agent) { return !solved || pool.is_pure(agent, plan[agent]); });
}

}  // namespace

void move_to_vertex(ColumnPool& pool, std::span<const double> prices, std::vector<Mixture>& plan) {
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
    Mixture rounded = share_by_pattern(pool, agent, mixture)[0].points;
    for (const auto [number, weight] : mixture) {
      const int pattern = pool.proposals(agent)[number].pattern;
      if (pattern == Proposal::kContinuous) rounded.push_back({number, weight});
      if (pattern == Proposal::kWhole) rounded.push_back({number, std::round(weight)});
    }
    mixture = std::move(rounded);
  }
}

std::vector<int> most_flexible(const ColumnPool& pool, const std::vector<Mixture>& plan,
                               std::span<const double> prices, int count) {
  std::vector<std::pair<double, int>> losses;
  std::map<std::pair<int, int>, double> by_choice;  // For twins with the same proposal.
  for (int agent = 0; agent < pool.agents(); ++agent) {
    const std::vector<Proposal>& proposals = pool.proposals(agent);
    const Proposal& own = proposals[plan[agent][0].index];
    const auto [known, fresh] =
        by_choice.try_emplace({pool.kind(agent), plan[agent][0].index}, kInfinity);
    const double own_cost = priced_cost(own, prices);
    for (const Proposal& other : fresh ? std::span(proposals) : std::span<const Proposal>()) {
      if (&other != &own)
        known->second =
            std::min(known->second, priced_cost(other, prices) - (other.ray ? 0 : own_cost));
    }
    const double least = known->second;
    if (pool.twins(agent) == 1) by_choice.erase(known);
    losses.emplace_back(
        pool.is_pure(agent, plan[agent]) && !own.ray && pool.profile(agent).entries > 0
            ? least
            : -kInfinity,
        agent);
  }
  const auto end = losses.begin() + std::min(count, pool.agents());
  std::ranges::nth_element(losses, end);
  std::vector<int> agents;
  for (auto loss = losses.begin(); loss != end; ++loss) agents.push_back(loss->second);
  std::ranges::sort(agents);
  return agents;
}

}  // namespace covey::fleet
