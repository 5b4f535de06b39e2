// A backtest as text, JSON and a page.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charge/clock.h"
#include "charge/report/words.h"
#include "page/escape.h"
#include "page/words.h"

namespace covey::charging {
namespace {

using namespace report;

struct Named {
  std::string key, name;
  const Policy* policy = nullptr;
  Colour colour = Colour::kNext;
};

std::string at_once(const BacktestSummary& summary) {
  const std::optional<int> at = summary.options.at;
  return at ? "all at " + hour_text(60 * Time{*at}) : "at once";
}

std::vector<Named> policies(const BacktestSummary& summary) {
  std::vector<Named> all{
      {"covey", "covey", &summary.planned, Colour::kBlue},
      {"on_arrival", at_once(summary) + ", no limit", &summary.on_arrival, Colour::kOrange}};
  if (summary.limited)
    all.push_back({"first_come", "first come, first served", &summary.first_come, Colour::kGreen});
  return all;
}

double ratio(double part, double whole) { return whole > 0 ? part / whole : kGap; }
double price_of(const Policy& policy) { return 1000 * ratio(policy.cost, policy.energy_kwh); }

// The share by which it is below the other.
double cut(double value, double other) { return ratio(other - value, std::abs(other)); }

std::string change(double value, double other) {
  const double share = cut(value, other);
  constexpr double kLeastShown = 5e-4;  // Less would print as 0.0%.
  if (!(std::abs(share) >= kLeastShown))
    return value == other || std::isfinite(share) ? "the same" : "different";
  return fmt::format("{:.1f}% {}", 100 * std::abs(share), share > 0 ? "lower" : "higher");
}

struct Counts {
  struct Driver {
    int driver = 0;
    std::size_t stays = 0;
    std::size_t short_stays = 0;
  };

  explicit Counts(const BacktestSummary& summary) : epsilon(summary.options.epsilon) {
    std::vector<Driver> drivers(summary.drivers.size());
    for (const Replayed& entry : summary.stays) {
      held += entry.held && entry.standing != Standing::kProtected ? 1 : 0;
      short_stays += entry.is_short() ? 1 : 0;
      with_nothing += entry.is_short() && entry.delivered_kwh == 0 ? 1 : 0;
      if (entry.standing == Standing::kDue) continue;
      Driver& own = drivers[entry.stay.driver];
      own = {entry.stay.driver, own.stays + 1, own.short_stays + (entry.is_short() ? 1 : 0)};
    }
    const auto used = [&](const Driver& own) {
      return static_cast<double>(own.short_stays) / allowed(own);
    };
    for (const Driver& own : drivers) {
      over_promise += used(own) > 1 + 1e-9 ? 1 : 0;
      if (own.stays > 0 && (!worst || used(own) > used(*worst))) worst = own;
    }
  }

  double allowed(const Driver& own) const { return 1 + epsilon * static_cast<double>(own.stays); }

