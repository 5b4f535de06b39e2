#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/workers.h"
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

  // Agents of one shape that are first asked to factor in one call go side by side from then on.
  // Until their next start, a call that has one of them must have them all.
  static std::vector<NewtonReply> answer(const NewtonRequest& request,
                                         std::span<RelaxedAgent* const> agents, Workers& workers);
  std::vector<double> point() const;  // Of the program, at the last step.

 private:
  struct Pack {
    std::unique_ptr<Block<Lanes>> block;
    std::vector<NewtonReply*> replies;  // For each lane in use, during a call.
  };

  static void form_packs(std::span<RelaxedAgent* const> agents, Workers& workers);
  void answer(const NewtonRequest& request, NewtonReply& reply);
  NewtonReply start(const NewtonRequest& request);
  NewtonReply measure_or_round(const NewtonRequest& request);

  const Program& program_;
  const PricerOptions& options_;
  std::vector<double> held_;  // A point whose integers it keeps; empty if it is free.
  std::vector<double> free_;  // Its last point before that.
  Program reduced_;           // What is left with those.
  Postsolve postsolve_;
  std::unique_ptr<Block<double>> block_;  // Once started it has this...
  std::shared_ptr<Pack> pack_;            // ...or a lane of this.
  int lane_ = 0;
  std::vector<int> shape_;  // From its start until its first step.
  bool moved_ = false;      // Whether it has solved freely since `free_` was set.
};

}  // namespace covey::fleet
