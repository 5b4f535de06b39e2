#include "risk/report/summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "covey/report.h"
#include "page/escape.h"
#include "risk/report/wording.h"

namespace covey::report {
namespace {

constexpr std::size_t kMostListed = 8;

// With a fleet, what it still lacks comes first.
std::string answer(const SamplesSummary& summary) {
  const SamplesAnswer& best = summary.answer;
  if (!summary.target && !summary.target_share) {
    const std::string samples = counted(best.samples_per_agent, "sample") + " for each agent";
    if (!summary.usable()) return "No useful certificate from " + samples + '.';
    std::vector<std::string> claims;
    if (const double epsilon = best.epsilon.value_or(1); epsilon < 1)
      claims.push_back("the risk is at most " + at_most(epsilon));
    if (summary.agents > 1 && best.share < best.epsilon) {
      claims.push_back(fmt::format("at most {} of the agents fall short on an average day",
                                   at_most(best.share.value_or(1))));
    }
    return fmt::format("With {}, {}; {}.", samples, fmt::join(claims, ", and "),
                       confident(summary.beta));
  }
  std::vector<std::string> goals;
  if (summary.target) goals.push_back("a risk of " + percent(*summary.target));
  if (summary.target_share) goals.push_back("a share of " + percent(*summary.target_share));
  const std::string goal =
      fmt::format("{}, {}", fmt::join(goals, " and "), confident(summary.beta));
  const std::string all =
      fmt::format("{}{} for each agent and {} in all", summary.each.size() > 1 ? "up to " : "",
                  counted(best.samples_per_agent, "sample"), grouped(best.samples_total));
  if (!summary.more_samples) return fmt::format("For {}, collect {}.", goal, all);
  if (summary.more_samples == 0)
    return fmt::format("No more samples are needed for {}. From none, it takes {}.", goal, all);
  const bool common = summary.datasets == Datasets::kCommon;
  const double more =
      *summary.more_samples / (common ? static_cast<double>(summary.each.size()) : 1);
  return fmt::format("Collect {} {}, for {}. From none, it takes {}.", counted(more, "more sample"),
                     common ? "for each agent" : "over all agents", goal, all);
}

std::string answer(const CertifySummary& summary) {
  if (summary.status == CertifyStatus::kRefused)
    return "The plan is refused: " + summary.message + '.';
  if (summary.backtest.empty())
    return fmt::format("The plan is {}certified.", summary.usable() ? "" : "feasible, but not ");
  if (!summary.message.empty()) return "In the backtest, " + summary.message + '.';
  return "In the backtest, the later days did not contradict what the earlier ones gave.";
}

Rows backtest_table(const CertifySummary& summary) {
  const bool several = summary.certificate.agents.size() > 1;
  Rows table{{"lines judged", "risk promised", "observed"}};
  if (several) table[0].insert(table[0].end(), {"share promised", "observed"});
  if (summary.certificate.site) table[0].insert(table[0].end(), {"limits promised", "observed"});
  table[0].emplace_back("verdict");
  for (const BacktestPeriod& period : summary.backtest) {
    const auto promised = [&](double risk) {
      return period.withheld && risk < 1 ? '(' + at_most(risk) + ')' : at_most(risk);
    };
    auto& row = table.emplace_back(
        1, fmt::format("{:.0f}% to {:.0f}%", 100 * period.from, 100 * period.to));
    row.push_back(promised(period.promised_epsilon));
    row.push_back(period.observed_epsilon ? percent(*period.observed_epsilon) : "unknown");
    if (several) {
      row.push_back(promised(period.promised_share));
      row.push_back(period.planned ? percent(period.observed_share) : "unknown");
    }
    if (summary.certificate.site) {
      row.push_back(promised(period.promised_limits.value_or(1)));
      row.push_back(period.observed_limits ? percent(*period.observed_limits) : "unknown");
    }
    const std::string verdict = period.broken ? "exceeded" : "held";
    row.push_back(period.planned ? verdict + (period.withheld ? ", but withheld" : "") : "no plan");
  }
  return table;
}

std::string_view scope(Bound bound) {
  return pick(
      bound,
      {"the best for each agent", "any uncertain rows", "any uncertain rows", "integers only",
       "uncertain right sides", "as many support samples as counted",
       "one plan, if it breaks no unseen sample", "uncertain right sides, held with a margin"});
}

Json to_entry(const AgentCertificate& agent) {
  return {{"agent", readable(agent.agent)},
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
          {"discarded", agent.discarded},
          {"margin", agent.margin}};
}

Json to_entry(const std::string& line) { return readable(line); }

Json to_entry(const Reserve& reserve) {
  return {
      {"limit", readable(reserve.limit)}, {"at_min", reserve.at_min}, {"at_max", reserve.at_max}};
}

Json to_entry(const RiskLevel& level) {
  return {{"requested", or_null(level.requested)},
          {"epsilon", level.epsilon},
          {"share", level.share},
          {"objective", or_null(level.objective)}};
}

Json to_entry(const BacktestPeriod& period) {
  return {{"start", period.from},
          {"end", period.to},
          {"planned", period.planned},
          {"withheld", period.withheld},
          {"promised_epsilon", period.promised_epsilon},
          {"observed_epsilon", or_null(period.observed_epsilon)},
          {"promised_share", period.promised_share},
          {"observed_share", period.planned ? Json(period.observed_share) : Json()},
          {"promised_limits", or_null(period.promised_limits)},
          {"observed_limits", or_null(period.observed_limits)},
          {"broken", period.broken}};
}

template <class Item>
Json to_list(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(to_entry(item));
  return list;
}

Json to_entry(const SamplesAnswer& answer, std::optional<double> target) {
  return {{"bound", name(answer.bound)},
          {"samples_per_agent", whole(answer.samples_per_agent)},
          {"samples_total", whole(answer.samples_total)},
          {"epsilon", or_null(answer.epsilon ? answer.epsilon : target)},
          {"share", or_null(answer.share)},
          {"at_once", answer.at_once ? Json(*answer.at_once) : Json()}};
}

}  // namespace

std::string_view name(CertifyStatus status) {
  return pick(status, {"certified", "uncertified", "refused"});
}

std::string_view name(Bound bound) { return bound_names()[static_cast<int>(bound)]; }

std::string_view name(Datasets datasets) { return datasets_names()[static_cast<int>(datasets)]; }

std::string common_bound(const Certificate& certificate) {
  if (certificate.agents.empty())
    return certificate.site ? std::string(name(certificate.site->bound)) : "none";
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
  const bool short_of = !certificate.suffices();
  Rows table{{"agent", "risk", "bound", "samples", "discarded"}};
  if (short_of) table[0].emplace_back("more needed");
  for (const AgentCertificate* agent : riskiest(certificate, most)) {
    table.push_back({agent->agent, at_most(agent->epsilon), std::string(name(agent->bound)),
                     grouped(static_cast<double>(agent->samples)),
                     grouped(static_cast<double>(agent->discarded.size()))});
    if (short_of) table.back().push_back(grouped(missing(*agent)));
  }
  if (most < certificate.agents.size())
    table.push_back({fmt::format("and {} more", certificate.agents.size() - most)});
  return table;
}

Rows level_table(const Certificate& certificate, Sense sense) {
  Rows table{{certificate.requested_share ? "share requested" : "risk requested", "risk", "share",
              amount(sense)}};
  for (const auto& [requested, epsilon, share, objective] : certificate.levels) {
    table.push_back({requested ? percent(*requested) : "none: every sample, no margin",
                     at_most(epsilon), at_most(share),
                     objective ? figure_of(*objective, 6) : "no plan"});
  }
  return table;
}

void describe(const Certificate& certificate, ReportContent& content, std::string_view failure) {
  if (!certificate.covers_anything()) return;
  // A table of agents says something only if they differ, or if one may be short of samples.
  const bool listed = certificate.agents.size() <= kMostListed ||
                      std::ranges::any_of(certificate.agents, [&](const AgentCertificate& agent) {
                        return agent.epsilon != certificate.agents[0].epsilon;
                      });
  if (listed && !certificate.agents.empty() && !certificate.withheld)
    content.table = agent_table(certificate, kMostListed);
  std::vector<std::string>& notes = content.notes;
  for (const std::string& promise : promises(certificate, failure))
    notes.push_back(content.lead.emplace_back(promise));
  for (const std::string& warning : certificate.warnings)
    notes.push_back(content.lead.emplace_back("Warning: " + warning));
  for (const std::string& precaution : precautions(certificate)) notes.push_back(precaution);
  if (!certificate.levels.empty()) {
    notes.push_back(fmt::format(
        "You may choose any level in the table: ask for it with beta = {} and no `levels`.",
        certificate.beta));
  }
  if (!certificate.withheld)
    notes.emplace_back(
        "It assumes independent samples; the report and the JSON list all its assumptions.");
}

void describe_without_plan(const Certificate& certificate, ReportContent& content) {
  const std::vector<std::string> taken = precautions(certificate);
  if (taken.empty()) return;
  content.notes.push_back(
      content.lead.emplace_back("That is with the certificate's margins and reserves. Allowing "
                                "more risk makes them smaller."));
  content.notes.insert(content.notes.end(), taken.begin(), taken.end());
}

void add_understood(const std::vector<std::string>& understood, ReportContent& content) {
  for (std::size_t k = 0; k < understood.size(); ++k)
    content.notes.push_back((k == 0 ? "" : "  - ") + understood[k]);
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
          {"share", certificate.share},
          {"requested_share", or_null(certificate.requested_share)},
          {"at_once", certificate.at_once ? Json(*certificate.at_once) : Json()},
          {"one_scale", certificate.one_scale},
          {"withheld", certificate.withheld ? to_entry(certificate.withheld->reason) : Json()},
          {"site", certificate.site ? to_entry(*certificate.site) : Json()},
          {"reserves", to_list(certificate.reserves)},
          {"levels", to_list(certificate.levels)},
          {"assumptions", certificate.assumptions},
          {"warnings", certificate.warnings},
          {"understood", to_list(certificate.understood)},
          {"agents", to_list(certificate.agents)}};
}

