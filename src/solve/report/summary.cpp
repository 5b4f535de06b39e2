#include "solve/report/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "covey/report.h"
#include "risk/report/wording.h"

namespace covey::report {
namespace {

std::string answer(const SolveSummary& summary) {
  if (summary.status == SolveStatus::kInfeasible) return "No plan exists. " + summary.message;
  if (!summary.objective) return "No plan was found. " + summary.message;
  const std::string plan =
      fmt::format("A plan {} {}", summary.sense == Sense::kMinimize ? "that costs" : "worth",
                  figure_of(*summary.objective, 8));
  constexpr double kRounding = 1e-9;  // A smaller gap is only that.
  std::string quality;
  if (summary.gap) {
    quality = *summary.gap < kRounding
                  ? ", the best possible"
                  : ", proven within " + rounded_up(100 * *summary.gap) + "% of the best possible";
  }
  const bool certified = summary.status != SolveStatus::kUncertified;
  return plan + quality + (certified ? "." : ", but not certified to the requested risk.");
}

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string in_words(const Split& split) {
  if (split.blocks == 1 && split.shared_rows == 0)
    return "none of use was found, so HiGHS gets the whole model";
  return fmt::format("{} {}, with {}{}", split.blocks, split.found ? "found" : "given",
                     counted(split.shared_rows, "shared row"),
                     split.linking_variables > 0
                         ? " and " + counted(split.linking_variables, "linking variable")
                         : "");
}

// A run shorter than this, in seconds, does not say where its time went.
constexpr double kWorthExplaining = 0.1;

std::string in_words(const std::vector<SolvePricer>& pricers) {
  std::string text;
  for (const auto& [name, agents] : pricers)
    text += fmt::format("{}{} for {}", text.empty() ? "" : ", ", name, counted(agents, "agent"));
  return text;
}

std::string in_words(std::vector<SolvePhase> phases) {
  constexpr double kLeastShare = 0.05;
  double total = 0;
  for (const SolvePhase& phase : phases) total += phase.seconds;
  std::ranges::stable_sort(phases, std::greater{}, &SolvePhase::seconds);
  std::string text;
  for (const auto& [name, seconds] : phases) {
    if (seconds < kLeastShare * total) break;
    text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ", name, 100 * seconds / total);
  }
  return text;
}

// Without their times, so that all but `seconds` is the same in every run.
Json describe_phases(const std::vector<SolvePhase>& phases) {
  Json json = Json::array();
  for (const SolvePhase& phase : phases) json.push_back(phase.name);
  return json;
}

Json describe_pricers(const std::vector<SolvePricer>& pricers) {
  Json json = Json::object();
  for (const auto& [name, agents] : pricers) json[name] = agents;
  return json;
}

Json describe_split(const std::optional<Split>& split) {
  if (!split) return nullptr;
  return {{"found", split->found},
          {"blocks", split->blocks},
          {"shared_rows", split->shared_rows},
          {"linking_variables", split->linking_variables}};
}

}  // namespace

std::string_view name(SolveStatus status) {
  return pick(status, {"optimal", "feasible", "uncertified", "infeasible", "no_plan"});
}

std::string_view name(StoppedBy reason) {
  return pick(reason, {"gap", "stall", "time", "interrupt"});
}

ReportContent content(const SolveSummary& summary) {
  ReportContent result{answer(summary)};
  add(result, "status", name(summary.status));
  add(result, "stopped by", name(summary.stopped_by));
  add(result, amount(summary.sense), summary.objective, 10);
  if (summary.bound) {
    add(result, "best possible",
        fmt::format("{:.10g} or {}", *summary.bound,
                    summary.sense == Sense::kMinimize ? "more" : "less"));
  }
  if (summary.split) add(result, "blocks", in_words(*summary.split));
  add(result, "rounds", std::to_string(summary.rounds));
  add(result, "seconds", summary.seconds, 3);
  if (!summary.pricers.empty()) add(result, "pricers", in_words(summary.pricers));
  if (summary.seconds >= kWorthExplaining) add(result, "time", in_words(summary.phases));
  if (summary.pooled) add(result, "pooled", "yes: models were put in one place");
  if (summary.objective) describe(summary.certificate, result);
  if (summary.objective && !summary.certificate.levels.empty())
    result.table = level_table(summary.certificate, summary.sense);
  if (!summary.objective) describe_without_plan(summary.certificate, result);
  add_understood(summary.certificate.understood, result);
  return result;
}

}  // namespace covey::report

namespace covey {

using report::describe;
using report::dump;
using report::or_null;

std::string to_text(const SolveSummary& summary) { return to_text(report::content(summary)); }

std::string to_json(const SolveSummary& summary) {
  return dump({{"status", report::name(summary.status)},
               {"stopped_by", report::name(summary.stopped_by)},
               {"message", summary.message},
               {"objective", or_null(summary.objective)},
               {"bound", or_null(summary.bound)},
               {"gap", or_null(summary.gap)},
               {"rounds", summary.rounds},
               {"pooled", summary.pooled},
               {"split", report::describe_split(summary.split)},
               {"seconds", summary.seconds},
               {"phases", report::describe_phases(summary.phases)},
               {"pricers", report::describe_pricers(summary.pricers)},
               {"certificate", describe(summary.certificate)}});
}

}  // namespace covey
