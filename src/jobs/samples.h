#pragma once

#include "covey/certify.h"
#include "jobs/fleet_source.h"
#include "jobs/request.h"

namespace covey::jobs {

struct SamplesRequest : Request {
  FleetSource source;
  // In place of a fleet. Those that the bound does not use may be left out.
  std::optional<std::int64_t> continuous, rows, agents, samples;
  std::optional<double> log_combinations;
  // What is present overrides a fleet's settings.
  std::optional<double> epsilon, share, beta;
  std::optional<Bound> bound;
  std::optional<Datasets> datasets;
};

Options options_of(SamplesRequest& request);
SamplesSummary run(SamplesRequest& request, const Host& host);

}  // namespace covey::jobs
