#pragma once

#include <span>
#include <vector>

#include "track/algorithm/costs.h"

namespace covey::tracking {

// How the directions of some agents change with their own moves. The clock and the neighbours are
// held still, so that a cost which itself jumps about does not count. Arrays hold component k of
// lane j at [k * count + j], and are reused from call to call.
class Response {
 public:
  // For the cost whose gradient is given.
  void stand_at(const Costs& costs, Output gradient, const Lanes& lanes, CostScratch& scratch);

  // The trackers answer the move with `gain`: first s, then r. Valid until the next call.
  const std::vector<double>& to(std::span<const double> move, double gain, CostScratch& scratch);

 private:
  using Array = std::vector<double>;

  void run(Output output, const Array& x, const Array& s, const Array& r, Array& results,
           CostScratch& scratch) const;

  const Costs* costs_ = nullptr;
  Output gradient_{};
  int step_ = 0;
  Tile agents_{};
  Array x_, s_, r_, shares_, slopes_, pull_;
  Array moved_x_, moved_s_, moved_r_, moved_slopes_, change_;
};

}  // namespace covey::tracking
