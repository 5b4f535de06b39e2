#pragma once

#include <functional>
#include <vector>

#include "solve/master/column_pool.h"
#include "solve/relaxation/newton.h"

namespace covey::fleet {

struct RelaxationOptions {
  bool may_pool = false;
  bool has_prices = false;  // From which column generation could start.
  bool late = false;        // Column generation has proved slower than it promised.
  int parts = 1;            // That share no limit.
  // Gives column generation so much work. Returns its prices if that was enough, and otherwise
  // none.
  std::function<std::vector<double>(double)> try_columns{};
};

struct RelaxedPrices {
  std::vector<double> prices{};  // Empty if there are none.
  bool rough = false;            // Whether they may be a few per cent off.
  double put_off = kInfinity;  // The work that it would take, if column generation seemed quicker.
};

// Solves the continuous relaxation by the interior point method, if that promises to be quicker
// than column generation, and rounds it. The pool gets the bound and any plan.
RelaxedPrices relax_and_round(ColumnPool& pool, NewtonChannel& channel,
                              const RelaxationOptions& options);

// The prices of the linear relaxation of some agents, no two of them twins, under these limits.
// Empty if it fails. `accuracy` is a part of the gap allowed.
std::vector<double> price_part(ColumnPool& pool, NewtonChannel& channel,
                               const std::vector<int>& agents, const Remainder& limits,
                               double accuracy);

}  // namespace covey::fleet
