#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/archive.h"
#include "covey/model.h"
#include "risk/scenario/sampled.h"

namespace covey::scenario {

// An agent's model with each uncertain row replaced by a few of its samples.
//
// A sample is dropped if others imply it: by dominance, given the signs that the variables can
// take, or because it lies inside the hull of two features. So an uncertain right side collapses
// to its worst value. Where too many remain the row stays open, and gains samples as points are
// found to break them.
class Reduction {
 public:
  explicit Reduction(const SampledRows& sampled);  // Which must outlive it.

  const Model& model() const { return model_; }
  // Whether the model has exactly the points that satisfy every sample.
  bool exact() const { return open_.empty(); }

  // Adds, for each open row, the sample that x breaks most. False if it breaks none.
  bool add_broken_samples(std::span<const double> x, double tolerance, bool direction = false);

  // For messages: the row's name, and its sample's place.
  std::string describe(std::size_t row) const;

  void keep(Archive& archive);  // The samples added since the start.

 private:
  static constexpr std::size_t kCertain = -1;

  void add(Row row, std::size_t sample);

  const SampledRows& sampled_;
  Model model_;
  std::vector<std::size_t> samples_;  // Behind each row.
  std::vector<const SampledRows::Entry*> open_;
  // Each as its row's position among the uncertain ones, and its own among the samples.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> added_;
};

// The size of a subset of the first `samples` that leaves the agent the same feasible set as all of
// them do.
std::int64_t count_support(const SampledRows& sampled, std::size_t samples);

}  // namespace covey::scenario
