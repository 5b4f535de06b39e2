// Certifies a plan that came from elsewhere.
#include "covey/certify.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/threads.h"
#include "risk/scenario/dependence.h"
#include "risk/scenario/evidence.h"
#include "risk/scenario/limit_costs.h"
#include "risk/scenario/recheck.h"

namespace covey {
namespace {

void round_integers(const Fleet& fleet, Plan& plan) {
  constexpr double kNearlyWhole = 1e-5;  // The widest that the usual solvers allow by default.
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
      if (variables[k].integer && std::abs(value - std::round(value)) <= kNearlyWhole)
        value = std::round(value);
    }
  }
}

void refuse_seen_samples(const Fleet& fleet, const scenario::Evidence& held_out,
                         const Table& site_samples, Threads& threads) {
  threads.for_each(fleet.agents.size(), [&](std::size_t i, int) {
    const Agent& agent = fleet.agents[i];
    const scenario::SampledRows& unseen = held_out.sampled(i);
    if (!agent.needs_samples() || agent.samples.rows == 0 || unseen.samples().rows == 0) return;
    if (!scenario::overlap(scenario::SampledRows(agent, agent.samples), unseen)) return;
    fail(
        unseen.samples().source,
        "these samples overlap those that agent {} plans with. Hold out samples that it never saw.",
        quote(agent.name));
  });
  if (fleet.site.uncertain.empty() || fleet.site.samples.rows == 0) return;
  // The site's formulas, each on a row of its own, pick out the columns in use.
  Agent site{.name = "site", .model = {}, .formulas = fleet.site.formulas};
  for (int k = 0; k < std::ssize(site.formulas); ++k) {
    site.uncertain.push_back({k, Uncertain::kRightSide, k});
    site.model.rows.push_back({.name = "", .terms = {}, .upper = 1});
  }
  if (site_samples.rows > 0 &&
      scenario::overlap({site, fleet.site.samples}, {site, site_samples})) {
    fail(site_samples.source,
         "these samples overlap those that the site plans with. Hold out samples that it never "
         "saw.");
  }
}

// The limits that a plan must keep: uncertain ones less their reserves, as the certificate covers
// them. Held-out samples judge those instead.
std::vector<Limit> limits_to_keep(const scenario::Evidence& evidence, const Fleet& fleet,
                                  const CertifyOptions& options) {
  using Sides = scenario::SampledLimits::Sides;
  const scenario::SampledLimits* site = evidence.site();
  const bool held_out = !options.holdout.empty();
  if (site && !held_out)
    return options.local_only ? site->only(Sides::kUncertain, evidence.limits())
                              : evidence.limits();
  if (options.local_only) return std::vector<Limit>(fleet.limits.size());
  return site ? site->only(Sides::kCertain, fleet.limits) : fleet.limits;
}

}  // namespace

CertifySummary certify_plan(const Fleet& fleet, Plan plan, const CertifyOptions& options) {
  const bool held_out = !options.holdout.empty();
  const bool with_site = !fleet.site.uncertain.empty();
  if (held_out && options.holdout.size() != fleet.agents.size() + (with_site ? 1 : 0)) {
    fail("", "there are {} held-out tables for {} agents. Give one for each{}.",
         options.holdout.size(), fleet.agents.size(), with_site ? ", and one for the site" : "");
  }
  Threads threads(options.threads);
  scenario::Evidence evidence(fleet, threads, options.holdout);
  round_integers(fleet, plan);
  CertificateOptions wanted = fleet.certificate;
  if (held_out) {
    refuse_seen_samples(fleet, evidence, options.holdout.back(), threads);
    wanted.bound = Bound::kHoldout;
    wanted.discard = false;
  }
  CertifySummary summary;
  summary.certificate = evidence.certify(wanted, held_out ? &plan : nullptr);
  scenario::Tally tally(fleet.limits.size());
  for (std::size_t i = 0; i < plan.size(); ++i)
    tally.add(scenario::find_usage(fleet.agents[i], plan[i]));
  const scenario::Totals totals =
      tally.judge(limits_to_keep(evidence, fleet, options), fleet.certificate.tolerance);
  if (!fleet.agents.empty()) summary.sense = fleet.agents[0].model.sense;
  const double sign = summary.sense == Sense::kMaximize ? -1 : 1;
  summary.objective = totals.objective + sign * scenario::cost_of_use(fleet, totals.use);
  summary.message = evidence.recheck(plan, !held_out);
  if (summary.message.empty()) summary.message = totals.fault;
  const Certificate& certificate = summary.certificate;
  const auto profiled = [](const AgentCertificate& agent) {
    return agent.bound == Bound::kProfile;
  };
  if (summary.message.empty()) {
    summary.status =
        certificate.suffices() ? CertifyStatus::kCertified : CertifyStatus::kUncertified;
  } else if (std::ranges::any_of(certificate.agents, profiled) || !certificate.reserves.empty()) {
    summary.message += ", with the margins that this certificate needs";
  }
  return summary;
}

}  // namespace covey
