// The problem as the method of demand curves sees it. Each cost is split into the agent's own part
// f_i(x, s) and terms of the aggregate alone, whose mean is g(s). At the price l and the aggregate
// s, an agent's least cost is
//
//   V_i(l, s) = min over x of f_i(x, s) + lᵀφ_i(x),
//
// and the optimum is the saddle point of mean V_i(l, s) − lᵀs + g(s), with s within its limits. An
// agent's *curve* is V_i to second order in p = (l, s), as its slope c + M p. The first part of
// that slope is φ_i: what the agent would use at each price.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "track/algorithm/settings.h"
#include "track/newton/minimizer.h"

namespace covey::tracking {

// A quadratic in (x, s) that stands in for what has no formula. Its numbers are rows of an agent's
// *terms*: the point about which it is expanded, the slope there, and the Hessian's entries.
struct Expansion {
  std::size_t anchor = 0, slope = 0, bend = 0;
  std::vector<newton::Entry> entries{};  // Of the lower triangle. Empty if there is no such part.
};

// One kind's problem. Its inputs are those of its Costs, the prices, the terms, and then the
// coefficients of the rows that stand in for a sampled set.
struct LocalProblem {
  std::size_t terms = 0;
  Expansion learned{}, function{};
  std::size_t hold = 0;  // With people: a stiffness about the start, for each component...
  std::size_t wish = 0;  // ...and the value that they prefer, with its stiffness after it.
  std::size_t cuts = 0;  // Rows for a sampled set. They follow the stated rows.

  std::unique_ptr<newton::Minimizer> free{};
  // Minimizes lᵀφ alone. Null without limits.
  std::unique_ptr<newton::Minimizer> least{};
  // These have a last row for each limited component of the aggregate.
  std::unique_ptr<newton::Minimizer> guarded{}, nearest{};  // The latter minimizes ‖x − start‖.
  formula::Program weights{};                               // Of this kind's terms in g.
  std::size_t first_weight = 0;
};

class Coupling {
 public:
  // With `unlike`, other agents may have formulas that are not known here. Throws InputError.
  Coupling(std::span<const Context> kinds, bool unlike);

  // Where each part is in the vector that the tree sums. The first number counts the agents.
  struct Layout {
    std::size_t slope = 1, bend = 0, weights = 0;
    // With limits: the size of the agent's cost, whether it has ever been over its allowances, how
    // far each φ can move, and the Ledger's needs.
    std::size_t stake = 0, over = 0, range = 0, needs = 0;
    std::size_t width = 0;
  };
  struct Side {
    std::size_t component;
    double sign;  // 1 for a max, −1 for a min.
  };
  // An input of g that all agents share.
  struct Shared {
    const Costs* costs;
    int input;
  };

  // Adds M p to each row of `sum`, times the factor.
  void add_product(const newton::LaneArray& bend, std::size_t first_row,
                   const newton::LaneArray& point, double factor, std::size_t count,
                   newton::LaneArray& sum) const;

  std::size_t m = 0;
  bool cross = false;       // Whether some f_i depends on s. If not, p is l alone.
  std::size_t passive = 0;  // The size of p.
  std::deque<LocalProblem> locals;
  std::vector<std::vector<std::size_t>> groups;  // Of the aggregate's components that M joins.
  newton::Blocks blocks;
  std::vector<newton::Entry> entries;  // Of M.
  std::vector<std::size_t> limited;    // Components.
  std::vector<Side> sides;
  Layout layout;

  // Minimizes g(s) + qᵀd + ½ dᵀQ d with d = s − s₀. Its inputs are s, the shared ones, the weights,
  // s₀, q, and each group's lower triangle of Q.
  std::unique_ptr<newton::Minimizer> market;
  std::vector<Shared> shared;
  std::uint64_t fingerprint = 0;  // Of g and the layout, on which neighbours must agree.

 private:
  void find_groups(bool unlike);
  void find_sides(const Costs& costs);
};

}  // namespace covey::tracking
