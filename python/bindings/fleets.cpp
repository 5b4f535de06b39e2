#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "bind.h"
#include "describe.h"
#include "jobs/fleet_source.h"
#include "risk/files/sample_settings.h"
#include "solve/files/cost_settings.h"
#include "tables.h"

namespace covey::python {
namespace {

CertificateOptions certificate_of(const Given& options) {
  const io::SettingsFile file = settings_of({options["settings"].value(), ""});
  return io::read_certificate(file.root()["certificate"]);
}

nb::dict describe(const CertificateOptions& options) {
  const auto& [epsilon, beta, tolerance, bound, datasets, discard, share, levels] = options;
  nb::dict result;
  result["epsilon"] = to_number(epsilon);
  result["beta"] = beta;
  result["tolerance"] = tolerance;
  result["bound"] = to_str(bound_names()[static_cast<int>(bound)]);
  result["datasets"] = to_str(datasets_names()[static_cast<int>(datasets)]);
  result["discard"] = discard;
  result["share"] = to_number(share);
  nb::list risks;
  for (const double level : levels) risks.append(level);
  result["levels"] = risks;
  return result;
}

FleetInput make_fleet(const nb::tuple& agents, const nb::dict& given) {
  const Given options(given, "");
  std::vector<const Agents*> kinds;
  for (const nb::handle kind : agents) kinds.push_back(&nb::cast<const Agents&>(kind));
  const std::vector<LimitGroup> coupling = describe_limits(options["coupling"]);
  const CertificateOptions certificate = certificate_of(options);
  const int threads = threads_of(options);
  const io::SettingsFile settings = settings_of({options["settings"].value(), ""});
  const Given samples = options["site_samples"];
  Table site_samples = samples ? Given(samples.value(), "site['samples']").table(false) : Table();
  FleetInput input;
  unlocked([&] {
    input = assemble(kinds, coupling, threads);
    input.fleet.site = io::read_site(settings.root()["site"], input.fleet.limits);
    io::read_costs(settings.root()["costs"], input.fleet);
    if (!site_samples.source.empty()) input.files.emplace_back(site_samples.source);
    input.fleet.site.samples = std::move(site_samples);
    input.fleet.certificate = certificate;
    make_absolute(input.files);
  });
  return input;
}

FleetInput read_input(const nb::dict& given) {
  const Given options(given, "");
  jobs::FleetSource source;
  source.file = options["file"].path();
  if (const Given blocks = options["blocks"]) source.blocks = blocks.path();
  const FleetFileOptions reading{threads_of(options), options["need_samples"].flag()};
  FleetInput input;
  unlocked([&] {
    input = source.read(reading).input;
    make_absolute(input.files);
  });
  return input;
}

// Only for a fleet that nobody else holds yet.
void change(FleetInput& input, const nb::dict& given) {
  const Given options(given, "");
  input.fleet.certificate = certificate_of(options);
  change_limits(input.fleet.limits, describe_limits(options["coupling"]));
  const io::SettingsFile settings = settings_of({options["settings"].value(), ""});
  if (const io::Setting costs = settings.root()["costs"]) {
    input.fleet.use_costs.clear();
    input.fleet.peak_charges.clear();
    io::read_costs(costs, input.fleet);
  }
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

// For each variable or row `name`, `name[k]` or `name(k)`: its agent, k (or −1) and place among
// those of the whole fleet.
template <class Item>
nb::object find_items(const FleetInput& input, std::vector<Item> Model::* items, nb::handle given) {
  const std::string name = Given(given, "name").text();
  std::vector<double> found;
  double agent_number = 0;
  double position = 0;
  for (const Agent& agent : input.fleet.agents) {
    for (const Item& item : agent.model.*items) {
      const std::string& own = item.name;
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
      .def("names",
           [](const FleetInput& input, std::size_t agent, bool rows) {
             const Model& model = input.fleet.agents.at(agent).model;
             return rows ? to_names(model.rows) : to_names(model.variables);
           })
      .def("files",
           [](const FleetInput& input) {
             nb::list files;
             for (const std::filesystem::path& file : input.files)
               files.append(nb::bytes(file.c_str()));
             return files;
           })
      .def("sizes", sizes_of)
      .def("find",
           [](const FleetInput& input, nb::handle name, bool rows) {
             return rows ? find_items(input, &Model::rows, name)
                         : find_items(input, &Model::variables, name);
           })
      .def("has_same_names", has_same_names)
      .def("certificate",
           [](const FleetInput& input) { return describe(input.fleet.certificate); });
}

}  // namespace covey::python
