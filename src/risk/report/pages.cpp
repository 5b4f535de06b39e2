// The pages of certify and samples.
#include <fmt/format.h>

#include <algorithm>

#include "covey/report.h"
#include "risk/report/figures.h"
#include "risk/report/summary.h"
#include "risk/report/wording.h"

namespace covey {
namespace report {
namespace {

using Mark = RowChart::Layer::Mark;

// A dot for each bound: bars would mislead on a log scale.
template <class Get, class Say>
RowChart compare(const SamplesSummary& summary, const std::string& label, Get get, Say say) {
  RowChart chart{{label}};
  chart.layers = {{"the answer", {}, Mark::kDot, Colour::kBlue},
                  {"other bounds", {}, Mark::kDot, Colour::kOrange}};
  std::vector<double> values;
  for (const SamplesAnswer& row : summary.comparison) {
    const double value = values.emplace_back(get(row));
    chart.layers[row.bound == summary.answer.bound ? 0 : 1].spans.push_back(
        {chart.rows.size(), 0, value});
    chart.rows.push_back({std::string(name(row.bound)), say(value)});
  }
  std::erase_if(chart.layers, [](const RowChart::Layer& layer) { return layer.spans.empty(); });
  chart.x.scale = scale_for(values);
  if (chart.x.scale == Scale::kLog) chart.x.label += " (log scale)";
  return chart;
}

Figure bounds(const SamplesSummary& summary) {
  Figure figure{"The bounds compared",
                "Further left is better, but a bound may be used only for what the table says it "
                "holds for."};
  if (summary.target || summary.target_share) {
    figure.charts.emplace_back(compare(
        summary, "samples for each agent",
        [](const SamplesAnswer& row) { return row.samples_per_agent; }, grouped));
  }
  if (summary.answer.epsilon) {
    figure.charts.emplace_back(compare(
        summary, "risk with the samples at hand",
        [](const SamplesAnswer& row) { return row.epsilon.value_or(1); }, at_most));
    figure.caption += " A risk of 1 promises nothing.";
  }
  return figure;
}

Figure needs(std::vector<const AgentCertificate*> agents) {
  Figure figure{"Samples by agent",
                "The bar is what an agent has, and the mark what it needs for the fleet to reach "
                "its risk. Those that lack the most come first."};
  const std::size_t all = agents.size();
  std::ranges::stable_sort(agents, std::greater(), [](auto* agent) { return missing(*agent); });
  agents.resize(std::min(all, Figure::kMostTableRows));
  RowChart chart{{"samples", Scale::kFromZero}};
  chart.layers = {{"at hand", {}, Mark::kSolid, Colour::kSky},
                  {"needed", {}, Mark::kTick, Colour::kBlack}};
  figure.table = {{"agent", "bound", "at hand", "needed"}};
  for (const AgentCertificate* agent : agents) {
    const auto samples = static_cast<double>(agent->samples);
    figure.table.push_back({agent->agent, std::string(name(agent->bound)), grouped(samples),
                            grouped(agent->samples_needed)});
    if (chart.rows.size() == kMostRanked) continue;
    chart.layers[0].spans.push_back({chart.rows.size(), 0, samples});
    chart.layers[1].spans.push_back({chart.rows.size(), 0, agent->samples_needed});
    chart.rows.push_back(
        {agent->agent, missing(*agent) > 0 ? grouped(missing(*agent)) + " short" : "enough"});
  }
  if (all > kMostRanked) {
    figure.caption +=
        fmt::format(" Of {}, the chart has {} and the table {}.",
                    counted(static_cast<double>(all), "agent"), kMostRanked, agents.size());
  }
  figure.charts = {std::move(chart)};
  return figure;
}

// `figures` gives a period's promised and observed values.
template <class Figures>
RowChart by_period(const CertifySummary& summary, const std::string& label, Figures figures) {
  RowChart chart{{label, Scale::kFromZero}};
  chart.layers = {{"observed", {}, Mark::kSolid, Colour::kSky},
                  {"promised", {}, Mark::kTick, Colour::kBlack}};
  for (const BacktestPeriod& period : summary.backtest) {
    const auto [promised, observed] = figures(period);
    if (period.planned) {
      chart.layers[0].spans.push_back({chart.rows.size(), 0, observed});
      chart.layers[1].spans.push_back({chart.rows.size(), 0, promised});
    }
    chart.rows.push_back({fmt::format("{:.0f}% to {:.0f}%", 100 * period.from, 100 * period.to),
                          period.planned ? percent(observed) : "no plan"});
  }
  return chart;
}

Figure promised_and_observed(const CertifySummary& summary) {
  Figure figure{
      "Promised against observed",
      "Each row is a stretch of the samples' lines, judged by a plan from all the lines before "
      "it. A promise in brackets was withheld: it is what independent samples would have earned."};
  const auto add = [&](const std::string& label, auto figures) {
    figure.charts.emplace_back(by_period(summary, label, figures));
  };
  if (summary.certificate.agents.size() > 1) {
    add("share of agents that fall short", [](const BacktestPeriod& period) {
      return std::pair(period.promised_share, period.observed_share);
    });
  } else if (!summary.certificate.agents.empty()) {
    add("share of days that fail", [](const BacktestPeriod& period) {
      return std::pair(period.promised_epsilon,
                       period.observed_epsilon.value_or(period.observed_share));
    });
  }
  if (summary.certificate.site) {
    add("share of days on which a shared limit is passed", [](const BacktestPeriod& period) {
      return std::pair(period.promised_limits.value_or(1), period.observed_limits.value_or(0));
    });
  }
  return figure;
}

}  // namespace
}  // namespace report

std::string to_html(const CertifySummary& summary) {
  using namespace report;
  ReportContent page = content(summary);
  page.command = "covey certify";
  page.usable = summary.usable();
  page.highlights = {{"Status", std::string(name(summary.status))}};
  if (summary.backtest.empty()) {
    page.highlights.push_back({capital_amount(summary.sense), figure_of(summary.objective, 6)});
  } else {
    page.figures.push_back(promised_and_observed(summary));
    page.figures[0].table.swap(page.table);
  }
  if (summary.status != CertifyStatus::kRefused) add_risks(summary.certificate, page);
  return to_html(page);
}

std::string to_html(const SamplesSummary& summary) {
  using namespace report;
  ReportContent page = content(summary);
  page.command = "covey samples";
  page.usable = summary.usable();
  page.highlights = {{"Samples for each agent", grouped(summary.answer.samples_per_agent)},
                     {"Samples in all", grouped(summary.answer.samples_total)},
                     {"Bound", std::string(name(summary.answer.bound))}};
  if (summary.more_samples)
    page.highlights.insert(page.highlights.begin(),
                           {"More samples needed", grouped(*summary.more_samples)});
  page.figures = {bounds(summary)};
  page.figures[0].table.swap(page.table);
  std::vector<const AgentCertificate*> agents;
  agents.reserve(summary.each.size());
  for (const AgentCertificate& agent : summary.each) agents.push_back(&agent);
  if (!agents.empty()) page.figures.push_back(needs(std::move(agents)));
  return to_html(page);
}

}  // namespace covey
