#pragma once

#include <span>

#include "risk/certify/certified_group.h"

namespace covey::certify {

// The most that the mean of the agents' risks can be, with confidence 1 − beta: the share of them
// that fail on an average draw. Each counts as having at least `least_samples`.
double failing_share(std::span<const Facts> agents, const CertificateOptions& options, double beta,
                     double least_samples = 0);

}  // namespace covey::certify
