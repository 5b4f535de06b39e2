#include "track/algorithm/symbols.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/random.h"
#include "base/table.h"

namespace covey::tracking {
namespace {

constexpr int kLargestVector = 10'000;
constexpr std::size_t kDeepestDefinition = 50;

void check_size(int size, const std::string& name, const std::string& origin) {
  if (size < 1 || size > kLargestVector) {
    fail(origin, "{} has size {}. Choose one from 1 to {}.", quote(name), size, kLargestVector);
  }
}

// Whether the table has a column of this name that only counts its rows from 0.
bool counts_rows(const Table& table, const std::string& name) {
  const int column = find_header(headers(table), name, table.source);
  if (column < 0 || !table.columns[column].fault.empty()) return false;
  double row = 0;
  return std::ranges::all_of(table.columns[column].values, [&](double v) { return v == row++; });
}

}  // namespace

Symbols::Symbols(const TrackingProblem& problem, const AgentKind& kind, const Roll& roll,
                 std::uint64_t seed, formula::Expressions& expressions)
    : problem_(problem),
      kind_(kind),
      roll_(roll),
      seed_(seed),
      expressions_(expressions),
      declared_{"t"} {
  for (const auto& decision : kind.decisions) declare(decision.name, decision.start.origin);
  for (const auto& [name, formula] : kind.aggregates) declare(name, formula.origin);
  for (const auto& [name, formula] : kind.definitions) declare(name, formula.origin);
  for (const auto& parameter : kind.random) declare(parameter.name, parameter.origin);
  for (const auto& parameter : problem.parameters) declare(parameter.name, parameter.origin);

  for (const Decision& decision : kind.decisions) {
    check_size(decision.size, decision.name, decision.start.origin);
    for (int k = 0; k < decision.size; ++k) {
      decisions_.push_back(add_input(Role::kDecision, static_cast<int>(decisions_.size())));
      variables_[decision.name].push_back(decisions_.back());
    }
  }
  std::vector<std::size_t>& sizes = aggregate_sizes_;
  for (const Definition& aggregate : kind.aggregates) {
    const formula::Vector share = parse(aggregate.formula);
    shares_.insert(shares_.end(), share.begin(), share.end());
    sizes.push_back(share.size());
  }
  for (std::size_t a = 0; a < sizes.size(); ++a) {
    for (std::size_t k = 0; k < sizes[a]; ++k) {
      const int index = static_cast<int>(aggregates_.size());
      aggregates_.push_back(add_input(Role::kAggregate, index));
      trackers_.push_back(add_input(Role::kTracker, index));
      variables_[kind.aggregates[a].name].push_back(aggregates_.back());
    }
  }
}

void Symbols::declare(const std::string& name, const std::string& origin) {
  if (!formula::is_name(name)) {
    fail(origin, "{} cannot be used in a formula. Name it with letters, digits and _.",
         quote(name));
  }
  if (std::ranges::find(declared_, name) != declared_.end()) {
    fail(origin, "the name {} is taken. Choose another.", quote(name));
  }
  declared_.push_back(name);
}

formula::Id Symbols::add_input(Role role, int index) {
  inputs.push_back({role, index});
  return expressions_.input(static_cast<int>(inputs.size()) - 1);
}

formula::Id Symbols::add_parameter(Parameter parameter) {
  parameters.push_back(std::move(parameter));
  const formula::Id id = add_input(Role::kParameter, static_cast<int>(parameters.size()) - 1);
  if (!parameters.back().by_step) own_parameters_.push_back(id);
  return id;
}

formula::Vector Symbols::parse(const Formula& formula) {
  const auto find_once = [&](std::string_view text) {
    const std::string name(text);
    if (const auto known = found_.find(name); known != found_.end()) return known->second;
    const bool aggregate = std::ranges::count(kind_.aggregates, name, &Definition::name) > 0;
    if (aggregate && !variables_.contains(name)) {
      fail(formula.origin, "an aggregate depends on the aggregate {}. Use decisions instead.",
           quote(name));
    }
    return found_[name] = find(name);
  };
  return formula::parse(formula, {find_once, [&] { return names(); }}, expressions_);
}

formula::Vector Symbols::find(const std::string& name) {
  if (std::ranges::find(declared_, name) == declared_.end()) {
    formula::Vector by_agent = read_columns(name, false);
    formula::Vector by_step = read_columns(name, true);
    if (!by_agent.empty() && !by_step.empty()) {
      fail(problem_.series.source, "{} is also a column of the agents. Rename one of them.",
           quote(name));
    }
    if (!by_step.empty()) return by_step;
    if (!by_agent.empty() || name != "agent") return by_agent;
    return {add_parameter({false, {roll_.numbers.begin(), roll_.numbers.end()}})};
  }
  for (const Table* table : {&kind_.agents, &problem_.series}) {
    const bool harmless = name == "t" && table == &problem_.series && counts_rows(*table, name);
    if (!harmless && std::ranges::count(table->columns, name, &Column::name) > 0) {
      fail(table->source, "the name {} already means {}. Rename the column.", quote(name),
           name == "t" ? "the step's number, from 0" : "something in the problem");
    }
  }
  if (name == "t") return {add_parameter({true, {}})};
  if (variables_.contains(name)) return variables_[name];
  const auto definition = std::ranges::find(kind_.definitions, name, &Definition::name);
  if (definition != kind_.definitions.end()) return expand(*definition);
  const auto live = std::ranges::find(problem_.parameters, name, &LiveParameter::name);
  if (live != problem_.parameters.end()) return add_live(*live);
  return draw(*std::ranges::find(kind_.random, name, &RandomParameter::name));
}

formula::Vector Symbols::expand(const Definition& definition) {
  const bool circular = std::ranges::find(expanding_, definition.name) != expanding_.end();
  expanding_.push_back(definition.name);
  if (circular || expanding_.size() > kDeepestDefinition) {
    fail(definition.formula.origin, "the definitions {}: {}. Break the chain.",
         circular ? "go in a circle" : "are nested too deep", fmt::join(expanding_, " uses "));
  }
  formula::Vector value = parse(definition.formula);
  expanding_.pop_back();
  return value;
}

formula::Vector Symbols::add_live(const LiveParameter& parameter) {
  const auto& [name, values, origin] = parameter;
  check_size(static_cast<int>(values.size()), name, origin);
  formula::Vector value;
  for (const double first : values) {
    value.push_back(add_parameter(
        {true, {first}, values.size() == 1 ? name : fmt::format("{}[{}]", name, value.size())}));
  }
  return value;
}

formula::Vector Symbols::draw(const RandomParameter& parameter) {
  check_size(parameter.size, parameter.name, parameter.origin);
  if (!(parameter.min <= parameter.max) || !std::isfinite(parameter.max - parameter.min)) {
    fail(parameter.origin, "{} is drawn from {} to {}. Give a finite min and a max above it.",
         quote(parameter.name), parameter.min, parameter.max);
  }
  // Keyed by name (FNV-1a), so that adding a parameter leaves the others' values alone.
  std::uint32_t key = 2166136261U;
  for (const char c : parameter.name) key = (key ^ static_cast<unsigned char>(c)) * 16777619U;
  std::vector columns(parameter.size, std::vector<double>(roll_.size()));
  for (std::uint32_t i = 0; i < roll_.size(); ++i) {
    Random random(seed_, Purpose::kParameter, roll_.numbers[i], key);
    for (auto& column : columns) column[i] = random.uniform(parameter.min, parameter.max);
  }
  formula::Vector value;
  for (auto& column : columns) value.push_back(add_parameter({false, std::move(column)}));
  return value;
}

// The column `name`, or the vector of columns name[0], name[1], ...
formula::Vector Symbols::read_columns(const std::string& name, bool by_step) {
  const Table& table = by_step ? problem_.series : kind_.agents;
  const std::vector<std::string> columns = headers(table);
  formula::Vector value;
  const auto read = [&](const std::string& header) {
    const int column = find_header(columns, header, table.source);
    if (column < 0) return false;
    value.push_back(add_parameter(by_step ? Parameter{true, numbers(table, column)}
                                          : Parameter{false, own_values(column), header}));
    return true;
  };
  if (read(name)) return value;
  while (read(fmt::format("{}[{}]", name, value.size()))) {
  }
  const auto is_part = [&](const std::string& header) { return header.starts_with(name + '['); };
  if (std::ranges::count_if(columns, is_part) > std::ssize(value)) {
    fail(table.source, "the column {}[{}] is missing. Number a vector's columns from 0.", name,
         value.size());
  }
  return value;
}

std::vector<double> Symbols::own_values(std::size_t column) const {
  if (roll_.size() == kind_.agents.rows) return numbers(kind_.agents, column);
  std::vector<std::size_t> rows(roll_.size());
  for (std::size_t lane = 0; lane < rows.size(); ++lane) rows[lane] = roll_.row(lane);
  return numbers(kind_.agents, column, rows);
}

std::vector<std::string> Symbols::names() const {
  std::vector<std::string> all = declared_;
  for (const Table* table : {&kind_.agents, &problem_.series}) {
    for (const Column& column : table->columns) all.push_back(column.name);
  }
  return all;
}

}  // namespace covey::tracking
