// A backtest as text, JSON and a page.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charge/accounts/rule.h"
#include "charge/clock.h"
#include "charge/report/words.h"
#include "page/words.h"

namespace covey::charging {
namespace {

using namespace report;

struct Named {
  std::string key, name;
  const Policy* policy = nullptr;
  Colour colour = Colour::kNext;
};

std::vector<Named> policies(const BacktestSummary& summary) {
  std::vector<Named> all{
      {"covey", "covey", &summary.planned, Colour::kBlue},
      {"earliest_deadline", "earliest deadline first", &summary.earliest_deadline, Colour::kGreen},
      {"on_arrival", "at once, no limit", &summary.on_arrival, Colour::kOrange}};
  if (const std::optional<int> at = summary.options.at) {
    all.back().name = fmt::format("at {}, no limit", hour_text(60 * Time{*at}));
    all.push_back({"from_arrival", "on arrival, no limit", &summary.from_arrival, Colour::kRed});
  }
  return all;
}

std::array<std::pair<std::string, Tally>, 3> tallies(const BacktestSummary& summary) {
  return {{{"by day", summary.day},
           {"by night", summary.night},
           {"all", {summary.stays.size(), summary.certified, summary.missed}}}};
}

double ratio(double part, double whole) { return whole > 0 ? part / whole : kGap; }

std::array<std::size_t, 4> count_verdicts(const BacktestSummary& summary) {
  std::array<std::size_t, 4> verdicts{};
  for (const Replayed& entry : summary.stays)
    ++verdicts.at(static_cast<int>(entry.promise.verdict));
  return verdicts;
}

// The median time that a certified stay had beyond what its need takes.
double spare_hours(const BacktestSummary& summary) {
  std::vector<Time> spares;
  for (const auto& [stay, promise, kwh, cost] : summary.stays) {
    if (!promise.certified()) continue;
    spares.push_back(promise.deadline.value_or(0) - promise.made -
                     slots_for(stay.energy_kwh, summary.options) * kSlot);
  }
  if (spares.empty()) return kGap;
  std::ranges::nth_element(spares, spares.begin() + spares.size() / 2);
  return static_cast<double>(spares[spares.size() / 2]) / kHour;
}

Rows policy_table(const BacktestSummary& summary) {
  Rows table{{"policy", "cost", "per MWh", "peak kW", "kWh unserved", "certified, left unready"}};
  for (const auto& [key, name, policy, colour] : policies(summary)) {
    table.push_back({name, money(policy->cost),
                     money(1000 * ratio(policy->cost, policy->energy_kwh)),
                     figure_of(policy->peak_kw), figure_of(policy->unserved_kwh),
                     grouped(policy->certified_unready)});
  }
  return table;
}

std::string answer(const BacktestSummary& summary) {
  if (summary.interrupted) return "The backtest was interrupted, and has no result.";
  const std::string stays = counted(summary.stays.size(), "stay");
  if (summary.certified == 0) return fmt::format("Of {}, none could be certified.", stays);
  std::string text = fmt::format(
      "Of {}, {} were certified. {} of those ended before their deadline, against at most {} "
      "promised",
      stays, percent(ratio(summary.certified, summary.stays.size())),
      percent(ratio(summary.missed, summary.certified)), percent(summary.options.epsilon));
  if (summary.saving) {
    text += fmt::format(", and their energy cost {} {} than at once",
                        percent(std::abs(*summary.saving)), *summary.saving < 0 ? "more" : "less");
  }
  return text + '.';
}

ReportContent content(const BacktestSummary& summary) {
  ReportContent page;
  page.command = "covey charge backtest";
  page.usable = summary.usable();
  page.answer = answer(summary);
  if (summary.interrupted) return page;
  std::vector<std::string>& notes = page.notes;
  for (const auto& [when, tally] : tallies(summary)) {
    if (when == "all" || !(ratio(tally.missed, tally.certified) > summary.options.epsilon))
      continue;
    notes.push_back(fmt::format(
        "Warning: more stays were missed {} than promised. That is chance if they are few; "
        "otherwise habits have changed, or differ within a group of like stays.",
        when));
  }
  if (summary.options.at) {
    notes.push_back(fmt::format(
        "Every policy but \"on arrival\" starts at {}, with a car's whole need. Left out of "
        "all: {} not plugged in then, or with no energy.",
        hour_text(60 * Time{*summary.options.at}), counted(summary.unplanned, "stay")));
  }
  page.lead = notes;
  if (!summary.options.at && summary.unplanned > 0) {
    notes.push_back(
        fmt::format("Left out: {} that ended before the next slot began, or had no energy.",
                    counted(summary.unplanned, "stay")));
  }
  if (summary.unpriced > 0) {
    notes.push_back(fmt::format("Used as history only: {} outside the prices' dates.",
                                counted(summary.unpriced, "stay")));
  }
  if (summary.certified > 0) {
    notes.push_back(fmt::format("Each certified car was told: {}. Half had {} h or more to spare.",
                                certificate_text(summary.options.epsilon, summary.options.beta),
                                figure_of(spare_hours(summary))));
  }
  if (std::string text = uncertified_text(count_verdicts(summary)); !text.empty())
    notes.push_back(text);
  describe(summary, page);
  return page;
}

Rows miss_table(const BacktestSummary& summary) {
  Rows table{{"arrivals", "stays", "certified", "missed", "observed", "promised"}};
  for (const auto& [when, tally] : tallies(summary)) {
    table.push_back({when, grouped(tally.stays), grouped(tally.certified), grouped(tally.missed),
                     percent(ratio(tally.missed, tally.certified)),
                     percent(summary.options.epsilon)});
  }
  return table;
}

Figure miss_figure(const BacktestSummary& summary) {
  RowChart chart{{"% of certified stays", Scale::kFromZero}};
  std::vector<double> observed;
  for (const auto& [when, tally] : tallies(summary)) {
    chart.rows.push_back(
        {when, fmt::format("{} of {}", grouped(tally.missed), grouped(tally.certified))});
    observed.push_back(100 * ratio(tally.missed, tally.certified));
  }
  chart.layers = {{"observed", bars(observed), RowChart::Layer::Mark::kSolid, Colour::kBlue},
                  {"promised, at most", bars(std::vector(3, 100 * summary.options.epsilon)),
                   RowChart::Layer::Mark::kTick, Colour::kRed}};
  return {"Promised and observed misses",
          "A miss is a certified car that left before its deadline, full or not. By day means an "
          "arrival from 06:00 to 18:00.",
          {std::move(chart)},
          miss_table(summary)};
}

Figure policy_figure(const BacktestSummary& summary) {
  const auto compare = [&](const std::string& title, const std::string& unit, auto measure) {
    RowChart chart{{unit, Scale::kFromZero}, {}, {}, title};
    for (const auto& [key, name, policy, colour] : policies(summary)) {
      const double value = measure(*policy);
      chart.layers.push_back({name, {}, RowChart::Layer::Mark::kSolid, colour});
      if (std::isfinite(value)) chart.layers.back().spans = {{chart.rows.size(), 0, value}};
      chart.rows.push_back({name, figure_of(value)});
    }
    return chart;
  };
  Figure figure{"The policies compared",
                "Prices are for energy delivered, so a car that left short saves nothing. Earliest "
                "deadline first keeps the limit and ignores prices.",
                {compare("Price, all stays", "per MWh",
                         [](const Policy& p) { return 1000 * ratio(p.cost, p.energy_kwh); }),
                 compare("Peak", "kW", [](const Policy& p) { return p.peak_kw; })},
                policy_table(summary)};
  if (summary.certified > 0) {
    figure.charts.insert(figure.charts.begin(),
                         compare("Price, certified stays", "per MWh", [](const Policy& p) {
                           return 1000 * ratio(p.certified_cost, p.certified_kwh);
                         }));
  }
  return figure;
}

Figure day_figure(const BacktestSummary& summary) {
  // From noon to noon, so that the night is in one piece.
  Plot plot{{"time of day", Scale::kWhole}, {"mean kW", Scale::kFromZero}};
  for (int t = 0; t < kDaySlots; ++t) {
    plot.at.push_back(t);
    plot.x.names.push_back(hour_text(kDay / 2 + t * kSlot));
  }
  for (const auto& [key, name, policy, colour] : policies(summary)) {
    std::vector<double> load = policy->daily_kw;
    std::ranges::rotate(load, load.begin() + load.size() / 2);
    plot.series.insert(plot.series.begin(), {name, load, Series::Mark::kLine, colour});
  }
  return {"Load over the day", "The mean over every day of the replay.", {std::move(plot)}};
}

Json tally_json(const Tally& tally) {
  return {{"stays", tally.stays}, {"certified", tally.certified}, {"missed", tally.missed}};
}

}  // namespace

std::string to_text(const BacktestSummary& summary) {
  ReportContent page = content(summary);
  if (!summary.stays.empty()) {
    page.facts = miss_table(summary);
    page.table = policy_table(summary);
  }
  return report::to_text(page);
}

std::string to_json(const BacktestSummary& summary) {
  Json json{{"status", summary.interrupted ? "interrupted" : "done"},
            {"stays", summary.stays.size()},
            {"certified", summary.certified},
            {"missed", summary.missed},
            {"cost", summary.cost},
            {"cost_on_arrival", summary.on_arrival.cost},
            {"peak_kw", summary.peak_kw},
            {"saving", or_null(summary.saving)},
            {"median_spare_hours", spare_hours(summary)},
            {"day", tally_json(summary.day)},
            {"night", tally_json(summary.night)},
            {"unplanned", summary.unplanned},
            {"unpriced", summary.unpriced}};
  const std::array<std::size_t, 4> verdicts = count_verdicts(summary);
  for (std::size_t k = 1; k < verdicts.size(); ++k)
    json["uncertified"][kVerdictNames[k]] = verdicts[k];
  for (const auto& [key, name, policy, colour] : policies(summary)) {
    json["policies"][key] = {{"cost", policy->cost},
                             {"energy_kwh", policy->energy_kwh},
                             {"unserved_kwh", policy->unserved_kwh},
                             {"peak_kw", policy->peak_kw},
                             {"certified_cost", policy->certified_cost},
                             {"certified_kwh", policy->certified_kwh},
                             {"certified_unready", policy->certified_unready}};
  }
  describe(summary, json);
  return dump(json);
}

std::string to_html(const BacktestSummary& summary) {
  ReportContent page = content(summary);
  if (summary.stays.empty()) return report::to_html(page);
  page.highlights = {{"Stays", grouped(summary.stays.size())},
                     {"Certified", grouped(summary.certified)},
                     {"Missed", grouped(summary.missed)},
                     {"Saved on the certified", percent(summary.saving.value_or(kGap))},
                     {"Peak", figure_of(summary.peak_kw) + " kW"}};
  if (summary.certified > 0) page.figures.push_back(miss_figure(summary));
  page.figures.push_back(policy_figure(summary));
  page.figures.push_back(day_figure(summary));
  return report::to_html(page);
}

}  // namespace covey::charging
