#pragma once

#include "charge/schedule/instance.h"

namespace covey::charging {

struct Scheduled {
  Schedule kw;
  double gap = 0;  // Proven, on objective().
};

struct ScheduleOptions {
  // The rest of the last plan, for the same jobs and prices. It stands while it is about as good,
  // so that chargers are not switched for nothing.
  const Schedule* earlier = nullptr;
  bool daily = false;  // Whether plans are so few that the solver can make each.
  bool prove = false;  // Whether to ask the solver for a bound even where its plan is not taken.
  int threads = 0;
};

// The priority list's schedule, bettered by covey::solve where that is worth its time.
Scheduled schedule(const Instance& instance, const ScheduleOptions& options);

}  // namespace covey::charging
