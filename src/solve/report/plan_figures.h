#pragma once

#include <cstddef>
#include <vector>

#include "covey/fleet.h"
#include "page/content.h"

namespace covey::report {

// Adds what each agent does: a chart of its use of each limit, and a way to look it up. `pressing`
// lists every limit, the most telling first.
void add_plan(const Fleet& fleet, const Plan& plan, std::vector<std::size_t> pressing,
              ReportContent& page);

}  // namespace covey::report
