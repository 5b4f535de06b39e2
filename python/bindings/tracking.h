// What whole runs and those taken step by step have in common.
#pragma once

#include "convert.h"
#include "held.h"

namespace covey::python {

// The problem's own, with the options of `track` that are given.
TrackOptions track_options(const TrackingInput& input, const Given& given);

// How many numbers one step's decisions are, for each kind.
std::vector<std::size_t> step_sizes(const TrackingProblem& problem);

void extend(Trail& trail, const TrackStep& step);

template <class Arrays>
nb::list to_arrays(const Arrays& arrays) {
  nb::list result;
  for (const auto& values : arrays) result.append(to_array({values.begin(), values.end()}));
  return result;
}

}  // namespace covey::python
