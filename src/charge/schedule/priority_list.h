// Schedules cars one at a time. It is quick at any size, and always keeps the limits.
#pragma once

#include "charge/schedule/instance.h"

namespace covey::charging {

struct Listed {
  Schedule fixed;  // Protected cars and floors, which nothing may move.
  Schedule all;
};

// Protected cars go first, by arrival, and take the earliest slots that the limits leave. Then cars
// that are due; cars with no time to wait; floors; and the rest, the most pressed first.
Listed list_schedule(const Instance& instance);

// The share of a car's cost that may go on having fewer starts and stops.
inline constexpr double kJoinAllowance = 0.002;

// Moves spells of charging together wherever that costs next to nothing.
void join_spells(const Instance& instance, const Schedule& fixed, Schedule& schedule);

// Raises each modulating charger's last slot as far as there is room. The car stops by itself, so
// that costs nothing, and it is full sooner.
void fill_last_slots(const Instance& instance, Schedule& schedule);

}  // namespace covey::charging
