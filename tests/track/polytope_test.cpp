#include "track/algorithm/polytope.h"

#include <cmath>

#include "support.h"

namespace covey::test {

// p is the projection of z exactly when p is in the set and minimizes (p − z)·x over it.
TEST_CASE("Projections are feasible and, by HiGHS, optimal") {
  int empty = 0;
  for (int seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const int n = dice.roll(1, 8);
    Model model = random_model(dice, {0, n, 0, dice.roll(1, seed % 2 == 0 ? 1 : 12)});
    if (seed % 5 == 0) model.rows.push_back(model.rows[0]);
    if (seed % 7 == 0) model.variables[0].upper = kInfinity;
    tracking::Polytope set;
    std::vector<double> from;
    for (const Variable& x : model.variables) {
      set.lower.push_back(x.lower);
      set.upper.push_back(x.upper);
      from.push_back(dice.normal() * (seed % 3 == 0 ? 100 : 2));
    }
    for (const Row& row : model.rows) {
      std::vector<double> dense(n);
      for (const auto [index, value] : row.terms) dense[index] = value;
      set.rows.insert(set.rows.end(), dense.begin(), dense.end());
      set.rows.insert(set.rows.end(), {row.lower, row.upper});
    }
    std::vector<double> x = from;
    const bool found = set.project(x);
    double value = 0;
    for (int k = 0; k < n; ++k) {
      model.variables[k].upper = std::min(model.variables[k].upper, 1e3);
      model.variables[k].cost = found ? x[k] - from[k] : 0;
      value += model.variables[k].cost * x[k];
    }
    const std::optional<double> least = highs_optimum(model);
    REQUIRE(found == least.has_value());
    empty += found ? 0 : 1;
    if (!least) continue;
    CHECK(violation(model, x) < 1e-9);
    CHECK_THAT(value, WithinAbs(*least, 1e-6));
  }
  CHECK(empty > 5);
}

}  // namespace covey::test
