// The page of a fleet's plan.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "covey/report.h"
#include "risk/report/figures.h"
#include "risk/report/wording.h"
#include "solve/report/plan_figures.h"
#include "solve/report/summary.h"

namespace covey {
namespace report {
namespace {

using Mark = Series::Mark;

// Limits are drawn side by side in their own units if they are this few, and this alike in size.
constexpr std::size_t kMostSideBySide = 200;
constexpr double kAlike = 20;
constexpr double kLeastGap = 1e-4;     // In percent. A log scale has no place for 0.
constexpr double kNothing = 1e-6;      // A use or a room within the usual tolerance.
constexpr double kReached = 0.99;      // The tightness from which a limit counts as binding.
constexpr std::size_t kMostNamed = 8;  // In a sentence.

struct Usage {
  const Limit* limit = nullptr;
  double use = 0;
  double price = kGap;

  double nearest_side() const {
    return std::abs(limit->max - use) <= std::abs(limit->min - use) ? limit->max : limit->min;
  }
  double size() const {
    return std::max(std::abs(use), std::isfinite(nearest_side()) ? std::abs(nearest_side()) : 0);
  }
  // 1 at the limit. For positive numbers it is use / max, or min / use.
  double tightness() const {
    const double room = std::abs(nearest_side() - use);
    return room <= kNothing ? 1 : std::max(0.0, 1 - room / size());
  }
  bool binds() const { return tightness() >= kReached; }
  // Greater for one that is more worth easing.
  auto pressure() const {
    return std::tuple(binds(), std::isnan(price) ? 0 : std::abs(price), tightness());
  }
};

template <class Get>
std::vector<double> column(const std::vector<Usage>& limits, Get get) {
  std::vector<double> values(limits.size());
  std::ranges::transform(limits, values.begin(), std::identity(), get);
  return values;
}

Rows limit_table(const std::vector<Usage>& limits) {
  const auto cell = [](double value) { return std::isfinite(value) ? figure_of(value, 7) : ""; };
  const bool priced = !std::isnan(limits[0].price);
  Rows table{{"limit", "min", "use", "max"}};
  if (priced) table[0].emplace_back("price");
  for (const auto& [limit, use, price] : limits) {
    table.push_back({limit->name, cell(limit->min), cell(use), cell(limit->max)});
    if (priced) table.back().push_back(figure_of(price));
  }
  return table;
}

void add_side_by_side(const std::vector<Usage>& limits, const std::string& count,
                      ReportContent& page) {
  Plot plot{{"limit", Scale::kWhole}, {"use", Scale::kFromZero}};
  for (const Usage& usage : limits) {
    plot.at.push_back(static_cast<double>(plot.at.size()));
    plot.x.names.push_back(usage.limit->name);
  }
  Plot prices = plot;
  plot.series = {{"use", column(limits, &Usage::use), Mark::kBars, Colour::kSky}};
  const auto most = column(limits, [](const Usage& usage) { return usage.limit->max; });
  const auto least = column(limits, [](const Usage& usage) { return usage.limit->min; });
  if (any_finite(most)) plot.series.push_back({"max", most, Mark::kLevels, Colour::kBlack});
  if (any_finite(least)) plot.series.push_back({"min", least, Mark::kLevels, Colour::kRed, true});
  page.figures.push_back({"Use of the shared limits",
                          "Each bar is the whole fleet's use of one limit, and each line is what "
                          "that limit allows. " +
                              count,
                          {std::move(plot)},
                          limit_table(limits)});

  if (std::ranges::none_of(limits, [](const Usage& usage) { return std::abs(usage.price) > 0; }))
    return;
  prices.y.label = "cost of one more unit";
  prices.series = {{"price", column(limits, &Usage::price), Mark::kBars, Colour::kOrange}};
  page.figures.push_back(
      {"Price of each limit",
       "An estimate of what one more unit of use costs the fleet: positive where a max presses, "
       "negative where a min does. The longest bars are the limits most worth easing.",
       {std::move(prices)}});
}

void add_tightest(std::vector<Usage> limits, const std::string& count, ReportContent& page) {
  const std::vector<double> all =
      column(limits, [](const Usage& usage) { return 100 * usage.tightness(); });
  std::ranges::stable_sort(limits, std::greater(), [](const Usage& usage) {
    return std::pair(usage.tightness(), std::isnan(usage.price) ? 0 : std::abs(usage.price));
  });
  limits.resize(std::min(limits.size(), Figure::kMostTableRows));
  Figure figure{"Use of the shared limits",
                "At 100% the fleet's use has reached the limit's max or min. " + count,
                {},
                limit_table(limits)};

  limits.resize(std::min(limits.size(), kMostRanked));
  RowChart chart{{"tightness, %", Scale::kFromZero}};
  for (const Usage& usage : limits) {
    const double side = usage.nearest_side();
    chart.rows.push_back({usage.limit->name,
                          fmt::format("{}, {} {}", figure_of(usage.use),
                                      side == usage.limit->max ? "max" : "min", figure_of(side))});
  }
  chart.layers = {{"tightness, %", bars(column(limits, [](const Usage& usage) {
                     return 100 * usage.tightness();
                   }))}};
  figure.charts = {std::move(chart)};
  if (all.size() > limits.size()) {
    figure.charts.emplace_back(
        ranking(all, "limits, tightest first", {"tightness, %", Scale::kFromZero}));
    figure.caption += fmt::format(
        " The bars are the {} tightest, and the table has the {} tightest; the curve ranks them "
        "all.",
        limits.size(), figure.table.size() - 1);
  }
  page.figures.push_back(std::move(figure));
}

// Equalities always hold exactly, and so go unnamed.
std::string name_binding(const std::vector<Usage>& pressing) {
  std::vector<std::string> names;
  bool any_inequality = false;
  for (const Usage& usage : pressing) {
    if (usage.limit->min == usage.limit->max) continue;
    any_inequality = true;
    if (usage.binds()) names.push_back(usage.limit->name);
  }
  if (names.empty()) return any_inequality ? "The plan leaves room under every limit." : "";
  const std::size_t more = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - more);
  return fmt::format(
      "{}: {}{}.", names.size() == 1 ? "The limit that binds" : "The limits that bind",
      fmt::join(names, ", "),
      more > 0 ? fmt::format(" and {} more", grouped(static_cast<double>(more))) : "");
}

// Returns the limits' positions, the one that presses most first.
std::vector<std::size_t> add_limits(const Fleet& fleet, const SolveSummary& summary,
                                    ReportContent& page) {
  if (summary.use.empty()) return {};
  std::vector<Usage> limits;
  double smallest = kInfinity;
  double largest = 0;
  double reached = 0;
  for (std::size_t j = 0; j < summary.use.size(); ++j) {
    const Usage usage{&fleet.limits[j], summary.use[j],
                      summary.prices.empty() ? kGap : summary.prices[j]};
    limits.push_back(usage);
    if (usage.size() > kNothing) smallest = std::min(smallest, usage.size());
    largest = std::max(largest, usage.size());
    // A far side, such as a max of 1e9 that means none, would flatten the bars.
    for (const double side : {usage.limit->min, usage.limit->max})
      largest = std::max(largest, std::isfinite(side) ? std::abs(side) : 0);
    reached += usage.binds() ? 1 : 0;
  }
  const std::string count =
      fmt::format("The plan reaches {} of {}, to within 1%.", grouped(reached),
                  counted(static_cast<double>(limits.size()), "limit"));
  if (limits.size() <= kMostSideBySide && largest <= kAlike * smallest) {
    add_side_by_side(limits, count, page);
  } else {
    add_tightest(limits, count, page);
  }
  std::ranges::stable_sort(limits, std::greater(), &Usage::pressure);
  if (std::string binding = name_binding(limits); !binding.empty())
    page.lead.push_back(std::move(binding));
  std::vector<std::size_t> pressing;
  pressing.reserve(limits.size());
  for (const Usage& usage : limits) pressing.push_back(usage.limit - fleet.limits.data());
  return pressing;
}

void add_relaxation(const Fleet& fleet, const std::vector<double>& changes, ReportContent& page) {
  std::vector<std::size_t> order;
  for (std::size_t j = 0; j < changes.size(); ++j) {
    if (changes[j] != 0) order.push_back(j);
  }
  if (order.empty()) return;
  std::ranges::stable_sort(order, {}, [&](std::size_t j) { return -std::abs(changes[j]); });
  Figure figure{"Limits to ease", "With all of these changes together, a plan would exist."};
  figure.table = {{"limit", "side", "now", "would do"}};
  RowChart chart{{"change", Scale::kFromZero}, {}, {{"change", {}, {}, Colour::kRed}}};
  for (const std::size_t j : order) {
    const Limit& limit = fleet.limits[j];
    const bool up = changes[j] > 0;
    const double now = up ? limit.max : limit.min;
    figure.table.push_back(
        {limit.name, up ? "max" : "min", figure_of(now, 7), figure_of(now + changes[j], 7)});
    if (chart.rows.size() == kMostRanked) continue;
    chart.layers[0].spans.push_back({chart.rows.size(), 0, changes[j]});
    chart.rows.push_back({limit.name, (up ? "max +" : "min ") + figure_of(changes[j])});
  }
  if (order.size() > kMostRanked) {
    figure.caption += fmt::format(" The bars are the {} largest of {}.", kMostRanked,
                                  grouped(static_cast<double>(order.size())));
  }
  figure.charts = {std::move(chart)};
  page.figures.push_back(std::move(figure));
}

void add_rounds(const SolveSummary& summary, ReportContent& page) {
  std::vector<SolveProgress> history = summary.history;
  if (history.empty() || summary.status == SolveStatus::kInfeasible) return;
  if (history.back().rounds == summary.rounds) history.pop_back();
  history.push_back({summary.rounds, summary.objective, summary.bound});

  std::vector<double> rounds;
  std::vector<double> plans;
  std::vector<double> bounds;
  Figure figure{"Bound and " + amount(summary.sense) + " by round",
                "In each round the agents answer new prices. No plan can beat the bound, so the "
                "best possible lies between it and the best plan found so far."};
  figure.table = {{"round", "best plan", "bound", "gap"}};
  const auto gap = [](double plan, double bound) {
    return std::abs(plan - bound) / std::max(std::abs(plan), 1e-9);
  };
  for (const SolveProgress& round : history) {
    rounds.push_back(round.rounds);
    const double plan = plans.emplace_back(round.objective.value_or(kGap));
    const double bound = bounds.emplace_back(round.bound.value_or(kGap));
    figure.table.push_back({grouped(round.rounds), figure_of(plan, 7), figure_of(bound, 7),
                            percent(gap(plan, bound))});
  }
  const auto draw = [&](const Axis& up) {
    Plot plot{{"round", Scale::kWhole}, up, rounds};
    if (any_finite(bounds))
      plot.series.push_back({"bound", bounds, Mark::kSteps, Colour::kOrange, true});
    if (any_finite(plans)) plot.series.push_back({"best plan", plans, Mark::kSteps, Colour::kBlue});
    figure.charts.emplace_back(std::move(plot));
  };
  draw({amount(summary.sense)});

  // The first bounds are often so far off that they flatten the rest.
  const double last_plan = plans.back();
  const double last_bound = bounds.back();
  for (double& plan : plans) plan = 100 * gap(plan, last_bound);
  for (double& bound : bounds) bound = 100 * gap(last_plan, bound);
  if (scale_for(bounds) == Scale::kLog || scale_for(plans) == Scale::kLog) {
    for (std::vector<double>* gaps : {&plans, &bounds}) {
      for (double& value : *gaps) value = std::max(value, kLeastGap);
    }
    draw({"gap, % (log scale)", Scale::kLog});
    figure.caption += fmt::format(
        " The second chart magnifies the end: how far each is from the other's final value, down "
        "to {:g}%.",
        kLeastGap);
  }
  page.figures.push_back(std::move(figure));
}

void check(const Fleet& fleet, const SolveSummary& summary) {
  const auto fits = [](const auto& values, const auto& things) {
    return values.empty() || values.size() == things.size();
  };
  const auto same_size = [](const std::vector<double>& values, const Agent& agent) {
    return values.size() == agent.model.variables.size();
  };
  if (!fits(summary.use, fleet.limits) || !fits(summary.prices, fleet.limits) ||
      !fits(summary.relaxation, fleet.limits) ||
      !(summary.plan.empty() || std::ranges::equal(summary.plan, fleet.agents, same_size))) {
    fail("", "this summary is of another fleet. Give the fleet that was solved.");
  }
}

}  // namespace
}  // namespace report

