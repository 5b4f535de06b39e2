#pragma once

#include <string>
#include <string_view>

#include "page/content.h"

namespace covey::report {

// To three digits. A risk is never printed below its value.
std::string rounded_up(double value);
std::string risk(double epsilon);  // The same, or "no promise" for 1.

// A whole number in groups of three, such as 618,913.
std::string grouped(double count);
std::string counted(double count, std::string_view noun);  // "1 agent", "2 agents"

// Such as 0.01235 or 1,235, with no digit of the whole part lost. A gap is "none".
std::string figure_of(double value, int digits = 4);
std::string percent(double share);  // "12.3%"

// Adds a sentence, if there is one, after a space.
void append(std::string& text, std::string_view sentence);

}  // namespace covey::report
