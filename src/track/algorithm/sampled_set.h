#pragma once

#include <memory>
#include <span>
#include <vector>

#include "risk/scenario/reduce.h"
#include "track/algorithm/costs.h"

namespace covey::tracking {

// One agent's set from a model and samples, in terms of its decisions. The model's other variables
// must be states, which its equalities make affine functions of the decisions.
class SampledSet {
 public:
  // `states` are positions among the model's variables. Throws InputError.
  SampledSet(const Costs& costs, const scenario::SampledRows& rows, std::span<const int> states);

  // Component k of a box is at [k * stride].
  void narrow(double* lower, double* upper, std::size_t stride) const;
  // Each has a coefficient for each decision, and then its two sides.
  std::span<const double> rows() const { return rows_; }
  // False if the point holds under every sample.
  bool add_broken_samples(std::span<const double> point, double tolerance);

  void keep(Archive& archive);

 private:
  struct Affine {
    std::vector<Term> terms{};  // Of the decisions.
    double constant = 0;
    bool is_state = false;
  };

  bool determines_states(const Row& row) const;
  void solve_for_states(const std::string& name);
  void write_rows();

  std::size_t n_;
  std::unique_ptr<scenario::Reduction> reduction_;
  std::vector<Affine> variables_;
  std::vector<double> rows_;
};

}  // namespace covey::tracking
