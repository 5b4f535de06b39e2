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

inline constexpr auto kAccountsFile = "accounts.json";

// In the order of the enumeration.
inline constexpr std::array<std::string_view, 3> kStandingNames{"protected", "flexible", "due"};
std::string_view name(Standing standing);

std::string promise_text(const Summary& summary);

std::string money(double amount);
std::string time_text(const Clock& clock, std::optional<Time> time);  // Empty if absent.
report::Json time_json(const Clock& clock, std::optional<Time> time);

// Adds the warnings and the skipped rows; for a page, also how the files were read.
enum class Medium { kTerminal, kPage };
void describe(const Summary& summary, Medium medium, report::ReportContent& content);
void describe(const Summary& summary, report::Json& json);

// A level line, if the value is finite.
void add_level(const std::string& name, double kw, report::Colour colour, report::Plot& plot);

}  // namespace covey::charging
