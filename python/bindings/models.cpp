// Models from the modelling tools, as the arrays of covey._translation.Translation.
#include <utility>

#include "base/fail.h"
#include "bind.h"
#include "describe.h"
#include "formats/text_file.h"
#include "jobs/quiet_highs.h"
#include "risk/scenario/validate.h"
#include "solve/blocks/duals.h"
#include "solve/blocks/split.h"

namespace covey::python {
namespace {

std::string text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

// An array with a number for each variable, row or term.
class Column {
 public:
  Column(const Given& given, std::size_t size) : numbers_(given) {
    if (numbers_.values().size() != size) numbers_.wrong_shape(fmt::format("{} numbers", size));
  }
  double operator[](std::size_t k) const { return numbers_.values()[k]; }

 private:
  Numbers numbers_;
};

Model model_of(const Given& arrays) {
  Model model{.variables = {},
              .constant = arrays["constant"].number(),
              .sense = arrays["maximize"].flag() ? Sense::kMaximize : Sense::kMinimize};
  const auto variables = nb::borrow<nb::list>(arrays["variables"].value());
  const Column lower(arrays["lower"], variables.size());
  const Column upper(arrays["upper"], variables.size());
  const Column cost(arrays["cost"], variables.size());
  const Column integer(arrays["integer"], variables.size());
  model.variables.reserve(variables.size());
  for (std::size_t k = 0; k < variables.size(); ++k) {
    model.variables.push_back({text_of(variables[k]), io::widen(lower[k]), io::widen(upper[k]),
                               cost[k], integer[k] != 0});
  }
  const std::vector<int> firsts = Numbers(arrays["firsts"]).positions(variables.size());
  const std::vector<int> seconds = Numbers(arrays["seconds"]).positions(variables.size());
  const Column products(arrays["products"], firsts.size());
  for (std::size_t k = 0; k < firsts.size(); ++k)
    model.products.push_back({firsts[k], seconds.at(k), products[k]});

  const auto rows = nb::borrow<nb::list>(arrays["rows"].value());
  const Column row_lower(arrays["row_lower"], rows.size());
  const Column row_upper(arrays["row_upper"], rows.size());
  const std::vector<int> columns = Numbers(arrays["columns"]).positions(variables.size());
  const std::vector<int> starts = Numbers(arrays["starts"]).positions(columns.size() + 1);
  const Column values(arrays["values"], columns.size());
  model.rows.reserve(rows.size());
  for (std::size_t r = 0; r < rows.size(); ++r) {
    Row& row = model.rows.emplace_back(
        Row{text_of(rows[r]), {}, io::widen(row_lower[r]), io::widen(row_upper[r])});
    row.terms.reserve(starts.at(r + 1) - starts[r]);
    for (int at = starts[r]; at < starts[r + 1]; ++at)
      row.terms.push_back({columns[at], values[at]});
  }
  return model;
}

// Returns the fleet, each variable's place in its flat plan, and each row's block.
nb::tuple split_model(const nb::dict& arrays, nb::handle blocks_file) {
  Fleet whole{{{"model", model_of({arrays, "model"})}}};
  FleetInput input;
  if (!blocks_file.is_none()) input.files.push_back(Given(blocks_file, "blocks").path());
  std::vector<double> positions;
  std::vector<double> of_row;
  unlocked([&] {
    scenario::validate_agent(whole, whole.agents[0]);
    Model& model = whole.agents[0].model;
    std::optional<Blocks> listed;
    if (!input.files.empty()) listed = blocks::read_dec(model, input.files[0]);
    blocks::SplitModel split = blocks::split(std::move(model), std::move(listed));
    std::vector<double> firsts{0};
    for (const Agent& agent : split.fleet.agents)
      firsts.push_back(firsts.back() + static_cast<double>(agent.model.variables.size()));
    for (const auto [agent, index] : split.places) positions.push_back(firsts[agent] + index);
    of_row.assign(split.of_row.begin(), split.of_row.end());
    input.fleet = std::move(split.fleet);
    make_absolute(input.files);
  });
  return nb::make_tuple(std::move(input), to_array(std::move(positions)),
                        to_array(std::move(of_row)));
}

// A number whose samples all have the other sign is refused, as a sign of swapped sides. These
// formulas follow the row as it stands, and only an equality has a use for the model's own number.
void forget_nominal(const Uncertain& uncertain, std::vector<Row>& rows) {
  Row& row = rows.at(uncertain.row);
  if (row.lower == row.upper) return;
  if (uncertain.term != Uncertain::kRightSide) {
    row.terms.at(uncertain.term).coefficient = 0;
  } else {
    (row.upper < kInfinity ? row.upper : row.lower) = 0;
  }
}

// The model's last rows are its shares, each with minus its constant as its upper side.
Agents agent_of_model(const nb::dict& given_arrays, const nb::dict& arguments) {
  const Given arrays(given_arrays, "model");
  const Given options(arguments, "");
  Agents agents;
  agents.count = 1;
  if (const Given name = options["name"]) agents.names.push_back(name.text());
  if (const Given samples = options["samples"]) agents.samples.push_back(samples.table(false));
  Agent& agent = agents.translated.emplace(Agent{{}, model_of(arrays)});

  std::vector<Row>& rows = agent.model.rows;
  std::size_t own = rows.size();
  for (const auto& [name, labels] : arrays["shares"].entries()) {
    agents.shares.push_back({name, {.rows = nb::len(labels.value())}});
    own -= agents.shares.back().matrix.rows;
  }
  for (const Given& entry : arrays["uncertain"].items()) {
    const auto part = [&](int k) { return Given(nb::object(entry.value()[k]), entry.place()); };
    Uncertain number{static_cast<int>(part(0).number()), static_cast<int>(part(1).number()),
                     static_cast<int>(agent.formulas.size())};
    std::string& formula = agent.formulas.emplace_back(part(2).text(), "uncertain").text;
    const bool shared = std::cmp_greater_equal(number.row, own);
    if (shared && number.term == Uncertain::kRightSide) {  // A result's use counts its own number.
      formula = fmt::format("nominal + ({} - ({}))", formula, rows.at(number.row).upper);
    } else {
      forget_nominal(number, rows);
    }
    if (shared) number.row -= static_cast<int>(own);
    (shared ? agent.uncertain_shares : agent.uncertain).push_back(number);
  }
  for (std::size_t r = own; r < rows.size(); ++r)
    agent.shares.push_back({.terms = std::move(rows[r].terms), .constant = 0 - rows[r].upper});
  rows.resize(own);
  if (const Given states = options["states"])
    agent.states = Numbers(states).positions(agent.model.variables.size());
  return agents;
}

nb::object duals_of(const FleetInput& input, const SolveSummary& summary, int threads) {
  std::optional<blocks::Duals> duals;
  const jobs::QuietHighs quiet;
  unlocked([&] { duals = blocks::find_duals(input.fleet, summary, usable_threads(threads)); });
  if (!duals) return nb::none();
  return nb::make_tuple(to_array(std::move(duals->limits)), to_array(std::move(duals->rows)));
}

// Of a fleet that was one model: the shared rows, and then the blocks'. Otherwise none.
nb::list rows_of_model(const FleetInput& input) {
  const Fleet& fleet = input.fleet;
  nb::list names;
  if (!fleet.split) return names;
  for (int j = 0; j < fleet.split->shared_rows; ++j) names.append(to_str(fleet.limits[j].name));
  for (const Agent& agent : fleet.agents) names.extend(to_names(agent.model.rows));
  return names;
}

}  // namespace

void bind_models(nb::module_& module) {
  module.def("split_model", split_model, nb::arg(), nb::arg().none());
  module.def("agent_of_model", agent_of_model);
  module.def("rows_of_model", rows_of_model);
  module.def("duals_of", duals_of);
}

}  // namespace covey::python
