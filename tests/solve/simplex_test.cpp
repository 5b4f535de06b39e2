#include "solve/simplex/simplex.h"

#include "support.h"

namespace covey::test {
namespace {

using fleet::Simplex;

// A sparse linear programme and a simplex that is kept in step with it.
class Twin {
 public:
  Twin(Dice& dice, int rows) : dice_(dice), simplex_(rows) {
    for (int r = 0; r < rows; ++r) {
      // Whole numbers and zeros make it degenerate.
      Row row{"r" + std::to_string(r), {}, -1.0 * dice.roll(0, 3), 1.0 * dice.roll(0, 3)};
      if (dice.chance(0.3)) row.lower = -kInfinity;
      simplex_.set_row_bounds(r, {row.lower, row.upper});
      model_.rows.push_back(row);
    }
  }

  void add_column() {
    const int k = static_cast<int>(model_.variables.size());
    std::vector<Term> entries;
    for (int r = 0; r < std::ssize(model_.rows); ++r) {
      if (!dice_.chance(4.0 / static_cast<double>(model_.rows.size()))) continue;
      entries.push_back({r, dice_.roll(1, 4) * (dice_.chance(0.5) ? 1.0 : -0.5)});
      model_.rows[r].terms.push_back({k, entries.back().coefficient});
    }
    Variable x{"x" + std::to_string(k), 0, 1.0 * dice_.roll(1, 5), 1.0 * dice_.roll(-5, 5)};
    if (x.cost > 0 && dice_.chance(0.5)) x.upper = kInfinity;
    if (x.cost == 0 && dice_.chance(0.5)) x.lower = -(x.upper = kInfinity);
    simplex_.add_column(x.cost, {x.lower, x.upper}, entries);
    model_.variables.push_back(x);
  }

  void change_a_column() {
    const int k = dice_.roll(0, static_cast<int>(model_.variables.size()) - 1);
    Variable& x = model_.variables[k];
    x.cost = dice_.roll(-5, 5);
    x.lower = dice_.chance(0.2) ? 1 : 0;
    x.upper = x.lower + dice_.roll(0, 3);
    simplex_.set_cost(k, x.cost);
    simplex_.set_bounds(k, {x.lower, x.upper});
  }

  // Returns whether it is feasible. The simplex is made to pause as often as it can.
  bool check(double slice) {
    Simplex::Status status = Simplex::Status::kUnfinished;
    for (; status == Simplex::Status::kUnfinished; slice *= 1.2) status = simplex_.solve({slice});
    const std::optional<double> best = highs_optimum(model_);
    REQUIRE(status == (best ? Simplex::Status::kOptimal : Simplex::Status::kInfeasible));
    if (!best) return false;
    CHECK_THAT(simplex_.objective(), WithinAbs(*best, 1e-6));
    CHECK_THAT(simplex_.proven_bound(), WithinAbs(*best, 1e-6));
    CHECK(violation(model_, {simplex_.values().begin(), simplex_.values().end()}) < 1e-8);
    return true;
  }

 private:
  Dice& dice_;
  Model model_;
  Simplex simplex_;
};

}  // namespace

TEST_CASE("The simplex matches HiGHS while costs, bounds and columns change") {
  int feasible = 0;
  int solves = 0;
  for (int seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const int rows = 5 + 5 * seed;
    Twin twin(dice, rows);
    for (int k = 0; k < rows; ++k) twin.add_column();
    for (int change = 0; change < 6; ++change, ++solves) {
      feasible += twin.check(seed % 2 == 0 ? kInfinity : 1) ? 1 : 0;
      for (int k = 0; k < 1 + rows / 8; ++k)
        change % 2 == 0 ? twin.add_column() : twin.change_a_column();
    }
  }
  CHECK(feasible > solves / 2);
  CHECK(feasible < solves);
}

TEST_CASE("The simplex tells an unbounded programme, and goes on once it is bounded") {
  Simplex simplex(1);
  simplex.set_row_bounds(0, {1, 1});
  simplex.add_column(-1, {0, kInfinity}, {{{0, 1}}});
  simplex.add_column(0, {0, kInfinity}, {{{0, -2}}});
  CHECK(simplex.solve({}) == Simplex::Status::kUnbounded);
  simplex.set_bounds(1, {0, 3});
  REQUIRE(simplex.solve({}) == Simplex::Status::kOptimal);
  CHECK(simplex.objective() == -7);
  CHECK(simplex.dual(0) == -1);
}

}  // namespace covey::test
