// Takes an earlier plan's promises and deliveries into the next.
#include <algorithm>
#include <cmath>
#include <map>

#include "charging/checks.h"
#include "charging/clock.h"
#include "charging/dispatch.h"
#include "charging/site_clock.h"
#include "charging/words.h"
#include "core/fail.h"
#include "io/text_file.h"

namespace covey::charging {
namespace {

// Without an arrival, a car this long after its first plan is taken to be on another stay.
constexpr Time kSameStay = 16 * kHour;

using report::Json;

class PlanFile {
 public:
  PlanFile(std::string source, const Clock& clock) : source_(std::move(source)), clock_(clock) {}

  PlanSummary read(const Json& json) const {
    PlanSummary plan;
    plan.clock = clock_;
    plan.start = time(json.at("start"));
    plan.options.power_kw = json.at("power_kw");
    for (const Json& entry : json.at("cars")) {
      CarPlan& car = plan.cars.emplace_back(static_cast<int>(plan.drivers.size()));
      plan.drivers.push_back(entry.at("user"));
      if (!entry.at("arrival").is_null()) car.arrival = time(entry.at("arrival"));
      car.energy_kwh = entry.at("energy_kwh");
      car.delivered_kwh = entry.at("delivered_kwh");
      car.promise = promise(entry);
      const std::string on = entry.at("on");
      for (int t = 0; t < std::ssize(on); ++t) {
        if (on[t] == '1') car.slots.push_back(t);
      }
    }
    return plan;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    fail(source_, "cannot be read as an earlier plan ({}). Give the summary.json that covey wrote.",
         fault);
  }

 private:
  Time time(const std::string& text) const {
    const std::optional<io::Stamp> stamp = io::parse_time(text);
    if (!stamp) refuse(quote(text) + " is no time");
    return instant_of(*stamp, clock_);
  }

  Promise promise(const Json& car) const {
    const std::string verdict = car.at("verdict");
    const auto* const found = std::ranges::find(kVerdictNames, verdict);
    if (found == kVerdictNames.end()) refuse(quote(verdict) + " is no verdict");
    Promise promise{static_cast<Verdict>(found - kVerdictNames.begin()),
                    time(car.at("first_plan")),
                    std::nullopt,
                    car.at("epsilon"),
                    car.at("beta"),
                    car.at("stays"),
                    car.at("left_early"),
                    std::nullopt,
                    car.at("like")};
    if (!car.at("deadline").is_null()) promise.deadline = time(car.at("deadline"));
    if (!car.at("stays_needed").is_null()) promise.stays_needed = car["stays_needed"].get<double>();
    return promise;
  }

  std::string source_;
  const Clock& clock_;
};

}  // namespace

std::optional<PlanSummary> read_plan(const std::filesystem::path& file, const Clock& clock) {
  const PlanFile reader(file.string(), clock);
  try {
    const Json json = Json::parse(io::read_text(file));
    if (!json.contains("cars")) return std::nullopt;
    return reader.read(json);
  } catch (const Json::exception& error) {
    reader.refuse(error.what());
  }
}

std::size_t carry_over(const PlanSummary& earlier, Problem& problem, const Options& options) {
  check(options);
  const Time start = plan_start(problem, options);
  if (earlier.start > start) {
    fail("", "the earlier plan starts at {}, after this one at {}. Give --now.",
         problem.clock.text(earlier.start), problem.clock.text(start));
  }
  std::map<std::pair<std::string_view, std::optional<Time>>, const CarPlan*> known;
  for (const CarPlan& car : earlier.cars)
    known[{earlier.drivers.at(car.driver), car.arrival}] = &car;

  std::size_t found = 0;
  for (Car& car : problem.cars) {
    if (car.driver < 0 || car.driver >= std::ssize(problem.drivers)) continue;  // For plan().
    const auto match = known.find({problem.drivers[car.driver], car.arrival});
    if (match == known.end()) continue;
    const CarPlan& before = *match->second;
    if (!car.arrival && start - before.promise.made >= kSameStay) continue;
    // What is left to deliver, written as the need, would have the delivery taken off it twice.
    if (!car.delivered_kwh && std::abs(car.energy_kwh - before.energy_kwh) > 1e-6) {
      fail("",
           "{} needed {} kWh in the earlier plan and needs {} now. Give the need of the whole stay "
           "as energy_kwh, and add a column delivered_kwh with what the car has had.",
           quote(problem.drivers[car.driver]), before.energy_kwh, car.energy_kwh);
    }
    const double planned = before.energy_kwh - before.delivered_kwh;
    double delivered = before.delivered_kwh;
    for (std::size_t k = 0; k < before.slots.size(); ++k) {
      if (earlier.start + before.slots[k] * kSlot < start)
        delivered += drawn_kwh(planned, k, earlier.options);
    }
    car.promise = before.promise;
    car.reserved_kwh = before.energy_kwh - delivered;
    car.delivered_kwh = car.delivered_kwh.value_or(delivered);
    ++found;
  }
  return found;
}

}  // namespace covey::charging
