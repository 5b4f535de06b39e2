#include "solve/relaxation/interior_rounding.h"

#include <algorithm>
#include <cmath>

#include "solve/presolve/propagator.h"

namespace covey::fleet {
namespace {

constexpr double kLeastDoubt = 0.02;  // A smaller fraction is the interior method's, not the LP's.
constexpr double kLeastExcess = 1e-4;

struct Rounding {
  int variable;
  double first, second;  // The value to try, and the one to take if that is refuted.
  double rank;           // The least goes first.
  double doubt;
};

// An integer that costs nothing, is in no limit and can be rounded within its rows is in no doubt,
// and is left until last. The others go up first, the largest fraction leading, and then down.
std::vector<Rounding> plan_rounding(const Program& program, std::span<const double> x,
                                    double threshold) {
  const SparseRows columns = program.rows.transposed(program.variables());
  std::vector<double> activities(program.rows.size());
  for (int row = 0; row < program.rows.size(); ++row) activities[row] = dot(program.rows[row], x);
  std::vector<bool> shared(x.size());
  for (const Term term : program.uses.terms) shared[term.index] = true;
  const auto excess = [&](int k, double value) {
    double worst = -kInfinity;
    for (const auto [row, a] : columns[k]) {
      const double activity = activities[row] + a * (value - x[k]);
      worst =
          std::max({worst, activity - program.row_upper[row], program.row_lower[row] - activity});
    }
    return worst;
  };
  std::vector<Rounding> roundings;
  for (int k = 0; k < program.variables(); ++k) {
    if (program.integer[k] == 0) continue;
    const double down =
        std::max(program.lower[k], std::min(std::floor(x[k]), program.upper[k] - 1));
    const double part = x[k] - down;
    const double doubt = std::min(part, 1 - part);
    if (program.cost[k] == 0 && program.square(k) == 0 && !shared[k] && doubt > kLeastExcess) {
      const double above = excess(k, down + 1);
      const double below = excess(k, down);
      if (std::min(above, below) < kLeastExcess) {
        const double first = above < below ? down + 1 : down;
        roundings.push_back({k, first, 2 * down + 1 - first, 10, 0});
        continue;
      }
    }
    const bool up = part > threshold;
    roundings.push_back({k, up ? down + 1 : down, up ? down : down + 1,
                         (shared[k] ? 0 : 4) + (up ? 1 - part : 2 + part),
                         doubt > kLeastDoubt ? doubt : 0});
  }
  std::ranges::stable_sort(roundings, {}, &Rounding::rank);
  return roundings;
}

}  // namespace

double measure_doubt(const Program& program, std::span<const double> x) {
  double doubt = 0;
  for (const Rounding& rounding : plan_rounding(program, x, 0.5)) doubt += rounding.doubt;
  return doubt;
}

bool round_interior(const Program& program, double threshold, const PricerOptions* search,
                    std::vector<double>& x) {
  const std::vector<Rounding> roundings = plan_rounding(program, x, threshold);
  Propagator ranges(program);
  const bool rounded = std::ranges::all_of(roundings, [&](const Rounding& rounding) {
    const int k = rounding.variable;
    const auto fix = [&](double value) {
      return ranges.fix(k, x[k] = std::clamp(value, ranges.lower()[k], ranges.upper()[k]));
    };
    return fix(rounding.first) || fix(rounding.second);
  });
  if (rounded || search == nullptr) return rounded;
  // At a dead end, the point that keeps most of the first choices.
  std::vector<double> cost(x.size());
  for (const Rounding& rounding : roundings)
    cost[rounding.variable] = (rounding.second - rounding.first) * (1 - rounding.doubt);
  const Question question{cost, program.lower, program.upper, {.thorough = false}};
  return make_pricer(program, *search)->minimize(question, x).found;
}

}  // namespace covey::fleet
