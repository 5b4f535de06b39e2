#include "solve/pricing/conflict.h"

#include <algorithm>
#include <numeric>

#include "solve/presolve/presolve.h"

namespace covey::fleet {

bool is_empty(const Model& model, double tolerance, const PricerOptions& options) {
  Program program = to_program(model, {}, tolerance);
  std::ranges::fill(program.cost, 0);
  program.squares.clear();
  program.gates.clear();
  presolve(program, {});
  if (!std::ranges::equal(program.lower, program.upper, std::less_equal{})) return true;
  std::vector<double> x(program.variables());
  const Question question{program.cost, program.lower, program.upper};
  return make_pricer(program, options)->minimize(question, x).bound == kInfinity;
}

// A deletion filter that first tries to leave out long runs of rows.
std::vector<std::size_t> find_conflict(const Model& model, double tolerance,
                                       const PricerOptions& options) {
  std::vector<std::size_t> kept(model.rows.size());
  std::iota(kept.begin(), kept.end(), 0);
  for (std::size_t run = kept.size(); run > 0; run /= 2) {
    for (std::size_t first = 0; first < kept.size() && !(options.stop && options.stop());) {
      std::vector<std::size_t> rest = kept;
      rest.erase(rest.begin() + first, rest.begin() + std::min(first + run, rest.size()));
      Model trial{model.variables};
      for (const std::size_t row : rest) trial.rows.push_back(model.rows[row]);
      if (is_empty(trial, tolerance, options)) {
        kept = std::move(rest);
      } else {
        first += run;
      }
    }
  }
  return kept;
}

}  // namespace covey::fleet
