#include "charge/accounts/habits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "charge/clock.h"

namespace covey::charging {
namespace {

// These were chosen on the even-numbered drivers of the Norwegian log.
constexpr std::size_t kSiteStays = 1000;
constexpr std::size_t kDriverStays = 200;
constexpr double kArrivalWidth = 4;  // Slots: stays that began within an hour are alike.
constexpr double kOtherKindOfDay = 0.3;
constexpr double kSitePrior = 2;  // The whole site counts as this many of a driver's stays.
constexpr Time kMorningAfter = 10 * kHour;  // Friday evening belongs to the weekend.
constexpr Time kDeadOfNight = 3 * kHour;

constexpr std::size_t kNeedStays = 20;
constexpr double kNeedQuantile = 0.75;
constexpr double kUsualNeedKwh = 10;
constexpr std::size_t kPowerStays = 5;

template <class Item>
std::span<const Item> last(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).last(std::min(count, items.size()));
}

// By the slots between two times of day.
double likeness(int apart) {
  static const auto kTable = [] {
    std::array<double, kDaySlots / 2 + 1> table{};
    for (int k = 0; k < std::ssize(table); ++k)
      table[k] = std::exp(-0.5 * (k / kArrivalWidth) * (k / kArrivalWidth));
    return table;
  }();
  return kTable[std::abs(apart)];
}

std::optional<double> quantile(std::vector<double> values, double level) {
  std::erase(values, 0.0);
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[std::lround(level * static_cast<double>(values.size() - 1))];
}

}  // namespace

Habits::Past Habits::describe(Time arrival) const {
  const Time local = clock_.local(round_up(arrival, kSlot));
  const Time day = round_down(local + kMorningAfter, kDay) / kDay;
  const Time weekday = modulo(day + 3, 7);  // From Monday: 1970 began on a Thursday.
  return {.slot_of_day = whole_slots(modulo(local, kDay)), .weekend = weekday >= 5};
}

void Habits::learn(const Stay& stay) {
  const Time start = round_up(stay.arrival, kSlot);
  if (stay.departure <= start) return;
  Past past = describe(stay.arrival);
  const Time from = clock_.local(start);
  const Time to = clock_.local(stay.departure);
  past.overnight = round_up(from - kDeadOfNight, kDay) + kDeadOfNight < to;
  past.slots = static_cast<double>(past.overnight ? to - from : stay.departure - start) / kSlot;
  past.energy_kwh = stay.energy_kwh;
  past.power_kw = stay.power_kw.value_or(0);
  site_.push_back(past);
  by_driver_[stay.driver].push_back(past);
}

// A weighted share of past stays, shrunk to the site's, and that to "it leaves at once".
std::vector<double> Habits::departure_curve(int driver, Time arrival, Time now, int slots) const {
  const Past own = describe(arrival);
  const Time start = round_up(arrival, kSlot);
  const Time end = now + slots * kSlot;
  const bool clock_changes = clock_.local(end) - clock_.local(start) != end - start;
  const auto waited = static_cast<double>(now - start) / kSlot;
  std::vector<double> curve(slots + 1, 1);
  const auto mix_in = [&](std::span<const Past> stays, double prior) {
    std::vector<double> ends(slots + 1);
    double total = 0;
    for (const Past& past : stays) {
      const int later =
          (past.slot_of_day - own.slot_of_day + 3 * kDaySlots / 2) % kDaySlots - kDaySlots / 2;
      // A night ends by the clock, and a visit after its usual length.
      double left = past.slots + (past.overnight ? later : 0) - waited;
      if (past.overnight && clock_changes) {
        const Time shown = clock_.local(start) + std::llround((left + waited) * kSlot);
        left = static_cast<double>(clock_.instant(shown) - now) / kSlot;
      }
      if (left <= 0 && waited > 0) continue;
      const double weight = likeness(later) * (past.weekend == own.weekend ? 1 : kOtherKindOfDay);
      total += weight;
      if (left < slots) ends[left < 0 ? 0 : static_cast<int>(left) + 1] += weight;
    }
    double gone = 0;
    for (int d = 0; d <= slots; ++d) {
      gone += ends[d];
      curve[d] = (prior * curve[d] + gone) / (prior + total);
    }
  };
  mix_in(last(site_, kSiteStays), 1);
  mix_in(last(by_driver_[driver], kDriverStays), kSitePrior);
  return curve;
}

double Habits::usual_need(int driver) const {
  for (const auto stays : {last(by_driver_[driver], kNeedStays), last(site_, kDriverStays)}) {
    std::vector<double> needs;
    for (const Past& past : stays) needs.push_back(past.energy_kwh);
    if (const std::optional<double> need = quantile(std::move(needs), kNeedQuantile)) return *need;
  }
  return kUsualNeedKwh;
}

std::optional<double> Habits::usual_power(int driver) const {
  std::vector<double> powers;
  for (const Past& past : last(by_driver_[driver], kPowerStays)) powers.push_back(past.power_kw);
  return quantile(std::move(powers), 0.5);
}

}  // namespace covey::charging
