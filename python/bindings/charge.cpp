// Charging plans and backtests.
#include <cmath>

#include "bind.h"
#include "charge/requests.h"
#include "charge/schedule/dispatch.h"

namespace covey::python {
namespace {

using charging::BacktestSummary;
using charging::PlanSummary;

std::filesystem::path path_or_empty(const Given& given) { return given ? given.path() : ""; }

// What both jobs are given.
struct Request {
  explicit Request(const Given& given) : out(path_or_empty(given["out"])), rename(given["rename"]) {
    files = {given["history"].path(), given["prices"].path(), path_or_empty(given["cars"])};
    if (const Given now = given["now"]) files.now = now.text();
    if (const Given zone = given["zone"]) files.zone = zone.text();
    if (const Given dates = given["dates"])
      files.day_first = dates.choice(charging::date_order_names()) == 1;
    for (const auto& [role, name] : given["columns"].entries()) files.columns[role] = name.text();
    given["power"].read(options.power_kw);
    given["limit"].read(options.limit_kw);
    given["epsilon"].read(options.epsilon);
    given["beta"].read(options.beta);
    given["on_arrival"].read(options.on_arrival);
    if (const Given at = given["at"]) options.at = charging::minute_of_day(at.text(), at.place());
    options.threads = threads_of(given);
    if (given["out"]) folder.emplace(out, std::vector{files.history, files.prices, files.cars});
  }

  // A table from memory has passed through a file, whose name would mean nothing to the user.
  template <class Read>
  charging::Problem read(Read reader) const {
    charging::Problem problem;
    unlocked([&] { problem = reader(files, options); });
    const auto correct = [&](std::string& text) {
      text = Given(rename.value()(to_str(text)), "").text();
    };
    for (charging::Skipped& row : problem.skipped) correct(row.place);
    std::ranges::for_each(problem.warnings, correct);
    return problem;
  }

  std::filesystem::path out;
  Given rename;
  charging::Files files;
  charging::Options options;
  std::optional<charging::ResultFolder> folder;
};

PlanSummary run_plan(const nb::dict& arguments, const Control& control) {
  const Given given(arguments, "");
  Request request(given);
  charging::Problem problem = request.read(charging::read_for_plan);
  const Given previous = given["previous"];
  const PlanSummary* earlier = nullptr;
  if (nb::isinstance<PlanSummary>(previous.value()))
    earlier = &nb::cast<const PlanSummary&>(previous.value());
  const std::filesystem::path file = earlier ? "" : path_or_empty(previous);
  PlanSummary summary;
  unlocked([&] {
    if (earlier) {
      charging::carry_over(*earlier, problem, request.options);
    } else {
      charging::keep_promises(file, request.out, request.options, problem);
    }
    summary = charging::plan(problem, request.options);
    if (request.folder && !control.interrupt) request.folder->write(summary);
  });
  return summary;
}

BacktestSummary run_backtest(const nb::dict& arguments, Control& control) {
  Request request({arguments, ""});
  const charging::Problem problem = request.read(charging::read_for_backtest);
  request.options.interrupt = &control.interrupt;
  request.options.on_progress = [&](std::size_t done, std::size_t stays) {
    control.report({static_cast<int>(done), static_cast<double>(stays), {}});
  };
  BacktestSummary summary;
  unlocked([&] {
    summary = charging::backtest(problem, request.options);
    if (request.folder && summary.usable()) request.folder->write(summary);
  });
  return summary;
}

// Each car's kWh in each slot.
nb::object schedule_of(const PlanSummary& summary) {
  const std::size_t slots = summary.load_kw.size();
  std::vector<double> energy(summary.cars.size() * slots);
  for (std::size_t i = 0; i < summary.cars.size(); ++i) {
    const charging::CarPlan& car = summary.cars[i];
    for (std::size_t k = 0; k < car.slots.size(); ++k) {
      energy.at(i * slots + car.slots[k]) =
          charging::drawn_kwh(car.energy_kwh - car.delivered_kwh, k, summary.options);
    }
  }
  return to_array(std::move(energy));
}

nb::dict load_of(const PlanSummary& summary) {
  nb::list times;
  std::vector<double> prices = summary.prices;
  for (std::size_t t = 0; t < prices.size(); ++t) {
    times.append(to_str(summary.clock.text(summary.start + t * charging::kSlot)));
    if (t >= summary.priced_slots) prices[t] = NAN;
  }
  nb::dict columns;
  columns["time"] = times;
  columns["load_kw"] = to_array(summary.load_kw);
  columns["price"] = to_array(std::move(prices));
  return columns;
}

nb::list replay_of(const BacktestSummary& summary) {
  const auto text = [&](charging::Time time) { return to_str(summary.clock.text(time)); };
  nb::list rows;
  for (const charging::Replayed& entry : summary.stays) {
    const auto& [stay, promise, delivered_kwh, cost] = entry;
    const nb::object deadline = promise.deadline ? nb::object(text(*promise.deadline)) : nb::none();
    rows.append(nb::make_tuple(to_str(summary.drivers.at(stay.driver)), text(stay.arrival),
                               text(stay.departure), stay.energy_kwh, promise.certified(), deadline,
                               entry.missed(), delivered_kwh, cost));
  }
  return rows;
}

}  // namespace

void bind_charge(nb::module_& module) {
  bind_plain_summary<PlanSummary, charging::ResultFolder>(module, "PlanSummary")
      .def("schedule", schedule_of)
      .def("load", load_of);
  bind_plain_summary<BacktestSummary, charging::ResultFolder>(module, "BacktestSummary")
      .def("replay", replay_of);
  module.def("plan_charging", run_plan);
  module.def("backtest_charging", run_backtest);
}

}  // namespace covey::python
