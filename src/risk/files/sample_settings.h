// The settings that fleet files and tracking files have in common.
#pragma once

#include "covey/certificate.h"
#include "formats/settings_file.h"
#include "risk/files/agent_file.h"

namespace covey::io {

CertificateOptions read_certificate(const Setting& table);

// A table of `models`, `rhs` and `coefficients`.
Kind read_kind(const Setting& table);

}  // namespace covey::io
