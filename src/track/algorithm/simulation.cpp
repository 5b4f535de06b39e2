#include "track/algorithm/simulation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "track/algorithm/workspace.h"

namespace covey::tracking {

void answer_questions(const Context& context, int step, People& people, Workspace& work) {
  const Costs& costs = context.costs;
  const User& user = context.asking.user;
  work.point.resize(costs.n + costs.m);
  std::vector<Lanes>& groups = work.costs.groups;
  groups.clear();
  for (const auto [agent, first, count] : work.asked) {
    const double* points = &work.queries[first];
    groups.push_back(
        {step, {agent, count}, count, points, points + costs.n * count, nullptr, true});
  }
  costs.rate(groups, work.results, work.costs);
  const double* next = work.results.data();
  for (const auto [agent, first, count] : work.asked) {
    const double* points = &work.queries[first];
    const double* ratings = std::exchange(next, next + count);
    Random random(context.seed, Purpose::kNoise, costs.roll.numbers[agent], step);
    for (std::size_t q = 0; q < count; ++q) {
      if (user.response < 1 && random.uniform() >= user.response) continue;
      double value = ratings[q] + (user.noise > 0 ? user.noise * random.normal() : 0);
      // A voter is content while their slope is below 1.
      if (user.learner == Learner::kVotes && std::isfinite(value))
        value = std::abs(value) < 1 ? 0 : std::copysign(1.0, value);
      if (user.learner == Learner::kStars) value = std::clamp(std::round(value), 1.0, 5.0);
      for (std::size_t k = 0; k < work.point.size(); ++k) work.point[k] = points[k * count + q];
      people.rate(agent, step, static_cast<int>(q), work.point, value, work.costs);
    }
  }
}

}  // namespace covey::tracking
