// A plan as text, JSON and a page.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "charge/clock.h"
#include "charge/report/words.h"
#include "page/words.h"

namespace covey::charging {
namespace {

using namespace report;
using Cars = std::vector<const CarPlan*>;

constexpr std::size_t kMostPrinted = 20;
constexpr std::array kStatusNames{"planned", "queued", "shortfall"};

std::optional<Time> ready(const PlanSummary& summary, const CarPlan& car) {
  if (car.planned_kwh + car.delivered_kwh < car.energy_kwh - 1e-8 * summary.options.power_kw)
    return std::nullopt;
  return summary.start + (car.slots.empty() ? 0 : car.slots.back() + 1) * kSlot;
}

// "06:15", or "06:15 +2d" once a day has gone by.
std::string hour_of(const PlanSummary& summary, std::optional<Time> time) {
  if (!time) return "";
  const Time days = (*time - summary.start) / kDay;
  return hour_text(summary.clock.local(*time)) + (days > 0 ? fmt::format(" +{}d", days) : "");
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

std::string standing(const CarPlan& car) {
  const Promise& promise = car.promise;
  if (promise.certified()) return fmt::format("certified on {} stays", promise.stays);
  std::string text =
      fmt::format("uncertified: {}", kVerdictWords.at(static_cast<int>(promise.verdict)));
  if (promise.stays_needed) {
    text +=
        fmt::format(", {}{} needed", promise.verdict == Verdict::kShortHistory ? "" : "at least ",
                    counted(*promise.stays_needed, "more stay"));
  }
  return text;
}

Rows car_table(const PlanSummary& summary, std::size_t most, bool with_rule) {
  Rows table{{"user", "kWh", "ready", "deadline", "cost", "certificate"}};
  if (with_rule) table[0].emplace_back("stays like this one");
  for (const CarPlan* car : notable(summary, most)) {
    table.push_back({summary.drivers.at(car->driver), figure_of(car->planned_kwh),
                     hour_of(summary, ready(summary, *car)),
                     hour_of(summary, car->promise.deadline), money(car->cost), standing(*car)});
    if (with_rule) table.back().push_back(car->promise.like);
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
  if (!late.empty())
    notes.push_back("Short at the deadline, or without one after 24 hours: " + late + '.');
  const std::string waiting = name_cars(summary, [](const CarPlan& car) {
    return car.waits && car.shortfall_kwh == 0 ? std::optional<std::string>("") : std::nullopt;
  });
  if (!waiting.empty()) notes.push_back("Held back by the limit: " + waiting + '.');
}

ReportContent content(const PlanSummary& summary) {
  const std::string cars = counted(summary.cars.size(), "car");
  const std::string start = hour_text(summary.clock.local(summary.start)) + " on " +
                            summary.clock.text(summary.start).substr(0, 10);
  ReportContent page;
  page.command = "covey charge plan";
  page.usable = summary.status != PlanStatus::kShortfall;
  if (summary.cars.empty()) {
    page.answer = fmt::format("No car is plugged in at {}.", start);
  } else if (page.usable) {
    page.answer = fmt::format(
        "A plan for {} from {}, with {} certified: it costs {} and peaks at {} kW.", cars, start,
        grouped(summary.certified), money(summary.cost), figure_of(summary.peak_kw));
  } else {
    page.answer = fmt::format(
        "Not every need can be met in time: this plan for {} from {} is {} kWh short, the least "
        "shortfall "
        "when earlier certificates come first, then new deadlines, then the other cars.",
        cars, start, figure_of(summary.shortfall_kwh));
  }
  page.facts = {{"Status", kStatusNames.at(static_cast<int>(summary.status))},
                {"Energy", figure_of(summary.energy_kwh) + " kWh"},
                {"Cost", money(summary.cost)},
                {"Cost at once, with no limit", money(summary.cost_at_once)},
                {"Peak", figure_of(summary.peak_kw) + " kW"}};
  std::array<std::size_t, 4> verdicts{};
  std::size_t carried = 0;
  bool alike = true;
  for (const CarPlan& car : summary.cars) {
    ++verdicts.at(static_cast<int>(car.promise.verdict));
    carried += car.carried ? 1 : 0;
    alike = alike && car.promise.epsilon == summary.options.epsilon &&
            car.promise.beta == summary.options.beta;
  }
  add_troubles(summary, page.notes);
  if (summary.certified > 0) {
    page.notes.push_back(fmt::format(
        "Each {}certified car is {}. Expected misses among the {}: at most {}, and about {} by "
        "their past.",
        alike ? "" : "newly ", certificate_text(summary.options.epsilon, summary.options.beta),
        grouped(summary.certified), figure_of(summary.expected_misses, 3),
        figure_of(summary.likely_misses, 3)));
  }
  if (std::string text = uncertified_text(verdicts); !text.empty()) page.notes.push_back(text);
  if (carried > 0) {
    page.notes.push_back(fmt::format("The earlier plan's verdicts and deadlines stand for {}.",
                                     counted(carried, "car")));
  }
  page.lead = page.notes;
  describe(summary, page);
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
  plot.series = {{"load", summary.load_kw, Series::Mark::kArea, Colour::kSky},
                 {"price", prices, Series::Mark::kSteps, Colour::kOrange, false, true}};
  add_limit(summary.options, plot);
  return {"Load and price",
          "Uncertified cars charge first. Certified cars wait for the cheapest slots before their "
          "deadlines.",
          {std::move(plot)}};
}

Figure schedule_figure(const PlanSummary& summary) {
  using Mark = RowChart::Layer::Mark;
  RowChart chart{time_axis(summary)};
  chart.layers = {{"time allowed", {}, Mark::kPale, Colour::kBlue},
                  {"certified", {}, Mark::kSolid, Colour::kBlue},
                  {"uncertified", {}, Mark::kSolid, Colour::kOrange},
                  {"short", {}, Mark::kSolid, Colour::kRed},
                  {"deadline", {}, Mark::kTick, Colour::kBlack}};
  const auto start = static_cast<double>(summary.start);
  for (const CarPlan* car : notable(summary, RowChart::kMostRows)) {
    const std::size_t row = chart.rows.size();
    chart.rows.push_back(
        {summary.drivers.at(car->driver), figure_of(car->planned_kwh, 3) + " kWh"});
    if (const Time deadline = car->promise.deadline.value_or(0); deadline > summary.start) {
      for (const int layer : {0, 4})
        chart.layers[layer].spans.push_back({row, start, static_cast<double>(deadline)});
    }
    const int kind = car->promise.certified() ? 1 : 2;
    auto& spans = chart.layers[car->shortfall_kwh > 0 ? 3 : kind].spans;
    for (const int t : car->slots) {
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
          car_table(summary, Figure::kMostTableRows, true)};
}

Json time_json(const Clock& clock, std::optional<Time> time) {
  return time ? Json(clock.text(*time)) : Json();
}

Json car_json(const PlanSummary& summary, const CarPlan& car) {
  const Promise& promise = car.promise;
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(24);  // Or it would copy them all as it grows.
  json["user"] = summary.drivers.at(car.driver);
  json["arrival"] = time_json(summary.clock, car.arrival);
  json["energy_kwh"] = car.energy_kwh;
  json["delivered_kwh"] = car.delivered_kwh;
  json["status"] = label(promise);
  json["verdict"] = name(promise.verdict);
  json["first_plan"] = summary.clock.text(promise.made);
  json["deadline"] = time_json(summary.clock, promise.deadline);
  json["lost"] = time_json(summary.clock, promise.lost);
  json["epsilon"] = promise.epsilon;
  json["beta"] = promise.beta;
  json["like"] = promise.like;
  json["stays"] = promise.stays;
  json["left_early"] = promise.left_early;
  json["stays_needed"] = promise.stays_needed ? whole(*promise.stays_needed) : Json();
  json["on"] = on_text(car);
  json["ready"] = time_json(summary.clock, ready(summary, car));
  json["planned_kwh"] = car.planned_kwh;
  json["shortfall_kwh"] = car.shortfall_kwh;
  json["waits"] = car.waits;
  json["cost"] = car.cost;
  return json;
}

}  // namespace

std::string to_text(const PlanSummary& summary) {
  ReportContent page = content(summary);
  if (!summary.cars.empty()) page.table = car_table(summary, kMostPrinted, false);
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
            {"certified", summary.certified},
            {"expected_misses", summary.expected_misses},
            {"likely_misses", summary.likely_misses},
            {"cost", summary.cost},
            {"cost_at_once", summary.cost_at_once},
            {"peak_kw", summary.peak_kw},
            {"energy_kwh", summary.energy_kwh},
            {"shortfall_kwh", summary.shortfall_kwh}};
  describe(summary, json);
  Json& cars = json["cars"] = Json::array();
  for (const CarPlan& car : summary.cars) cars.push_back(car_json(summary, car));
  return dump(json);
}

std::string to_html(const PlanSummary& summary) {
  ReportContent page = content(summary);
  page.highlights = {{"Cars", grouped(summary.cars.size())},
                     {"Certified", grouped(summary.certified)},
                     {"Cost", money(summary.cost)},
                     {"Cost at once", money(summary.cost_at_once)},
                     {"Peak", figure_of(summary.peak_kw) + " kW"}};
  if (summary.energy_kwh > 0) page.figures = {load_figure(summary), schedule_figure(summary)};
  return report::to_html(page);
}

}  // namespace covey::charging
