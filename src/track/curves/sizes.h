#pragma once

#include "base/archive.h"
#include "track/algorithm/costs.h"
#include "track/newton/minimizer.h"

namespace covey::tracking {

// What a kind's agents have learned of their decisions' sizes. Tolerances, springs, pulls and the
// residual all need a unit for each decision, and its box may not give one: people leave a side
// open, or write 1e6 for no bound.
//
// A size never falls below the first that was seen. One that followed its decision down to zero
// would leave no unit to come back by.
class Sizes {
 public:
  explicit Sizes(const Costs& costs);

  // Sets the task's box, width, least size and stride, from its bounds and its centre.
  void apply(Tile tile, newton::Task& task) const;
  // After the task is solved. An unknown size becomes the one seen. Any other moves towards that at
  // the lane's rate, so that it does not run ahead of the prices. A hint may come from a huge
  // number that has no bearing on the decision, and so counts only up to the guess for an unknown
  // size.
  void learn(Tile tile, const newton::Task& task, const newton::LaneArray& shown,
             const newton::LaneArray& hints, const double* rates);
  // The same, from the answers before the task's.
  void adapt_strides(Tile tile, const newton::Task& task, const newton::LaneArray& last,
                     const double* rates);
  void keep(Archive& archive);

 private:
  newton::LaneArray firsts_, sizes_;  // Zero while unknown.
  newton::LaneArray strides_;
};

}  // namespace covey::tracking
