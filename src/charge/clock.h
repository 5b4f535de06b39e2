// Arithmetic on slots and on the site's clock.
#pragma once

#include <string>

#include "covey/charging.h"

namespace covey::charging {

inline constexpr Time kHour = 3600;
inline constexpr Time kDay = 24 * kHour;
inline constexpr int kDaySlots = kDay / kSlot;
inline constexpr double kSlotHours = 0.25;
inline constexpr Time kLastTime = 4102444800;  // The year 2100.

inline Time modulo(Time time, Time step) { return (time % step + step) % step; }
inline Time round_down(Time time, Time step) { return time - modulo(time, step); }
inline Time round_up(Time time, Time step) { return round_down(time + step - 1, step); }
inline int whole_slots(Time span) { return static_cast<int>(round_down(span, kSlot) / kSlot); }

// When the clock shows `local` for the second time, if it does; else clock.instant(local).
Time second_instant(const Clock& clock, Time local);

// Where the zone is not known: clocks change on the hour, early on a Sunday in spring and autumn.
inline constexpr Time kLatestChange = 4 * kHour;
bool may_change(Time wall);

// The first plan from `time` on.
Time next_plan(const Clock& clock, Time time, std::optional<int> at);

int month_of(const Clock& clock, Time time);  // Counted from the year 0.

std::string hour_text(Time local);  // "23:00"

}  // namespace covey::charging
