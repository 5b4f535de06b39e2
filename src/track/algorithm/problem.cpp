// The free functions of covey/tracking_problem.h.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/tracking_problem.h"

namespace covey {

const std::vector<std::string>& learner_names() {
  static const std::vector<std::string> kNames{"auto",  "local", "quadratic", "mlp",
                                               "votes", "exact", "none",      "stars"};
  return kNames;
}

bool TrackingProblem::is_live() const {
  const auto real = [](const AgentKind& kind) {
    return kind.user && !kind.user->simulated && kind.user->learner != Learner::kNone;
  };
  return !parameters.empty() || std::ranges::any_of(kinds, real);
}

std::vector<std::string> component_names(const AgentKind& kind) {
  std::vector<std::string> names;
  for (const Decision& decision : kind.decisions) {
    for (int k = 0; k < decision.size; ++k) {
      names.push_back(decision.size == 1 ? decision.name : fmt::format("{}[{}]", decision.name, k));
    }
  }
  return names;
}

GradientCheck check_gradient(const CostFunction& function, int agent, int step,
                             std::span<const double> point) {
  std::vector<double> given(point.size());
  std::vector<double> unused(point.size());
  std::vector<double> moved(point.begin(), point.end());
  function(agent, step, point, given);
  GradientCheck worst;
  double largest = 0;
  for (std::size_t k = 0; k < point.size(); ++k) {
    constexpr double kStep = 1e-5;  // About the cube root of a double's rounding.
    const double h = kStep * (point[k] == 0 ? 1 : std::abs(point[k]));
    const auto at = [&](double shift) {
      moved[k] = point[k] + shift;
      return function(agent, step, moved, unused);
    };
    const double numerical = (at(h) - at(-h)) / (2 * h);
    moved[k] = point[k];
    largest = std::max({largest, std::abs(numerical), std::abs(given[k])});
    const double error =
        std::isfinite(numerical - given[k]) ? std::abs(numerical - given[k]) : kInfinity;
    if (error > worst.error) worst = {error, static_cast<int>(k), given[k], numerical};
  }
  if (worst.error > 0 && worst.error < kInfinity) worst.error /= largest;
  return worst;
}

}  // namespace covey
