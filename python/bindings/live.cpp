// Trackers and devices that take and give arrays. Their classes in Python let one thread in at a
// time.
#include <nanobind/stl/unique_ptr.h>

#include <cmath>
#include <memory>

#include "base/fail.h"
#include "bind.h"
#include "covey/device.h"
#include "track/files/history_file.h"
#include "tracking.h"

namespace covey::python {
namespace {

template <class Runner>
struct Live {
  std::unique_ptr<Runner> runner;
  Trail trail;
  std::vector<std::size_t> sizes;  // Of one step's decisions, for each kind.
  bool broken = false;             // An error has left a step half done.
};

Bytes bytes_of(const Given& given) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(given.value().ptr(), &buffer, PyBUF_SIMPLE) != 0) {
    PyErr_Clear();
    given.wrong("bytes");
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> held(&buffer, PyBuffer_Release);
  const auto* const first = static_cast<const std::uint8_t*>(buffer.buf);
  return {first, first + buffer.len};
}

nb::bytes to_bytes(const Bytes& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

int agent_of(const Given& given) { return static_cast<int>(given.integer(0, INT32_MAX)); }

// Makes the runner, from the start or from `saved`.
template <class Runner, class... More>
void start(Live<Runner>& live, const TrackingInput& input, const Given& given,
           TrackOptions& options, const More&... more) {
  options.on_message = message_function(given["log_messages"]);
  const std::optional<Bytes> saved =
      given["saved"] ? std::optional(bytes_of(given["saved"])) : std::nullopt;
  unlocked([&] {
    live.runner = saved ? std::make_unique<Runner>(input.problem, options, more..., *saved)
                        : std::make_unique<Runner>(input.problem, options, more...);
  });
}

// For a Tracker that has gone on from a saved step without showing it.
void recall(Live<Tracker>& live, const TrackingProblem& problem) {
  live.trail = {false, live.runner->step()};
  for (int first = 0; const AgentKind& kind : problem.kinds) {
    const std::size_t agents = kind.agents.rows;
    std::vector<double>& all = live.trail.decisions.emplace_back();
    for (std::size_t i = 0; i < agents; ++i) {
      const std::vector<double> own = live.runner->decision(first++);
      all.resize(own.size() * agents);
      for (std::size_t k = 0; k < own.size(); ++k) all[k * agents + i] = own[k];
    }
  }
}

std::unique_ptr<Live<Tracker>> make_tracker(const TrackingInput& input, const nb::dict& arguments) {
  const Given given(arguments, "");
  auto live = std::make_unique<Live<Tracker>>();
  given["trajectory"].read(live->trail.whole);
  if (live->trail.whole && given["saved"])
    fail("", "`saved` holds no trajectory. Use a `checkpoint`, which can.");
  TrackOptions options = track_options(input, given);
  options.checkpoint.replay = live->trail.whole;
  options.on_step = [&trail = live->trail](const TrackStep& step) { extend(trail, step); };
  start(*live, input, given, options);
  if (live->trail.last != live->runner->step()) recall(*live, input.problem);
  live->sizes = step_sizes(input.problem);
  return live;
}

std::unique_ptr<Live<Device>> make_device(const TrackingInput& input, const nb::dict& arguments) {
  const Given given(arguments, "");
  const DeviceOptions place{agent_of(given["agent"]),
                            given["agents"] ? agent_of(given["agents"]) : 0,
                            given["fleet"] ? given["fleet"].text() : ""};
  auto live = std::make_unique<Live<Device>>();
  TrackOptions options = track_options(input, given);
  start(*live, input, given, options, place);
  return live;
}

nb::list last_decisions(const Live<Tracker>& live) {
  live.runner->decision(0);  // Throws if the run has diverged.
  std::vector<std::span<const double>> last;
  last.reserve(live.sizes.size());
  for (const std::span<const double> kind : live.trail.decisions)
    last.push_back(kind.last(live.sizes[last.size()]));
  return to_arrays(last);
}

// Their agents, numbers, decisions (padded to `width` with NaN) and aggregates.
nb::tuple to_columns(const std::vector<Question>& questions, std::size_t width) {
  std::vector<double> agents;
  std::vector<double> numbers;
  std::vector<double> decisions;
  std::vector<double> aggregates;
  for (const auto& [agent, number, decision, aggregate] : questions) {
    agents.push_back(agent);
    numbers.push_back(number);
    decisions.insert(decisions.end(), decision.begin(), decision.end());
    decisions.resize(agents.size() * width, NAN);
    aggregates.insert(aggregates.end(), aggregate.begin(), aggregate.end());
  }
  return nb::make_tuple(to_array(std::move(agents)), to_array(std::move(numbers)),
                        to_array(std::move(decisions)), to_array(std::move(aggregates)));
}

// From rows of agent, step, question, value, felt and a decision of up to `width` components. All
// but the first two may be NaN.
std::vector<Rating> ratings_of(nb::handle given, std::size_t width) {
  constexpr std::size_t kColumns = 5;
  const Numbers rows({given, "ratings"});
  const auto whole = [](double value, const char* key) {
    if (!(value >= 0 && value <= INT32_MAX && value == std::floor(value)))
      fail("", "a rating's {} is {}. Give a whole number from 0.", key, value);
    return static_cast<int>(value);
  };
  std::vector<Rating> ratings;
  for (std::size_t at = 0; at + kColumns + width <= rows.values().size(); at += kColumns + width) {
    const double* row = &rows.values()[at];
    Rating rating{whole(row[0], "agent"), whole(row[1], "step"), {}, row[3]};
    if (!std::isnan(row[2])) rating.question = whole(row[2], "question");
    if (!std::isnan(row[4])) rating.felt = row[4];
    for (std::size_t k = kColumns; k < kColumns + width && !std::isnan(row[k]); ++k)
      rating.decision.push_back(row[k]);
    if (!std::isnan(rating.value)) ratings.push_back(rating);
  }
  return ratings;
}

// From tuples of name, agent or None, and value.
std::vector<ParameterValue> parameters_of(const nb::list& given) {
  std::vector<ParameterValue> parameters;
  for (const nb::handle item : given) {
    ParameterValue& added = parameters.emplace_back(Given(nb::object(item[0]), "").text());
    if (const Given agent(nb::object(item[1]), "agents"); agent) added.agent = agent_of(agent);
    added.value = Given(nb::object(item[2]), added.name).number();
  }
  return parameters;
}

template <class Runner>
void take_step(Live<Runner>& live, const std::function<void()>& step) {
  const int before = live.runner->step();
  live.broken = true;
  try {
    step();
  } catch (const InputError&) {
    live.broken = live.runner->step() != before;
    throw;
  }
  live.broken = false;
}

template <class Runner>
void advance(Live<Runner>& live, nb::handle rows, std::size_t width, const nb::list& values) {
  const std::vector<Rating> ratings = ratings_of(rows, width);
  const std::vector<ParameterValue> parameters = parameters_of(values);
  take_step(live, [&] { unlocked([&] { live.runner->advance(ratings, parameters); }); });
}

// A step with no news that keeps the interpreter's lock. False if the runner is out of use.
template <class Runner>
bool advance_quickly(Live<Runner>& live) {
  if (!live.runner || live.broken) return false;
  take_step(live, [&] { live.runner->advance(); });
  return true;
}

template <class Runner, class Make>
nb::class_<Live<Runner>> bind_runner(nb::module_& module, const char* name, Make make) {
  using Own = Live<Runner>;
  return nb::class_<Own>(module, name)
      .def_static("make", make, nb::keep_alive<0, 1>())
      .def("step", [](const Own& live) { return live.runner->step(); })
      .def("running", [](const Own& live) { return live.runner->running(); })
      .def("broken", [](const Own& live) { return live.broken; })
      .def("closed", [](const Own& live) { return !live.runner; })
      .def("close", [](Own& live) { live.runner.reset(); })
      .def("trail", [](const Own& live) { return live.trail.whole ? live.trail : Trail{}; })
      .def("questions",
           [](const Own& live, std::size_t width) {
             return to_columns(live.runner->questions(), width);
           })
      .def("advance", advance<Runner>)
      .def("advance_quickly", advance_quickly<Runner>)
      .def("save", [](const Own& live) { return to_bytes(live.runner->save()); })
      .def("summary", [](const Own& live) {
        TrackSummary summary;
        unlocked([&] { summary = live.runner->summary(); });
        return summary;
      });
}

}  // namespace

void bind_live(nb::module_& module) {
  bind_runner<Tracker>(module, "Tracker", make_tracker).def("decisions", last_decisions);

  using Own = Live<Device>;
  bind_runner<Device>(module, "Device", make_device)
      .def("outgoing",
           [](const Own& live) {
             nb::list packets;
             for (const auto& [to, bytes] : live.runner->outgoing())
               packets.append(nb::make_tuple(to, to_bytes(bytes)));
             return packets;
           })
      .def("receive",
           [](Own& live, nb::handle message) {
             const auto [verdict, sender, round] =
                 live.runner->receive(bytes_of({message, "message"}));
             return nb::make_tuple(static_cast<int>(verdict), sender, round);
           })
      .def("decision", [](const Own& live) { return to_array(live.runner->decision()); })
      .def("aggregate", [](const Own& live) { return to_array(live.runner->aggregate()); })
      .def("neighbours",
           [](const Own& live) {
             nb::list agents;
             for (const int agent : live.runner->neighbours()) agents.append(agent);
             return agents;
           })
      .def("connect",
           [](Own& live, nb::handle to) { live.runner->connect(agent_of({to, "agent"})); })
      .def("disconnect",
           [](Own& live, nb::handle to) { live.runner->disconnect(agent_of({to, "agent"})); });

  module.def("parse_vote",
             [](nb::handle word) { return to_number(io::parse_vote(Given(word, "").text())); });
}

}  // namespace covey::python
