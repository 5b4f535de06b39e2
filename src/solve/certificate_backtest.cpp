// Plans from the days before a date, judges on the days after, and sets promised against observed.
#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/threads.h"
#include "covey/certify.h"
#include "covey/solve.h"
#include "risk/certify/certificate.h"
#include "risk/scenario/evidence.h"

namespace covey {
namespace {

// The lines are cut into sixths, and each of the last four is judged by a plan from all before it.
constexpr std::size_t kParts = 6;
constexpr std::size_t kFirstJudged = 2;

Table parts_of(const Table& table, std::size_t from, std::size_t to) {
  const std::size_t first = table.rows * from / kParts;
  const std::size_t end = table.rows * to / kParts;
  Table part{end - first, {}, table.source};
  for (const auto& [name, values, fault] : table.columns) {
    Column& column = part.columns.emplace_back(name, std::vector<double>(), fault);
    if (values.size() == table.rows)
      column.values.assign(values.begin() + first, values.begin() + end);
  }
  if (table.lines.size() == table.rows)
    part.lines.assign(table.lines.begin() + first, table.lines.begin() + end);
  return part;
}

// Whether a mean of so many independent days, each from 0 to 1, is too far above its promise for
// chance: by Chernoff's bound, that happens in at most one backtest in a hundred.
bool exceeds(double observed, double promised, double days) {
  constexpr std::size_t kPromises = 3;  // The risk, the share and the limits' risk.
  constexpr double kChance = 0.01 / (kPromises * (kParts - kFirstJudged));
  if (observed <= promised) return false;
  const double held = 1 - observed;
  const double divergence = observed * std::log(observed / promised) +
                            (held > 0 ? held * std::log(held / (1 - promised)) : 0);
  return days * divergence > -std::log(kChance);
}

void judge(const Fleet& fleet, std::size_t part, const Plan& plan, Threads& threads,
           BacktestPeriod& period) {
  std::vector<Table> later;
  later.reserve(fleet.agents.size() + 1);
  for (const Agent& agent : fleet.agents) later.push_back(parts_of(agent.samples, part, part + 1));
  later.push_back(parts_of(fleet.site.samples, part, part + 1));
  scenario::Evidence evidence(fleet, threads, later);
  const auto failures = evidence.failures(plan);
  const std::size_t agents = failures.size() - (evidence.site() ? 1 : 0);
  const std::size_t days = std::ranges::min(failures, {}, std::ranges::size).size();
  const auto rate = [](const std::vector<std::uint8_t>& broken) {
    return static_cast<double>(std::ranges::count(broken, 1)) / static_cast<double>(broken.size());
  };
  for (std::size_t i = 0; i < agents; ++i)
    period.observed_share += rate(failures[i]) / static_cast<double>(agents);
  period.broken = exceeds(period.observed_share, period.promised_share, static_cast<double>(days));
  if (evidence.site()) {
    period.observed_limits = rate(failures.back());
    period.broken =
        period.broken || exceeds(rate(failures.back()), period.promised_limits.value_or(1),
                                 static_cast<double>(failures.back().size()));
  }
  if (fleet.certificate.datasets != Datasets::kCommon && failures.size() > 1) return;
  std::vector<std::uint8_t> any(days);
  for (const std::vector<std::uint8_t>& broken : failures) {
    for (std::size_t j = 0; j < days; ++j) any[j] |= broken[j];
  }
  period.observed_epsilon = rate(any);
  period.broken =
      period.broken || exceeds(rate(any), period.promised_epsilon, static_cast<double>(days));
}

// The risk of the shared limits; or if it is withheld, what independent samples would have earned.
std::optional<double> promise_of_limits(const Fleet& fleet, const Certificate& certificate,
                                        Threads& threads) {
  if (!certificate.site) return std::nullopt;
  if (!certificate.withheld) return certificate.site->epsilon;
  const CertificateOptions& options = fleet.certificate;
  const Certificate earned =
      certify::certify(scenario::Evidence(fleet, threads).facts(options), options);
  return earned.site ? earned.site->epsilon : 1;
}

BacktestPeriod test_part(const Fleet& fleet, std::size_t part, const SolveOptions& options,
                         Threads& threads) {
  Fleet earlier = fleet;
  earlier.certificate.levels.clear();
  for (Agent& agent : earlier.agents) agent.samples = parts_of(agent.samples, 0, part);
  earlier.site.samples = parts_of(fleet.site.samples, 0, part);
  const SolveSummary solved = solve(earlier, options);
  const Certificate& certificate = solved.certificate;
  const Withheld promise =
      certificate.withheld.value_or(Withheld{"", certificate.epsilon, certificate.share});
  BacktestPeriod period{.from = static_cast<double>(part) / kParts,
                        .to = static_cast<double>(part + 1) / kParts,
                        .planned = solved.objective.has_value(),
                        .withheld = certificate.withheld.has_value(),
                        .promised_epsilon = promise.epsilon,
                        .promised_share = promise.share,
                        .promised_limits = promise_of_limits(earlier, certificate, threads)};
  if (period.planned) judge(fleet, part, solved.plan, threads, period);
  return period;
}

}  // namespace

CertifySummary backtest_certificate(const Fleet& fleet, const SolveOptions& options) {
  Threads threads(options.threads);
  CertifySummary summary;
  summary.certificate = scenario::Evidence(fleet, threads).certify(fleet.certificate);
  if (!summary.certificate.covers_anything())
    fail("",
         "nothing is uncertain, so there is no promise to test. Declare `rhs` or `coefficients`.");
  const auto require_lines = [](const Table& samples) {
    if (samples.rows < kParts)
      fail(samples.source, "a backtest needs {} samples or more, in time order. Add some.", kParts);
  };
  for (const Agent& agent : fleet.agents) {
    if (agent.needs_samples()) require_lines(agent.samples);
  }
  if (!fleet.site.uncertain.empty()) require_lines(fleet.site.samples);
  for (std::size_t part = kFirstJudged; part < kParts; ++part)
    summary.backtest.push_back(test_part(fleet, part, options, threads));

  if (std::ranges::any_of(summary.backtest, &BacktestPeriod::broken)) {
    summary.message = "more failed on the later days than the earlier days promised";
    if (!summary.certificate.withheld)
      scenario::withhold("Plans from the earlier samples broke their promise on the later ones.",
                         summary.certificate);
  } else if (!std::ranges::all_of(summary.backtest, &BacktestPeriod::planned)) {
    summary.message = "no plan was found for some of the dates";
  }
  summary.status = summary.message.empty() && summary.certificate.suffices()
                       ? CertifyStatus::kCertified
                       : CertifyStatus::kUncertified;
  return summary;
}

}  // namespace covey
