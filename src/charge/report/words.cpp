#include "charge/report/words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "charge/clock.h"
#include "page/words.h"

namespace covey::charging {
namespace {

constexpr std::size_t kMostSkipped = 5;

// 1 − risk, with the digits that show it short of 100%.
std::string sureness(double risk) {
  return risk < 1e-11 ? fmt::format("1 - {}", risk) : fmt::format("{:.13g}%", 100 - 100 * risk);
}

}  // namespace

std::string_view name(Verdict verdict) { return kVerdictNames.at(static_cast<int>(verdict)); }

std::string_view label(const Promise& promise) {
  return promise.certified() ? "certified" : "uncertified";
}

std::string certificate_text(double epsilon, double beta) {
  return fmt::format("ready on at least {} of stays like this one, with {} confidence",
                     sureness(epsilon), sureness(beta));
}

std::string money(double amount) {
  return std::abs(amount) < 1 || std::abs(amount) >= 1000 ? report::figure_of(amount, 3)
                                                          : fmt::format("{:.2f}", amount);
}

std::string time_text(const Clock& clock, std::optional<Time> time) {
  return time ? clock.text(*time) : "";
}

std::string on_text(const CarPlan& car) {
  std::string text(car.slots.empty() ? 0 : car.slots.back() + 1, '0');
  for (const int t : car.slots) text.at(t) = '1';
  return text;
}

std::string uncertified_text(const std::array<std::size_t, 4>& verdicts) {
  std::vector<std::string> parts;
  for (std::size_t k = 1; k < verdicts.size(); ++k) {
    if (verdicts[k] > 0)
      parts.push_back(fmt::format("{} with {}", report::grouped(verdicts[k]), kVerdictWords[k]));
  }
  if (parts.empty()) return "";
  return fmt::format("Uncertified, and so charging at once: {}.", fmt::join(parts, "; "));
}

void describe(const Summary& summary, report::ReportContent& content) {
  std::vector<std::string>& notes = content.notes;
  for (const std::string& reading : summary.readings) notes.push_back("Read " + reading);
  notes.push_back(summary.rule);
  notes.emplace_back("The certificates assume:");
  for (const std::string& assumption : summary.assumptions) notes.push_back("  - " + assumption);
  std::vector<std::string> warnings = summary.warnings;
  if (summary.unpriced_kwh > 0) {
    warnings.push_back(fmt::format(
        "{} kWh are drawn after the last price, and costed at the highest of the last day.",
        report::figure_of(summary.unpriced_kwh)));
  }
  for (const std::string& warning : warnings) {
    notes.push_back("Warning: " + warning);
    content.lead.push_back(notes.back());
  }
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
  json["power_kw"] = options.power_kw;
  json["limit_kw"] = options.limit_kw < kInfinity ? Json(options.limit_kw) : Json();
  json["at"] = options.at ? Json(hour_text(60 * Time{*options.at})) : Json();
  json["certificate"] = {{"epsilon", options.epsilon},
                         {"beta", options.beta},
                         {"promise", certificate_text(options.epsilon, options.beta)},
                         {"rule", summary.rule},
                         {"assumptions", summary.assumptions}};
  json["warnings"] = summary.warnings;
  json["readings"] = summary.readings;
  json["seconds"] = summary.seconds;
  json["skipped"] = summary.skipped.size();
  Json& rows = json["skipped_rows"] = Json::array();
  for (const auto& [place, reason] : summary.skipped)
    rows.push_back({{"place", place}, {"reason", reason}});
}

void add_limit(const Options& options, report::Plot& plot) {
  if (options.limit_kw == kInfinity) return;
  plot.series.push_back({"limit", std::vector(plot.at.size(), options.limit_kw),
                         report::Series::Mark::kLine, report::Colour::kBlack, true});
}

}  // namespace covey::charging
