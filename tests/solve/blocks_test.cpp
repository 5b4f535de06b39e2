#include "covey/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "covey/solve.h"
#include "support.h"

namespace covey::test {
namespace {

// A model in the making, which remembers the blocks that its author meant.
class Draft {
 public:
  int binary(double cost) { return add({"", 0, 1, cost, true}); }
  int real(double cost, double upper) { return add({"", 0, upper, cost}); }
  void row(int block, std::vector<Term> terms, double lower, double upper) {
    model.rows.push_back({fmt::format("r{}", model.rows.size()), std::move(terms), lower, upper});
    meant.push_back(block);
  }

  // Puts the rows and variables in a random order, with names that tell nothing.
  void shuffle(Dice& dice) {
    std::vector<int> places(model.variables.size());
    std::iota(places.begin(), places.end(), 0);
    for (int k = 1; k < std::ssize(places); ++k) std::swap(places[k], places[dice.roll(0, k)]);
    const std::vector<Variable> variables = model.variables;
    for (int k = 0; k < std::ssize(places); ++k) model.variables[places[k]] = variables[k];
    for (int r = 0; r < std::ssize(meant); ++r) {
      for (Term& term : model.rows[r].terms) term.index = places[term.index];
      const int other = dice.roll(0, r);
      std::swap(model.rows[r], model.rows[other]);
      std::swap(model.rows[r].name, model.rows[other].name);
      std::swap(meant[r], meant[other]);
    }
  }

  Blocks blocks() const {
    Blocks result{{}, meant};
    for (int b = 0; b <= std::ranges::max(meant); ++b) result.names.push_back(std::to_string(b));
    return result;
  }

  Model model;
  std::vector<int> meant;

 private:
  int add(Variable variable) {
    variable.name = fmt::format("x{}", model.variables.size());
    model.variables.push_back(std::move(variable));
    return static_cast<int>(model.variables.size()) - 1;
  }
};

// Machines are knapsacks. The jobs' rows are far more, and shorter, and yet are the shared ones.
Draft assignment(Dice& dice) {
  Draft draft;
  std::vector<std::vector<Term>> jobs(dice.roll(30, 60));
  for (int machine = dice.roll(4, 8); machine >= 0; --machine) {
    std::vector<Term> load;
    for (std::vector<Term>& job : jobs) {
      job.push_back({draft.binary(dice.roll(1, 40)), 1});
      load.push_back({job.back().index, 1.0 * dice.roll(5, 25)});
    }
    draft.row(machine, load, -kInfinity, 150);
  }
  for (const std::vector<Term>& job : jobs) draft.row(Blocks::kShared, job, 1, 1);
  return draft;
}

// Stores that are switched on to fill, under a peak that is in no block. With `sized`, one
// capacity bounds every level.
Draft stores(Dice& dice, int count, int hours, bool sized) {
  Draft draft;
  const int peak = draft.real(2, 100);
  const int size = sized ? draft.real(3, 20) : -1;
  std::vector<std::vector<Term>> draws(hours, {{peak, -1}});
  for (int store = 0; store < count; ++store) {
    int before = -1;
    for (std::vector<Term>& draw : draws) {
      const int on = draft.binary(dice.roll(1, 9));
      const int fill = draft.real(dice.roll(1, 5), 6);
      const int level = draft.real(0, 20);
      std::vector<Term> balance{{fill, 0.9}, {level, -1}};
      if (before >= 0) balance.push_back({before, 1});
      const double need = dice.roll(1, 3);
      draft.row(store, balance, need, need);
      draft.row(store, {{fill, 1}, {on, -6}}, -kInfinity, 0);
      if (sized) draft.row(store, {{level, 1}, {size, -1.5}}, -kInfinity, 0);
      draw.push_back({fill, 1});
      before = level;
    }
  }
  for (const std::vector<Term>& draw : draws) draft.row(Blocks::kShared, draw, -kInfinity, 0);
  return draft;
}

std::set<std::set<std::string>> rows_by_agent(const Fleet& fleet) {
  std::set<std::set<std::string>> all;
  for (const Agent& agent : fleet.agents) {
    std::set<std::string> own;
    for (const Row& row : agent.model.rows) own.insert(row.name);
    all.insert(std::move(own));
  }
  return all;
}

}  // namespace

TEST_CASE("blocks: those that were meant are found in any order, without names") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Draft draft = seed % 3 == 0 ? assignment(dice)
                                : stores(dice, dice.roll(8, 30), dice.roll(6, 24), seed % 3 == 2);
    draft.shuffle(dice);
    CHECK(rows_by_agent(split(draft.model)) == rows_by_agent(split(draft.model, draft.blocks())));
  }
}

