#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "risk/scenario/sampled.h"

namespace covey::scenario {

// Makes many uncertain right sides one. Let d_r be how far a sample tightens row r. Every fourth
// sample fits a level for each row, which rises with a scale τ. A sample's score is the least τ at
// which every level covers it. If the rows are held at their levels, a draw fails only if its score
// is above τ: one right side, whose samples are the scores of those that took no part in the fit.
class Profile {
 public:
  // It needs some calibration_samples, and none discarded.
  explicit Profile(const SampledRows& sampled);

  std::vector<double> calibration_scores() const;

  // Tightens each row to its level, or to its worst retained sample if that is tighter. With
  // `discard`, the samples that score above the scale are not retained.
  struct Outcome {
    double margin = 1;  // As in AgentCertificate.
    std::vector<std::size_t> discarded;
  };
  Outcome hold(SampledRows& sampled, double scale, bool discard) const;

 private:
  // base + spread × τ; or for a row whose samples stop at a cap, base + spread × max(0, τ − wait).
  struct Level {
    std::size_t row = 0;
    double base = 0;
    double spread = 0;
    bool capped = false;
  };

  static Level fit(std::size_t row, std::span<const double> tightness);

  std::vector<Level> levels_;
  double wait_ = 0;
  std::vector<double> scores_;  // Of every sample.
};

// The score that just so many of them are above.
double calibrate(std::vector<double> scores, std::size_t above);

}  // namespace covey::scenario
