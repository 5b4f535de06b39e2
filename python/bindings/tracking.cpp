// Tracking problems, and running one to its end.
#include "tracking.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "bind.h"
#include "jobs/track.h"
#include "tables.h"
#include "track/files/tracking_file.h"

namespace covey::python {
namespace {

using Job = ResultFolder::Job;

// Unless told, a run keeps its trajectory if that has at most this many numbers.
constexpr double kUsualTrail = 1 << 24;

// Calls adapter(values, count, sizes, wanted) for (results, slopes or None), from any thread. The
// problem in Python keeps the adapter alive, so that its collector sees every reference.
bool call_adapter(nb::handle adapter, const Batch& batch) {
  const std::size_t count = batch.results.size();
  std::vector<double> values;
  for (const Batch::Argument& argument : batch.arguments)
    values.insert(values.end(), argument.values.begin(), argument.values.end());
  const nb::gil_scoped_acquire lock;
  nb::list sizes;
  nb::list wanted;
  for (const Batch::Argument& argument : batch.arguments) {
    sizes.append(argument.values.size() / count);
    wanted.append(!argument.slopes.empty());
  }
  const nb::object answer = adapter(to_array(std::move(values)), count, sizes, wanted);
  const auto copy = [](nb::handle from, std::span<double> into) {
    const Numbers numbers({from, "the function's answer"});
    if (numbers.values().size() != into.size()) numbers.wrong_shape("one value for each point");
    std::ranges::copy(numbers.values(), into.begin());
  };
  copy(nb::object(answer[0]), batch.results);
  const nb::object slopes = answer[1];
  for (std::size_t k = 0; !slopes.is_none() && k < batch.arguments.size(); ++k) {
    if (!batch.arguments[k].slopes.empty()) copy(nb::object(slopes[k]), batch.arguments[k].slopes);
  }
  return !slopes.is_none();
}

// What follows changes a problem that nobody else holds yet.

void set_function(TrackingInput& input, std::size_t index, bool simulated, nb::handle adapter) {
  BatchFunction function{{},
                         [adapter](const Batch& batch) { return call_adapter(adapter, batch); }};
  const std::string place = Given(nb::getattr(adapter, "place"), "").text();
  for (const Given& name : Given(nb::getattr(adapter, "names"), "").items())
    function.arguments.push_back({name.text(), place});
  AgentKind& kind = input.problem.kinds.at(index);
  (simulated && kind.user ? kind.user->simulated_batch : kind.batch_cost) = std::move(function);
}

void set_sets(TrackingInput& input, std::size_t index, const nb::tuple& agents) {
  std::vector<const Agents*> kinds;
  for (const nb::handle kind : agents) kinds.push_back(&nb::cast<const Agents&>(kind));
  FleetInput sets = assemble(kinds, {}, 1);
  input.problem.kinds.at(index).sets = std::move(sets.fleet.agents);
  input.files.insert(input.files.end(), sets.files.begin(), sets.files.end());
}

Table named_table(nb::handle table, nb::handle place) {
  const Given given(table, Given(place, "").text());
  Table result = given.table(true);
  result.source = given.place();
  return result;
}

TrackingInput read_input(nb::handle given) {
  const std::filesystem::path file = Given(given, "file").path();
  TrackingInput input;
  unlocked([&] {
    input = read_tracking(file);
    make_absolute(input.files);
  });
  return input;
}

TrackingInput make_input(const nb::dict& given) {
  const io::SettingsFile settings = settings_of({given, ""});
  TrackingInput input;
  unlocked([&] { input = io::read_tracking(settings, nullptr).input; });
  return input;
}

// For each kind: its number of agents, and its decisions' names and sizes.
nb::list layout_of(const TrackingInput& input) {
  nb::list kinds;
  for (const AgentKind& kind : input.problem.kinds) {
    nb::dict sizes;
    for (const Decision& decision : kind.decisions) sizes[to_str(decision.name)] = decision.size;
    kinds.append(nb::make_tuple(kind.agents.rows, sizes));
  }
  return kinds;
}

int steps_of(const TrackingInput& input, const TrackOptions& options) {
  return options.steps > 0 ? options.steps : static_cast<int>(input.problem.series.rows);
}

nb::object to_figures(const std::vector<std::optional<double>>& figures) {
  std::vector<double> values;
  values.reserve(figures.size());
  for (const std::optional<double> figure : figures) values.push_back(figure.value_or(NAN));
  return to_array(std::move(values));
}

// Plays a whole trail back.
void replay(const TrackingInput& input, const Trail& trail,
            const std::function<void(const TrackStep&)>& record) {
  const std::vector<std::size_t> sizes = step_sizes(input.problem);
  std::vector<std::span<const double>> decisions(sizes.size());
  for (std::size_t t = 0; trail.whole && t < trail.decisions[0].size() / sizes[0]; ++t) {
    for (std::size_t k = 0; k < sizes.size(); ++k)
      decisions[k] = {&trail.decisions[k][t * sizes[k]], sizes[k]};
    TrackStep step{static_cast<int>(t), decisions};
    if (t < trail.regret.size())
      step = {step.step, decisions, trail.relative_error[t], trail.regret[t]};
    record(step);
  }
}

jobs::TrackRequest track_request(const TrackingInput& input, const Given& given) {
  auto request = request_of<jobs::TrackRequest>(given, {"log_messages"});
  request.held = &input;
  if (!request.checkpoint.empty()) request.checkpoint = absolute(request.checkpoint);
  return request;
}

nb::tuple run_track(const TrackingInput& input, const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  jobs::TrackRequest request = track_request(input, given);
  const TrackOptions options = overridden(input.options, request);
  double numbers = 0;
  for (const std::size_t size : step_sizes(input.problem)) numbers += static_cast<double>(size);
  Trail trail{numbers * (steps_of(input, options) + 1.0) <= kUsualTrail};
  given["trajectory"].read(trail.whole);
  const Given watcher = given["on_step"];
  const bool watched = static_cast<bool>(watcher);
  request.replays = trail.whole || watched;
  request.on_step = [&](const TrackStep& step) {
    if (trail.whole) extend(trail, step);
    if (step.regret && std::ssize(trail.regret) == step.step) {
      trail.relative_error.push_back(step.relative_error);
      trail.regret.push_back(step.regret);
    }
    if (!watched) return;
    const nb::gil_scoped_acquire lock;
    watcher.value()(step.step, to_arrays(step.decisions), to_number(step.relative_error),
                    to_number(step.regret));
  };
  TrackSummary summary = carry_out(request, control, given);
  if (summary.status == TrackStatus::kDiverged || trail.last != summary.steps) trail = {};
  return nb::make_tuple(std::move(summary), std::move(trail));
}

nb::list curves_of(const TrackSummary& summary) {
  nb::list curves;
  for (const auto& [agent, component, ratings, decision, at, learned, truth] : summary.learned) {
    curves.append(nb::make_tuple(agent, to_str(component), ratings, decision, to_array(at),
                                 to_array(learned), to_array(truth)));
  }
  return curves;
}

// `function` takes a point, and returns the cost and its gradient there.
nb::tuple compare_gradient(nb::handle function, nb::handle given) {
  const auto cost = [&](int, int, std::span<const double> point, std::span<double> gradient) {
    const nb::object answer = function(to_array({point.begin(), point.end()}));
    const Numbers slopes({nb::object(answer[1]), "the gradient"});
    std::copy_n(slopes.values().begin(), std::min(gradient.size(), slopes.values().size()),
                gradient.begin());
    return Given(nb::object(answer[0]), "the cost").number();
  };
  const auto [error, component, slope, numerical] =
      check_gradient(cost, 0, 0, Numbers({given, "point"}).values());
  return nb::make_tuple(error, component, slope, numerical);
}

void bind_results(nb::module_& module) {
  bind_held<Trail>(module, "Trail")
      .def_ro("whole", &Trail::whole)
      .def("decisions",
           [](const Trail& trail) {
             nb::list arrays;
             for (const std::vector<double>& kind : trail.decisions)
               arrays.append(to_array(kind, nb::find(trail)));
             return arrays;
           })
      .def("relative_error", [](const Trail& trail) { return to_figures(trail.relative_error); })
      .def("regret", [](const Trail& trail) { return to_figures(trail.regret); });

  using Summary = TrackSummary;
  bind_summary<Summary>(module, "TrackSummary")
      .def("html",
           [](const Summary& summary, const TrackingInput& input, const Trail& trail) {
             TrackRecorder recorder;
             replay(input, trail,
                    [&](const TrackStep& step) { recorder.record(input.problem, step); });
             return to_str(to_html(summary, recorder));
           })
      .def("write",
           [](const Summary& summary, nb::handle out, const TrackingInput& input,
              const Trail& trail) {
             ResultFolder folder(Given(out, "folder").path(), Job::kTrack, input.files);
             unlocked([&] {
               replay(input, trail,
                      [&](const TrackStep& step) { folder.record(input.problem, step); });
               folder.write(summary);
             });
           })
      .def("decisions", [](const Summary& summary) { return to_arrays(summary.decisions); })
      .def("curves", curves_of);
}

}  // namespace

TrackOptions track_options(const TrackingInput& input, const Given& given) {
  return overridden(input.options, track_request(input, given));
}

std::vector<std::size_t> step_sizes(const TrackingProblem& problem) {
  std::vector<std::size_t> sizes;
  for (const AgentKind& kind : problem.kinds) {
    std::size_t& size = sizes.emplace_back();
    for (const Decision& decision : kind.decisions) size += kind.agents.rows * decision.size;
  }
  return sizes;
}

void extend(Trail& trail, const TrackStep& step) {
  // A run that goes on from a checkpoint may not show its earlier steps.
  trail.whole = trail.whole && step.step == trail.last + 1;
  trail.last = step.step;
  trail.decisions.resize(step.decisions.size());
  for (std::size_t k = 0; k < step.decisions.size(); ++k) {
    std::vector<double>& kept = trail.decisions[k];
    if (!trail.whole) kept.clear();
    kept.insert(kept.end(), step.decisions[k].begin(), step.decisions[k].end());
  }
}

void bind_tracking(nb::module_& module) {
  using Input = TrackingInput;
  bind_held<Input>(module, "Problem")
      .def_static("read", read_input)
      .def_static("make", make_input)
      .def("set_agents",
           [](Input& input, std::size_t kind, nb::handle table, nb::handle place) {
             input.problem.kinds.at(kind).agents = named_table(table, place);
           })
      .def("set_series",
           [](Input& input, nb::handle table) {
             input.problem.series = named_table(table, nb::str("series"));
           })
      .def("set_graph",
           [](Input& input, nb::handle edges) {
             input.problem.network = Given(edges, "network.graph").network();
           })
      .def("set_sets", set_sets)
      .def("set_function", set_function)
      .def("layout", layout_of)
      .def("steps", [](const Input& input) { return steps_of(input, input.options); })
      .def("is_live", [](const Input& input) { return input.problem.is_live(); })
      .def("votes", [](const Input& input) {
        nb::list votes;
        for (const AgentKind& kind : input.problem.kinds)
          votes.append(kind.user && kind.user->learner == Learner::kVotes);
        return votes;
      });

  bind_results(module);
  bind_command<jobs::TrackRequest>(module, "track", run_track);
  module.def("check_gradient", compare_gradient);
}

}  // namespace covey::python
