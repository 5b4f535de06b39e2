// What covey.Solver needs: its memory, and changes to a fleet that nobody else holds yet.
#include <utility>

#include "base/fail.h"
#include "bind.h"
#include "formats/text_file.h"
#include "risk/scenario/validate.h"
#include "solve/restart/memory.h"

namespace covey::python {
namespace {

// Calls change(agent, k, value) for the items whose places are given, in increasing order, with
// those of one agent counted after another's.
template <class Item, class Change>
void for_places(Fleet& fleet, std::vector<Item> Model::* items, const Numbers& places,
                const Numbers& values, const Change& change) {
  std::size_t agent = 0;
  std::size_t first = 0;
  for (std::size_t at = 0; at < places.values().size(); ++at) {
    const auto place = static_cast<std::size_t>(places.values()[at]);
    while (place >= first + (fleet.agents.at(agent).model.*items).size())
      first += (fleet.agents[agent++].model.*items).size();
    Agent& owner = fleet.agents[agent];
    change(owner, (owner.model.*items)[place - first], io::widen(values.values()[at]));
  }
}

void set_side(const Agent& agent, Row& row, const std::string& field, double value) {
  const bool has_min = row.lower > -kInfinity;
  const bool has_max = row.upper < kInfinity;
  if (field == "rhs" && has_min == has_max && row.lower != row.upper) {
    fail("rows", "{} of agent {} has no single right side. Give its min and max.", quote(row.name),
         quote(agent.name));
  }
  if (field == "min" || (field == "rhs" && has_min)) row.lower = value - row.moved;
  if (field == "max" || (field == "rhs" && has_max)) row.upper = value - row.moved;
}

void set_numbers(FleetInput& input, const nb::dict& arguments) {
  const Given given(arguments, "");
  const std::string field = given["field"].text();
  const Numbers places(given["places"]);
  const Numbers values(given["values"]);
  if (values.values().size() != places.values().size()) values.wrong_shape("one for each place");
  if (given["rows"].flag()) {
    for_places(input.fleet, &Model::rows, places, values,
               [&](const Agent& agent, Row& row, double x) { set_side(agent, row, field, x); });
    return;
  }
  const auto bound = field == "min" ? &Variable::lower : &Variable::upper;
  const auto number = field == "cost" ? &Variable::cost : bound;
  for_places(input.fleet, &Model::variables, places, values,
             [&](const Agent&, Variable& variable, double x) { variable.*number = x; });
}

void remove_agents(FleetInput& input, nb::handle given) {
  std::vector<Agent>& agents = input.fleet.agents;
  std::vector<bool> leaves(agents.size());
  for (const int agent : Numbers({given, "remove"}).positions(agents.size())) leaves[agent] = true;
  std::vector<Agent> all = std::exchange(agents, {});
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!leaves[i]) agents.push_back(std::move(all[i]));
  }
}

void add_agents(FleetInput& input, const nb::tuple& agents) {
  std::vector<const Agents*> kinds;
  for (const nb::handle kind : agents) kinds.push_back(&nb::cast<const Agents&>(kind));
  unlocked([&] {
    input = enlarge(std::move(input), kinds, usable_threads(0));
    make_absolute(input.files);
  });
}

void check(const FleetInput& input) {
  if (input.fleet.agents.empty()) fail("", "the fleet would have no agents. Keep at least one.");
  scenario::validate_limits(input.fleet);
  for (const Agent& agent : input.fleet.agents) scenario::validate_agent(input.fleet, agent);
}

}  // namespace

void bind_solver(nb::module_& module) {
  using fleet::Memory;
  nb::class_<Memory>(module, "Memory")
      .def(nb::init<>())
      .def("note_change",
           [](Memory& memory, const FleetInput& from, const FleetInput& to) {
             unlocked([&] { memory.note_change(from.fleet, to.fleet); });
           })
      .def(
          "shift",
          [](Memory& memory, nb::handle steps, nb::handle axis) {
            memory.shift(static_cast<int>(Given(steps, "steps").integer(0, INT32_MAX)),
                         static_cast<int>(Given(axis, "axis").integer(INT32_MIN, INT32_MAX)));
          },
          nb::arg().none(), nb::arg().none());
  module.def("set_numbers", set_numbers);
  module.def("remove_agents", remove_agents);
  module.def("add_agents", add_agents);
  module.def("check_fleet", check);
  module.def("blocks_of", [](const FleetInput& input) {
    return input.fleet.split ? input.fleet.split->blocks : 0;
  });
}

}  // namespace covey::python
