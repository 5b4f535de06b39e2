// Visible signs that samples are not independent draws. Their absence proves nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "risk/scenario/sampled.h"

namespace covey::scenario {

// These return a description of the sign, or nothing.
std::string find_time_order(const SampledRows& sampled);
std::string find_repeats(const SampledRows& sampled);

// Equal for two agents whose first samples are the same. Absent if those are too few or too plain
// for that to be more than chance.
std::optional<std::uint64_t> fingerprint(const SampledRows& sampled);

// Whether far more of `held_out` is among `known` than chance would explain.
bool overlap(const SampledRows& known, const SampledRows& held_out);

}  // namespace covey::scenario
