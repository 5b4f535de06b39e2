#include "report/digest.h"

#include <fmt/format.h>

#include "covey/report.h"
#include "report/words.h"

namespace covey::report {
namespace {

template <class Enum>
std::string_view pick(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[static_cast<int>(value)];
}

void add(Digest& digest, std::string_view label, std::string_view value) {
  digest.facts.push_back({std::string(label), std::string(value)});
}

void add(Digest& digest, std::string_view label, std::optional<double> value, int digits) {
  if (value) add(digest, label, fmt::format("{:.{}g}", *value, digits));
}

std::string answer(const SolveSummary& summary) {
  if (summary.status == SolveStatus::kInfeasible) return "No plan exists. " + summary.message;
  if (!summary.objective) return "No plan was found. " + summary.message;
  const std::string plan = fmt::format("A plan with objective {:.8g}", *summary.objective);
  const std::string quality =
      summary.gap
          ? ", proven within " + rounded_up(std::max(100 * *summary.gap, 1e-6)) + "% of the best"
          : "";
  const bool certified = summary.status != SolveStatus::kUncertified;
  return plan + quality + (certified ? "." : ", but not certified to the requested risk.");
}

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

}  // namespace

std::string_view name(SolveStatus status) {
  return pick(status, {"optimal", "feasible", "uncertified", "infeasible", "no_plan"});
}
std::string_view name(StoppedBy reason) {
  return pick(reason, {"gap", "stall", "time", "interrupt"});
}
std::string_view name(CertifyStatus status) {
  return pick(status, {"certified", "uncertified", "refused"});
}
std::string_view name(TrackStatus status) {
  return pick(status, {"completed", "interrupted", "uncertified", "diverged"});
}
std::string_view name(Learner learner) { return learner_names()[static_cast<int>(learner)]; }
std::string_view name(Bound bound) { return bound_names()[static_cast<int>(bound)]; }
std::string_view name(Datasets datasets) { return datasets_names()[static_cast<int>(datasets)]; }

std::string learners(const TrackSummary& summary) {
  std::string names;
  for (const Learner learner : summary.learners)
    names += (names.empty() ? "" : ", ") + std::string(name(learner));
  return names;
}

Digest digest(const SolveSummary& summary) {
  Digest result{answer(summary)};
  add(result, "status", name(summary.status));
  add(result, "stopped by", name(summary.stopped_by));
  add(result, "objective", summary.objective, 10);
  add(result, "bound", summary.bound, 10);
  add(result, "rounds", std::to_string(summary.rounds));
  add(result, "seconds", summary.seconds, 3);
  if (summary.pooled && summary.rounds > 0) {
    result.notes.emplace_back(
        "Decomposition stalled above the gap, so HiGHS was given the whole model.");
  }
  if (summary.objective) describe(summary.certificate, result);
  return result;
}

Digest digest(const CertifySummary& summary) {
  const bool refused = summary.status == CertifyStatus::kRefused;
  Digest result{refused ? "The plan is refused: " + summary.message + '.'
                        : fmt::format("The plan is {}certified.",
                                      summary.usable() ? "" : "feasible, but not ")};
  add(result, "status", name(summary.status));
  add(result, "objective", summary.objective, 10);
  if (!refused) describe(summary.certificate, result);
  return result;
}

Digest digest(const SamplesSummary& summary) {
  Digest result{answer(summary)};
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

Digest digest(const TrackSummary& summary) {
  Digest result{fmt::format("Tracked {} for {}", counted(summary.agents, "agent"),
                            counted(summary.steps, "step"))};
  if (summary.relative_error) {
    result.answer +=
        fmt::format(", ending {:.3g}% from the optimum", 100 * *summary.relative_error);
  }
  result.answer =
      summary.status != TrackStatus::kDiverged ? result.answer + '.' : "The run diverged.";
  add(result, "status", name(summary.status));
  if (summary.resumed_at) add(result, "resumed at step", std::to_string(*summary.resumed_at));
  add(result, "learner", learners(summary));
  add(result, "queries", std::to_string(summary.queries));
  add(result, "ratings", std::to_string(summary.ratings));
  add(result, "alpha", summary.alpha, 6);
  add(result, "delta", summary.delta, 6);
  add(result, "drift", summary.drift, 6);
  if (summary.back_offs > 0) add(result, "back-offs", std::to_string(summary.back_offs));
  add(result, "relative error", summary.relative_error, 6);
  add(result, "regret", summary.regret, 6);
  add(result, "regret bound", summary.regret_bound.bound, 6);
  add(result, "paper's bound", summary.regret_bound.paper, 6);
  add(result, "average regret", summary.average_regret, 6);
  add(result, "seconds per step", summary.seconds_per_step, 3);
  if (!summary.message.empty()) result.notes.push_back(summary.message);
  if (const auto& [bound, paper, reason] = summary.regret_bound; bound) {
    result.notes.push_back(
        "The regret bound is conditional on the learning errors that this run measured" +
        (paper ? "." : "; " + reason + '.'));
  } else if (!reason.empty()) {
    result.notes.push_back("No regret bound: " + reason + '.');
  }
  if (summary.certificate && summary.status != TrackStatus::kDiverged) {
    describe(*summary.certificate, result, "each decision separately fails a fresh draw");
  }
  return result;
}

}  // namespace covey::report

namespace covey {

std::string to_text(const SolveSummary& summary) { return to_text(report::digest(summary)); }
std::string to_text(const CertifySummary& summary) { return to_text(report::digest(summary)); }
std::string to_text(const SamplesSummary& summary) { return to_text(report::digest(summary)); }
std::string to_text(const TrackSummary& summary) { return to_text(report::digest(summary)); }

}  // namespace covey
