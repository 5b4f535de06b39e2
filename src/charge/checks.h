// What a plan, a backtest and the readers all ask of their input.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

inline constexpr double kUsualPowerKw = 7.2;  // 32 A on one phase.

void check(const Options& options);

// The options, with what they leave open taken from the site.
Options settled(const Options& options, const Site& site);

// Why the number cannot be a car's, if it cannot.
std::optional<std::string> power_fault(double kw);
std::optional<std::string> energy_fault(double kwh, double power_kw);

// The most that a car can draw here, if it does not say.
double most_power(const Site& site, const Options& options);

struct Screened {
  std::vector<std::size_t> usable;  // Positions, by departure and then arrival.
  std::vector<std::pair<std::size_t, std::string>> faults;
};
Screened screen(const Problem& problem, const Options& options);

// Checks the input, and fills in what both summaries share. Returns the usable stays, as screen().
std::vector<const Stay*> open_summary(const Problem& problem, const Options& options,
                                      Summary& summary);

}  // namespace covey::charging
