// Users' text, made safe for each place where it is shown.
#pragma once

#include <string>
#include <string_view>

namespace covey::report {

// Valid UTF-8. A stray byte, or a control character other than a tab or a line end, becomes \xe9.
std::string readable(std::string_view text);

// For an element or a quoted attribute.
std::string html_text(std::string_view text);

// One cell. A leading apostrophe keeps a spreadsheet from running a name such as =1+1.
std::string csv_text(std::string_view text);

}  // namespace covey::report
