#pragma once

#include <functional>
#include <span>
#include <vector>

#include "solve/master/subfleet.h"

namespace covey::fleet {

// Each set of agents that these limits connect, with its limits. Limits that nobody uses go with
// the first, and agents in none of them are left out.
std::vector<Subfleet::Part> connect(const ColumnPool& pool, const std::vector<bool>& limits,
                                    Subfleet::Role role);

// The few wide limits without which the fleet falls into small districts, as feeders do without
// their substation. Empty if there are none such.
std::vector<int> find_trunk(const ColumnPool& pool);

// Puts prices on the trunk and solves each district alone, which bounds the cost, and then balances
// the trunk to make a plan. It ends when the pool is done or `is_over`, or when it is the trunk's
// prices that leave the gap open. Returns the prices.
std::vector<double> solve_in_districts(ColumnPool& pool, std::span<const int> trunk,
                                       std::vector<double> prices,
                                       const std::function<bool()>& is_over);

}  // namespace covey::fleet
