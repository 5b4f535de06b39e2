#include "risk/report/figures.h"

#include <fmt/format.h>

#include "risk/report/summary.h"

namespace covey::report {
namespace {

using Mark = RowChart::Layer::Mark;

std::string_view how_combined(Datasets datasets) {
  if (datasets == Datasets::kPrivate) return "The fleet's risk is the sum of its agents'.";
  if (datasets == Datasets::kIndependent)
    return "The agents fail independently, so the fleet's risk is a little below their sum.";
  return "The agents were certified as one, so each shows the fleet's risk.";
}

Figure fleet_risk(const Certificate& certificate) {
  RowChart chart{{"probability of failing", Scale::kFromZero}};
  chart.rows = {{"this certificate", risk(certificate.epsilon)},
                {"the paper's bound", risk(certificate.paper_epsilon)}};
  chart.layers = {{"risk", bars({certificate.epsilon, certificate.paper_epsilon})}};
  std::string caption =
      "The most that the chance of failing can be, by this certificate and by the published bound "
      "on the same samples. Shorter is better, and 1 promises nothing.";
  if (const std::optional<double> asked = certificate.requested) {
    chart.layers.push_back({"requested", bars({*asked, *asked}), Mark::kTick, Colour::kBlack});
    caption += fmt::format(" The mark is the requested risk, {:g}.", *asked);
  }
  return {"Risk of the whole fleet", caption, {std::move(chart)}};
}

Figure agents_risks(const Certificate& certificate) {
  Figure figure{"Risk by agent", "The most that each agent's own chance of failing can be."};
  append(figure.caption, how_combined(certificate.datasets));
  RowChart chart{{"probability of failing", Scale::kFromZero}};
  std::vector<double> risks;
  for (const AgentCertificate* agent : riskiest(certificate, kMostRanked)) {
    chart.rows.push_back({agent->agent, risk(agent->epsilon)});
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

}  // namespace

void add_risks(const Certificate& certificate, ReportContent& page) {
  if (certificate.agents.empty()) return;
  page.highlights.push_back(
      {"Risk, at most", certificate.useful() ? rounded_up(certificate.epsilon) : "not certified"});
  page.figures.push_back(fleet_risk(certificate));
  page.figures.push_back(agents_risks(certificate));
  page.table.clear();  // The figure has a longer one.
}

}  // namespace covey::report
