#pragma once

#include <string_view>

namespace covey::report {

// uPlot's, followed by page.js and page.css.
std::string_view page_script();
std::string_view page_style();

}  // namespace covey::report