  double epsilon;
  std::size_t held = 0, short_stays = 0, with_nothing = 0, over_promise = 0;
  std::optional<Driver> worst;
};

Rows policy_table(const BacktestSummary& summary) {
  Rows table{
      {"policy", "site's bill", "monthly peaks, kW", "cars' price per MWh", "kWh not delivered"}};
  for (const auto& [key, name, policy, colour] : policies(summary)) {
    table.push_back({name, money(policy->bill), figure_of(policy->monthly_peaks_kw),
                     money(price_of(*policy)), figure_of(policy->unserved_kwh, 3)});
  }
  return table;
}

ReportContent content(const BacktestSummary& summary, Medium medium) {
  ReportContent page;
  page.command = "covey charge backtest";
  page.usable = summary.usable();
  page.answer = summary.interrupted ? "The backtest was interrupted, and has no result."
                                    : "No stay could be replayed.";
  if (summary.interrupted) return page;
  std::vector<std::string>& notes = page.notes;
  if (!summary.stays.empty()) {
    const Policy& ours = summary.planned;
    const Policy& theirs = summary.on_arrival;
    page.answer = fmt::format(
        "Against charging {}, the site's bill is {} and its monthly peaks are {}; {} of the energy "
        "is not delivered.",
        at_once(summary), change(ours.bill, theirs.bill),
        change(ours.monthly_peaks_kw, theirs.monthly_peaks_kw),
        percent(ratio(ours.unserved_kwh, ours.energy_kwh + ours.unserved_kwh)));
    const Counts counts(summary);
    const auto share = [&](std::size_t count) {
      return percent(ratio(count, summary.stays.size()));
    };
    notes.push_back(
        fmt::format("A kWh's price is {}. Of {}, {} waited, {} ended short, and {} with nothing.",
                    change(price_of(ours), price_of(theirs)), counted(summary.stays.size(), "stay"),
                    share(counts.held), share(counts.short_stays), share(counts.with_nothing)));
    notes.push_back(fmt::format("The promise: {}.", promise_text(summary)));
    if (const auto& worst = counts.worst) {
      append(notes.back(),
             fmt::format("The worst off, {}, had {} short of {}, where it allows {}.",
                         summary.drivers[worst->driver], worst->short_stays, grouped(worst->stays),
                         std::floor(counts.allowed(*worst) + 1e-9)));
    }
    notes.push_back(
        fmt::format("With every departure known and all the energy delivered, the cars' cost could "
                    "at best be {}, or else the peaks {}.",
                    change(summary.least_cost, theirs.cost),
                    change(summary.least_monthly_peaks_kw, theirs.monthly_peaks_kw)));
    if (ours.unserved_kwh > 0 &&
        (cut(ours.cost, summary.least_cost) > 1e-6 ||
         cut(ours.monthly_peaks_kw, summary.least_monthly_peaks_kw) > 1e-6))
      append(notes.back(), "This replay goes lower only by delivering less.");
    page.lead = notes;
    if (!summary.options.demand_charge)
      notes.emplace_back("The bill has no charge for the peaks. Give one with --demand-charge.");
  }
  if (summary.unplanned + summary.unpriced > 0) {
    notes.push_back(fmt::format(
        "Left out: {} that ended before a plan or had no energy, and {} outside the prices' dates.",
        counted(summary.unplanned, "stay"), grouped(summary.unpriced)));
  }
  describe(summary, medium, page);
  return page;
}

Figure policy_figure(const BacktestSummary& summary) {
  const auto compare = [&](const std::string& title, const std::string& unit, auto measure) {
    RowChart chart{{unit, Scale::kFromZero}, {}, {}, title};
    for (const auto& [key, name, policy, colour] : policies(summary)) {
      const double value = std::invoke(measure, *policy);
      chart.layers.push_back({name, {}, RowChart::Layer::Mark::kSolid, colour});
      if (std::isfinite(value)) chart.layers.back().spans = {{chart.rows.size(), 0, value}};
      chart.rows.push_back({name, figure_of(value)});
    }
    return chart;
  };
  return {"The policies compared",
          "Prices are for energy delivered, so a car that left short saves nothing.",
          {compare("Monthly peaks, summed", "kW", &Policy::monthly_peaks_kw),
           compare("Price", "per MWh", price_of),
           compare("Not delivered", "kWh", &Policy::unserved_kwh)},
          policy_table(summary)};
}

// Each policy's value for each of some groups of slots.
template <class Fold>
void add_series(const BacktestSummary& summary, Series::Mark mark, Plot& plot, Fold fold) {
  for (std::size_t k = 0; k < plot.x.names.size(); ++k) plot.at.push_back(static_cast<double>(k));
  for (const auto& [key, name, policy, colour] : policies(summary)) {
    std::vector<double> values(plot.at.size());
    for (std::size_t t = 0; t < policy->load_kw.size(); ++t)
      fold(values, summary.start + t * kSlot, policy->load_kw[t], summary.building_kw[t]);
    plot.series.insert(plot.series.begin(), {name, values, mark, colour});
  }
}

Figure month_figure(const BacktestSummary& summary) {
  Plot plot{{"month", Scale::kWhole}, {"kW", Scale::kFromZero}};
  const int first = month_of(summary.clock, summary.start);
  const int last = month_of(summary.clock, summary.start + (summary.prices.size() - 1) * kSlot);
  for (int month = first; month <= last; ++month)
    plot.x.names.push_back(fmt::format("{}-{:02}", month / 12, month % 12 + 1));
  add_series(summary, Series::Mark::kDots, plot,
             [&](std::vector<double>& peaks, Time slot, double cars, double building) {
               double& peak = peaks[std::clamp(month_of(summary.clock, slot), first, last) - first];
               peak = std::max(peak, cars + building);
             });
  return {"Each month's peak", "The whole site's highest quarter hour.", {std::move(plot)}};
}

Figure day_figure(const BacktestSummary& summary) {
  // From noon to noon, so that the night is in one piece.
  Plot plot{{"time of day", Scale::kWhole}, {"mean kW", Scale::kFromZero}};
  for (int t = 0; t < kDaySlots; ++t) plot.x.names.push_back(hour_text(kDay / 2 + t * kSlot));
  const double days = std::max(1.0, static_cast<double>(summary.prices.size()) / kDaySlots);
  add_series(summary, Series::Mark::kLine, plot,
             [&](std::vector<double>& means, Time slot, double cars, double /*building*/) {
               means[modulo(summary.clock.local(slot) + kDay / 2, kDay) / kSlot] += cars / days;
             });
  return {"Load over the day", "The cars' mean over every day of the replay.", {std::move(plot)}};
}

}  // namespace

std::string to_text(const BacktestSummary& summary) {
  ReportContent page = content(summary, Medium::kTerminal);
  if (!summary.stays.empty()) page.table = policy_table(summary);
  return report::to_text(page);
}

std::string to_json(const BacktestSummary& summary) {
  const Counts counts(summary);
  const Policy& ours = summary.planned;
  const Policy& theirs = summary.on_arrival;
  Json json{{"status", summary.interrupted ? "interrupted" : "done"},
            {"stays", summary.stays.size()},
            {"bill", ours.bill},
            {"bill_on_arrival", theirs.bill},
            {"monthly_peaks_kw", ours.monthly_peaks_kw},
            {"monthly_peaks_on_arrival_kw", theirs.monthly_peaks_kw},
            {"energy_kwh", ours.energy_kwh},
            {"unserved_kwh", ours.unserved_kwh},
            {"cost", ours.cost},
            {"cost_on_arrival", theirs.cost},
            {"saving", cut(price_of(ours), price_of(theirs))},
            {"peak_kw", ours.peak_kw},
            {"held_back", counts.held},
            {"short", counts.short_stays},
            {"with_nothing", counts.with_nothing},
            {"drivers_over_promise", counts.over_promise},
            {"worst_driver", Json()},
            {"least_cost", summary.least_cost},
            {"least_monthly_peaks_kw", summary.least_monthly_peaks_kw},
            {"unplanned", summary.unplanned},
            {"unpriced", summary.unpriced}};
  if (const auto& worst = counts.worst) {
    json["worst_driver"] = {{"user", readable(summary.drivers[worst->driver])},
                            {"stays", worst->stays},
                            {"short", worst->short_stays},
                            {"allowed", counts.allowed(*worst)}};
  }
  for (const auto& [key, name, policy, colour] : policies(summary)) {
    json["policies"][key] = {{"bill", policy->bill},
                             {"cost", policy->cost},
                             {"energy_kwh", policy->energy_kwh},
                             {"unserved_kwh", policy->unserved_kwh},
                             {"peak_kw", policy->peak_kw},
                             {"monthly_peaks_kw", policy->monthly_peaks_kw}};
  }
  describe(summary, json);
  return dump(json);
}

std::string to_html(const BacktestSummary& summary) {
  ReportContent page = content(summary, Medium::kPage);
  if (summary.stays.empty()) return report::to_html(page);
  const Policy& ours = summary.planned;
  page.highlights = {
      {"Bill", change(ours.bill, summary.on_arrival.bill)},
      {"Monthly peaks", change(ours.monthly_peaks_kw, summary.on_arrival.monthly_peaks_kw)},
      {"Energy not delivered",
       percent(ratio(ours.unserved_kwh, ours.energy_kwh + ours.unserved_kwh))},
      {"Short stays", percent(ratio(Counts(summary).short_stays, summary.stays.size()))}};
  page.figures = {policy_figure(summary), month_figure(summary), day_figure(summary)};
  return report::to_html(page);
}

}  // namespace covey::charging
