// Signs that agents' datasets are not independent of each other, for when they are declared to be.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/communicator.h"
#include "risk/scenario/dependence.h"

namespace covey::scenario {

// Two agents have one of these in common if their samples start alike, or if a column of one is a
// column of the other in another order, unit or origin.
std::vector<std::uint64_t> fingerprints(Series columns);

// Whether the agents' first columns are high and low on the same lines, among the first `lines`,
// far more than by chance. Every rank calls it with its own agents'.
bool move_together(std::span<const Column* const> firsts, std::size_t lines,
                   const Communicator& communicator);

}  // namespace covey::scenario
