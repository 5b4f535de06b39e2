#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/communicator.h"
#include "base/workers.h"
#include "risk/scenario/sampled.h"

namespace covey::scenario {

// The uncertain limits, as one more agent. Its variables are the nominal uses of the limits, and it
// has a row for each side that a sample can move:
//
//   use_j ≤ max_j(sample) − Σ_i (agent i's use under the sample − its nominal use).
//
// Every rank holds the same, and learns only the sums.
class SampledLimits {
 public:
  // Every rank calls it; null if no limit or share is uncertain. `samples` stand for the site's
  // own. Uncertain coefficients of shares need the plan. Throws InputError.
  static std::unique_ptr<SampledLimits> find(const Fleet& fleet, const Table& samples,
                                             std::span<const SampledRows> agents, const Plan* plan,
                                             const Communicator& communicator, Workers& workers);

  SampledRows& sampled() { return sampled_; }
  // The site's columns in use, and the sums.
  std::vector<const Column*> series() const;
  // The limits within which a nominal use satisfies every retained sample.
  std::vector<Limit> tightened() const;
  // The limits without their uncertain sides, or with only those.
  enum class Sides { kCertain, kUncertain };
  std::vector<Limit> only(Sides sides, std::vector<Limit> limits) const;
  // For a fleet in one process: each limit's nominal use, as the point for `sampled()`.
  std::vector<double> use(const Plan& plan) const;

 private:
  explicit SampledLimits(const Fleet& fleet) : fleet_(fleet) {}

  void add_sums(std::span<const SampledRows> agents, const std::vector<double>& moved,
                const Plan* plan, const Communicator& communicator, Workers& workers);
  void add_rows();

  const Fleet& fleet_;
  std::vector<Column> sums_;  // For each limit; without a name if no share of it is uncertain.
  Agent agent_;
  SampledRows sampled_;
};

}  // namespace covey::scenario
