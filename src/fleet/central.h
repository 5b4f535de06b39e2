#pragma once

#include <optional>
#include <span>

#include "covey/fleet.h"
#include "fleet/highs.h"

namespace covey::fleet {

// What an agent gives up when the models are pooled.
struct Disclosure {
  Model model;  // With the samples that have mattered so far.
  std::vector<Share> shares;
  std::vector<double> start;  // Its part of the best plan, if there is one.
};

class Pool {
 public:
  virtual ~Pool() = default;

  virtual std::vector<Disclosure> disclose() = 0;
  // False if the plan holds under every sample. Otherwise some models grow.
  virtual bool add_broken_samples(const Plan& plan) = 0;
};

struct CentralAnswer {
  double bound = -kInfinity;  // On the cost, as minimized; +∞ if there is no plan.
  std::optional<Plan> plan;
};

// Gives all the agents' models to HiGHS as one.
CentralAnswer solve_centrally(std::span<const Limit> shared, Pool& pool,
                              const PricerOptions& options, SearchLimits limits);

}  // namespace covey::fleet
