#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "risk/certify/bounds.h"

namespace covey::certify {

// An integer may always be counted as continuous, which pays if it has many values. These are the
// counts when none with finite bounds is, when the wide ones are, and when all are.
using Readings = std::array<Complexity, 3>;

// All that a certificate learns of an agent.
struct Facts {
  std::string agent{};
  std::int64_t copies = 1;  // Of identical agents.
  std::int64_t samples = 0;

  // From the model alone.
  Complexity paper{};       // Every variable.
  Readings uncertain{};     // The variables of uncertain rows.
  Readings coefficients{};  // The same for the rows with uncertain coefficients, if there are any.
  bool has_coefficients = false;
  // Of the other uncertain rows, counting once those that fail as one.
  std::int64_t right_sides = 0;
  bool site = false;  // Whether these are the uncertain limits, and no agent.

  // From the samples' values, for kPosterior and kHoldout.
  std::int64_t observed = 0;
  std::int64_t observed_jointly = -1;  // If known, the lines on which any agent failed.

  // What the agent is to do, which is chosen from counts alone.
  bool profiled = false;   // It holds its right sides at a profile, so that they are one.
  bool one_scale = false;  // That profile is scaled together with all the others that say so.
  std::int64_t discards = 0;
};

// A profile is fitted on every fourth sample, and scaled on the rest. It needs two to be fitted.
inline constexpr int kFitEvery = 4;
inline double calibration_samples(double samples) {
  return samples < 2 * kFitEvery ? 0 : samples - std::floor(samples / kFitEvery);
}

// Whether the risk that the bound gives depends on the samples' values.
inline bool reads_values(Bound bound) {
  return bound == Bound::kPosterior || bound == Bound::kHoldout;
}

struct Risk {
  double epsilon = 1;
  Bound bound = Bound::kAuto;
  int reading = -1;  // Of the counts that were used, if any.
};

// One or more agents that are certified as one, on one dataset.
class CertifiedGroup {
 public:
  explicit CertifiedGroup(const Facts& agent);             // One copy.
  explicit CertifiedGroup(std::span<const Facts> agents);  // All copies.

  // The bound must apply. With profiles or discards it is always that of right sides.
  Risk risk(Bound bound, double samples, double beta) const;
  bool applies(Bound bound) const;

 private:
  using Pool = std::array<std::vector<Multiple>, 3>;

  void add(const Facts& agent, std::int64_t copies);
  static Risk best_reading(const Pool& pool, Bound bound, double samples, double beta);
  Risk by_right_sides(double samples, double beta) const;
  Risk by_paper(double samples, double beta) const;

  Complexity paper_;
  Pool uncertain_, coefficients_;
  double order_ = 0;         // Right sides and discards,
  double shared_order_ = 0;  // and those of the profiles with one scale.
  bool profiled_ = false;
  bool discards_ = false;
  double observed_ = 0;
};

}  // namespace covey::certify
