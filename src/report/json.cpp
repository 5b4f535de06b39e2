#include "report/json.h"

#include "covey/report.h"
#include "report/escape.h"
#include "report/words.h"

namespace covey {
namespace report {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json whole(double count) {
  return std::abs(count) < 9e18 ? Json(static_cast<std::int64_t>(count)) : Json(count);
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace report

namespace {

using report::dump;
using report::Json;
using report::or_null;
using report::whole;

Json describe(const std::vector<AgentCertificate>& agents) {
  Json list = Json::array();
  for (const AgentCertificate& agent : agents) {
    list.push_back({{"agent", report::readable(agent.agent)},
                    {"bound", report::name(agent.bound)},
                    {"epsilon", agent.epsilon},
                    {"beta", agent.beta},
                    {"samples", agent.samples},
                    {"samples_needed", whole(agent.samples_needed)},
                    {"continuous", agent.complexity.continuous},
                    {"rows", agent.complexity.rows},
                    {"log_combinations", agent.complexity.log_combinations},
                    {"right_sides", agent.right_sides},
                    {"observed", agent.observed},
                    {"discards", agent.discards},
                    {"discarded", agent.discarded}});
  }
  return list;
}

Json describe(const Certificate& certificate) {
  return {{"epsilon", certificate.epsilon},
          {"beta", certificate.beta},
          {"useful", certificate.useful()},
          {"bound", report::common_bound(certificate)},
          {"datasets", report::name(certificate.datasets)},
          {"tolerance", certificate.tolerance},
          {"paper_epsilon", certificate.paper_epsilon},
          {"requested_epsilon", or_null(certificate.requested)},
          {"target_epsilon", certificate.target},
          {"more_samples", whole(certificate.more_samples)},
          {"assumptions", certificate.assumptions},
          {"warnings", certificate.warnings},
          {"agents", describe(certificate.agents)}};
}

Json describe(const SamplesAnswer& answer, std::optional<double> target) {
  return {{"bound", report::name(answer.bound)},
          {"samples_per_agent", whole(answer.samples_per_agent)},
          {"samples_total", whole(answer.samples_total)},
          {"epsilon", or_null(answer.epsilon ? answer.epsilon : target)}};
}

}  // namespace

std::string to_json(const SolveSummary& summary) {
  return dump({{"status", report::name(summary.status)},
               {"stopped_by", report::name(summary.stopped_by)},
               {"message", summary.message},
               {"objective", or_null(summary.objective)},
               {"bound", or_null(summary.bound)},
               {"gap", or_null(summary.gap)},
               {"rounds", summary.rounds},
               {"pooled", summary.pooled},
               {"seconds", summary.seconds},
               {"certificate", describe(summary.certificate)}});
}

std::string to_json(const CertifySummary& summary) {
  const bool refused = summary.status == CertifyStatus::kRefused;
  return dump({{"status", report::name(summary.status)},
               {"message", summary.message},
               {"objective", summary.objective},
               {"certificate", refused ? Json() : describe(summary.certificate)}});
}

std::string to_json(const SamplesSummary& summary) {
  Json json = describe(summary.answer, summary.target);
  json.update({{"target_epsilon", or_null(summary.target)},
               {"beta", summary.beta},
               {"datasets", report::name(summary.datasets)},
               {"condition_39", or_null(summary.condition_39)},
               {"condition_40", or_null(summary.condition_40)},
               {"comparison", Json::array()},
               {"agents", describe(summary.each)}});
  for (const SamplesAnswer& row : summary.comparison)
    json["comparison"].push_back(describe(row, summary.target));
  return dump(json);
}

std::string to_json(const TrackSummary& summary) {
  return dump({{"status", report::name(summary.status)},
               {"message", summary.message},
               {"agents", summary.agents},
               {"steps", summary.steps},
               {"resumed_at", summary.resumed_at ? Json(*summary.resumed_at) : Json()},
               {"learner", report::learners(summary)},
               {"alpha", summary.alpha},
               {"delta", summary.delta},
               {"drift", summary.drift},
               {"back_offs", summary.back_offs},
               {"queries", summary.queries},
               {"ratings", summary.ratings},
               {"seconds_per_step", summary.seconds_per_step},
               {"regret", or_null(summary.regret)},
               {"average_regret", or_null(summary.average_regret)},
               {"relative_error", or_null(summary.relative_error)},
               {"regret_bound",
                {{"bound", or_null(summary.regret_bound.bound)},
                 {"paper", or_null(summary.regret_bound.paper)},
                 {"reason", summary.regret_bound.reason}}},
               {"certificate", summary.certificate ? describe(*summary.certificate) : Json()}});
}

}  // namespace covey
