#pragma once

#include <string>

#include "page/chart.h"

namespace covey::report {

// The chart as page.js reads it, safe inside a script element. `cut` gets a sentence if some of it
// had to be left out.
std::string to_json(const Chart& chart, std::string& cut);
std::string to_json(const Directory& directory);

// "Each stretch of 8 steps is drawn by its high and low.", or nothing for a stretch of 2.
std::string thinning_note(std::size_t stretch, const std::string& noun);

}  // namespace covey::report
