#include "solve/pricing/conflict.h"

#include <algorithm>
#include <numeric>

namespace covey::fleet {

// A deletion filter that first tries to leave out long runs of rows.
std::vector<std::size_t> find_conflict(const Model& model, const PricerOptions& options) {
  std::vector<std::size_t> kept(model.rows.size());
  std::iota(kept.begin(), kept.end(), 0);
  const std::vector<double> cost(model.variables.size());
  std::vector<double> x(cost.size());
  for (std::size_t run = kept.size(); run > 0; run /= 2) {
    for (std::size_t first = 0; first < kept.size() && !(options.stop && options.stop());) {
      std::vector<std::size_t> rest = kept;
      rest.erase(rest.begin() + first, rest.begin() + std::min(first + run, rest.size()));
      Model trial{model.variables};
      for (const std::size_t row : rest) trial.rows.push_back(model.rows[row]);
      if (make_pricer(trial, options)->minimize(cost, {}, x).bound == kInfinity) {
        kept = std::move(rest);
      } else {
        first += run;
      }
    }
  }
  return kept;
}

}  // namespace covey::fleet
