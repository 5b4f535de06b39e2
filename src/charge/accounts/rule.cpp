#include "charge/accounts/rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <ranges>

#include "base/random.h"
#include "charge/clock.h"
#include "risk/certify/bounds.h"

namespace covey::charging {
namespace {

// On arrival, stays are grouped by these. They must not depend on the data that they group.
constexpr Time kDayBegins = 4 * kHour;
constexpr Time kNightBegins = 14 * kHour;
constexpr std::array kBandSlots{2, 6};
constexpr std::array kBandNames{"up to 30 minutes", "30 to 90 minutes", "over 90 minutes"};

constexpr int kLastLevel = 2 * kDaySlots;
constexpr int kMostSpare = kDaySlots;
constexpr std::size_t kMostMisses = 1000;
constexpr int kHourSlots = kHour / kSlot;

int spare_slots(const Rule::Sample& stay) { return whole_slots(stay.departure - stay.finish); }

// The least that the stay could have had, had its need been in this band.
int least_spare(const Rule::Sample& stay, std::size_t band) {
  if (stay.known) return spare_slots(stay);
  return band < kBandSlots.size() ? whole_slots(stay.departure - stay.start) - kBandSlots[band] : 0;
}

// The first level whose deadline the stay would have been given, and missed.
int first_miss(const Rule::Sample& stay) { return std::max(stay.fits, stay.leaves); }

// The clock's last reading of this minute of a day.
Time last_reading(const Clock& clock, Time time, int minute) {
  return round_down(clock.local(time) - 60 * minute, kDay) + 60 * minute;
}

// The value with `rank` others below it.
int ranked(std::vector<int>& values, int rank) {
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

std::string age_text(const Rule::Timing& timing) {
  const auto span = [](int slots) { return fmt::format("{}:{:02}", slots / 4, slots % 4 * 15); };
  if (timing.age_limit)
    return fmt::format("for {} to {} hours ", span(timing.least_age), span(*timing.age_limit));
  return timing.least_age > 0 ? "for an hour or more " : "";
}

std::string group_text(const Rule::Sample& stay) {
  const std::optional<int> at = stay.timing.at;
  const int wait = stay.timing.wait;
  if (at) {
    return fmt::format("plugged in {}at {}{}", age_text(stay.timing), hour_text(60 * Time{*at}),
                       wait > 0 ? fmt::format(" on day {}", wait + 1) : "");
  }
  return fmt::format(
      "arrived {} to {}{}, needs {}", hour_text(stay.by_day ? kDayBegins : kNightBegins),
      hour_text(stay.by_day ? kNightBegins : kDayBegins),
      wait > 0 ? fmt::format(", still there {} minutes on", 15 * wait) : "", kBandNames[stay.band]);
}

}  // namespace

double slot_kwh(const Options& options) { return options.power_kw * kSlot / kHour; }

int slots_for(double kwh, const Options& options) {
  return static_cast<int>(std::ceil(std::max(0.0, kwh / slot_kwh(options) - 1e-9)));
}

std::string rule_text(std::optional<int> at, bool on_arrival) {
  std::string group =
      "was plugged in at the plan's clock time, and had been for as long: to the quarter hour, or "
      "for an hour or more. It must also have come since the clock time of any plan in the last "
      "day.";
  if (at) {
    group = fmt::format(
        "was plugged in at {}, having come since the clock time of any plan in the last day.",
        hour_text(60 * Time{*at}));
  } else if (on_arrival) {
    group = fmt::format(
        "matches it in arrival ({0} to {1}, or {1} to {0}) and in charging time ({2}, {3}, {4}). "
        "This takes every car to be planned as it arrives. For one first planned over an hour "
        "after it came, it must instead have been plugged in for an hour or more at the plan's "
        "clock time.",
        hour_text(kDayBegins), hour_text(kNightBegins), kBandNames[0], kBandNames[1],
        kBandNames[2]);
  }
  return fmt::format(
      "A past stay is like this one if it is the same driver's, has ended, would itself have been "
      "given a deadline, and {} A deadline is fixed at a stay's first plan.",
      group);
}

Rule::Rule(const Clock& clock, const Options& options) : clock_(clock), options_(options) {
  const auto least = [&](std::size_t misses, int halvings) {
    const double beta = std::ldexp(options.beta, -halvings);
    return certify::least_samples(
        [&](double stays) { return certify::tail_epsilon(misses, stays, beta); }, options.epsilon);
  };
  kept_ = std::max(500.0, 16 * least(0, 0));
  // A ladder of tests halves both the misses and beta at each rung.
  for (int h = 0; h == 0 || h < 3 + std::bit_width(least_[0].size()); ++h) {
    std::vector<double>& row = least_.emplace_back(1, least(0, h));
    while (row.back() <= kept_ && row.size() <= kMostMisses) row.push_back(least(row.size(), h));
  }
}

int Rule::most_misses(std::size_t stays, int halvings) const {
  const std::vector<double>& row = least_[halvings];
  return static_cast<int>(std::ranges::upper_bound(row, stays) - row.begin()) - 1;
}

Rule::Sample Rule::sample(const Stay& stay, Timing timing) const {
  return sample(stay, timing, std::nullopt);
}

Rule::Sample Rule::sample(const Stay& stay, Timing timing, std::optional<Time> start) const {
  Sample seen{timing};
  seen.known = start || stay.energy_kwh > 0;
  const int slots = seen.known ? slots_for(stay.energy_kwh, options_) : 1;
  if (timing.at) {
    seen.origin = start ? last_reading(clock_, *start, *timing.at)
                        : next_reading(clock_, stay.arrival, *timing.at) + timing.wait * kDay;
    seen.start = start ? *start : clock_.instant(seen.origin);
  } else {
    const Time local = reached(clock_, stay.arrival);
    const Time morning = round_down(local - kDayBegins, kDay) + kDayBegins;
    seen.by_day = local - morning < kNightBegins - kDayBegins;
    seen.origin = morning + (seen.by_day ? 0 : kNightBegins - kDayBegins);
    seen.start = round_up(stay.arrival, kSlot) + timing.wait * kSlot;
    seen.band = static_cast<int>(std::ranges::lower_bound(kBandSlots, slots) - kBandSlots.begin());
    seen.lateness = {local - seen.origin + kHour * stay.energy_kwh / options_.power_kw,
                     philox({static_cast<std::uint32_t>(stay.arrival)}, {})[0]};
  }
  seen.finish = seen.start + slots * kSlot;
  seen.arrival = stay.arrival;
  seen.departure = stay.departure;
  const int age = whole_slots(seen.start - stay.arrival);
  seen.planned = stay.departure > seen.start && age >= timing.least_age &&
                 (!timing.age_limit || age < *timing.age_limit);
  seen.fits = whole_slots(reached(clock_, seen.finish) - seen.origin) + 1;
  seen.leaves = whole_slots(reached(clock_, stay.departure) - seen.origin) + 1;
  return seen;
}

// One clock time for every stay that can be charged before it. The time is just short of the miss
// numbered q + 1, and stands if B(q; n − 1, ε) ≤ β for the n stays that fit. How many will fit is
// not known beforehand, so q is tried at Q, Q/2, ..., 0, with shares of β that sum to 1.
Rule::Offer Rule::by_clock(const Group& group, const Sample& now, int halvings,
                           bool in_words) const {
  std::vector<int> misses;
  misses.reserve(group.sure.size());
  for (const Sample* stay : group.sure) misses.push_back(first_miss(*stay));
  for (const Sample* stay : group.doubtful) misses.push_back(first_miss(*stay));
  for (int q = std::max(0, most_misses(group.size() - 1, halvings + 1));; q /= 2) {
    if (q > 0) ++halvings;
    const int level = std::min(ranked(misses, q) - 1, kLastLevel);
    Offer offer;
    // A doubtful stay is taken to fit only the deadlines that it misses, which can only add risk.
    for (const Sample* stay : group.doubtful) offer.stays += first_miss(*stay) <= level ? 1 : 0;
    offer.left_early = offer.stays;
    for (const Sample* stay : group.sure) {
      if (stay->fits > level) continue;
      ++offer.stays;
      offer.left_early += stay->leaves <= level ? 1 : 0;
      offer.spare += level + 1 - stay->fits;
    }
    if (offer.stays > 0 && most_misses(offer.stays - 1, halvings) >= q) {
      if (now.fits > level) return offer;
      offer.deadline = clock_.instant(now.origin + level * kSlot);
      if (in_words) offer.like = "can be charged before " + hour_text(now.origin + level * kSlot);
      return offer;
    }
    if (q == 0) return {};
  }
}

// The same spare time for every stay that would finish earlier in the day than the latest that had
// any. Nothing about those n stays was looked at to pick them, so B(q; n, ε) ≤ β is the whole test.
Rule::Offer Rule::by_spare(const Group& group, const Sample& now, int halvings,
                           bool in_words) const {
  const Sample* latest = nullptr;
  for (const Sample* stay : group.sure) {
    if (spare_slots(*stay) > 0 && (!latest || stay->lateness > latest->lateness)) latest = stay;
  }
  if (!latest) return {};
  std::vector<int> spares;
  for (const Sample* stay : group.sure) {
    if (stay->lateness < latest->lateness) spares.push_back(spare_slots(*stay));
  }
  const auto stays = static_cast<int>(spares.size());
  const int q = most_misses(stays, halvings);
  for (const Sample* stay : group.doubtful) {
    if (stay->lateness < latest->lateness) spares.push_back(least_spare(*stay, now.band));
  }
  const int spare = q < 0 ? 0 : std::min(ranked(spares, q), kMostSpare);
  if (spare <= 0) return {};
  const auto early = std::ranges::count_if(spares, [&](int slots) { return slots < spare; });
  Offer offer{stays, static_cast<int>(early), std::int64_t{spare} * stays};
  if (now.lateness >= latest->lateness) return offer;
  offer.deadline = now.finish + spare * kSlot;
  if (in_words) {
    offer.like = fmt::format("can be charged by about {}, given {} minutes to spare",
                             hour_text(reached(clock_, latest->finish)), 15 * spare);
  }
  return offer;
}

// If every further stay outlasted the earliest deadline that would serve this one.
std::optional<double> Rule::stays_needed(const Group& group, const Sample& now) const {
  const auto count = [&](auto holds) { return std::ranges::count_if(group.sure, holds); };
  const auto against = [&](auto holds) {
    return count(holds) + std::ranges::count_if(group.doubtful, holds);
  };
  const auto more = [&](std::size_t misses, double stays) {
    return misses < least_[0].size() ? std::max(1.0, least_[0][misses] + 1 - stays) : kInfinity;
  };
  double needed = more(against([&](const Sample* stay) { return first_miss(*stay) <= now.fits; }),
                       count([&](const Sample* stay) { return stay->fits <= now.fits; }));
  if (!now.timing.at) {
    const auto hurried =
        against([&](const Sample* stay) { return least_spare(*stay, now.band) <= 0; });
    needed = std::min(needed, more(hurried, group.sure.size()));
  }
  return needed < kInfinity ? std::optional(needed) : std::nullopt;
}

Promise Rule::promise(std::span<const Sample> past, const Sample& now, bool in_words) const {
  Group group;
  for (const Sample& stay : past | std::views::reverse) {
    if (group.size() >= kept_) break;
    if (!stay.planned || stay.departure > now.start || stay.by_day != now.by_day ||
        (stay.known && stay.band != now.band)) {
      continue;
    }
    const bool apart = group.sure.empty() || stay.departure <= group.sure.back()->arrival;
    (stay.known && apart ? group.sure : group.doubtful).push_back(&stay);
  }
  Promise promise{Verdict::kShortHistory, now.start,     std::nullopt,
                  options_.epsilon,       options_.beta, static_cast<int>(group.sure.size())};
  if (in_words) promise.like = group_text(now);
  // Either way of setting a deadline spends one stay on finding which others count.
  if (group.sure.size() <= least_[0][0]) {
    promise.stays_needed = least_[0][0] + 1 - group.sure.size();
    return promise;
  }
  Offer offer;
  if (now.timing.at) {
    offer = by_clock(group, now, 0, in_words);
  } else if (group.size() > least_[1][0]) {
    // The choice is made for the whole group, and never for this stay: that would select again.
    offer = std::ranges::max(by_clock(group, now, 1, in_words), by_spare(group, now, 1, in_words),
                             {}, &Offer::spare);
  } else {
    offer = by_spare(group, now, 0, in_words);
  }
  if (!offer.deadline) {
    promise.verdict = Verdict::kEarlyDeadline;
    promise.stays_needed = stays_needed(group, now);
    return promise;
  }
  promise.verdict = Verdict::kCertified;
  promise.deadline = offer.deadline;
  promise.stays = offer.stays;
  promise.left_early = offer.left_early;
  if (in_words) promise.like += ", " + offer.like;
  return promise;
}

// The past stays must be picked as this car was. Unless every car is planned as it comes, the clock
// picked it: it is there at this time of day, and the last plan did not find it.
Rule::Timing Rule::timing_of(const Car& car, Time start, std::optional<Time> last_plan,
                             bool on_arrival) const {
  const int age = whole_slots(start - car.arrival.value_or(start));
  if (on_arrival && car.arrival && start - *car.arrival <= kHour) return {std::nullopt, age};
  const bool daily = options_.at && next_plan(clock_, start, options_.at) == start;
  const int at = daily ? *options_.at : static_cast<int>(modulo(clock_.local(start), kDay) / 60);
  Timing timing{at};
  if (last_plan && start - *last_plan < kDay && car.arrival.value_or(start) > *last_plan)
    timing.age_limit = whole_slots(start - *last_plan);
  if (!car.arrival) return timing;
  const Time span = last_reading(clock_, start, at) - next_reading(clock_, *car.arrival, at);
  timing.wait = static_cast<int>(std::max<Time>(0, span / kDay));
  if (daily) return timing;
  // Stays that came in the same quarter hour meet the same first plan, whatever the timetable.
  timing.least_age = std::min(age, kHourSlots);
  if (age < kHourSlots) timing.age_limit = age + 1;
  return timing;
}

Promise Rule::promise(std::span<const Stay> history, const Car& car, Time start,
                      std::optional<Time> last_plan, bool on_arrival) const {
  const Timing timing = timing_of(car, start, last_plan, on_arrival);
  std::vector<Sample> past;
  past.reserve(history.size());
  for (const Stay& stay : history) past.push_back(sample(stay, timing));
  const Stay now{car.driver, car.arrival.value_or(start), start, car.energy_kwh};
  return promise(past, sample(now, timing, start), true);
}

}  // namespace covey::charging
