// What a backtest is compared with.
#pragma once

#include <vector>

#include "charge/schedule/grid.h"

namespace covey::charging {

// A stay, in slots from the backtest's start.
struct Parked {
  Connection connection;
  int from = 0;
  double to = 0;
  double need_kwh = 0;

  double most_kwh() const { return std::min(need_kwh, (to - from) * connection.slot_kwh()); }
};

struct Served {
  std::vector<double> load_kw;  // For each slot.
  std::vector<double> kwh;      // For each stay.
};

// A queue without overtaking: a car gets the room that is left if every earlier car which is not
// full has its whole power. With no rows of `room`, that is charging at once. Stays are in order.
Served first_come(const std::vector<Parked>& stays, int slots,
                  const std::vector<std::vector<double>>& room);

// Bounds on any schedule that gives each stay its most_kwh(), with no limit.
double least_cost(const std::vector<Parked>& stays, const std::vector<double>& per_mwh);
// The peak that each window of slots which starts at t forces, within that slot's month.
std::vector<double> least_peaks(const std::vector<Parked>& stays,
                                const std::vector<double>& building_kw,
                                const std::vector<int>& months);

}  // namespace covey::charging
