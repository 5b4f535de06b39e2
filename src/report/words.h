#pragma once

#include <string>
#include <string_view>

#include "covey/certificate.h"
#include "report/digest.h"

namespace covey::report {

// To three digits. A risk is never printed below its value.
std::string rounded_up(double value);

// A whole number in groups of three, such as 618,913.
std::string grouped(double count);
std::string counted(double count, std::string_view noun);  // "1 agent", "2 agents"

// To about four digits, such as 0.01235, 12.35 or 1,234,568. A gap is "none".
std::string figure_of(double value);
std::string percent(double share);  // "12.3%"

// Adds a sentence, if there is one, after a space.
void append(std::string& text, std::string_view sentence);

// Adds the promise, its basis, what is missing, the warnings and the assumptions to the notes.
void describe(const Certificate& certificate, Digest& digest,
              std::string_view failure = "this plan fails");

// The bound that every agent was certified by, or "several".
std::string common_bound(const Certificate& certificate);

}  // namespace covey::report
