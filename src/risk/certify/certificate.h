#pragma once

#include <span>

#include "risk/certify/certified_group.h"

namespace covey::certify {

// The risk for which missing samples are counted when none was requested.
inline constexpr double kUsualRisk = 0.05;

// Throws OptionError for a value out of range.
void check_options(const CertificateOptions& options);

// The fleet's certificate, from the agents that have uncertain rows, but for its warnings and the
// choice of the samples to discard. Throws InputError if a bound does not apply.
//
// With kAuto, and datasets that allow several ways to combine the agents, it takes the best way.
Certificate certify(std::span<const Facts> agents, const CertificateOptions& options);

// The same in exactly the way that the options name, and with no assumptions or comparison.
Certificate combine(std::span<const Facts> agents, const CertificateOptions& options);

// Whether the agents are certified as one, on as many samples as the poorest has.
inline bool is_joint(Datasets datasets) {
  return datasets == Datasets::kCommon || datasets == Datasets::kStacked;
}

}  // namespace covey::certify
