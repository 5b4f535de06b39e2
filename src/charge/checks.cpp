#include "charge/checks.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/option.h"
#include "charge/clock.h"

namespace covey::charging {
namespace {

constexpr int kLongestStay = 90;       // Days.
constexpr int kLongestCharge = 7;      // Days.
constexpr double kLargeBattery = 200;  // kWh.

bool is_time(Time time) { return time >= -kDay && time <= kLastTime + kDay; }

std::optional<std::string> stay_fault(const Stay& stay, double most_kw) {
  if (!is_time(stay.arrival) || !is_time(stay.departure)) return "a time is not from 1970 to 2099";
  if (stay.departure <= stay.arrival) return "the departure is not after the arrival";
  if (stay.departure - stay.arrival > kLongestStay * kDay)
    return fmt::format("the stay is longer than {} days", kLongestStay);
  const double kw = stay.power_kw.value_or(most_kw);
  if (auto fault = power_fault(kw)) return fault;
  if (auto fault = energy_fault(stay.energy_kwh, kw)) return fault;
  // A stay that was cut short may need more than it could take, and must not be lost as evidence.
  const double hours = static_cast<double>(stay.departure - stay.arrival) / kHour;
  if (stay.energy_kwh <= std::max(kLargeBattery, kw * (hours + 24))) return std::nullopt;
  return fmt::format("{} kWh would take over a day longer than the stay at {} kW", stay.energy_kwh,
                     kw);
}

template <class Point>
void check_series(const std::vector<Point>& points, std::string_view name) {
  for (std::size_t k = 0; k < points.size(); ++k) {
    const auto [from, value] = points[k];
    if (!is_time(from) || !(std::abs(value) < 1e15) || (k > 0 && from <= points[k - 1].from)) {
      fail(fmt::format("{} {}", name, k), "give finite values, in time order from 1970 to 2099.");
    }
  }
}

void check(const Charger& charger, const Site& site, const Options& options) {
  const std::string place = charger.name.empty() ? "the site" : "charger " + quote(charger.name);
  const double rating = charger.power_kw.value_or(options.power_kw.value_or(kUsualPowerKw));
  if (const auto fault = power_fault(rating)) fail(place, "{}. Give it in kW.", *fault);
  const double least = charger.min_power_kw.value_or(rating);
  if (!(least >= 0 && least <= rating))
    fail(place, "min_power is {}. Choose from 0 to the charger's {} kW.", least, rating);
  if (charger.circuit < -1 || charger.circuit >= std::ssize(site.circuits) || charger.phase < 0 ||
      charger.phase > 3)
    fail(place, "there is no such circuit or phase. Give a listed circuit, and a phase to 3.");
}

void check(const Site& site, const Options& options) {
  check_series(site.limits, "limit");
  check_series(site.load, "load");
  check_series(site.solar, "solar");
  if (!(site.limit_kw > 0 && site.phase_limit_kw > 0 && std::isfinite(site.export_per_mwh)))
    fail("the site", "give limits above 0, and a finite export price.");
  for (int c = 0; c < std::ssize(site.circuits); ++c) {
    const auto& [name, limit_kw, phase_limit_kw, within] = site.circuits[c];
    if (!(limit_kw > 0 && phase_limit_kw > 0) || within < -1 || within >= c)
      fail("circuit " + quote(name), "give limits above 0, and list it after its feeder.");
  }
  check(site.usual, site, options);
  for (const Charger& charger : site.chargers) check(charger, site, options);
  const double least = site.usual.min_power_kw.value_or(options.power_kw.value_or(kUsualPowerKw));
  require(options.limit_kw >= least || !site.chargers.empty(), "limit", options.limit_kw,
          fmt::format("at least the {} kW of one charger, or lower its power", least));
}

void check(const Clock& clock) {
  for (std::size_t k = 0; k < clock.changes.size(); ++k) {
    const auto [from, ahead] = clock.changes[k];
    if (!is_time(from) || ahead % kSlot != 0 || std::abs(Time{ahead}) >= kDay ||
        (k > 0 && from <= clock.changes[k - 1].from)) {
      fail(fmt::format("clock change {}", k),
           "give changes in time order, each whole quarter hours and less than a day from UTC.");
    }
  }
}

}  // namespace

void check(const Options& options) {
  const double power = options.power_kw.value_or(kUsualPowerKw);
  require(!power_fault(power), "power", power, "kilowatts from 0.01 to 100000");
  require(options.limit_kw > 0, "limit", options.limit_kw, "kilowatts above 0");
  require(options.epsilon >= 1e-9 && options.epsilon < 1, "epsilon", options.epsilon,
          "a risk from 1e-9 to below 1");
  require(options.floor_kwh >= 0, "floor", options.floor_kwh, "0 kWh or more");
  const double charge = options.demand_charge.value_or(0);
  require(charge >= 0 && charge < 1e15, "demand_charge", charge, "a price of 0 or more");
  require(options.threads >= 0, "threads", options.threads, "0 for all, or more");
  const int at = options.at.value_or(0);
  require(at >= 0 && 60 * Time{at} < kDay && at % 15 == 0, "at", fmt::format("minute {}", at),
          "a quarter hour of the day");
}

Options settled(const Options& options, const Site& site) {
  Options result = options;
  if (!result.power_kw) result.power_kw = site.usual.power_kw;
  if (!result.demand_charge) result.demand_charge = site.demand_charge;
  result.limit_kw = std::min(options.limit_kw, site.limit_kw);
  result.interrupt = nullptr;
  result.on_progress = nullptr;
  return result;
}

std::optional<std::string> power_fault(double kw) {
  constexpr double kLeastKw = 0.01;  // From less than a bicycle draws to more than a ferry does.
  constexpr double kMostKw = 1e5;
  if (kw >= kLeastKw && kw <= kMostKw) return std::nullopt;
  return fmt::format("the power is {} kW", kw);
}

std::optional<std::string> energy_fault(double kwh, double power_kw) {
  if (!(kwh >= 0)) return fmt::format("the energy is {} kWh", kwh);
  if (kwh <= power_kw * 24 * kLongestCharge) return std::nullopt;
  return fmt::format("{} kWh would take more than {} days at {} kW", kwh, kLongestCharge, power_kw);
}

double most_power(const Site& site, const Options& options) {
  double most = settled(options, site).power_kw.value_or(kUsualPowerKw);
  for (const Charger& charger : site.chargers) most = std::max(most, charger.power_kw.value_or(0));
  return most;
}

Screened screen(const Problem& problem, const Options& options) {
  const double most_kw = most_power(problem.site, options);
  Screened screened;
  std::vector<std::tuple<Time, Time, int, double, std::size_t>> order;
  order.reserve(problem.history.size());
  for (std::size_t k = 0; k < problem.history.size(); ++k) {
    const Stay& stay = problem.history[k];
    if (stay.driver < 0 || stay.driver >= std::ssize(problem.drivers) || stay.charger < -1 ||
        stay.charger >= std::ssize(problem.site.chargers))
      fail(fmt::format("stay {}", k), "its driver or its charger is not listed. Add it.");
    if (auto fault = stay_fault(stay, most_kw)) {
      screened.faults.emplace_back(k, std::move(*fault));
    } else {
      order.emplace_back(stay.departure, stay.arrival, stay.driver, -stay.energy_kwh, k);
    }
  }
  if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
  const Stay* last = nullptr;
  for (const auto& [departure, arrival, driver, energy, k] : order) {
    if (last && last->departure == departure && last->arrival == arrival &&
        last->driver == driver) {
      screened.faults.emplace_back(k, "it repeats another stay");
    } else {
      screened.usable.push_back(k);
      last = &problem.history[k];
    }
  }
  std::ranges::sort(screened.faults);
  return screened;
}

std::vector<const Stay*> open_summary(const Problem& problem, const Options& options,
                                      Summary& summary) {
  summary.options = settled(options, problem.site);
  check(summary.options);
  check_series(problem.prices, "price");
  check(problem.clock);
  check(problem.site, summary.options);
  summary.clock = problem.clock;
  summary.drivers = problem.drivers;
  summary.readings = problem.notes.readings;
  summary.warnings = problem.notes.warnings;
  summary.skipped = problem.notes.skipped;
  Screened screened = screen(problem, options);
  for (auto& [k, fault] : screened.faults)
    summary.skipped.push_back({fmt::format("stay {}", k), std::move(fault)});
  std::vector<const Stay*> stays;
  stays.reserve(screened.usable.size());
  for (const std::size_t k : screened.usable) stays.push_back(&problem.history[k]);
  return stays;
}

}  // namespace covey::charging
