// Agents as a caller describes them: by arrays that they share or stack, or by model files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "covey/files.h"
#include "risk/files/agent_file.h"

namespace covey::python {

// A number for each agent and component. An axis of length 1 stands for all.
struct Stacked {
  std::size_t agents = 1;
  std::size_t size = 1;
  std::vector<double> values;
};

inline double at(const Stacked& stack, std::size_t agent, std::size_t k) {
  return stack.values[(stack.agents > 1 ? agent * stack.size : 0) + (stack.size > 1 ? k : 0)];
}

// Sparse rows: those of one agent after another, or of one that stands for all.
struct Matrix {
  std::size_t agents = 1;
  std::size_t rows = 0;
  std::vector<std::size_t> starts{0};
  std::vector<Term> terms{};
};

struct VariableGroup {
  std::string name;
  std::size_t size = 1;
  Stacked cost{}, min{}, max{}, integer{}, square{};
};

struct RowGroup {
  std::string name;
  Matrix matrix;
  Stacked min{}, max{};  // Not for shares.
};

// The numbers that one formula sets.
struct Mark {
  struct Range {
    std::size_t first = 0;
    std::size_t size = 0;
  };
  Range rows;
  Range variables;      // Empty for the right sides.
  bool shared = false;  // Whether the rows are among the shares.
};

struct Agents {
  std::size_t count = 0;
  std::vector<std::string> names;  // If empty, their numbers in the fleet or their files' names.
  std::vector<Table> samples;      // Empty, or one for each.
  io::Kind uncertain;

  std::vector<std::filesystem::path> models;  // One for each, in place of all that follows.

  // One agent from a modelling tool. Of what follows only `shares` is used, for the names and sizes
  // of the groups that its own shares make up, in their order.
  std::optional<Agent> translated;

  std::vector<VariableGroup> variables;
  std::vector<RowGroup> rows, shares;
  std::vector<Mark> marks;  // One for each of the formulas.
  Stacked constant;
  Matrix quadratic;  // Q, of the cost xᵀ Q x. It has no rows if there is none.
  Sense sense = Sense::kMinimize;
};

// Limits of one name. Where min and max are single numbers, the agents' shares say how many.
struct LimitGroup {
  std::string name;
  Stacked min, max;
};

// "name" if there is only one, and else "name[k]".
std::string member_name(const std::string& name, std::size_t k, std::size_t size);

// These throw InputError.
void find_marks(Agents& agents);  // From the names in its rules.
FleetInput assemble(std::span<const Agents* const> kinds, std::span<const LimitGroup> coupling,
                    int threads);
// Adds agents to a fleet, under its limits.
FleetInput enlarge(FleetInput input, std::span<const Agents* const> kinds, int threads);
void change_limits(std::vector<Limit>& limits, std::span<const LimitGroup> coupling);

}  // namespace covey::python
