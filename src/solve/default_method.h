#pragma once

#include <functional>
#include <vector>

#include "solve/master/column_pool.h"
#include "solve/relaxation/newton.h"

namespace covey::fleet {

struct DefaultMethodOptions {
  std::vector<double> prices{};  // Of an earlier run, to start from.
  bool rough = false;            // Whether the fleet may have changed much since then.
  bool may_pool = false;
  bool has_time_limit = false;  // Without one, it stops when it no longer makes progress.
  std::function<double()> seconds_left{};
};

// The best plan, the bound and any proof of infeasibility stay with the pool.
struct Verdict {
  bool unbounded = false;      // The cost falls without end along some agents' rays.
  std::vector<double> prices;  // Those of the best bound on the relaxation.
};

// Relaxes the fleet by the interior point method if that suits it, and gives each of its
// independent parts a Coordinator and, if the models may be pooled, turns with HiGHS.
Verdict solve_by_default(ColumnPool& pool, NewtonChannel& blocks,
                         const DefaultMethodOptions& options);

}  // namespace covey::fleet
