#include "track/report/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "covey/report.h"

namespace covey::report {

std::string_view name(TrackStatus status) {
  return pick(status, {"completed", "interrupted", "uncertified", "diverged"});
}

std::string_view name(Learner learner) { return learner_names()[static_cast<int>(learner)]; }

std::string_view name(TrackMethod method) {
  return pick(method, {"curves", "pat", "ann-pat", "gradient"});
}

std::string learners(const TrackSummary& summary) {
  std::string names;
  for (const Learner learner : summary.learners)
    names += (names.empty() ? "" : ", ") + std::string(name(learner));
  return names;
}

std::string distance(double share) {
  constexpr double kLeastShown = 1e-5;
  return share < kLeastShown ? "under 0.001%"
                             : fmt::format("{:.{}g}%", 100 * share, share < 0.1 ? 2 : 3);
}

ReportContent content(const TrackSummary& summary) {
  ReportContent result{fmt::format("Tracked {} for {}", counted(summary.agents, "agent"),
                                   counted(summary.steps, "step"))};
  if (summary.relative_error) {
    result.answer +=
        fmt::format(", ending {} from {}", distance(*summary.relative_error),
                    summary.convex ? "the best possible"
                                   : "a local optimum (the best possible if the cost is convex)");
  }
  result.answer += '.';
  if (summary.settled()) {
    result.answer += summary.convex || summary.relative_error
                         ? " It settled."
                         : " It settled, at the best possible if the cost is convex and else at a "
                           "local optimum.";
  } else if (summary.residual) {
    result.answer += fmt::format(
        " It has not settled: its last round still corrected a value by {}. More steps or `rounds` "
        "would bring it closer.",
        distance(*summary.residual));
  }
  if (summary.worst_excess == 0) result.answer += " No limit was ever passed.";
  if (summary.status == TrackStatus::kDiverged) result.answer = "The run diverged.";
  add(result, "status", name(summary.status));
  if (summary.resumed_at) add(result, "resumed at step", std::to_string(*summary.resumed_at));
  add(result, "method", name(summary.method));
  add(result, "residual", summary.residual, 2);
  add(result, "worst excess", summary.worst_excess, 3);
  if (std::ranges::count(summary.learners, Learner::kNone) < std::ssize(summary.learners)) {
    add(result, "learner", learners(summary));
    add(result, "queries", std::to_string(summary.queries));
    add(result, "ratings", std::to_string(summary.ratings));
  }
  if (summary.method != TrackMethod::kDefault) {
    add(result, "alpha", summary.alpha, 6);
    add(result, "delta", summary.delta, 6);
    add(result, "drift", summary.drift, 6);
  }
  if (summary.back_offs > 0) add(result, "back-offs", std::to_string(summary.back_offs));
  add(result, "relative error", summary.relative_error, 3);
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
    add_understood(summary.certificate->understood, result);
  }
  return result;
}

}  // namespace covey::report

namespace covey {

using report::describe;
using report::dump;
using report::Json;
using report::or_null;

std::string to_text(const TrackSummary& summary) { return to_text(report::content(summary)); }

std::string to_json(const TrackSummary& summary) {
  return dump({{"status", report::name(summary.status)},
               {"message", summary.message},
               {"agents", summary.agents},
               {"steps", summary.steps},
               {"resumed_at", summary.resumed_at ? Json(*summary.resumed_at) : Json()},
               {"learner", report::learners(summary)},
               {"method", report::name(summary.method)},
               {"residual", or_null(summary.residual)},
               {"settled", summary.residual ? Json(summary.settled()) : Json()},
               {"worst_excess", or_null(summary.worst_excess)},
               {"optimum", summary.convex ? "global" : "local"},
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
