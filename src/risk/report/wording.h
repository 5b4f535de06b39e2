// A certificate in sentences.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "covey/certificate.h"
#include "covey/model.h"

namespace covey::report {

// A risk as "3.98%", never below its value; "no promise" for 1.
std::string at_most(double risk);
std::string confident(double beta);  // "99.9999% confident"

// What is promised, the most useful first; or why nothing is. `failure` is what has the risk.
std::vector<std::string> promises(const Certificate& certificate, std::string_view failure);
// What it took: reserves on limits, and margins on rows.
std::vector<std::string> precautions(const Certificate& certificate);

// Whether the risk that anything fails says less than the share of agents that do.
bool leads_with_share(const Certificate& certificate);

std::string failing_together(std::int64_t at_once, std::int64_t agents);

// What the objective is called: "cost", or "value" if it is maximized.
std::string amount(Sense sense);
std::string capital_amount(Sense sense);

}  // namespace covey::report