std::string to_html(const Fleet& fleet, const SolveSummary& summary) {
  using namespace report;
  check(fleet, summary);
  ReportContent page = content(summary);
  page.command = "covey solve";
  page.usable = summary.usable();
  // The reason may list many limits: too much for a heading.
  if (!summary.objective && page.answer.ends_with(' ' + summary.message)) {
    page.answer.resize(page.answer.size() - summary.message.size() - 1);
    page.lead.push_back(summary.message);
  }
  page.highlights = {{"Status", std::string(name(summary.status))},
                     {"Agents", grouped(static_cast<double>(fleet.agents.size()))}};
  const bool costs = summary.sense == Sense::kMinimize;
  if (summary.objective)
    page.highlights.push_back({capital_amount(summary.sense), figure_of(*summary.objective, 6)});
  if (summary.bound)
    page.highlights.push_back(
        {"Best possible", (costs ? "≥ " : "≤ ") + figure_of(*summary.bound, 6)});
  add_plan(fleet, summary.plan, add_limits(fleet, summary, page), page);
  add_relaxation(fleet, summary.relaxation, page);
  add_rounds(summary, page);
  if (summary.objective) {
    add_levels(summary.certificate, summary.sense, page);
    add_risks(summary.certificate, page);
  }
  return to_html(page);
}

}  // namespace covey
