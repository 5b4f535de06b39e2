#include "solve/pricing/pricer.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {

std::unique_ptr<Pricer> make_pricer(const Model& model, const PricerOptions& options) {
  if (auto diagram = make_diagram_pricer(model, options)) return diagram;
  if (auto simplex = make_simplex_pricer(model, options)) return simplex;
  return make_highs_pricer(model, options);
}

void narrow(int variable, std::span<const BranchBound> cuts, double& lower, double& upper) {
  for (const BranchBound& cut : cuts) {
    if (cut.variable != variable) continue;
    if (cut.up) {
      lower = std::max(lower, cut.floor + 1);
    } else {
      upper = std::min(upper, cut.floor);
    }
  }
}

double cost_size(const Model& model, std::span<const double> cost) {
  double largest = 0;
  double prices = 0;
  double least = kInfinity;
  for (std::size_t k = 0; k < cost.size(); ++k) {
    const double own = std::abs(model.variables[k].cost);
    largest = std::max(largest, std::abs(cost[k]));
    prices = std::max(prices, std::abs(std::abs(cost[k]) - own));
    if (own > 0) least = std::min(least, own);
  }
  if (prices > 0) least = std::min(least, prices);
  // Any lower, and the tolerances would be below the rounding of the largest.
  return std::clamp(1e3 * least, 1e-6 * largest, largest);
}

}  // namespace covey::fleet
