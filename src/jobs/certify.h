#pragma once

#include "covey/certify.h"
#include "jobs/fleet_source.h"
#include "jobs/request.h"

namespace covey::jobs {

struct CertifyRequest : Request {
  FleetSource source;
  std::filesystem::path plan_file;  // Or else `plan`.
  Plan plan;
  std::filesystem::path holdout;  // Or else the tables in `options`.
  CertifyOptions options;
  bool backtest = false;  // In place of a plan.
};

Options options_of(CertifyRequest& request);
CertifySummary run(CertifyRequest& request, const Host& host);

}  // namespace covey::jobs
