// The page of a tracking run.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "page/chart_json.h"
#include "risk/report/figures.h"
#include "track/report/recorder.h"
#include "track/report/summary.h"

namespace covey {
namespace report {
namespace {

using Data = TrackRecorder::Data;
using Mark = Series::Mark;

constexpr std::size_t kMostPeopleDrawn = 12;

Axis step_axis() { return {"step", Scale::kWhole}; }

void add_error(const Thinner& errors, std::size_t trace, const std::string& label, Figure figure,
               ReportContent& page) {
  std::vector<double> values = errors.trace(trace);
  if (!any_finite(values)) return;
  const Scale scale = scale_for(values);
  if (scale == Scale::kLog) figure.caption += " The scale is logarithmic.";
  append(figure.caption, thinning_note(errors.stretch(), "steps"));
  figure.charts = {Plot{step_axis(), {label, scale}, errors.at(), {{label, std::move(values)}}}};
  page.figures.push_back(std::move(figure));
}

Series band(std::vector<double> least, std::vector<double> most) {
  return {.name = "range of all agents",
          .values = std::move(most),
          .mark = Mark::kBand,
          .colour = Colour::kSky,
          .lower = std::move(least)};
}

Plot trajectories(const std::string& component, const Data::Path& path) {
  const Thinner& traces = path.traces;
  Plot plot{step_axis(), {component}, traces.at()};
  const bool crowd = path.lines.size() < path.agents;
  if (crowd) plot.series.push_back(band(traces.trace(Data::kLeast), traces.trace(Data::kMost)));
  for (std::size_t k = 0; k < path.lines.size(); ++k) {
    // An agent looks the same in every chart.
    constexpr std::size_t kColours = 6;
    const std::size_t agent = path.lines[k].agent;
    plot.series.push_back({fmt::format("agent {}", agent), traces.trace(Data::kFirstLine + k),
                           Mark::kLine, static_cast<Colour>(1 + agent % kColours),
                           agent / kColours % 2 == 1});
  }
  if (crowd)
    plot.series.push_back({"mean", traces.trace(Data::kMean), Mark::kLine, Colour::kBlack});
  return plot;
}

Figure decisions(const Data& data) {
  Figure figure{"Decisions over time", "Each line is one agent's decision; step 0 is the start."};
  bool crowd = false;
  for (std::size_t c = 0; c < data.paths.size(); ++c) {
    figure.charts.emplace_back(trajectories(data.components.names[c], data.paths[c]));
    crowd = crowd || data.paths[c].agents > Data::kMostLines;
  }
  if (crowd) {
    figure.caption = fmt::format(
        "The band holds every agent's decision, and the black line is their mean. Only the first "
        "{} agents have lines of their own. Step 0 is the start.",
        Data::kFewLines);
  }
  if (const std::size_t all = data.components.names.size(); all > data.paths.size())
    figure.caption +=
        fmt::format(" These are the first {} of {} components.", data.paths.size(), all);
  append(figure.caption, thinning_note(data.paths[0].traces.stretch(), "steps"));
  return figure;
}

// For long decisions, such as a day's profile.
Figure last_decisions(const Components& components, const TrackSummary& summary) {
  const std::vector<std::span<const double>> last(summary.decisions.begin(),
                                                  summary.decisions.end());
  components.check(last);
  Plot plot{{"component", Scale::kWhole, components.names},
            {"decision"},
            {},
            {band({}, {}), {"mean", {}, Mark::kLine, Colour::kBlack}}};
  for (std::size_t c = 0; c < components.names.size(); ++c) {
    const auto [least, most, mean] = spread(components, c, last);
    plot.at.push_back(static_cast<double>(c));
    plot.series[0].lower.push_back(least);
    plot.series[0].values.push_back(most);
    plot.series[1].values.push_back(mean);
  }
  return {"Decisions at the last step",
          "Every component of the decision, side by side. The band holds all agents.",
          {std::move(plot)}};
}

double favourite(const LearnedCurve& curve, const std::vector<double>& values) {
  return values.empty() ? kGap : curve.at[std::ranges::min_element(values) - values.begin()];
}

Plot person(const LearnedCurve& curve) {
  Plot plot{{curve.component}, {"dissatisfaction", Scale::kFromZero}};
  plot.title = fmt::format("Agent {}, {}", curve.agent,
                           counted(static_cast<double>(curve.ratings), "rating"));
  // The decision gets a position of its own, between the curve's.
  const std::size_t after = std::ranges::lower_bound(curve.at, curve.decision) - curve.at.begin();
  const bool between = after > 0 && after < curve.at.size() && curve.at[after] > curve.decision;
  const auto with_decision = [&](std::vector<double> values) {
    if (!between) return values;
    const double share =
        (curve.decision - curve.at[after - 1]) / (curve.at[after] - curve.at[after - 1]);
    values.insert(values.begin() + after, std::lerp(values[after - 1], values[after], share));
    return values;
  };
  plot.at = with_decision(curve.at);
  plot.series = {{"learned", with_decision(curve.learned), Mark::kLine, Colour::kBlue}};
  std::vector<double> dot(plot.at.size(), kGap);
  if (after < dot.size()) dot[after] = plot.series[0].values[after];
  if (!curve.truth.empty())
    plot.series.push_back({"true", with_decision(curve.truth), Mark::kLine, Colour::kOrange, true});
  plot.series.push_back({"last decision", std::move(dot), Mark::kDots, Colour::kBlack});
  return plot;
}

Figure people(const std::vector<LearnedCurve>& curves) {
  const bool simulated = std::ranges::any_of(curves, [](auto& c) { return !c.truth.empty(); });
  Figure figure{"What was learned about each person",
                "How dissatisfied each person is, in the cost's units, as one part of their "
                "decision moves and all else stays as at the last step. They like the lowest point "
                "best; the decision also weighs the known cost."};
  if (simulated) figure.caption += " The dashed truth was hidden from the agent.";
  figure.table = {{"agent", "component", "ratings", "last decision", "lowest as learned"}};
  if (simulated) figure.table[0].emplace_back("lowest in truth");
  for (const LearnedCurve& curve : curves) {
    if (figure.charts.size() < kMostPeopleDrawn) figure.charts.emplace_back(person(curve));
    figure.table.push_back({std::to_string(curve.agent), curve.component,
                            grouped(static_cast<double>(curve.ratings)), figure_of(curve.decision),
                            figure_of(favourite(curve, curve.learned))});
    if (simulated) figure.table.back().push_back(figure_of(favourite(curve, curve.truth)));
  }
  if (curves.size() > kMostPeopleDrawn) {
    figure.caption += fmt::format(
        " The first {} people are drawn; the table and learned.csv have {} {}.", kMostPeopleDrawn,
        curves.size() < TrackSummary::kMostCurves ? "all" : "the first", curves.size());
  }
  return figure;
}

}  // namespace
}  // namespace report

std::string to_html(const TrackSummary& summary, const TrackRecorder& recorder) {
  using namespace report;
  ReportContent page = content(summary);
  page.command = "covey track";
  page.usable = summary.usable();
  const bool diverged = summary.status == TrackStatus::kDiverged;
  if (!summary.message.empty()) page.lead.insert(page.lead.begin(), summary.message);
  page.highlights = {{"Status", std::string(name(summary.status))}};
  if (summary.residual)
    page.highlights.push_back({"Settled", summary.settled() ? "yes" : "not yet"});
  if (summary.worst_excess) {
    page.highlights.push_back({"Limits", *summary.worst_excess > 0
                                             ? "passed by " + figure_of(*summary.worst_excess)
                                             : "always kept"});
  }
  if (summary.relative_error)
    page.highlights.push_back({"Error at the end", distance(*summary.relative_error)});
  if (summary.average_regret)
    page.highlights.push_back({"Average regret", figure_of(*summary.average_regret)});
  if (summary.ratings > 0)
    page.highlights.push_back({"Ratings", grouped(static_cast<double>(summary.ratings))});

  const Data* data = recorder.data_.get();
  if (data && (summary.regret || diverged)) {
    add_error(
        data->errors, Data::kError, "relative error",
        {"Distance from the optimum",
         "‖x − x*‖ / ‖x*‖: how far the fleet's decisions x are from the best ones x* of the "
         "same step, which are found centrally. It should fall as the agents agree and learn, to a "
         "floor set by noise and by how fast the optimum moves."},
        page);
    add_error(data->errors, Data::kAverageRegret, "average regret",
              {"Average dynamic regret",
               "How much more the decisions cost than each step's optimum, on average over the "
               "steps so far. It keeps falling while new steps cost less extra than earlier ones."},
              page);
  }
  if (data && !diverged) {
    page.figures.push_back(decisions(*data));
    if (data->components.names.size() > data->paths.size())
      page.figures.push_back(last_decisions(data->components, summary));
  }
  if (!summary.learned.empty()) page.figures.push_back(people(summary.learned));
  if (summary.certificate && !diverged) add_risks(*summary.certificate, page);
  return to_html(page);
}

}  // namespace covey
