#pragma once

#include <string>
#include <string_view>

#include "covey/certificate.h"
#include "report/digest.h"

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

double missing(const AgentCertificate& agent);  // Samples, for the fleet to reach its target.

// All the agents in their order, if they are at most `most`; else that many, the riskiest first.
std::vector<const AgentCertificate*> riskiest(const Certificate& certificate, std::size_t most);
Rows agent_table(const Certificate& certificate, std::size_t most);

// Adds the promise, its basis, what is missing, the warnings and the assumptions to the notes.
void describe(const Certificate& certificate, Digest& digest,
              std::string_view failure = "this plan fails");

// The bound that every agent was certified by, or "several".
std::string common_bound(const Certificate& certificate);

}  // namespace covey::report
