// A plan as text, JSON and a page.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "charge/clock.h"
#include "charge/report/words.h"
#include "charge/schedule/instance.h"
#include "page/escape.h"
#include "page/words.h"

namespace covey::charging {
namespace {

using namespace report;
using Cars = std::vector<const CarPlan*>;

constexpr std::size_t kMostPrinted = 12;
constexpr std::array kStatusNames{"planned", "queued", "shortfall"};

std::optional<Time> ready(const PlanSummary& summary, const CarPlan& car) {
  if (car.planned_kwh + car.delivered_kwh < car.energy_kwh - kTinyKwh) return std::nullopt;
  if (car.estimated && car.delivered_kwh > car.energy_kwh + kTinyKwh) return std::nullopt;
  return summary.start + std::ssize(car.kwh) * kSlot;
}

std::optional<Time> first_slot(const PlanSummary& summary, const CarPlan& car) {
  if (car.kwh.empty()) return std::nullopt;
  const auto first = std::ranges::find_if(car.kwh, [](double kwh) { return kwh > 0; });
  return summary.start + (first - car.kwh.begin()) * kSlot;
}

// "11-13 06:15"
std::string hour_of(const PlanSummary& summary, std::optional<Time> time) {
  if (!time) return "";
  return summary.clock.text(*time).substr(5, 5) + ' ' + hour_text(summary.clock.local(*time));
}

std::size_t held_back(const PlanSummary& summary) {
  return std::ranges::count_if(summary.cars, [](const CarPlan& car) {
    return car.standing != Standing::kProtected &&
           std::ssize(car.kwh) > slots_for(car.planned_kwh, car.power_kw * kSlotHours);
  });
}

// Those that are short first, then those that wait; or all in their order, if there is room.
Cars notable(const PlanSummary& summary, std::size_t most) {
  Cars cars;
  for (const CarPlan& car : summary.cars) cars.push_back(&car);
  if (cars.size() <= most) return cars;
  std::ranges::stable_sort(
      cars, {}, [](const CarPlan* car) { return std::pair(-car->shortfall_kwh, !car->waits); });
  cars.resize(most);
  return cars;
}

Rows car_table(const PlanSummary& summary, std::size_t most) {
  Rows table{{"user", "status", "kWh", "starts", "full", "ready by", "cost"}};
  for (const CarPlan* car : notable(summary, most)) {
    table.push_back({summary.drivers.at(car->driver), std::string(name(car->standing)),
                     (car->estimated ? "about " : "") + figure_of(car->planned_kwh, 3),
                     hour_of(summary, first_slot(summary, *car)),
                     hour_of(summary, ready(summary, *car)), hour_of(summary, car->deadline),
                     money(car->cost)});
  }
  return table;
}

// "ann, bo and 3 more", of the cars for which `text` gives any.
template <class Text>
std::string name_cars(const PlanSummary& summary, Text text) {
  std::vector<std::string> names;
  std::size_t more = 0;
  for (const CarPlan& car : summary.cars) {
    const std::optional<std::string> note = text(car);
    if (note && names.size() == kMostPrinted) ++more;
    if (note && names.size() < kMostPrinted)
      names.push_back(summary.drivers.at(car.driver) + *note);
  }
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", grouped(more)) : "");
}

void add_troubles(const PlanSummary& summary, std::vector<std::string>& notes) {
  const std::string late = name_cars(summary, [](const CarPlan& car) {
    return car.shortfall_kwh > 0
               ? std::optional(fmt::format(" ({} kWh)", figure_of(car.shortfall_kwh)))
               : std::nullopt;
  });
  if (!late.empty()) notes.push_back("Short when due, or when expected to leave: " + late + '.');
  const std::string waiting = name_cars(summary, [](const CarPlan& car) {
    return car.waits && car.shortfall_kwh == 0 ? std::optional<std::string>("") : std::nullopt;
  });
  if (!waiting.empty()) notes.push_back("Queueing for a limit: " + waiting + '.');
}

ReportContent content(const PlanSummary& summary, Medium medium) {
  const std::string start = hour_text(summary.clock.local(summary.start)) + " on " +
                            summary.clock.text(summary.start).substr(0, 10);
  ReportContent page;
  page.command = "covey charge plan";
  page.usable = summary.status != PlanStatus::kShortfall;
  page.answer = fmt::format("A plan for {} from {}", counted(summary.cars.size(), "car"), start);
  if (!page.usable)
    page.answer += fmt::format(", which leaves {} kWh short", figure_of(summary.shortfall_kwh, 3));
  page.answer += fmt::format(": it costs {} and peaks at {} kW.", money(summary.cost),
                             figure_of(summary.peak_kw, 3));
  if (summary.cars.empty()) page.answer = fmt::format("No car is plugged in at {}.", start);
  page.facts = {{"Energy", figure_of(summary.energy_kwh, 3) + " kWh"},
                {"Cost if no car waited", money(summary.cost_at_once)},
                {"Cars that wait", grouped(held_back(summary))}};
  if (summary.aim_kw < kInfinity)
    add(page, "Aim for the peak", figure_of(summary.aim_kw, 3) + " kW");
  add_troubles(summary, page.notes);
  page.notes.push_back(fmt::format("For each driver, {}.", promise_text(summary)));
  if (!summary.last_plan) {
    page.notes.emplace_back(
        "The drivers' accounts open with this plan. That promise holds as long as each later plan "
        "follows on, in the same --out folder.");
  }
  page.lead = page.notes;
  if (!summary.clock.absolute && medium == Medium::kPage)
    page.notes.emplace_back("OCPP profiles need times in UTC. Give --zone to have them written.");
  describe(summary, medium, page);
  return page;
}

Axis time_axis(const PlanSummary& summary) {
  Axis axis{"time"};
  for (std::size_t t = 0; t <= summary.load_kw.size(); ++t) {
    const Time time = summary.start + t * kSlot;
    const auto ahead = static_cast<double>(summary.clock.local(time) - time);
    if (t == 0 || axis.clock.back().ahead != ahead)
      axis.clock.push_back({static_cast<double>(time), ahead});
  }
  return axis;
}

Figure load_figure(const PlanSummary& summary) {
  Plot plot{time_axis(summary), {"kW", Scale::kFromZero}};
  plot.right = {"price per MWh"};
  for (std::size_t t = 0; t <= summary.load_kw.size(); ++t)
    plot.at.push_back(static_cast<double>(summary.start + t * kSlot));
  std::vector<double> prices = summary.prices;
  std::ranges::fill(prices | std::views::drop(summary.priced_slots), kGap);
  std::vector<double> site = summary.building_kw;
  for (std::size_t t = 0; t < site.size(); ++t) site[t] += summary.load_kw[t];
  plot.series = {{"cars", summary.load_kw, Series::Mark::kArea, Colour::kSky},
                 {.name = "price",
                  .values = prices,
                  .mark = Series::Mark::kSteps,
                  .colour = Colour::kOrange,
                  .right = true}};
  if (site != summary.load_kw)
    plot.series.push_back({"whole site", site, Series::Mark::kSteps, Colour::kBlue});
  add_level("aim", summary.aim_kw, Colour::kGreen, plot);
  add_level("limit", summary.options.limit_kw, Colour::kBlack, plot);
  return {
      "Load and price",
      "Protected cars charge first. The others take the cheapest slots that they have time for, "
      "under the aim for the peak.",
      {std::move(plot)}};
}

Figure schedule_figure(const PlanSummary& summary) {
  using Mark = RowChart::Layer::Mark;
  RowChart chart{time_axis(summary)};
  chart.layers = {{"time allowed", {}, Mark::kPale, Colour::kBlue},
                  {"may wait", {}, Mark::kSolid, Colour::kBlue},
                  {"protected", {}, Mark::kSolid, Colour::kOrange},
                  {"short", {}, Mark::kSolid, Colour::kRed},
                  {"ready by", {}, Mark::kTick, Colour::kBlack}};
  const auto start = static_cast<double>(summary.start);
  enum Layer { kAllowed, kFlexible, kProtected, kShort, kDeadline };  // In the order above.
  for (const CarPlan* car : notable(summary, RowChart::kMostRows)) {
    const std::size_t row = chart.rows.size();
    chart.rows.push_back(
        {summary.drivers.at(car->driver), figure_of(car->planned_kwh, 3) + " kWh"});
    if (const Time deadline = car->deadline.value_or(0); deadline > summary.start) {
      for (const int layer : {kAllowed, kDeadline})
        chart.layers[layer].spans.push_back({row, start, static_cast<double>(deadline)});
    }
    const Layer kind = car->standing == Standing::kProtected ? kProtected : kFlexible;
    auto& spans = chart.layers[car->shortfall_kwh > 0 ? kShort : kind].spans;
    for (int t = 0; t < std::ssize(car->kwh); ++t) {
      if (car->kwh[t] == 0) continue;
      const double from = start + t * kSlot;
      if (spans.empty() || spans.back().row != row || spans.back().to != from)
        spans.push_back({row, from, from});
      spans.back().to += kSlot;
    }
  }
  std::erase_if(chart.layers, [](const RowChart::Layer& layer) { return layer.spans.empty(); });
  std::string caption = "A solid bar is a charger that is on.";
  if (chart.rows.size() < summary.cars.size()) {
    caption += fmt::format(
        " These are {} of the {} cars, with any that are short or held back first; schedule.csv "
        "and deadlines.csv have them all.",
        chart.rows.size(), grouped(summary.cars.size()));
  }
  return {"Each car's schedule",
          caption,
          {std::move(chart)},
          car_table(summary, Figure::kMostTableRows)};
}

Json car_json(const PlanSummary& summary, const CarPlan& car) {
  std::string on;
  for (const double kwh : car.kwh) on += kwh > 0 ? '1' : '0';
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(24);  // Or it would copy them all as it grows.
  json["user"] = readable(summary.drivers.at(car.driver));
  json["arrival"] = time_json(summary.clock, car.arrival);
  json["energy_kwh"] = car.energy_kwh;
  json["delivered_kwh"] = car.delivered_kwh;
  json["estimated"] = car.estimated;
  json["power_kw"] = car.power_kw;
  json["charger"] = car.charger.name;
  json["status"] = name(car.standing);
  json["balance"] = car.balance;
  json["first_plan"] = summary.clock.text(car.first_plan);
  json["deadline"] = time_json(summary.clock, car.deadline);
  json["on"] = on;
  json["ready"] = time_json(summary.clock, ready(summary, car));
  json["planned_kwh"] = car.planned_kwh;
  json["shortfall_kwh"] = car.shortfall_kwh;
  json["waits"] = car.waits;
  json["cost"] = car.cost;
  return json;
}

}  // namespace

std::string to_text(const PlanSummary& summary) {
  ReportContent page = content(summary, Medium::kTerminal);
  if (!summary.cars.empty()) page.table = car_table(summary, kMostPrinted);
  if (summary.cars.size() > kMostPrinted) {
    page.notes.insert(page.notes.begin(),
                      fmt::format("--out and --json list the other {}.",
                                  counted(summary.cars.size() - kMostPrinted, "car")));
  }
  return report::to_text(page);
}

std::string to_json(const PlanSummary& summary) {
  Json json{{"status", kStatusNames.at(static_cast<int>(summary.status))},
            {"start", summary.clock.text(summary.start)},
            {"last_plan", time_json(summary.clock, summary.last_plan)},
            {"stays", summary.cars.size()},
            {"held_back", held_back(summary)},
            {"cost", summary.cost},
            {"cost_at_once", summary.cost_at_once},
            {"peak_kw", summary.peak_kw},
            {"aim_kw", summary.aim_kw < kInfinity ? Json(summary.aim_kw) : Json()},
            {"gap", summary.gap},
            {"energy_kwh", summary.energy_kwh},
            {"shortfall_kwh", summary.shortfall_kwh}};
  describe(summary, json);
  Json& cars = json["cars"] = Json::array();
  for (const CarPlan& car : summary.cars) cars.push_back(car_json(summary, car));
  return dump(json);
}

std::string to_html(const PlanSummary& summary) {
  ReportContent page = content(summary, Medium::kPage);
  page.highlights = {{"Cars", grouped(summary.cars.size())},
                     {"Cost", money(summary.cost)},
                     {"Cost if no car waited", money(summary.cost_at_once)},
                     {"Peak", figure_of(summary.peak_kw) + " kW"}};
  if (summary.energy_kwh > 0) page.figures = {load_figure(summary), schedule_figure(summary)};
  return report::to_html(page);
}

}  // namespace covey::charging
