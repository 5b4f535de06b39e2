#include "solve/protocol/preparation.h"

#include <cmath>

namespace covey::fleet {
namespace {

// An agent is confined if a limit leaves it so many times less than it could use. Its own bounds
// are then loose, as with a big M, and would spoil its scaling.
constexpr double kLoose = 1000;
constexpr double kMargin = 1e-3;     // So that the new row never binds before the limit does.
constexpr int kMostOffers = 30'000;  // Each is a column of the master for good.

// A sum of which one term, even an infinite one, can be left out.
struct Total {
  double finite = 0;
  double size = 0;
  int infinite = 0;

  void add(double term) {
    finite += std::isfinite(term) ? term : 0;
    size += std::isfinite(term) ? std::abs(term) : 0;
    infinite += std::isfinite(term) ? 0 : 1;
  }
  // At most the sum of the others.
  double without(double term) const {
    if (infinite > (std::isfinite(term) ? 0 : 1)) return -kInfinity;
    return finite - (std::isfinite(term) ? term : 0) - 1e-12 * size;
  }
};

// The most that the agent may use, if it is worth telling.
double ceiling(double most, const Total& least, Interval own) {
  const double cap = most - least.without(own.lower);
  const double size =
      std::abs(cap) + std::abs(most) + (std::isfinite(own.lower) ? std::abs(own.lower) : 0);
  return size > 0 && own.upper > kLoose * size ? cap + kMargin * size : kInfinity;
}

// For each limit, a step of which the use of the agents with rows, less the limit's most, is a
// whole number. It is 0 if there is none, or if several agents without rows could make up for that.
std::vector<double> find_steps(std::span<const Profile> profiles, std::span<const Limit> limits) {
  std::vector<double> steps(limits.size());
  std::vector<int> others(limits.size());
  for (const Profile& profile : profiles) {
    for (const Profile::Use& use : profile.uses) {
      double& step = steps[use.limit];
      if (profile.entries == 0) {
        ++others[use.limit];
      } else if (use.step > 0 || use.range.lower == use.range.upper) {
        step = common_step(common_step(step, use.step), use.range.lower);
      } else {
        step = std::nan("");
      }
    }
  }
  for (std::size_t j = 0; j < limits.size(); ++j) {
    const bool capped = limits[j].min == -kInfinity && limits[j].max < kInfinity && others[j] == 1;
    steps[j] = capped ? common_step(steps[j], limits[j].max) : 0;
    if (std::isnan(steps[j])) steps[j] = 0;
  }
  return steps;
}

}  // namespace

std::pair<std::vector<int>, std::vector<call::Prepare::Own>> plan_preparations(
    std::span<const Profile> profiles, std::span<const int> kinds, std::span<const Limit> limits) {
  std::vector<Total> least(limits.size());
  std::vector<Total> negated(limits.size());  // The least of −use.
  std::int64_t offers = 0;
  for (const Profile& profile : profiles) {
    if (profile.entries == 0) offers += profile.variables;
    for (const Profile::Use& use : profile.uses) {
      least[use.limit].add(use.range.lower);
      negated[use.limit].add(-use.range.upper);
    }
  }
  const std::vector<double> steps =
      offers > 0 ? find_steps(profiles, limits) : std::vector<double>{};
  std::vector<int> agents;
  std::vector<call::Prepare::Own> preparations;
  for (int agent = 0; agent < std::ssize(profiles); ++agent) {
    if (!kinds.empty() && kinds[agent] != agent) continue;
    call::Prepare::Own own;
    own.offers = profiles[agent].entries == 0 && offers <= kMostOffers;
    for (const Profile::Use& use : profiles[agent].uses) {
      const int j = use.limit;
      if (own.offers) {  // The master sees its variables as they are.
        if (!steps.empty()) own.steps.push_back(steps[j]);
        continue;
      }
      const Interval range{
          -ceiling(-limits[j].min, negated[j], {-use.range.upper, -use.range.lower}),
          ceiling(limits[j].max, least[j], use.range)};
      if (range == Interval{}) continue;
      own.limits.push_back(j);
      own.ranges.push_back(range);
    }
    if (!own.offers && own.limits.empty()) continue;
    agents.push_back(agent);
    preparations.push_back(std::move(own));
  }
  return {std::move(agents), std::move(preparations)};
}

}  // namespace covey::fleet
