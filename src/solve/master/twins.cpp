#include "solve/master/twins.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {
namespace {

constexpr double kDust = 1e-9;

void deal_rays(const ColumnPool& pool, const Mixture& mean, std::span<const int> twins,
               std::vector<Mixture>& plan) {
  for (const auto [number, weight] : mean) {
    const Proposal& proposal = pool.proposals(twins[0])[number];
    if (!proposal.ray) continue;
    const double each = proposal.pattern == Proposal::kWhole ? std::floor(weight + kDust) : weight;
    double left = (weight - each) * static_cast<double>(twins.size());
    for (const int twin : twins) {
      const double more = left > kDust ? std::min(left, 1.0) : 0;
      left -= more;
      if (each + more > 0) plan[twin].push_back({number, each + more});
    }
  }
}

}  // namespace

std::vector<PatternShare> share_by_pattern(const ColumnPool& pool, int agent,
                                           const Mixture& mixture) {
  std::vector<PatternShare> shares;
  for (const Term part : mixture) {
    const Proposal& proposal = pool.proposals(agent)[part.index];
    if (proposal.ray) continue;
    auto share = std::ranges::find(shares, proposal.pattern, &PatternShare::pattern);
    if (share == shares.end()) share = shares.insert(share, {proposal.pattern});
    share->weight += part.coefficient;
    share->points.push_back(part);
  }
  for (PatternShare& share : shares) {
    for (Term& part : share.points) part.coefficient /= share.weight;
  }
  std::ranges::stable_sort(shares, std::greater{}, &PatternShare::weight);
  return shares;
}

void deal_to_twins(const ColumnPool& pool, const Mixture& mean, std::span<const int> twins,
                   std::vector<Mixture>& plan) {
  for (const int twin : twins) plan[twin].clear();
  std::vector<PatternShare> shares = share_by_pattern(pool, twins[0], mean);
  if (shares.empty()) return;
  std::size_t next = 0;
  for (PatternShare& share : shares) {
    share.weight *= static_cast<double>(twins.size());
    for (; share.weight > 1 - kDust && next < twins.size(); --share.weight)
      plan[twins[next++]] = share.points;
  }
  // The fractions that are left fill the other twins in turn.
  double room = 1;
  for (PatternShare& share : shares) {
    while (share.weight > kDust && next < twins.size()) {
      const double taken = share.weight > room - kDust ? room : share.weight;
      for (const auto [number, weight] : share.points)
        plan[twins[next]].push_back({number, taken * weight});
      share.weight -= taken;
      room -= taken;
      if (room == 0) ++next, room = 1;
    }
  }
  if (next < twins.size()) {  // Rounding has left some short.
    for (const int twin : twins.subspan(next)) plan[twin] = shares[0].points;
  }
  deal_rays(pool, mean, twins, plan);
}

}  // namespace covey::fleet
