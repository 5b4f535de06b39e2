// Charging plans and backtests.
#include <cmath>

#include "bind.h"
#include "charge/report/words.h"
#include "jobs/charge.h"
#include "tables.h"

namespace covey::python {
namespace {

using charging::BacktestSummary;
using charging::PlanSummary;

// Messages call a table in memory by its keyword.
template <class Request>
Request charge_request(const Given& given) {
  auto request = request_of<Request>(given, {"history", "prices", "cars"});
  charging::Files& files = request.files;
  for (const auto& [key, file] :
       {std::pair("history", &files.history), std::pair("prices", &files.prices),
        std::pair("cars", &files.cars)}) {
    const Given table = given[key];
    if (!table || table.is_path()) continue;
    *file = key;
    files.frames[key] = frame_of(table);
  }
  return request;
}

PlanSummary run_plan(const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  auto request = charge_request<jobs::PlanRequest>(given);
  if (const Given earlier = given["earlier"])
    request.earlier = &nb::cast<const PlanSummary&>(earlier.value());
  return carry_out(request, control, given);
}

BacktestSummary run_backtest(const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  auto request = charge_request<jobs::BacktestRequest>(given);
  return carry_out(request, control, given);
}

// Each car's kWh in each slot.
nb::object schedule_of(const PlanSummary& summary) {
  const std::size_t slots = summary.load_kw.size();
  std::vector<double> energy(summary.cars.size() * slots);
  for (std::size_t i = 0; i < summary.cars.size(); ++i)
    std::ranges::copy(summary.cars[i].kwh, energy.begin() + i * slots);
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
    const charging::Stay& stay = entry.stay;
    const nb::object deadline = entry.deadline ? nb::object(text(*entry.deadline)) : nb::none();
    rows.append(nb::make_tuple(to_str(summary.drivers.at(stay.driver)), text(stay.arrival),
                               text(stay.departure), stay.energy_kwh,
                               to_str(charging::name(entry.standing)), deadline, entry.is_short(),
                               entry.delivered_kwh, entry.at_once_kwh, entry.cost));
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
  bind_command<jobs::PlanRequest>(module, "plan", run_plan);
  bind_command<jobs::BacktestRequest>(module, "backtest", run_backtest);
}

}  // namespace covey::python
