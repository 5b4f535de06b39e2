#include "charge/files/headers.h"

#include <algorithm>

#include "base/text.h"

namespace covey::charging {
namespace {

bool is_small(char c) { return c >= 'a' && c <= 'z'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

}  // namespace

Words::Words(std::string_view text) : words_(1) {
  for (std::size_t k = 0; k < text.size(); ++k) {
    const char c = text[k];
    const bool letter = is_small(c) || is_capital(c) || (c & 0x80) != 0;
    const bool kilowatt = c == 'W' && words_.back() == "k";
    const bool hump = k > 0 && is_capital(c) && is_small(text[k - 1]) && !kilowatt;
    // In "EnergykWh" the k belongs to what follows.
    const bool unit = text.substr(k).starts_with("kW");
    if ((!letter || hump || unit) && !words_.back().empty()) words_.emplace_back();
    if (letter) words_.back() += lower_case(c);
  }
}

bool Words::any_of(std::string_view list) const {
  const std::string padded = ' ' + std::string(list) + ' ';
  return std::ranges::any_of(words_, [&](const std::string& word) {
    return padded.find(' ' + word + ' ') != std::string::npos;
  });
}

bool Words::contains(std::string_view part) const {
  return std::ranges::any_of(
      words_, [&](const std::string& word) { return word.find(part) != std::string::npos; });
}

Side side_of(std::string_view header) {
  const Words words(header);
  const bool start =
      words.any_of("from begin beginning hb von fra arrival in connect connection") ||
      words.contains("start");
  const bool end =
      words.any_of("end ending ended to until till he bis til ende stop departure out") ||
      words.any_of("disconnect") || words.contains("endtime") || words.contains("enddate") ||
      words.contains("hourend");
  if (start && end && words.any_of("in")) return Side::kEnd;  // "End in UTC"
  if (start == end) return Side::kNeither;
  return start ? Side::kStart : Side::kEnd;
}

Unit usual_unit(Quantity quantity) {
  if (quantity == Quantity::kPrice) return {"per MWh"};
  return {quantity == Quantity::kEnergy ? "kWh" : "kW"};
}

std::optional<Unit> unit_in(std::string_view text, Quantity quantity) {
  const Words words(text);
  const std::string hours = quantity == Quantity::kPower ? "" : "h";
  std::optional<Unit> unit;
  if (words.any_of("w" + hours)) unit = {"W" + hours, 1e-3};
  if (words.any_of("mw" + hours) || words.contains("mwh")) unit = {"MW" + hours, 1e3};
  if (words.any_of("kw" + hours) || words.contains("kwh")) unit = {"kW" + hours, 1};
  if (quantity == Quantity::kPower && words.contains("wh")) return std::nullopt;
  if (!unit || quantity != Quantity::kPrice) return unit;
  const bool cents = words.any_of("c ct cts cent cents snt p pence rp ore øre öre Øre Öre ¢") ||
                     words.any_of("\xF8re \xF6re");  // As Windows-1252 has them.
  return Unit{(cents ? "hundredths per " : "per ") + unit->name, (cents ? 10 : 1000) / unit->scale};
}

}  // namespace covey::charging
