#pragma once

#include "covey/certificate.h"
#include "report/digest.h"

namespace covey::report {

// Adds the fleet's risk and each agent's to a page, if anything is uncertain.
void add_risks(const Certificate& certificate, Digest& page);

}  // namespace covey::report
