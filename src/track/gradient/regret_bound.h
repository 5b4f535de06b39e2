#pragma once

#include <memory>
#include <string>

#include "track/algorithm/optimum.h"
#include "track/gradient/gradient_block.h"

namespace covey::tracking {

// Measures, step by step, what the bounds of docs/regret.md need, and then evaluates them.
class RegretBounder {
 public:
  // Why no bound can cover such a run; empty if one may.
  static std::string why_not(const std::vector<Context>& kinds);

  // The block holds the whole fleet. All must outlive this.
  RegretBounder(const Context& context, const Graph& graph, const GradientBlock& block);
  ~RegretBounder();
  RegretBounder(const RegretBounder&) = delete;
  RegretBounder& operator=(const RegretBounder&) = delete;

  // After each step, from 0, with the optimum at that step.
  void record(const Optimum& optimum);
  RegretBound finish() const;

  void keep(Archive& archive);

 private:
  class Measures;
  std::unique_ptr<Measures> measures_;
};

}  // namespace covey::tracking
