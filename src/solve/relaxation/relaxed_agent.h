#pragma once

#include <optional>

#include "solve/presolve/presolve.h"
#include "solve/pricing/pricer.h"
#include "solve/relaxation/block.h"

namespace covey::fleet {

// An agent's side of the interior point method and of its rounding.
class RelaxedAgent {
 public:
  // Both must outlive it.
  RelaxedAgent(const Program& program, const PricerOptions& options)
      : program_(program), options_(options) {}

  NewtonReply answer(const NewtonRequest& request);
  std::vector<double> point() const;  // Of the program, at the last step.

 private:
  NewtonReply start(const NewtonRequest& request);

  const Program& program_;
  const PricerOptions& options_;
  std::vector<double> held_;  // A point whose integers it keeps; empty if it is free.
  std::vector<double> free_;  // Its last point before that.
  Program reduced_;           // What is left with those.
  Postsolve postsolve_;
  std::optional<Block> block_;
  bool moved_ = false;  // Whether it has solved freely since `free_` was set.
};

}  // namespace covey::fleet
