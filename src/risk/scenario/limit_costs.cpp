#include "risk/scenario/limit_costs.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace covey::scenario {
namespace {

bool is_moderate(double value) { return std::abs(value) < 1e15; }

std::string name_of(int limit, std::span<const Limit> limits, std::string_view place) {
  if (limit < 0 || limit >= std::ssize(limits))
    fail(place, "a cost is on limit {}, of {}. Count them from 0.", limit, limits.size());
  return quote(limits[limit].name);
}

}  // namespace

double cost_of_use(const UseCost& cost, double use) {
  double total = cost.square * (use - cost.target) * (use - cost.target);
  for (std::size_t k = 0; k < cost.prices.size(); ++k) {
    const double from = k > 0 ? cost.breaks[k - 1] : -kInfinity;
    const double to = k < cost.breaks.size() ? cost.breaks[k] : kInfinity;
    total += cost.prices[k] * (std::clamp(use, from, to) - std::clamp(0.0, from, to));
  }
  return total;
}

double cost_of_use(const Fleet& fleet, std::span<const double> use) {
  double total = 0;
  for (const UseCost& cost : fleet.use_costs) total += cost_of_use(cost, use[cost.limit]);
  for (const auto& [limits, price, above] : fleet.peak_charges) {
    double peak = above;
    for (const int j : limits) peak = std::max(peak, use[j]);
    total += price * (peak - above);
  }
  return total;
}

void validate(const UseCost& cost, std::span<const Limit> limits, std::string_view place) {
  const auto& [limit, square, target, prices, breaks] = cost;
  const std::string name = name_of(limit, limits, place);
  if (!is_moderate(square) || !is_moderate(target) || !std::ranges::all_of(prices, is_moderate) ||
      !std::ranges::all_of(breaks, is_moderate)) {
    fail(place, "the cost of {} has a number that is not below 1e15 in size. Make it so.", name);
  }
  if (square < 0) {
    fail(place, "the cost of {} is not convex, because its square is {}. Make it 0 or more.", name,
         square);
  }
  if (prices.size() != breaks.size() + 1 && !(prices.empty() && breaks.empty())) {
    fail(place, "the cost of {} has {} prices for {} breaks. Give one more price than breaks.",
         name, prices.size(), breaks.size());
  }
  if (!std::ranges::is_sorted(breaks))
    fail(place, "the breaks in the cost of {} are out of order. List the lowest first.", name);
  if (const auto fall = std::ranges::is_sorted_until(prices); fall != prices.end()) {
    fail(place,
         "the cost of {} is not convex, because its price falls from {} to {} at a use of {}. Give "
         "prices that rise.",
         name, fall[-1], fall[0], breaks[fall - prices.begin() - 1]);
  }
}

void validate(const PeakCharge& charge, std::span<const Limit> limits, std::string_view place) {
  if (charge.limits.empty()) fail(place, "a charge on a peak has no limits. Give it at least one.");
  std::vector<bool> listed(limits.size());
  for (const int j : charge.limits) {
    const std::string name = name_of(j, limits, place);
    if (listed[j]) fail(place, "a charge on a peak lists {} twice. Keep one.", name);
    listed[j] = true;
  }
  if (charge.price < 0 || !is_moderate(charge.price) || !is_moderate(charge.above)) {
    fail(place,
         "the charge on the peak of {} is {} above {}. Give finite numbers, and a price of 0 or "
         "more: a reward for a peak is not convex.",
         name_of(charge.limits[0], limits, place), charge.price, charge.above);
  }
}

void require_certain_costs(const Fleet& fleet, const Agent& agent) {
  if (agent.uncertain_shares.empty() || !has_limit_costs(fleet)) return;
  std::vector<bool> costly(fleet.limits.size());
  for (const UseCost& cost : fleet.use_costs) costly[cost.limit] = true;
  for (const PeakCharge& charge : fleet.peak_charges) {
    for (const int j : charge.limits) costly[j] = true;
  }
  for (const Uncertain& number : agent.uncertain_shares) {
    if (number.row < 0 || number.row >= std::ssize(agent.shares)) continue;  // Refused elsewhere.
    const int j = agent.shares[number.row].limit;
    if (!costly[j]) continue;
    fail("",
         "agent {} has an uncertain share of {}, which has a cost, and no certificate covers a "
         "cost. Put the cost on a second limit, whose shares are the forecasts.",
         quote(agent.name), quote(fleet.limits[j].name));
  }
}

}  // namespace covey::scenario
