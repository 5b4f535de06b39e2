// How many samples a risk needs, and what risk some samples support, by each bound.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/option.h"
#include "base/threads.h"
#include "covey/certify.h"
#include "risk/certify/certificate.h"
#include "risk/scenario/evidence.h"
#include "risk/scenario/understood.h"

namespace covey {
namespace {

using certify::Facts;

// The needs are worked out as if no sample had been collected, so that they can be fewer.
SamplesAnswer answer(std::vector<Facts> agents, CertificateOptions options,
                     SamplesSummary* details = nullptr) {
  options.discard = false;
  SamplesAnswer result{options.bound, {}};
  const bool sampled = std::ranges::all_of(agents, &Facts::samples);
  Certificate now = certify::certify(agents, options);
  if (sampled) {
    result.epsilon = now.epsilon;
    result.share = now.share;
    result.at_once = now.at_once;
  }
  for (Facts& agent : agents) agent.samples = 0;
  Certificate fresh = certify::certify(agents, options);
  for (Certificate* certificate : {&now, &fresh}) {
    if (certificate->site) certificate->agents.push_back(*certificate->site);
  }
  for (std::size_t i = 0; i < agents.size(); ++i) {
    now.agents[i].samples_needed = fresh.agents[i].samples_needed;
    result.samples_per_agent = std::max(result.samples_per_agent, fresh.agents[i].samples_needed);
  }
  result.samples_total =
      options.datasets == Datasets::kCommon ? result.samples_per_agent : fresh.more_samples;
  if (details) {
    details->each = std::move(now.agents);
    details->more_samples = now.more_samples;
  }
  return result;
}

SamplesSummary start_summary(const CertificateOptions& options, std::int64_t agents) {
  SamplesSummary summary;
  summary.datasets = options.datasets;
  summary.agents = agents;
  summary.target = options.epsilon;
  summary.target_share = options.share;
  summary.beta = options.beta;
  return summary;
}

SamplesAnswer answer_by(Bound bound, const SamplesQuestion& question) {
  const Complexity& counts = question.complexity;
  Facts facts{.copies = question.agents, .samples = question.samples.value_or(0), .paper = counts};
  facts.uncertain.fill(counts);
  if (bound == Bound::kRhs || bound == Bound::kProfile) facts.right_sides = counts.rows;
  if (bound == Bound::kPosterior) facts.observed = counts.rows;
  CertificateOptions options = question.certificate;
  options.bound = bound;
  SamplesAnswer result = answer({facts}, options);
  if (question.samples) {
    result.epsilon = result.epsilon.value_or(1);
    result.share = result.share.value_or(1);
    result.samples_per_agent = static_cast<double>(*question.samples);
    const double sets =
        options.datasets == Datasets::kCommon ? 1 : static_cast<double>(question.agents);
    result.samples_total = sets * result.samples_per_agent;
  }
  return result;
}

void check(const SamplesQuestion& question) {
  certify::check_options(question.certificate);
  const auto [continuous, rows, log_combinations] = question.complexity;
  constexpr std::int64_t kMost = 1'000'000'000;
  require(continuous >= 0 && continuous <= kMost, "continuous", continuous, "from 0 to 1e9");
  require(rows >= 0 && rows <= kMost, "rows", rows, "from 0 to 1e9");
  require(log_combinations >= 0 && log_combinations <= 1e9, "the logarithm of the combinations",
          log_combinations, "from 0 to 1e9");
  require(question.agents >= 1 && question.agents <= kMost, "agents", question.agents,
          "from 1 to 1e9");
  require(question.samples.value_or(0) >= 0, "samples", question.samples.value_or(0), "0 or more");
  if (question.samples.has_value() ==
      (question.certificate.epsilon || question.certificate.share)) {
    fail("",
         "give either an epsilon or a share, to learn the samples, or the samples, to learn the "
         "risk.");
  }
}

}  // namespace

SamplesSummary count_samples(const SamplesQuestion& question) {
  check(question);
  const auto [continuous, rows, log_combinations] = question.complexity;
  const bool finite = continuous == 0 || rows == 0;
  SamplesSummary summary = start_summary(question.certificate, question.agents);
  const Bound general = finite ? Bound::kFinite : Bound::kGhost;
  summary.answer = answer_by(question.certificate.bound, question);
  for (const Bound bound :
       {Bound::kPaper, general, Bound::kRhs, Bound::kProfile, Bound::kPosterior, Bound::kHoldout}) {
    if (rows < 2 && bound == Bound::kProfile) continue;
    if (rows == 0 && (bound == Bound::kRhs || bound == Bound::kPosterior)) continue;
    summary.comparison.push_back(answer_by(bound, question));
  }
  // Counts do not say that only right sides are uncertain, so this is the best that applies.
  if (question.certificate.bound == Bound::kAuto) summary.answer.bound = general;
  if (!finite) {
    // kε < 10/e, and kε < (10/e) 2^(−1/(2n)).
    summary.condition_39 = 10 / std::numbers::e / static_cast<double>(rows);
    summary.condition_40 =
        *summary.condition_39 * std::exp2(-0.5 / static_cast<double>(continuous));
  }
  return summary;
}

SamplesSummary count_samples(const Fleet& fleet, int threads) {
  Threads workers(threads);
  scenario::Evidence evidence(fleet, workers);
  CertificateOptions options = fleet.certificate;
  if (!options.share) options.epsilon = options.epsilon.value_or(certify::kUsualRisk);
  SamplesSummary summary = start_summary(options, std::ssize(fleet.agents));
  std::vector<Facts> facts = evidence.facts(options);
  summary.understood = scenario::show_as_understood(fleet);
  if (std::ranges::all_of(facts, &Facts::samples)) summary.withheld = evidence.refutation(facts);
  if (!summary.withheld.empty()) {
    for (Facts& agent : facts) agent.samples = agent.observed = 0;
  }
  // The agents' own samples are not held out.
  std::vector<Facts> unseen = facts;
  for (Facts& agent : unseen) agent.samples = agent.observed = 0;
  const auto by = [&](Bound bound, SamplesSummary* details) {
    options.bound = bound;
    return answer(bound == Bound::kHoldout ? unseen : facts, options, details);
  };
  const Bound chosen = options.bound;
  summary.answer = by(chosen, &summary);
  // The posterior bound is left out unless chosen: to pick it after seeing it would void it.
  for (const Bound bound : {Bound::kAuto, Bound::kPaper, Bound::kGhost, Bound::kFinite, Bound::kRhs,
                            Bound::kProfile, Bound::kPosterior, Bound::kHoldout}) {
    const auto covered = [&](const Facts& agent) {
      return certify::CertifiedGroup(agent).applies(bound);
    };
    if (bound == chosen) {
      summary.comparison.push_back(summary.answer);
    } else if (bound != Bound::kPosterior && std::ranges::all_of(facts, covered)) {
      summary.comparison.push_back(by(bound, nullptr));
    }
  }
  return summary;
}

}  // namespace covey