ReportContent content(const CertifySummary& summary) {
  ReportContent result{answer(summary)};
  add(result, "status", name(summary.status));
  if (summary.backtest.empty()) add(result, amount(summary.sense), summary.objective, 10);
  if (summary.status != CertifyStatus::kRefused) describe(summary.certificate, result);
  if (!summary.backtest.empty()) result.table = backtest_table(summary);
  add_understood(summary.certificate.understood, result);
  return result;
}

ReportContent content(const SamplesSummary& summary) {
  ReportContent result{answer(summary)};
  add(result, "bound", name(summary.answer.bound));
  add(result, "datasets", name(summary.datasets));
  add(result, "agents", grouped(static_cast<double>(summary.agents)));
  const auto add_row = [&](const std::string& bound, std::string each, std::string total,
                           std::string risk, std::string share, std::string_view covers) {
    auto& row = result.table.emplace_back(1, bound);
    if (summary.target || summary.target_share)
      row.insert(row.end(), {std::move(each), std::move(total)});
    if (summary.answer.epsilon) row.push_back(std::move(risk));
    if (summary.answer.share && summary.agents > 1) row.push_back(std::move(share));
    row.emplace_back(covers);
  };
  add_row("bound", "for each agent", "in all", "risk at hand", "share at hand", "holds for");
  for (const SamplesAnswer& row : summary.comparison) {
    add_row(std::string(name(row.bound)), grouped(row.samples_per_agent),
            grouped(row.samples_total), at_most(row.epsilon.value_or(1)),
            at_most(row.share.value_or(1)), scope(row.bound));
  }
  if (summary.answer.at_once) {
    result.notes.push_back(
        result.lead.emplace_back(failing_together(*summary.answer.at_once, summary.agents)));
  }
  if (!summary.withheld.empty())
    result.notes.push_back(
        result.lead.emplace_back("Those at hand count as none. " + summary.withheld));
  add_understood(summary.understood, result);
  if (summary.condition_39 && summary.condition_40 && summary.agents > 1 &&
      summary.answer.bound == Bound::kPaper) {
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
               {"objective", summary.backtest.empty() ? Json(summary.objective) : Json()},
               {"backtest", report::to_list(summary.backtest)},
               {"certificate", refused ? Json() : describe(summary.certificate)}});
}

std::string to_text(const SamplesSummary& summary) { return to_text(report::content(summary)); }

std::string to_json(const SamplesSummary& summary) {
  Json json = report::to_entry(summary.answer, summary.target);
  json.update(
      {{"target_epsilon", or_null(summary.target)},
       {"target_share", or_null(summary.target_share)},
       {"more_samples", summary.more_samples ? report::whole(*summary.more_samples) : Json()},
       {"withheld", summary.withheld.empty() ? Json() : report::to_entry(summary.withheld)},
       {"understood", report::to_list(summary.understood)},
       {"beta", summary.beta},
       {"datasets", report::name(summary.datasets)},
       {"condition_39", or_null(summary.condition_39)},
       {"condition_40", or_null(summary.condition_40)},
       {"comparison", Json::array()},
       {"agents", report::to_list(summary.each)}});
  for (const SamplesAnswer& row : summary.comparison)
    json["comparison"].push_back(report::to_entry(row, summary.target));
  return dump(json);
}

}  // namespace covey
