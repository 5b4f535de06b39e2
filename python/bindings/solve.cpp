#include "jobs/solve.h"

#include <cmath>

#include "bind.h"
#include "solve/restart/memory.h"

namespace covey::python {
namespace {

SolveSummary run_solve(const FleetInput& input, const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  auto request =
      request_of<jobs::SolveRequest>(given, {"start", "start_plan", "graph", "log_messages"});
  request.source.held = &input;
  request.seconds_spent = given["spent"].number();
  if (const Given graph = given["graph"]; graph && !graph.is_path())
    request.options.network = graph.network();
  if (const Given start = given["start"]; start && !start.is_path()) {
    const Numbers prices(start);
    if (prices.axes() != 1) prices.wrong_shape("one price for each limit");
    request.options.prices.assign(prices.values().begin(), prices.values().end());
  }
  request.options.plan = plan_of(given["start_plan"], input.fleet).value_or(Plan{});
  if (const Given memory = given["memory"])
    request.memory = &nb::cast<fleet::Memory&>(memory.value());
  return carry_out(request, control, given);
}

nb::object flatten(const Plan& plan) {
  std::vector<double> values;
  for (const std::vector<double>& own : plan) values.insert(values.end(), own.begin(), own.end());
  for (double& value : values) value += 0.0;  // Makes −0 into 0.
  return to_array(std::move(values));
}

}  // namespace

void bind_solve(nb::module_& module) {
  bind_command<jobs::SolveRequest>(module, "solve", run_solve);
  using Summary = SolveSummary;
  bind_summary<Summary>(module, "SolveSummary")
      .def("html", [](const Summary& summary,
                      const FleetInput& input) { return to_str(to_html(input.fleet, summary)); })
      .def("write",
           [](const Summary& summary, nb::handle out, const FleetInput& input) {
             ResultFolder folder(Given(out, "folder").path(), ResultFolder::Job::kSolve,
                                 input.files);
             unlocked([&] { folder.write(input.fleet, summary); });
           })
      .def("plan", [](const Summary& summary) { return flatten(summary.plan); })
      .def("use", [](const Summary& summary) { return to_array(summary.use); })
      .def("prices", [](const Summary& summary) { return to_array(summary.prices); })
      .def("relaxation", [](const Summary& summary) { return to_array(summary.relaxation); })
      .def("history", [](const Summary& summary) {
        std::vector<double> rows;
        for (const SolveProgress& now : summary.history) {
          rows.insert(rows.end(), {static_cast<double>(now.rounds), now.objective.value_or(NAN),
                                   now.bound.value_or(NAN)});
        }
        return to_array(std::move(rows));
      });
}

}  // namespace covey::python
