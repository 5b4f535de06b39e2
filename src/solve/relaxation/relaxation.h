#pragma once

#include <vector>

#include "solve/master/column_pool.h"
#include "solve/relaxation/newton.h"

namespace covey::fleet {

struct RelaxationOptions {
  bool may_pool = false;
  bool has_prices = false;  // From which column generation could start.
  int parts = 1;            // That share no limit.
};

// Solves the linear relaxation by the interior point method, if that promises to be quicker than
// column generation, and rounds it. The pool gets the bound and any plan. Returns the prices, or
// none.
std::vector<double> relax_and_round(ColumnPool& pool, NewtonChannel& channel,
                                    const RelaxationOptions& options);

}  // namespace covey::fleet
