#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/formula/parser.h"
#include "covey/tracking_problem.h"
#include "track/algorithm/roll.h"

namespace covey::tracking {

// An input of the formulas that does not depend on decisions.
struct Parameter {
  bool by_step = false;        // One value a step, or else one an agent.
  std::vector<double> values;  // Empty for the step's number.
  std::string name{};          // If a live run may set it.
};

// Gives each name in one kind's formulas its meaning, on first use.
class Symbols {
 public:
  Symbols(const TrackingProblem& problem, const AgentKind& kind, const Roll& roll,
          std::uint64_t seed, formula::Expressions& expressions);

  formula::Vector parse(const Formula& formula);

  const formula::Vector& decisions() const { return decisions_; }
  const formula::Vector& aggregates() const { return aggregates_; }
  const formula::Vector& shares() const { return shares_; }  // φ
  const formula::Vector& trackers() const { return trackers_; }

  const formula::Vector& own_parameters() const { return own_parameters_; }  // Of each agent.

  const std::vector<std::size_t>& aggregate_sizes() const { return aggregate_sizes_; }

  // What each input stands for.
  enum class Role { kDecision, kAggregate, kTracker, kParameter };
  struct Input {
    Role role;
    int index;
  };
  std::vector<Input> inputs;
  std::vector<Parameter> parameters;

 private:
  void declare(const std::string& name, const std::string& origin);
  formula::Id add_input(Role role, int index);
  formula::Id add_parameter(Parameter parameter);
  formula::Vector find(const std::string& name);
  formula::Vector expand(const Definition& definition);
  formula::Vector add_live(const LiveParameter& parameter);
  formula::Vector draw(const RandomParameter& parameter);
  formula::Vector read_columns(const std::string& name, bool by_step);
  std::vector<double> own_values(std::size_t column) const;
  std::vector<std::string> names() const;

  const TrackingProblem& problem_;
  const AgentKind& kind_;
  const Roll& roll_;
  std::uint64_t seed_;
  std::vector<std::size_t> aggregate_sizes_;
  formula::Expressions& expressions_;
  std::vector<std::string> declared_;
  std::map<std::string, formula::Vector> variables_;
  std::map<std::string, formula::Vector> found_;
  std::vector<std::string> expanding_;
  formula::Vector decisions_;
  formula::Vector aggregates_;
  formula::Vector shares_;
  formula::Vector trackers_;
  formula::Vector own_parameters_;
};

}  // namespace covey::tracking
