// What must hold of the input, however it came.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

inline constexpr auto kNotYetThere = "it arrives after the plan's start";

void check(const Options& options);
void check(const Problem& problem);  // But for its cars.

// Why no car can need this much, if so.
std::optional<std::string> energy_fault(double kwh, const Options& options);

struct History {
  std::vector<std::vector<Stay>> by_driver;                 // Each in order of arrival.
  std::vector<std::pair<std::size_t, std::string>> faults;  // Why the others are unfit, in order.
};

History screen(const std::vector<Stay>& stays, std::size_t drivers, const Options& options);

// Checks the input, fills in what the summary takes from it, and returns each driver's stays.
std::vector<std::vector<Stay>> open_summary(const Problem& problem, const Options& options,
                                            Summary& summary);

}  // namespace covey::charging
