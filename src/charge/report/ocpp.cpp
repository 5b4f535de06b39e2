#include "charge/report/ocpp.h"

#include <charconv>
#include <cmath>

#include "formats/times.h"
#include "page/escape.h"
#include "page/json.h"

namespace covey::charging {
namespace {

using report::Json;

constexpr std::size_t kLongestTransactionId = 36;  // In 2.0.1.

// With no duration, so that the last period holds until another profile replaces this one.
Json schedule_of(const CarPlan& car, const std::string& start) {
  Json periods = Json::array();
  for (std::size_t t = 0; t < car.allowed_kw.size(); ++t) {
    const auto watts = static_cast<std::int64_t>(std::floor(1000 * car.allowed_kw[t] + 1e-3));
    if (t > 0 && periods.back()["limit"] == watts) continue;
    periods.push_back({{"startPeriod", t * kSlot}, {"limit", watts}});
    if (car.charger.phase > 0) periods.back()["numberPhases"] = 1;
  }
  return {{"startSchedule", start},
          {"chargingRateUnit", "W"},
          {"chargingSchedulePeriod", std::move(periods)}};
}

// Its id is the connector's, so that each plan's profile replaces the last. Without a transaction's
// id, it is the connector's default.
Json request_of(const CarPlan& car, const std::string& start, Ocpp version) {
  const bool first = version == Ocpp::kVersion16;
  const std::string& id = car.transaction;
  Json transaction;
  if (!first && !id.empty() && id.size() <= kLongestTransactionId) transaction = id;
  if (int number = 0; first && !id.empty()) {
    const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
    if (error == std::errc() && end == id.data() + id.size()) transaction = number;
  }
  const int connector = car.charger.connector;
  Json profile{{first ? "chargingProfileId" : "id", connector},
               {"stackLevel", 0},
               {"chargingProfilePurpose", transaction.is_null() ? "TxDefaultProfile" : "TxProfile"},
               {"chargingProfileKind", "Absolute"}};
  if (!transaction.is_null()) profile["transactionId"] = transaction;
  Json schedule = schedule_of(car, start);
  if (first) {
    profile["chargingSchedule"] = std::move(schedule);
    return {{"connectorId", connector}, {"csChargingProfiles", std::move(profile)}};
  }
  schedule["id"] = connector;
  profile["chargingSchedule"].push_back(std::move(schedule));
  return {{"evseId", connector}, {"chargingProfile", std::move(profile)}};
}

}  // namespace

std::string ocpp_profiles(const PlanSummary& summary, Ocpp version) {
  const std::string start = io::to_text({summary.start}) + ":00Z";
  std::string text = "[";
  for (const CarPlan& car : summary.cars) {
    const Json entry{{"user", report::readable(summary.drivers.at(car.driver))},
                     {"charger", report::readable(car.charger.name)},
                     {"request", request_of(car, start, version)}};
    text += text.size() > 1 ? ",\n" : "\n";
    text += entry.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return text + "\n]\n";
}

}  // namespace covey::charging
