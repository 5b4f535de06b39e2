#include "charge/checks.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/option.h"
#include "charge/accounts/rule.h"
#include "charge/clock.h"

namespace covey::charging {
namespace {

constexpr int kLongestStay = 90;       // Days.
constexpr int kLongestCharge = 7;      // Days.
constexpr double kLargeBattery = 200;  // kWh.

bool is_time(Time time) { return time >= -kDay && time <= kLastTime + kDay; }

std::optional<std::string> stay_fault(const Stay& stay, const Options& options) {
  if (!is_time(stay.arrival) || !is_time(stay.departure)) return "a time is not from 1970 to 2099";
  if (stay.departure <= stay.arrival) return "the departure is not after the arrival";
  if (stay.departure - stay.arrival > kLongestStay * kDay)
    return fmt::format("the stay is longer than {} days", kLongestStay);
  if (auto fault = energy_fault(stay.energy_kwh, options)) return fault;
  // A stay that was cut short may need more than it could take, and must not be lost as evidence.
  const double hours = static_cast<double>(stay.departure - stay.arrival) / kHour;
  if (stay.energy_kwh <= std::max(kLargeBattery, options.power_kw * (hours + 24)))
    return std::nullopt;
  return fmt::format("{} kWh would take over a day longer than the stay at {} kW", stay.energy_kwh,
                     options.power_kw);
}

}  // namespace

void check(const Options& options) {
  require(options.power_kw >= 0.01 && options.power_kw <= 1e5, "power", options.power_kw,
          "kilowatts from 0.01 to 100000");
  require(options.limit_kw >= options.power_kw, "limit", options.limit_kw,
          fmt::format("at least the {} kW of one charger, or lower its power", options.power_kw));
  require(options.epsilon >= 1e-9 && options.epsilon < 1, "epsilon", options.epsilon,
          "a risk from 1e-9 to below 1");
  require(options.beta >= 1e-100 && options.beta < 1, "beta", options.beta,
          "a number from 1e-100 to below 1");
  require(options.threads >= 0, "threads", options.threads, "0 for all, or more");
  const int at = options.at.value_or(0);
  require(at >= 0 && 60 * Time{at} < kDay && at % 15 == 0, "at", fmt::format("minute {}", at),
          "a quarter hour of the day");
  if (options.at && options.on_arrival)
    fail("", "plans cannot be both daily and on arrival. Give --at or --on-arrival.");
}

void check(const Problem& problem) {
  if (problem.prices.empty()) fail("", "there are no prices. Give at least one.");
  for (std::size_t k = 0; k < problem.prices.size(); ++k) {
    const auto [from, per_mwh] = problem.prices[k];
    if (!is_time(from) || !(std::abs(per_mwh) < 1e15) ||
        (k > 0 && from <= problem.prices[k - 1].from)) {
      fail(fmt::format("price {}", k), "give finite prices, in time order from 1970 to 2099.");
    }
  }
  const std::vector<Clock::Change>& changes = problem.clock.changes;
  for (std::size_t k = 0; k < changes.size(); ++k) {
    const auto [from, ahead] = changes[k];
    if (!is_time(from) || ahead % kSlot != 0 || std::abs(Time{ahead}) >= kDay ||
        (k > 0 && from <= changes[k - 1].from)) {
      fail(fmt::format("clock change {}", k),
           "give changes in time order, each whole quarter hours and less than a day from UTC.");
    }
  }
}

std::optional<std::string> energy_fault(double kwh, const Options& options) {
  if (!(kwh >= 0)) return fmt::format("the energy is {} kWh", kwh);
  if (kwh <= options.power_kw * 24 * kLongestCharge) return std::nullopt;
  return fmt::format("{} kWh would take more than {} days at {} kW", kwh, kLongestCharge,
                     options.power_kw);
}

History screen(const std::vector<Stay>& stays, std::size_t drivers, const Options& options) {
  History history{std::vector<std::vector<Stay>>(drivers), {}};
  std::vector<std::vector<std::size_t>> positions(drivers);
  for (std::size_t k = 0; k < stays.size(); ++k) {
    if (stays[k].driver < 0 || std::cmp_greater_equal(stays[k].driver, drivers))
      fail(fmt::format("stay {}", k), "there is no driver {}. Add one.", stays[k].driver);
    if (auto fault = stay_fault(stays[k], options)) {
      history.faults.emplace_back(k, std::move(*fault));
    } else {
      positions[stays[k].driver].push_back(k);
    }
  }
  for (std::size_t driver = 0; driver < drivers; ++driver) {
    std::vector<std::pair<Stay, std::size_t>> own;
    for (const std::size_t k : positions[driver]) own.emplace_back(stays[k], k);
    std::ranges::sort(own, {}, [](const auto& entry) {
      const auto& [stay, k] = entry;
      return std::tuple(stay.arrival, stay.departure, -stay.energy_kwh, k);
    });
    std::vector<Stay>& kept = history.by_driver[driver];
    kept.reserve(own.size());
    for (const auto& [stay, k] : own) {
      // Counted twice, one stay would pass for two pieces of evidence.
      if (!kept.empty() && kept.back().arrival == stay.arrival &&
          kept.back().departure == stay.departure) {
        history.faults.emplace_back(k, "it repeats another stay");
      } else {
        kept.push_back(stay);
      }
    }
  }
  std::ranges::sort(history.faults);
  return history;
}

std::vector<std::vector<Stay>> open_summary(const Problem& problem, const Options& options,
                                            Summary& summary) {
  check(options);
  check(problem);
  summary.options = options;
  summary.options.interrupt = nullptr;
  summary.options.on_progress = nullptr;
  summary.clock = problem.clock;
  summary.drivers = problem.drivers;
  summary.assumptions = {
      "Each driver's stays, past and present, are independent draws from unchanging habits.",
      "A car's need is known when it is planned, and it takes the charger's full power.",
      "The history holds what each stay needed, or 0 if it left short of a need that is not known.",
      "When plans are made does not depend on what the cars need or when they will leave.",
      "Epsilon and beta are for each stay, and not for the fleet or a season."};
  if (options.limit_kw < kInfinity)
    summary.assumptions.emplace_back(
        "Whether the limit has room for a car says nothing about when it leaves.");
  summary.warnings = problem.warnings;
  summary.readings = problem.readings;
  summary.skipped = problem.skipped;
  History history = screen(problem.history, problem.drivers.size(), options);
  for (auto& [k, fault] : history.faults)
    summary.skipped.push_back({fmt::format("stay {}", k), std::move(fault)});
  return std::move(history.by_driver);
}

}  // namespace covey::charging
