#include "solve/risk_levels.h"

#include <algorithm>

#include "base/workers.h"
#include "risk/certify/certificate.h"
#include "solve/spread.h"

namespace covey::fleet {

SolveSummary solve_at_levels(const Fleet& fleet, const SolveOptions& options,
                             const Placement& placement) {
  const Stopwatch watch;
  certify::check_options(fleet.certificate);
  const auto varied =
      fleet.certificate.share ? &CertificateOptions::share : &CertificateOptions::epsilon;
  // The user's own request comes first, and so has the first call on the time.
  std::vector<std::optional<double>> requests{fleet.certificate.*varied};
  const auto add = [&](std::optional<double> request) {
    if (std::ranges::count(requests, request) == 0) requests.push_back(request);
  };
  for (const double level : fleet.certificate.levels) add(level);
  add(std::nullopt);

  Fleet copy = fleet;
  SolveSummary summary;
  std::vector<RiskLevel> levels;
  for (const std::optional<double> request : requests) {
    CertificateOptions& wanted = copy.certificate = fleet.certificate;
    wanted.levels.clear();
    wanted.beta /= static_cast<double>(requests.size());
    wanted.*varied = request;
    if (!request) {
      wanted.epsilon.reset();
      wanted.discard = false;
      if (wanted.bound == Bound::kProfile && !levels.empty()) wanted.bound = Bound::kAuto;
    }
    SolveOptions timed = options;
    timed.time_limit = std::max(0.0, options.time_limit - watch.seconds());
    SolveSummary solved = solve(copy, timed, placement);
    levels.push_back(
        {request, solved.certificate.epsilon, solved.certificate.share, solved.objective});
    if (levels.size() == 1) summary = std::move(solved);
  }
  std::ranges::sort(levels, {}, [](const RiskLevel& level) { return level.requested.value_or(1); });
  summary.certificate.levels = std::move(levels);
  summary.seconds = watch.seconds();
  return summary;
}

}  // namespace covey::fleet
