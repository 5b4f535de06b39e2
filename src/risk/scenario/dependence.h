// Visible signs that samples are not independent draws. Their absence proves nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "risk/scenario/sampled.h"

namespace covey::scenario {

using Series = std::span<const Column* const>;  // Of equal lengths.

// What a gambler makes of 1 by betting that each line resembles those before it. For independent
// draws of any distribution its mean is at most 1, so it passes w with probability at most 1/w.
// The same holds for the mean over any number of agents, however they depend on each other.
struct OrderEvidence {
  double wealth = 0;
  std::string sign;  // What the best bet saw, if it won much.
};
OrderEvidence bet_on_order(Series columns);

// At this wealth, independent samples lose their certificate at most once in 10,000 times.
inline constexpr double kRefutingWealth = 1e4;

struct Repeats {
  std::string sign;      // Empty if there is none.
  bool certain = false;  // Whether independent draws could not do it, in a fleet of any size.
};
Repeats find_repeats(Series columns, const Table& samples);

// Equal for two agents whose first samples are the same. Absent if those are too few or too plain
// for that to be more than chance.
std::optional<std::uint64_t> fingerprint(Series columns);

// Whether far more of `held_out` is among `known` than chance would explain.
bool overlap(const SampledRows& known, const SampledRows& held_out);

}  // namespace covey::scenario
