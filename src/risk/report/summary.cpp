#include "risk/report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "covey/report.h"
#include "page/escape.h"

namespace covey::report {
namespace {

constexpr std::size_t kMostListed = 8;

std::string answer(const SamplesSummary& summary) {
  const SamplesAnswer& best = summary.answer;
  const std::string confidence = "with confidence 1 - " + rounded_up(summary.beta);
  if (summary.target) {
    return fmt::format("A risk of {:g}, {}, needs {}{} for each agent and {} in all.",
                       *summary.target, confidence, summary.each.size() > 1 ? "up to " : "",
                       counted(best.samples_per_agent, "sample"), grouped(best.samples_total));
  }
  const std::string samples = counted(best.samples_per_agent, "sample") + " for each agent";
  if (!summary.usable()) return "No useful certificate from " + samples + '.';
  return fmt::format("With {} the risk is at most {}, {}.", samples,
                     rounded_up(best.epsilon.value_or(1)), confidence);
}

std::string_view scope(Bound bound) {
  return pick(bound,
              {"the best for each agent", "any uncertain rows", "any uncertain rows",
               "integers only", "uncertain right sides", "as many support samples as counted",
               "one plan, if it breaks no unseen sample"});
}

Json to_entry(const std::vector<AgentCertificate>& agents) {
  Json list = Json::array();
  for (const AgentCertificate& agent : agents) {
    list.push_back({{"agent", readable(agent.agent)},
                    {"bound", name(agent.bound)},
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

Json to_entry(const SamplesAnswer& answer, std::optional<double> target) {
  return {{"bound", name(answer.bound)},
          {"samples_per_agent", whole(answer.samples_per_agent)},
          {"samples_total", whole(answer.samples_total)},
          {"epsilon", or_null(answer.epsilon ? answer.epsilon : target)}};
}

}  // namespace

std::string_view name(CertifyStatus status) {
  return pick(status, {"certified", "uncertified", "refused"});
}

std::string_view name(Bound bound) { return bound_names()[static_cast<int>(bound)]; }

std::string_view name(Datasets datasets) { return datasets_names()[static_cast<int>(datasets)]; }

std::string common_bound(const Certificate& certificate) {
  if (certificate.agents.empty()) return "none";
  const Bound first = certificate.agents[0].bound;
  const auto same = [&](const AgentCertificate& agent) { return agent.bound == first; };
  return std::string(std::ranges::all_of(certificate.agents, same) ? name(first) : "several");
}

double missing(const AgentCertificate& agent) {
  return agent.samples_needed - static_cast<double>(agent.samples);
}

std::vector<const AgentCertificate*> riskiest(const Certificate& certificate, std::size_t most) {
  std::vector<const AgentCertificate*> worst;
  worst.reserve(certificate.agents.size());
  for (const AgentCertificate& agent : certificate.agents) worst.push_back(&agent);
  if (worst.size() <= most) return worst;
  std::ranges::partial_sort(worst, worst.begin() + most, {}, [](const AgentCertificate* agent) {
    return std::tuple(-agent->epsilon, -missing(*agent), agent);
  });
  worst.resize(most);
  return worst;
}

Rows agent_table(const Certificate& certificate, std::size_t most) {
  const bool short_of = certificate.short_of_request() || !certificate.useful();
  Rows table{{"agent", "risk", "bound", "samples", "discarded"}};
  if (short_of) table[0].emplace_back("more needed");
  for (const AgentCertificate* agent : riskiest(certificate, most)) {
    table.push_back({agent->agent, agent->epsilon < 1 ? rounded_up(agent->epsilon) : "none",
                     std::string(name(agent->bound)), grouped(static_cast<double>(agent->samples)),
                     grouped(static_cast<double>(agent->discards))});
    if (short_of) table.back().push_back(grouped(missing(*agent)));
  }
  if (most < certificate.agents.size())
    table.push_back({fmt::format("and {} more", certificate.agents.size() - most)});
  return table;
}

void describe(const Certificate& certificate, ReportContent& content, std::string_view failure) {
  if (certificate.agents.empty()) return;
  content.table = agent_table(certificate, kMostListed);
  std::vector<std::string>& notes = content.notes;
  const auto stress = [&](const std::string& note) {
    notes.push_back(content.lead.emplace_back(note));
  };
  const std::string more = fmt::format(
      "about {} more are needed, over {}, for a risk of {:g}.", grouped(certificate.more_samples),
      counted(static_cast<double>(certificate.agents.size()), "agent"), certificate.target);
  if (certificate.useful()) {
    stress(fmt::format("Certificate: with confidence 1 - {}, {} with probability at most {}.",
                       rounded_up(certificate.beta), failure, rounded_up(certificate.epsilon)));
    if (certificate.short_of_request()) stress("The samples fall short of the request; " + more);
    if (common_bound(certificate) != name(Bound::kPaper)) {
      notes.push_back(certificate.paper_epsilon < 1
                          ? "The paper's bound would give " +
                                rounded_up(certificate.paper_epsilon) + '.'
                          : "The paper's bound would give no certificate.");
    }
  } else {
    stress("No useful certificate from these samples; " + more);
  }
  for (const std::string& warning : certificate.warnings) stress("Warning: " + warning);
  notes.emplace_back("A certificate assumes:");
  for (const std::string& assumption : certificate.assumptions)
    notes.push_back("  - " + assumption);
}

Json describe(const Certificate& certificate) {
  return {{"epsilon", certificate.epsilon},
          {"beta", certificate.beta},
          {"useful", certificate.useful()},
          {"bound", common_bound(certificate)},
          {"datasets", name(certificate.datasets)},
          {"tolerance", certificate.tolerance},
          {"paper_epsilon", certificate.paper_epsilon},
          {"requested_epsilon", or_null(certificate.requested)},
          {"target_epsilon", certificate.target},
          {"more_samples", whole(certificate.more_samples)},
          {"assumptions", certificate.assumptions},
          {"warnings", certificate.warnings},
          {"agents", to_entry(certificate.agents)}};
}

ReportContent content(const CertifySummary& summary) {
  const bool refused = summary.status == CertifyStatus::kRefused;
  ReportContent result{refused ? "The plan is refused: " + summary.message + '.'
                               : fmt::format("The plan is {}certified.",
                                             summary.usable() ? "" : "feasible, but not ")};
  add(result, "status", name(summary.status));
  add(result, "objective", summary.objective, 10);
  if (!refused) describe(summary.certificate, result);
  return result;
}

ReportContent content(const SamplesSummary& summary) {
  ReportContent result{answer(summary)};
  add(result, "bound", name(summary.answer.bound));
  add(result, "datasets", name(summary.datasets));
  add(result, "agents", grouped(static_cast<double>(summary.agents)));
  const auto add_row = [&](const std::string& bound, std::string each, std::string total,
                           std::string risk, std::string_view covers) {
    auto& row = result.table.emplace_back(1, bound);
    if (summary.target) row.insert(row.end(), {std::move(each), std::move(total)});
    if (summary.answer.epsilon) row.push_back(std::move(risk));
    row.emplace_back(covers);
  };
  add_row("bound", "for each agent", "in all", "risk at hand", "holds for");
  for (const SamplesAnswer& row : summary.comparison) {
    add_row(std::string(name(row.bound)), grouped(row.samples_per_agent),
            grouped(row.samples_total),
            row.epsilon.value_or(1) < 1 ? rounded_up(row.epsilon.value_or(1)) : "none",
            scope(row.bound));
  }
  if (summary.condition_39 && summary.condition_40 && summary.agents > 1) {
    result.notes.push_back(
        fmt::format("By the paper's bound, an agent of a large fleet needs fewer samples than a "
                    "common dataset holds for "
                    "risks below {:.4g}: its condition (40). Condition (39) gives {:.4g}.",
                    *summary.condition_40, *summary.condition_39));
  }
  return result;
}

}  // namespace covey::report

namespace covey {

using report::describe;
using report::dump;
using report::Json;
using report::or_null;

std::string to_text(const CertifySummary& summary) { return to_text(report::content(summary)); }

std::string to_json(const CertifySummary& summary) {
  const bool refused = summary.status == CertifyStatus::kRefused;
  return dump({{"status", report::name(summary.status)},
               {"message", summary.message},
               {"objective", summary.objective},
               {"certificate", refused ? Json() : describe(summary.certificate)}});
}

std::string to_text(const SamplesSummary& summary) { return to_text(report::content(summary)); }

std::string to_json(const SamplesSummary& summary) {
  Json json = report::to_entry(summary.answer, summary.target);
  json.update({{"target_epsilon", or_null(summary.target)},
               {"beta", summary.beta},
               {"datasets", report::name(summary.datasets)},
               {"condition_39", or_null(summary.condition_39)},
               {"condition_40", or_null(summary.condition_40)},
               {"comparison", Json::array()},
               {"agents", report::to_entry(summary.each)}});
  for (const SamplesAnswer& row : summary.comparison)
    json["comparison"].push_back(report::to_entry(row, summary.target));
  return dump(json);
}

}  // namespace covey
