#include "charge/report/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charge/checks.h"
#include "charge/clock.h"
#include "page/words.h"

namespace covey::charging {
namespace {

constexpr std::size_t kMostSkipped = 5;

constexpr std::size_t kMostWarnings = 8;

}  // namespace

std::string_view name(Standing standing) { return kStandingNames.at(static_cast<int>(standing)); }

std::string promise_text(const Summary& summary) {
  return fmt::format(
      "at most one stay in {:.3g}, plus one, ends with less than {} would have given",
      1 / summary.options.epsilon,
      summary.limited ? "first come, first served" : "charging at once");
}

std::string money(double amount) {
  return std::abs(amount) < 1 || std::abs(amount) >= 1000 ? report::figure_of(amount, 3)
                                                          : fmt::format("{:.2f}", amount);
}

std::string time_text(const Clock& clock, std::optional<Time> time) {
  return time ? clock.text(*time) : "";
}

report::Json time_json(const Clock& clock, std::optional<Time> time) {
  return time ? report::Json(clock.text(*time)) : report::Json();
}

void describe(const Summary& summary, Medium medium, report::ReportContent& content) {
  std::vector<std::string>& notes = content.notes;
  std::vector<std::string> warnings = summary.warnings;
  if (warnings.size() > kMostWarnings) {
    warnings[kMostWarnings] = fmt::format("--json lists {} more.", warnings.size() - kMostWarnings);
    warnings.resize(kMostWarnings + 1);
  }
  for (const std::string& warning : warnings) {
    notes.push_back("Warning: " + warning);
    content.lead.push_back(notes.back());
  }
  if (summary.unpriced_kwh > 0 && medium == Medium::kPage) {
    notes.push_back(fmt::format("{} kWh have no price yet, and are costed by the nearest day's.",
                                report::figure_of(summary.unpriced_kwh)));
  }
  for (const std::string& reading : summary.readings) notes.push_back("Read " + reading);
  if (summary.skipped.empty()) return;
  const std::size_t count = summary.skipped.size();
  notes.push_back(
      fmt::format("Skipped {}{}:", report::counted(count, "row"),
                  count > kMostSkipped ? ", all listed by --out and --json. The first" : ""));
  for (const auto& [place, reason] :
       std::span(summary.skipped).first(std::min(count, kMostSkipped)))
    notes.push_back(fmt::format("  - {}: {}.", place, reason));
}

void describe(const Summary& summary, report::Json& json) {
  using report::Json;
  const Options& options = summary.options;
  json["unpriced_kwh"] = summary.unpriced_kwh;
  json["power_kw"] = options.power_kw.value_or(kUsualPowerKw);
  json["limit_kw"] = options.limit_kw < kInfinity ? Json(options.limit_kw) : Json();
  json["floor_kwh"] = options.floor_kwh;
  json["demand_charge"] = report::or_null(options.demand_charge);
  json["at"] = options.at ? Json(hour_text(60 * Time{*options.at})) : Json();
  json["certificate"] = {{"epsilon", options.epsilon}, {"promise", promise_text(summary)}};
  json["warnings"] = summary.warnings;
  json["readings"] = summary.readings;
  json["seconds"] = summary.seconds;
  json["skipped"] = summary.skipped.size();
  Json& rows = json["skipped_rows"] = Json::array();
  for (const auto& [place, reason] : summary.skipped)
    rows.push_back({{"place", place}, {"reason", reason}});
}

void add_level(const std::string& name, double kw, report::Colour colour, report::Plot& plot) {
  if (kw == kInfinity) return;
  plot.series.push_back(
      {.name = name, .values = std::vector(plot.at.size(), kw), .colour = colour, .dashed = true});
}

}  // namespace covey::charging
