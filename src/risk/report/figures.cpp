#include "risk/report/figures.h"

#include <fmt/format.h>

#include "risk/report/summary.h"
#include "risk/report/wording.h"

namespace covey::report {
namespace {

using Mark = RowChart::Layer::Mark;

std::string_view how_combined(Datasets datasets) {
  if (datasets == Datasets::kPrivate) return "The fleet's risk is at most the sum of its agents'.";
  if (datasets == Datasets::kIndependent)
    return "The agents fail independently, so the fleet's risk is a little below their sum.";
  return "The agents were certified as one, so each shows the fleet's risk.";
}

Figure fleet_risk(const Certificate& certificate) {
  RowChart chart{{"probability of failing", Scale::kFromZero}};
  chart.rows = {{"this certificate", at_most(certificate.epsilon)},
                {"the paper's bound", at_most(certificate.paper_epsilon)}};
  chart.layers = {{"risk", bars({certificate.epsilon, certificate.paper_epsilon})}};
  std::string caption =
      "The most that the chance of failing can be, by this certificate and by the published bound "
      "on the same samples. Shorter is better, and 1 promises nothing.";
  if (const std::optional<double> asked = certificate.requested) {
    chart.layers.push_back({"requested", bars({*asked, *asked}), Mark::kTick, Colour::kBlack});
    caption += fmt::format(" The mark is the requested risk, {}.", percent(*asked));
  }
  return {"Risk of the whole fleet", caption, {std::move(chart)}};
}

Figure agents_risks(const Certificate& certificate) {
  Figure figure{"Risk by agent", "The most that each agent's own chance of failing can be."};
  append(figure.caption, how_combined(certificate.datasets));
  RowChart chart{{"probability of failing", Scale::kFromZero}};
  std::vector<double> risks;
  for (const AgentCertificate* agent : riskiest(certificate, kMostRanked)) {
    chart.rows.push_back({agent->agent, at_most(agent->epsilon)});
    risks.push_back(agent->epsilon);
  }
  chart.layers = {{"risk", bars(risks)}};
  figure.charts = {std::move(chart)};
  figure.table = agent_table(certificate, Figure::kMostTableRows - 1);
  if (certificate.agents.size() <= kMostRanked) return figure;

  risks.clear();
  for (const AgentCertificate& agent : certificate.agents) risks.push_back(agent.epsilon);
  const Scale scale = scale_for(risks);
  figure.caption += fmt::format(" The bars are the {} riskiest of {}; the curve ranks them all.",
                                kMostRanked, counted(static_cast<double>(risks.size()), "agent"));
  figure.charts.emplace_back(ranking(std::move(risks), "agents, riskiest first", {"risk", scale}));
  return figure;
}

Figure cost_against_risk(const Certificate& certificate, Sense sense) {
  Figure figure{
      capital_amount(sense) + " against risk",
      "Each plan was certified with an equal part of the confidence, so any of them may be "
      "chosen. The one with no request shows what margins cost, and discards save.",
      {},
      level_table(certificate, sense)};
  RowChart chart{{amount(sense)}};
  chart.layers = {{amount(sense), {}, Mark::kDot, Colour::kBlue}};
  for (const auto& [requested, epsilon, share, objective] : certificate.levels) {
    if (!objective) continue;
    chart.layers[0].spans.push_back({chart.rows.size(), *objective, *objective});
    chart.rows.push_back(
        {requested ? at_most(certificate.requested_share ? share : epsilon) : "no request",
         figure_of(*objective, 6)});
  }
  if (!chart.rows.empty()) figure.charts = {std::move(chart)};
  return figure;
}

Figure reserves(const Certificate& certificate) {
  Figure figure{"Reserves on the shared limits",
                "The plan keeps this far inside each limit, to leave room for what the samples say "
                "that the limit and the agents' shares may do."};
  figure.table = {{"limit", "at its min", "at its max"}};
  for (const auto& [limit, at_min, at_max] : certificate.reserves)
    figure.table.push_back({limit, figure_of(at_min), figure_of(at_max)});
  return figure;
}

}  // namespace

void add_levels(const Certificate& certificate, Sense sense, ReportContent& page) {
  if (!certificate.levels.empty()) page.figures.push_back(cost_against_risk(certificate, sense));
}

void add_risks(const Certificate& certificate, ReportContent& page) {
  if (!certificate.covers_anything()) return;
  if (leads_with_share(certificate)) {
    page.highlights.push_back({"Share that fall short, at most", at_most(certificate.share)});
  } else {
    page.highlights.push_back(
        {"Risk, at most", certificate.useful() ? at_most(certificate.epsilon) : "not certified"});
  }
  if (!certificate.reserves.empty()) page.figures.push_back(reserves(certificate));
  page.table.clear();  // The figures have longer ones.
  if (certificate.withheld) return;
  page.figures.push_back(fleet_risk(certificate));
  if (!certificate.agents.empty()) page.figures.push_back(agents_risks(certificate));
  page.notes.emplace_back("A certificate assumes:");
  for (const std::string& assumption : certificate.assumptions)
    page.notes.push_back("  - " + assumption);
}

}  // namespace covey::report
