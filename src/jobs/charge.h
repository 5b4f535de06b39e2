#pragma once

#include "covey/charging.h"
#include "jobs/request.h"

namespace covey::jobs {

struct ChargeRequest : Request {
  charging::Files files;
  charging::Options options;
};

struct PlanRequest : ChargeRequest {
  std::filesystem::path previous;  // Or else `earlier`.
  const charging::PlanSummary* earlier = nullptr;
};

struct BacktestRequest : ChargeRequest {};

Options options_of(PlanRequest& request);
Options options_of(BacktestRequest& request);
charging::PlanSummary run(PlanRequest& request, const Host& host);
charging::BacktestSummary run(BacktestRequest& request, const Host& host);

}  // namespace covey::jobs
