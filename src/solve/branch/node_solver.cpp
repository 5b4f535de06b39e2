#include "solve/branch/node_solver.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {

namespace {

// A node's box starts at this part of the prices, or at up to so many times that.
constexpr double kReach = 0.02;
constexpr double kWidest = 10;

}  // namespace

NodeSolver::NodeSolver(ColumnPool& pool, const Relaxation& root)
    : pool_(pool),
      scales_(pool.price_scales(root.prices)),
      reach_(ColumnGeneration::around(pool, root.prices, kReach).reach),
      generation_(pool, {.agents = pool.everyone(), .remainder = pool.whole(), .branches = true},
                  {root.prices, reach_}),
      bounds_(pool.agents()),
      plan_(pool.agents()) {
  generation_.seed(root.plan);
}

ColumnGeneration::End NodeSolver::solve(std::span<const Decision> decisions,
                                        const std::vector<double>& prices,
                                        const ColumnGeneration::Goal& goal) {
  for (BranchBounds& own : bounds_) own.clear();
  for (const auto& [agent, bound] : decisions) {
    if (bound.variable == BranchBound::kPattern) bounds_[agent].clear();  // It implies those.
    bounds_[agent].push_back(bound);
  }
  pool_.spend(20.0 * static_cast<double>(decisions.size()));
  // The box keeps some of what the last node taught it.
  std::vector<double> reach = generation_.reach();
  for (std::size_t j = 0; j < reach.size(); ++j)
    reach[j] = std::clamp(reach[j], reach_[j], kWidest * reach_[j]);
  generation_.restrict(bounds_, {prices, std::move(reach)});
  return generation_.run(goal);
}

std::vector<NodeSolver::Candidate> NodeSolver::find_candidates(bool leaning) {
  means_ = generation_.master().mixtures();
  generation_.mixtures(plan_);
  pool_.spend(150.0 * pool_.agents());
  if (std::ranges::any_of(plan_, &Mixture::empty)) return {};  // Lost beside a huge limit.
  std::vector<int> slots;
  std::vector<SplitRequest> requests;
  for (int slot = 0; slot < pool_.agents(); ++slot) {
    const std::span<const int> twins = twins_in(slot);
    if (std::ranges::all_of(twins, [&](int twin) { return pool_.is_pure(twin, plan_[twin]); }))
      continue;
    slots.push_back(slot);
    requests.push_back({means_[slot], static_cast<int>(twins.size()), leaning});
    const Profile& profile = pool_.profile(slot);
    pool_.spend(1000 + static_cast<double>(means_[slot].size()) *
                           (profile.variables + 8.0 * static_cast<double>(profile.uses.size())));
  }
  std::vector<Candidate> candidates;
  const auto splits = pool_.channel().split(slots, std::move(requests), scales_);
  for (std::size_t k = 0; k < slots.size(); ++k) {
    for (const Split& split : splits[k]) candidates.push_back({slots[k], split});
    for (const int twin : twins_in(slots[k])) {
      if (splits[k].empty()) plan_[twin] = means_[slots[k]];  // The mean itself is a point.
    }
  }
  if (candidates.empty()) pool_.offer(plan_);
  return candidates;
}

std::vector<Decision> NodeSolver::side(const Candidate& candidate, bool up) const {
  const std::span<const int> twins = twins_in(candidate.slot);
  const auto count = static_cast<double>(twins.size());
  const double above = std::clamp(std::ceil(count * candidate.split.weight - 1e-6), 1.0, count);
  std::vector<Decision> decisions;
  // The last ones, so that the others keep their slot and its columns.
  for (const int twin : twins.last(static_cast<std::size_t>(up ? above : count - above + 1)))
    decisions.push_back({twin, {candidate.split.bound.variable, candidate.split.bound.floor, up}});
  return decisions;
}

}  // namespace covey::fleet
