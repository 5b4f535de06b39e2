#pragma once

#include "covey/certificate.h"
#include "covey/model.h"
#include "page/content.h"

namespace covey::report {

// Adds the fleet's risk and each agent's to a page, if anything is uncertain.
void add_risks(const Certificate& certificate, ReportContent& page);
void add_levels(const Certificate& certificate, Sense sense, ReportContent& page);

}  // namespace covey::report
