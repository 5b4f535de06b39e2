// What the reports of a plan and of a backtest share.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "covey/charging.h"
#include "page/content.h"
#include "page/json.h"

namespace covey::charging {

// In the order of the enumeration: as programs read them, and as people do.
inline constexpr std::array<std::string_view, 4> kVerdictNames{"certified", "short_history",
                                                               "early_deadline", "limit"};
inline constexpr std::array<std::string_view, 4> kVerdictWords{
    "certified", "too little history", "too early a deadline", "no room under the limit"};

std::string_view name(Verdict verdict);
std::string_view label(const Promise& promise);  // "certified" or "uncertified"

// "ready on at least 90% of stays like this one, with 95% confidence"
std::string certificate_text(double epsilon, double beta);

std::string money(double amount);
std::string time_text(const Clock& clock, std::optional<Time> time);  // Empty if absent.
std::string on_text(const CarPlan& car);                              // A 0 or 1 for each slot.

// "3 with too little history and 1 with ...", from the number of each verdict. Empty if none.
std::string uncertified_text(const std::array<std::size_t, 4>& verdicts);

// Adds the rule, the assumptions, the warnings and the skipped rows.
void describe(const Summary& summary, report::ReportContent& content);
void describe(const Summary& summary, report::Json& json);

// A level line at the limit, if there is one.
void add_limit(const Options& options, report::Plot& plot);

}  // namespace covey::charging
