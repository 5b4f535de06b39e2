// Certificates without solving: for a plan from anywhere, or before any samples are collected.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "covey/fleet.h"
#include "covey/solve.h"

namespace covey {

struct CertifyOptions {
  // One table for each agent, of samples that played no part in the plan. If given, these judge
  // the plan in place of the agents' own samples. One more follows if the site has samples.
  std::vector<Table> holdout{};
  bool local_only = false;  // Skips the shared limits, which the theorems do not need.
  int threads = 0;          // 0: all.
};

enum class CertifyStatus {
  kCertified,
  kUncertified,  // The plan holds, but its risk is above the requested epsilon, or unbounded.
  kRefused,      // The plan breaks a row, a retained sample or a limit: `message` says which.
};

// A plan made from the samples before a date, and judged on those that follow it.
struct BacktestPeriod {
  // The parts of each agent's lines that come before the date, and before the next.
  double from = 0;
  double to = 0;
  bool planned = false;
  bool withheld = false;  // If so, the promises are what independent samples would have earned.
  double promised_epsilon = 1;
  double promised_share = 1;
  std::optional<double> observed_epsilon{};  // If the agents' lines are the same draws.
  double observed_share = 0;
  bool broken = false;  // Whether more failed than was promised, beyond what chance explains.
  // The chance that an uncertain limit is passed, if there are any.
  std::optional<double> promised_limits{}, observed_limits{};
};

struct CertifySummary {
  CertifyStatus status = CertifyStatus::kRefused;
  std::string message;
  double objective = 0;
  Certificate certificate;  // Says nothing of a refused plan.
  std::vector<BacktestPeriod> backtest{};
  Sense sense = Sense::kMinimize;  // The agents'.

  bool usable() const { return status == CertifyStatus::kCertified; }
};

// Integers within 1e-5 of a whole number are rounded first. Throws InputError.
CertifySummary certify_plan(const Fleet& fleet, Plan plan, const CertifyOptions& options = {});

// Plans again and again from the earlier lines of the samples, and counts the failures on the later
// ones. The certificate is that of all the samples. Throws InputError.
CertifySummary backtest_certificate(const Fleet& fleet, const SolveOptions& options = {});

// A fleet of identical agents, by its counts.
struct SamplesQuestion {
  // For kRhs and kProfile `rows` counts the uncertain right sides, and for kPosterior the support
  // samples.
  Complexity complexity;
  std::int64_t agents = 1;
  std::optional<std::int64_t> samples;  // For each agent. Give this, or an epsilon or a share.
  CertificateOptions certificate;
};

struct SamplesAnswer {
  Bound bound = Bound::kAuto;
  std::optional<double> epsilon;          // With the samples at hand, if there are any.
  double samples_per_agent = 0;           // For the target: the most that any agent needs.
  double samples_total = 0;               // A common dataset counts once.
  std::optional<double> share{};          // With the samples at hand.
  std::optional<std::int64_t> at_once{};  // Likewise, as in a Certificate.
};

struct SamplesSummary {
  SamplesAnswer answer;  // By the bound that was asked for.
  std::vector<SamplesAnswer> comparison;
  Datasets datasets = Datasets::kPrivate;
  std::int64_t agents = 0;
  // The requests. Both are absent if only the risk was asked for.
  std::optional<double> target, target_share;
  std::optional<double> more_samples;  // For a fleet: what it lacks, as `solve` counts it.
  double beta = 0;
  std::vector<AgentCertificate> each;   // For a fleet.
  std::vector<std::string> understood;  // As in a Certificate.
  std::string withheld;  // Why the samples at hand count as none, if they refute independence.

  // From counts: the risks below which, by the paper's (39) and (40), an agent of a large fleet
  // needs fewer samples of its own than a common dataset would hold.
  std::optional<double> condition_39, condition_40;

  bool usable() const {
    return target || target_share || answer.epsilon < 1.0 || answer.share < 0.5;
  }
};

// Samples for a risk, or the risk for some samples. These throw InputError.
SamplesSummary count_samples(const SamplesQuestion& question);
// Both, from the agents' models. An agent need not have any samples yet.
SamplesSummary count_samples(const Fleet& fleet, int threads = 0);

}  // namespace covey
