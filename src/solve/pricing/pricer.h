#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "base/range.h"
#include "solve/protocol/messages.h"

namespace covey::fleet {

struct Answer {
  // No point costs less: +∞ if there is none, −∞ if the cost may be unbounded or nothing is known.
  double bound = -kInfinity;
  bool found = false;  // Whether x holds a point.
  double work = 0;
};

// Minimizes one linear cost after another over a fixed model. The model and the options must
// outlive it.
class Pricer {
 public:
  virtual ~Pricer() = default;
  virtual Answer minimize(std::span<const double> cost, std::span<const BranchBound> cuts,
                          std::span<double> x) = 0;
  // Whether the integers are known to determine this variable.
  virtual bool determines(int /*variable*/) const { return false; }
};

struct PricerOptions {
  double tolerance = 1e-6;       // A point may pass a row by less than this.
  std::size_t most_arcs = 0;     // The work that compiling a diagram may take.
  std::function<bool()> stop{};  // Asks a long search to return what it has.
};

// Null unless every continuous variable is fixed, pinned by an equality or in no row, and the
// diagram fits its budget.
std::unique_ptr<Pricer> make_diagram_pricer(const Model& model, const PricerOptions& options);

// Null if the model is too large for dense arithmetic.
std::unique_ptr<Pricer> make_simplex_pricer(const Model& model, const PricerOptions& options);

std::unique_ptr<Pricer> make_highs_pricer(const Model& model, const PricerOptions& options);

// The fastest that applies.
std::unique_ptr<Pricer> make_pricer(const Model& model, const PricerOptions& options);

// Narrows a variable's range to the cuts on it.
void narrow(int variable, std::span<const BranchBound> cuts, double& lower, double& upper);

// The size against which a priced cost counts as zero. It is the largest, unless that is a penalty
// which would drown the model's other costs, or the prices.
double cost_size(const Model& model, std::span<const double> cost);

}  // namespace covey::fleet
