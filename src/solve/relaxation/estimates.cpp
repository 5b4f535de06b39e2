#include "solve/relaxation/estimates.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {
namespace {

constexpr double kLongestCurvedIteration = 10 * kSecond;  // Beyond, memory would run out too.

}  // namespace

// Fitted to a range of fleets. Column generation needs the more rounds, the more limits an agent
// can trade off against each other continuously, and each of the master's pivots grows with the
// limits.
Estimates estimate(const ColumnPool& pool, const std::vector<int>& kinds, int parts,
                   double limits) {
  Estimates estimates;
  double round = 0;
  double smooth_round = 0;
  double committed_round = 0;
  double widest = 0;
  for (const int agent : kinds) {
    const Profile& profile = pool.profile(agent);
    const auto uses = static_cast<double>(profile.uses.size());
    const double size = profile.entries + profile.variables + uses;
    const double pricing = (profile.rigid || profile.entries == 0 ? 5 : 4 * std::sqrt(size)) * size;
    round += pricing;
    if (!profile.rigid && profile.entries > 0 && 4 * profile.integers < profile.variables)
      smooth_round += pricing;
    if (profile.integers > profile.switches) committed_round += pricing;
    estimates.iteration += 2000 + 35 * size;
    estimates.responses += 2 * uses * uses;
    estimates.integers = estimates.integers || profile.integers > 0;
    estimates.curved = estimates.curved || profile.curved;
    estimates.adjusts = estimates.adjusts || (profile.entries > 0 && profile.is_smooth());
    widest = std::max(widest, profile.entries > 0 ? uses : 0);
  }
  estimates.continuous = 2 * smooth_round > round;
  estimates.committed = !estimates.continuous && !estimates.curved && 2 * committed_round > round;
  const double rounds = 25 + (estimates.continuous ? widest : 0);
  if (std::ssize(kinds) > 12 * limits * 4) round /= 3;  // A sample finds the prices.
  estimates.columns = rounds * (round + 10 * limits * limits * std::sqrt(widest) / parts);
  // Columns only ever approach a curve, so this method comes first wherever it can run.
  if (estimates.curved) estimates.columns = kIterations * kLongestCurvedIteration;
  return estimates;
}

// A limit that never binds costs the master nothing. Those that do are about a few times as many as
// the agents pass when each pleases itself.
int count_binding_limits(ColumnPool& pool, const std::vector<int>& kinds) {
  constexpr int kBindingPerPassed = 3;
  const std::vector<double> free(pool.limits());
  const std::vector<Bid>* bids =
      pool.price({.prices = free, .agents = kinds, .effort = {.thorough = false}});
  if (bids == nullptr || std::ranges::count(*bids, -1, &Bid::point) > 0) return pool.limits();
  std::vector<double> use(pool.limits());
  for (std::size_t k = 0; k < kinds.size(); ++k)
    pool.add_use(kinds[k], {{(*bids)[k].point, 1}}, pool.twins(kinds[k]), use);
  int passed = 0;
  for (int j = 0; j < pool.limits(); ++j)
    passed += use[j] < pool.whole().min[j] || use[j] > pool.whole().max[j] ? 1 : 0;
  return std::min(pool.limits(), kBindingPerPassed * passed);
}

}  // namespace covey::fleet
