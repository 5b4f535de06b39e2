#include "risk/scenario/validate.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/squares.h"
#include "risk/scenario/limit_costs.h"

namespace covey::scenario {
namespace {

bool is_range(double lower, double upper) { return lower < kInfinity && upper > -kInfinity; }
bool is_moderate(double value) { return std::abs(value) < 1e15; }

void validate_products(const Agent& agent) {
  const std::vector<Variable>& variables = agent.model.variables;
  for (const auto [first, second, coefficient] : agent.model.products) {
    if (std::min(first, second) < 0 || std::max(first, second) >= std::ssize(variables)) {
      fail("", "agent {}: a product has the variables {} and {}, of {}. Count them from 0.",
           quote(agent.name), first, second, variables.size());
    }
    if (!is_moderate(coefficient)) {
      fail("", "agent {}: the product of {} and {} has the coefficient {}. Keep sizes below 1e15.",
           quote(agent.name), quote(variables[first].name), quote(variables[second].name),
           coefficient);
    }
  }
  if (const std::string fault = find_squares(agent.model).fault; !fault.empty())
    fail("", "agent {}: {}", quote(agent.name), fault);
}

}  // namespace

void validate_limits(const Fleet& fleet) {
  for (const auto& [name, min, max] : fleet.limits) {
    if (!is_range(min, max) || min > max) {
      fail("", "limit {} has min {} and max {}. Give it a min that is at most its max.",
           quote(name), min, max);
    }
  }
  for (const UseCost& cost : fleet.use_costs) validate(cost, fleet.limits, "");
  for (const PeakCharge& charge : fleet.peak_charges) validate(charge, fleet.limits, "");
}

void validate_agent(const Fleet& fleet, const Agent& agent) {
  const auto reject = [&](std::string_view kind, std::string_view name, std::string_view problem) {
    fail("", "agent {}: {} {} {}", quote(agent.name), kind, quote(name), problem);
  };
  if (agent.model.sense != fleet.agents[0].model.sense) {
    reject("its objective and that of agent", fleet.agents[0].name,
           "have opposite senses. Make all minimize, or all maximize.");
  }
  if (!std::isfinite(agent.model.constant)) {
    reject("the objective's", "constant", "is not a number. Make it finite.");
  }
  for (const Variable& variable : agent.model.variables) {
    if (!is_range(variable.lower, variable.upper) || !is_moderate(variable.cost)) {
      reject("variable", variable.name, "has an impossible bound or cost. Keep sizes below 1e15.");
    }
  }
  validate_products(agent);
  std::vector<const void*> last_seen(agent.model.variables.size());
  const auto check_terms = [&](std::string_view name, const std::vector<Term>& terms) {
    for (const auto [index, coefficient] : terms) {
      if (index < 0 || index >= std::ssize(last_seen) || last_seen[index] == &terms) {
        reject("row", name, "has an unknown or repeated variable. List each once, by position.");
      }
      if (!is_moderate(coefficient)) {
        reject("row", name, "has a coefficient that is not below 1e15 in size. Rescale it.");
      }
      last_seen[index] = &terms;
    }
  };
  for (const Row& row : agent.model.rows) {
    if (!is_range(row.lower, row.upper)) reject("row", row.name, "has an impossible bound.");
    check_terms(row.name, row.terms);
  }
  std::vector<bool> shared(fleet.limits.size());
  for (const Share& share : agent.shares) {
    if (share.limit < 0 || share.limit >= std::ssize(shared) || shared[share.limit] ||
        !std::isfinite(share.constant)) {
      reject("the share of limit", std::to_string(share.limit),
             "is unknown, repeated or not finite. Give at most one for each limit, by position.");
    }
    shared[share.limit] = true;
    check_terms(fleet.limits[share.limit].name, share.terms);
  }
  require_certain_costs(fleet, agent);
}

}  // namespace covey::scenario
