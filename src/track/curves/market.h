#pragma once

#include <span>

#include "track/curves/coupling.h"

namespace covey::tracking {

struct MarketWork {
  newton::LaneArray means;      // Of the agents' vectors, as each lane knows them.
  newton::LaneArray point;      // The price l and the aggregate s: the last, and then the new.
  newton::LaneArray own_range;  // How far each lane's own share can move.
  newton::LaneValues stuck;     // 1 where no price can keep a limit.

  newton::Task task;
  newton::LaneArray slope, inverse, response, product, quadratic, start;
  std::vector<double> shared;
};

// Finds, for each lane, the saddle point of the mean curve and g. `limits` has the aggregate's
// lower limits and then its upper ones. A lane's point is NaN if g is nowhere defined.
void clear_market(const Coupling& coupling, int step, std::span<const double> limits,
                  std::size_t lanes, MarketWork& work);

}  // namespace covey::tracking
