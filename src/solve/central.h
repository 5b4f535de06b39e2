#pragma once

#include <optional>
#include <span>

#include "covey/fleet.h"
#include "solve/pricing/highs.h"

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

// The linear relaxation of a small pooled fleet. It gives decomposition its first prices, and
// shows among which few variables a good plan is likely.
class RootRelaxation {
 public:
  RootRelaxation(std::span<const Limit> shared, Pool& pool, const PricerOptions& options,
                 double seconds);

  // About the work that HiGHS needs to get through the first node.
  double effort() const { return 5e4 * static_cast<double>(whole_.variables.size()); }
  std::vector<double> prices() const;  // Empty if the model is too large, or has no optimum.
  // A short search, with all but the most doubtful integers held at their relaxed values.
  std::optional<Plan> search(SearchLimits limits) const;

 private:
  std::size_t limits_;
  const PricerOptions& options_;
  std::vector<Disclosure> agents_;
  Model whole_;
  std::optional<Relaxed> relaxed_;
};

}  // namespace covey::fleet
