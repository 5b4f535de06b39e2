// Fleets, and the jobs on them: solve, certify and samples.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/threads.h"
#include "bind.h"
#include "describe.h"
#include "jobs/requests.h"
#include "risk/files/sample_settings.h"

namespace covey::python {
namespace {

using Job = ResultFolder::Job;
constexpr std::int64_t kLargest = std::int64_t{1} << 53;

// From the settings file that `options` names, as its [certificate].
CertificateOptions certificate_of(const Given& options) {
  const io::SettingsFile file(options["settings"].path());
  return io::read_certificate(file.root()["certificate"]);
}

nb::dict describe(const CertificateOptions& options) {
  const auto& [epsilon, beta, tolerance, bound, datasets, discard] = options;
  nb::dict result;
  result["epsilon"] = to_number(epsilon);
  result["beta"] = beta;
  result["tolerance"] = tolerance;
  result["bound"] = to_str(bound_names()[static_cast<int>(bound)]);
  result["datasets"] = to_str(datasets_names()[static_cast<int>(datasets)]);
  result["discard"] = discard;
  return result;
}

FleetInput make_fleet(const nb::tuple& agents, const nb::dict& given) {
  const Given options(given, "");
  std::vector<const Agents*> kinds;
  for (const nb::handle kind : agents) kinds.push_back(&nb::cast<const Agents&>(kind));
  const std::vector<LimitGroup> coupling = describe_limits(options["coupling"]);
  const CertificateOptions certificate = certificate_of(options);
  const int threads = threads_of(options);
  FleetInput input;
  unlocked([&] {
    input = assemble(kinds, coupling, threads);
    input.fleet.certificate = certificate;
    make_absolute(input.files);
  });
  return input;
}

FleetInput read_input(const nb::dict& given) {
  const Given options(given, "");
  const std::filesystem::path file = options["file"].path();
  const std::filesystem::path blocks = options["blocks"] ? options["blocks"].path() : "";
  const FleetFileOptions reading{threads_of(options), options["need_samples"].flag()};
  FleetInput input;
  unlocked([&] {
    input = blocks.empty() ? read_fleet(file, reading) : read_blocks(file, blocks);
    make_absolute(input.files);
  });
  return input;
}

// Only for a fleet that nobody else holds yet.
void change(FleetInput& input, const nb::dict& given) {
  const Given options(given, "");
  input.fleet.certificate = certificate_of(options);
  change_limits(input.fleet.limits, describe_limits(options["coupling"]));
}

const std::vector<Variable>& variables_of(const FleetInput& input, std::size_t agent) {
  return input.fleet.agents.at(agent).model.variables;
}

nb::list sizes_of(const FleetInput& input) {
  nb::list sizes;
  for (const Agent& agent : input.fleet.agents) sizes.append(agent.model.variables.size());
  return sizes;
}

bool has_same_names(const FleetInput& a, const FleetInput& b) {
  return std::ranges::equal(a.fleet.agents, b.fleet.agents, [](const Agent& x, const Agent& y) {
    return x.name == y.name && std::ranges::equal(x.model.variables, y.model.variables, {},
                                                  &Variable::name, &Variable::name);
  });
}

// For each variable `name`, `name[k]` or `name(k)`: its agent, k (or −1) and place in the plan.
nb::object find_variables(const FleetInput& input, nb::handle given) {
  const std::string name = Given(given, "name").text();
  std::vector<double> found;
  double agent_number = 0;
  double position = 0;
  for (const Agent& agent : input.fleet.agents) {
    for (const Variable& variable : agent.model.variables) {
      const std::string& own = variable.name;
      int k = -1;
      if (own.size() > name.size() + 2 && own.starts_with(name) &&
          (own[name.size()] == '[' || own[name.size()] == '(') &&
          std::from_chars(&own[name.size() + 1], &own.back(), k).ptr != &own.back()) {
        k = -1;
      }
      if (k >= 0 || own == name)
        found.insert(found.end(), {agent_number, static_cast<double>(k), position});
      ++position;
    }
    ++agent_number;
  }
  return to_array(std::move(found));
}

SolveOptions solve_options(const Given& given, const Fleet& fleet) {
  SolveOptions options;
  if (const Given method = given["method"])
    options.method = static_cast<SolveMethod>(method.choice(jobs::solve_method_names()));
  given["gap"].read(options.gap);
  given["absolute_gap"].read(options.absolute_gap);
  given["time_limit"].read(options.time_limit);
  if (options.time_limit > 0)
    options.time_limit = std::max(0.0, options.time_limit - given["spent"].number());
  given["step"].read(options.step);
  if (const Given rounds = given["rounds"]) options.rounds = rounds.integer(1, INT32_MAX);
  if (const Given graph = given["graph"]) options.network = graph.network();
  if (const Given start = given["start"]; start && start.is_path()) {
    options.prices = read_prices(start.path(), fleet);
  } else if (start) {
    const Numbers prices(start);
    if (prices.axes() != 1) prices.wrong_shape("one price for each limit");
    options.prices.assign(prices.values().begin(), prices.values().end());
  }
  options.threads = threads_of(given);
  return options;
}

SolveSummary run_solve(const FleetInput& input, const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  SolveOptions options = solve_options(given, input.fleet);
  options.interrupt = &control.interrupt;
  options.on_progress = [&](const SolveProgress& now) { control.report(now); };
  std::vector<std::filesystem::path> files = input.files;
  for (const char* key : {"start", "graph"}) {
    if (given[key].is_path()) files.push_back(given[key].path());
  }
  Messages messages(given["log_messages"], files);
  options.on_message = messages.log();
  std::optional<ResultFolder> folder = open_folder(given["out"], Job::kSolve, files);
  const QuietHighs quiet;
  SolveSummary summary;
  unlocked([&] {
    summary = solve(input.fleet, options);
    messages.close();
    if (folder) folder->write(input.fleet, summary);
  });
  return summary;
}

nb::object flatten(const Plan& plan) {
  std::vector<double> values;
  for (const std::vector<double>& own : plan) values.insert(values.end(), own.begin(), own.end());
  for (double& value : values) value += 0.0;  // Makes −0 into 0.
  return to_array(std::move(values));
}

Plan plan_of(const Given& given) {
  Plan plan;
  for (const Given& item : given.items()) {
    const Numbers values(item);
    if (values.axes() != 1) values.wrong_shape("one value for each of the agent's variables");
    plan.emplace_back(values.values().begin(), values.values().end());
  }
  return plan;
}

CertifySummary run_certify(const FleetInput& input, const nb::dict& arguments) {
  const Given given(arguments, "");
  const Fleet& fleet = input.fleet;
  CertifyOptions options{.threads = threads_of(given)};
  given["local_only"].read(options.local_only);
  const Given holdout = given["holdout"];
  const std::filesystem::path folder = holdout.is_path() ? holdout.path() : "";
  if (holdout && folder.empty()) {
    options.holdout = holdout.tables();
    if (options.holdout.empty()) holdout.wrong("samples for each agent");
  }
  const std::filesystem::path file = given["plan"].is_path() ? given["plan"].path() : "";
  Plan plan = file.empty() ? plan_of(given["plan"]) : Plan();
  CertifySummary summary;
  unlocked([&] {
    if (!file.empty()) plan = read_plan(file, fleet);
    if (!folder.empty()) options.holdout.resize(fleet.agents.size());
    const std::size_t tables = std::min(fleet.agents.size(), options.holdout.size());
    Threads(options.threads).for_each(tables, [&](std::size_t i, int) {
      const Agent& agent = fleet.agents[i];
      Table& table = options.holdout[i];
      if (!folder.empty() && !agent.uncertain.empty())
        table = io::read_samples(folder, agent.name, true);
      if (table.source.empty())
        table.source = fmt::format("the held-out samples of agent {}", quote(agent.name));
    });
    summary = certify_plan(fleet, std::move(plan), options);
  });
  return summary;
}

SamplesSummary count_for_fleet(const FleetInput& input, const nb::dict& arguments) {
  const int threads = threads_of({arguments, ""});
  SamplesSummary summary;
  unlocked([&] { summary = count_samples(input.fleet, threads); });
  return summary;
}

SamplesSummary count_from_counts(const nb::dict& arguments) {
  const Given given(arguments, "");
  const auto count = [&](const char* key) {
    return given[key] ? std::optional(given[key].integer(0, kLargest)) : std::nullopt;
  };
  jobs::Counts counts{count("continuous"), count("rows"), {}, count("agents"), count("samples")};
  if (const Given logarithm = given["log_combinations"])
    counts.log_combinations = logarithm.number();
  const CertificateOptions options = certificate_of(given);
  SamplesSummary summary;
  unlocked([&] { summary = jobs::count_samples(counts, options); });
  return summary;
}

void bind_solved(nb::module_& module) {
  using Summary = SolveSummary;
  bind_summary<Summary>(module, "SolveSummary")
      .def("html", [](const Summary& summary,
                      const FleetInput& input) { return to_str(to_html(input.fleet, summary)); })
      .def("write",
           [](const Summary& summary, nb::handle out, const FleetInput& input) {
             ResultFolder folder(Given(out, "folder").path(), Job::kSolve, input.files);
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

}  // namespace

void bind_fleets(nb::module_& module) {
  bind_held<Agents>(module, "Agents")
      .def("__init__",
           [](Agents* agents, const nb::dict& arguments, bool single) {
             new (agents) Agents(describe_agents({arguments, ""}, single));
           })
      .def_ro("count", &Agents::count)
      .def("variables", [](const Agents& agents) { return to_names(agents.variables); });

  bind_held<FleetInput>(module, "Fleet")
      .def_static("make", make_fleet)
      .def_static("read", read_input)
      .def("copy", [](const FleetInput& input) { return input; })
      .def("change", change)
      .def("count", [](const FleetInput& input) { return input.fleet.agents.size(); })
      .def("agents", [](const FleetInput& input) { return to_names(input.fleet.agents); })
      .def("limits", [](const FleetInput& input) { return to_names(input.fleet.limits); })
      .def("variables", [](const FleetInput& input,
                           std::size_t agent) { return to_names(variables_of(input, agent)); })
      .def("files",
           [](const FleetInput& input) {
             nb::list files;
             for (const std::filesystem::path& file : input.files)
               files.append(nb::bytes(file.c_str()));
             return files;
           })
      .def("sizes", sizes_of)
      .def("find", find_variables)
      .def("has_same_names", has_same_names)
      .def("certificate",
           [](const FleetInput& input) { return describe(input.fleet.certificate); });

  bind_solved(module);
  bind_plain_summary<CertifySummary, ResultFolder>(module, "CertifySummary");
  bind_plain_summary<SamplesSummary, ResultFolder>(module, "SamplesSummary");
  module.def("solve", run_solve);
  module.def("certify", run_certify);
  module.def("count_for_fleet", count_for_fleet);
  module.def("count_from_counts", count_from_counts);
}

}  // namespace covey::python