TEST_CASE("blocks: a random covering problem stays whole") {
  for (int seed = 0; seed < 10; ++seed) {
    Dice dice(seed);
    Draft draft;
    for (int k = 0; k < 200; ++k) draft.binary(1);
    for (int r = 0; r < 150; ++r) {
      std::vector<Term> terms;
      for (int k = dice.roll(0, 40); k < 200; k += dice.roll(1, 60)) terms.push_back({k, 1});
      draft.row(0, terms, 1, kInfinity);
    }
    draft.shuffle(dice);
    const Fleet fleet = split(draft.model);
    CHECK((fleet.agents.size() == 1 && fleet.limits.empty() && fleet.may_pool));
  }
}

TEST_CASE("blocks: linking variables and those in no block are one agent, and HiGHS agrees") {
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Draft draft = stores(dice, 3, 4, true);
    draft.model.variables[1].integer = seed % 2 == 0;
    const Fleet fleet = split(draft.model, draft.blocks());
    const Agent& master = fleet.agents.back();
    REQUIRE((fleet.agents.size() == 4 && master.model.variables.size() == 2));
    CHECK((master.name == "master" && master.model.rows.empty()));
    CHECK(fleet.limits.back().name == "x1@2");

    const SolveSummary summary = solve(fleet, {.gap = 1e-7});
    CHECK_THAT(value_of(summary.objective), WithinRel(value_of(highs_optimum(draft.model)), 1e-6));
    std::vector<double> x(draft.model.variables.size());
    for (std::size_t i = 0; i < summary.plan.size(); ++i) {  // The master's values come last.
      for (std::size_t k = 0; k < summary.plan[i].size(); ++k)
        x[std::stoi(fleet.agents[i].model.variables[k].name.substr(1))] = summary.plan[i][k];
    }
    CHECK(violation(draft.model, x) < 2e-6);
  }
}

TEST_CASE("blocks: any partition of a random model's rows keeps its optimum") {
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Model model = random_model(dice, {.integers = 5, .continuous = 3, .rows = 5});
    Blocks blocks{{"a", "b", "c"}, {}};
    for (std::size_t r = 0; r < model.rows.size(); ++r) blocks.of_row.push_back(dice.roll(-1, 2));
    const std::optional<double> best = highs_optimum(model);
    for (const Fleet& fleet : {split(model, blocks), split(model)}) {
      const std::optional<double> found = highs_optimum(assemble(fleet));
      REQUIRE(found.has_value() == best.has_value());
      CHECK_THAT(found.value_or(0), WithinAbs(best.value_or(0), 1e-5));
    }
  }
}

TEST_CASE("blocks: empty models are split, and blocks that do not fit are refused") {
  CHECK(split(Model{}).agents.size() == 1);
  const Model model{{{"x"}}, {{"empty", {}, 0, 1}, {"wild", {{1, 1}}, 0, 1}}};
  CHECK_THAT(error_of([&] { split(model); }), ContainsSubstring("'wild'"));
  CHECK_THAT(error_of([] { split({{{"x"}}}, {{"1"}, {0}}); }), ContainsSubstring("do not fit"));
}

}  // namespace covey::test
