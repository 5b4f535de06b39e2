#pragma once

#include <span>

#include "risk/certify/combine.h"

namespace covey::certify {

// Throws OptionError for a value out of range.
void check_options(const CertificateOptions& options);

// The certificate that counts earn, from the agents that have uncertain rows and then the site, if
// limits are uncertain. It says who must take a profile and how many samples each may discard, but
// not which. Throws InputError if a bound does not apply.
//
// With kAuto, and datasets that allow several ways to combine the agents, it takes the best way.
Certificate certify(std::span<const Facts> agents, const CertificateOptions& options);

}  // namespace covey::certify
