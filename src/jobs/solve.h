#pragma once

#include "covey/solve.h"
#include "jobs/fleet_source.h"
#include "jobs/request.h"
#include "solve/spread.h"

namespace covey::jobs {

struct SolveRequest : Request {
  FleetSource source;
  SolveOptions options;
  std::filesystem::path start, start_plan, graph, log_messages;
  fleet::Memory* memory = nullptr;  // Of a Solver.
  double seconds_spent = 0;         // By the caller, on reading a fleet that it holds.
};

Options options_of(SolveRequest& request);
SolveSummary run(SolveRequest& request, const Host& host);

}  // namespace covey::jobs
