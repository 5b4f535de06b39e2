// Certifies a plan that came from elsewhere.
#include "covey/certify.h"

#include <cmath>

#include "base/fail.h"
#include "base/threads.h"
#include "risk/scenario/dependence.h"
#include "risk/scenario/evidence.h"
#include "risk/scenario/recheck.h"

namespace covey {
namespace {

void round_integers(const Fleet& fleet, Plan& plan) {
  if (plan.size() != fleet.agents.size()) {
    fail("", "the plan has {} agents and the fleet {}. Give it all of them.", plan.size(),
         fleet.agents.size());
  }
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const std::vector<Variable>& variables = fleet.agents[i].model.variables;
    if (plan[i].size() != variables.size()) {
      fail("", "agent {} has {} variables and {} values in the plan. Give it one for each.",
           quote(fleet.agents[i].name), variables.size(), plan[i].size());
    }
    for (std::size_t k = 0; k < variables.size(); ++k) {
      double& value = plan[i][k];
      if (variables[k].integer && std::abs(value - std::round(value)) <= 1e-5)
        value = std::round(value);
    }
  }
}

void refuse_seen_samples(const Fleet& fleet, const scenario::Evidence& held_out, Threads& threads) {
  threads.for_each(fleet.agents.size(), [&](std::size_t i, int) {
    const Agent& agent = fleet.agents[i];
    const scenario::SampledRows& unseen = held_out.sampled(i);
    if (agent.uncertain.empty() || agent.samples.rows == 0 || unseen.samples().rows == 0) return;
    if (!scenario::overlap(scenario::SampledRows(agent, agent.samples), unseen)) return;
    fail(
        unseen.samples().source,
        "these samples overlap those that agent {} plans with. Hold out samples that it never saw.",
        quote(agent.name));
  });
}

}  // namespace

CertifySummary certify_plan(const Fleet& fleet, Plan plan, const CertifyOptions& options) {
  const bool held_out = !options.holdout.empty();
  if (held_out && options.holdout.size() != fleet.agents.size()) {
    fail("", "there are {} held-out tables for {} agents. Give one for each.",
         options.holdout.size(), fleet.agents.size());
  }
  Threads threads(options.threads);
  scenario::Evidence evidence(fleet, threads, options.holdout);
  round_integers(fleet, plan);
  CertificateOptions wanted = fleet.certificate;
  if (held_out) {
    refuse_seen_samples(fleet, evidence, threads);
    wanted.bound = Bound::kHoldout;
    wanted.discard = false;
  }
  CertifySummary summary;
  summary.certificate = evidence.certify(wanted, held_out ? &plan : nullptr);
  scenario::Tally tally(fleet.limits.size());
  for (std::size_t i = 0; i < plan.size(); ++i)
    tally.add(scenario::find_usage(fleet.agents[i], plan[i]));
  const scenario::Totals totals = tally.judge(fleet.limits, fleet.certificate.tolerance);
  summary.objective = totals.objective;
  summary.message = evidence.recheck(plan, !held_out);
  if (summary.message.empty() && !options.local_only) summary.message = totals.fault;
  if (summary.message.empty()) {
    const bool enough = summary.certificate.useful() && !summary.certificate.short_of_request();
    summary.status = enough ? CertifyStatus::kCertified : CertifyStatus::kUncertified;
  }
  return summary;
}

}  // namespace covey
