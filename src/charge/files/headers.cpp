#include "charge/files/headers.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.h"

namespace covey::charging {
namespace {

bool is_small(char c) { return c >= 'a' && c <= 'z'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

// With each unit spelt one way, and each currency's sign a word of its own.
std::string spelt_alike(std::string_view written) {
  std::string text(written);
  for (const auto* hour : {"W\u00B7h", "W h", "W-h", "W.h"}) boost::replace_all(text, hour, "Wh");
  for (const auto* hour : {"watt-hour", "watt hour", "watthour", "wattstunde"}) {
    boost::ireplace_all(text, std::string("kilo") + hour, " kWh ");
    boost::ireplace_all(text, std::string("mega") + hour, " MWh ");
  }
  for (const auto* cent : {"¢", "ct€", "c€", "cEUR", "EURc", "GBp", "GBX"})
    boost::replace_all(text, cent, " cent ");
  for (const auto* sign : {"€", "£", "$"}) boost::replace_all(text, sign, " currency ");
  return text;
}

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

bool Words::before(std::string_view list, std::string_view next) const {
  auto at = std::ranges::find(words_, next);
  if (at == words_.end()) return false;
  if (at != words_.begin() && at[-1] == "per") --at;
  return at != words_.begin() && Words(at[-1]).any_of(list);
}

bool names_hundredths(std::string_view text) {
  const Words words(spelt_alike(text));
  // A letter or two may also name a zone or a tariff, unless the unit follows.
  return words.before("c ct cts p gr rp", "kwh") ||
         words.any_of("cent cents eurocent eurocents centime centimes centai senti snt pence") ||
         words.any_of("ore øre öre Øre Öre") ||
         words.any_of("\xF8re \xF6re");  // As Windows-1252 has them.
}

Side side_of(std::string_view header) {
  const Words words(header);
  const bool start =
      words.any_of("from begin beginning hb von fra arrival in connect connection") ||
      words.any_of("anfang beginn début debut inicio inizio desde") || words.contains("start");
  const bool end =
      words.any_of("end ending ended to until till he bis til ende stop departure out") ||
      words.any_of("disconnect") || words.contains("endtime") || words.contains("enddate") ||
      words.contains("hourend") || words.contains("intervalend") || words.contains("periodend") ||
      words.any_of("einde eindtijd endzeit slut slutt fine hasta") ||
      (words.any_of("fin") && words.any_of("de date heure fecha hora"));
  if (start && end && words.any_of("in")) return Side::kEnd;  // "End in UTC"
  if (start == end) return Side::kNeither;
  return start ? Side::kStart : Side::kEnd;
}

Unit usual_unit(Quantity quantity) {
  if (quantity == Quantity::kPrice) return {"per MWh"};
  return {quantity == Quantity::kEnergy ? "kWh" : "kW"};
}

std::optional<Unit> unit_in(std::string_view text, Quantity quantity) {
  const Words words(spelt_alike(text));
  const std::string hours = quantity == Quantity::kPower ? "" : "h";
  std::optional<Unit> unit;
  if (words.any_of("w" + hours)) unit = {"W" + hours, 1e-3};
  if (words.any_of("mw" + hours) || words.contains("mwh")) unit = {"MW" + hours, 1e3};
  if (words.any_of("kw" + hours) || words.contains("kwh")) unit = {"kW" + hours, 1};
  if (quantity == Quantity::kPower && words.contains("wh")) return std::nullopt;
  if (!unit || quantity != Quantity::kPrice) return unit;
  const bool cents = names_hundredths(text);
  return Unit{(cents ? "hundredths per " : "per ") + unit->name, (cents ? 10 : 1000) / unit->scale};
}

}  // namespace covey::charging
