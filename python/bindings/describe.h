// Reads the arguments of covey.Agents and covey.Fleet. docs/python.md gives their shapes.
#pragma once

#include "agents.h"
#include "convert.h"

namespace covey::python {

// With `single` they describe one agent, and nothing is stacked.
Agents describe_agents(const Given& arguments, bool single);

std::vector<LimitGroup> describe_limits(const Given& coupling);

}  // namespace covey::python
