// The settings that fleet files and tracking files have in common.
#pragma once

#include "covey/certificate.h"
#include "formats/settings_file.h"
#include "risk/files/agent_file.h"

namespace covey::io {

CertificateOptions read_certificate(const Setting& table);

// A table of `models`, `rhs`, `coefficients` and `states`.
Kind read_kind(const Setting& table);

// A table of `samples`, `min` and `max`, which may be absent. The samples are left to the caller.
UncertainSite read_site(const Setting& table, const std::vector<Limit>& limits);

}  // namespace covey::io
