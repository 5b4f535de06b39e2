// Certificates, and the results of `certify` and `samples`, in words and as JSON.
#pragma once

#include "covey/certify.h"
#include "page/json.h"
#include "page/words.h"

namespace covey::report {

ReportContent content(const CertifySummary& summary);
ReportContent content(const SamplesSummary& summary);
Json describe(const Certificate& certificate);

// The names that users see and type.
std::string_view name(CertifyStatus status);
std::string_view name(Bound bound);
std::string_view name(Datasets datasets);

double missing(const AgentCertificate& agent);  // Samples, for the fleet to reach its target.

// All the agents in their order, if they are at most `most`; else that many, the riskiest first.
std::vector<const AgentCertificate*> riskiest(const Certificate& certificate, std::size_t most);
Rows agent_table(const Certificate& certificate, std::size_t most);

// Adds the promises, what is missing, the precautions and the warnings to the notes.
void describe(const Certificate& certificate, ReportContent& content,
              std::string_view failure = "this plan fails");

// Says that its precautions may be why there is no plan, if it takes any.
void describe_without_plan(const Certificate& certificate, ReportContent& content);
void add_understood(const std::vector<std::string>& understood, ReportContent& content);

Rows level_table(const Certificate& certificate, Sense sense);

// The bound that every agent was certified by, or "several".
std::string common_bound(const Certificate& certificate);

}  // namespace covey::report
