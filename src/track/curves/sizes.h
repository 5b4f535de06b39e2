#pragma once

#include "base/archive.h"
#include "track/algorithm/costs.h"
#include "track/newton/minimizer.h"

namespace covey::tracking {

// What a kind's agents have learned of their decisions' sizes. Tolerances, springs, pulls and the
// residual all need a unit for each decision, and its box may not give one: people leave a side
// open, or write 1e6 for no bound.
//
// A size only grows. One that followed its decision down to zero would leave no unit to come back
// by.
class Sizes {
 public:
  explicit Sizes(const Costs& costs);

  // Sets the task's box, width, least size and stride, from its bounds and its centre.
  void apply(Tile tile, newton::Task& task) const;
  // After the task is solved. An unknown size becomes the one seen, and any other closes the share
  // `rates[lane]` of its shortfall: a price that is wrong for a while must not inflate it for good.
  void learn(Tile tile, const newton::Task& task, const newton::LaneArray& seen,
             const double* rates);
  // The same, from the answers before the task's.
  void adapt_strides(Tile tile, const newton::Task& task, const newton::LaneArray& last,
                     const double* rates);
  void keep(Archive& archive);

 private:
  newton::LaneArray sizes_;  // Zero while unknown.
  newton::LaneArray strides_;
};

}  // namespace covey::tracking
