// Adds the agents' risks up to the fleet's, and works back from its target to their samples.
#pragma once

#include <span>

#include "risk/certify/certified_group.h"

namespace covey::certify {

// The risk for which missing samples are counted when none was requested.
inline constexpr double kUsualRisk = 0.05;

enum class Needs { kSkip, kCount };

// The risk that anything fails, in exactly the way that the options name. The certificate has an
// agent for each of the facts. Throws InputError if the bound does not apply.
Certificate combine(std::span<const Facts> agents, const CertificateOptions& options, Needs needs);

double missing_samples(std::span<const Facts> agents, const Certificate& certificate);

// The β_i at which so many agents' risks may be added up, with confidence 1 − β in the sum.
double confidence_each(Bound bound, double beta, double agents);

inline bool has_independent_samples(Datasets datasets) {
  return datasets == Datasets::kStacked || datasets == Datasets::kIndependentStacked;
}
inline bool fail_independently(Datasets datasets) {
  return datasets == Datasets::kIndependent || datasets == Datasets::kIndependentStacked;
}
// Whether the agents are certified as one, on as many samples as the poorest has.
inline bool is_joint(Datasets datasets) {
  return datasets == Datasets::kCommon || has_independent_samples(datasets);
}

}  // namespace covey::certify
