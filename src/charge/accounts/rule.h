// Which past stays are "like this one", and the deadline that they certify. docs/charging.md has
// the proof. A rule is shown one driver's stays at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

double slot_kwh(const Options& options);
int slots_for(double kwh, const Options& options);

std::string rule_text(std::optional<int> at, bool on_arrival);

class Rule {
 public:
  // When a stay is first planned. Past stays are judged as if they had been planned likewise.
  struct Timing {
    std::optional<int> at;  // As in Options.
    int wait = 0;           // Days, or without `at` slots, after its first chance.
    // With `at`, only stays count that had been there for this many whole slots: from, and below.
    int least_age = 0;
    std::optional<int> age_limit{};
  };

  // A stay as seen from its first plan. Levels are slots of the site's clock since `origin`.
  struct Sample {
    Timing timing;
    Time start = 0;
    Time origin = 0;
    Time finish = 0;  // If it charged at once.
    Time arrival = 0;
    Time departure = 0;
    bool known = true;     // Whether its need is. If not, it is taken as the least possible.
    bool planned = false;  // Whether it was there to be planned.
    bool by_day = false;   // This and the band of need are the same for all under a daily plan.
    int band = 0;
    int fits = 0;    // The first level that is after its finish.
    int leaves = 0;  // The first level that is after its departure.
    // Orders stays by when they would finish, with ties broken by chance.
    std::pair<double, std::uint32_t> lateness{};
  };

  Rule(const Clock& clock, const Options& options);

  Sample sample(const Stay& stay, Timing timing) const;

  // `past` is in order of arrival. Of `now`, the departure is never read.
  Promise promise(std::span<const Sample> past, const Sample& now, bool in_words = false) const;
  // `last_plan` is as in Problem. `on_arrival` says that every car is planned as it comes.
  Promise promise(std::span<const Stay> history, const Car& car, Time start,
                  std::optional<Time> last_plan, bool on_arrival) const;

 private:
  struct Group {
    std::vector<const Sample*> sure;
    // Those whose need is not known, or that overlap a sure one and so are no independent draw.
    // They count against each deadline that they could have missed, and for none.
    std::vector<const Sample*> doubtful;

    std::size_t size() const { return sure.size() + doubtful.size(); }
  };

  // A deadline for each of a set of stays, and whether `now` is one of them.
  struct Offer {
    int stays = 0;
    int left_early = 0;
    std::int64_t spare = 0;  // Slots in all that those stays would have had to spare.
    std::optional<Time> deadline{};
    std::string like{};
  };

  Sample sample(const Stay& stay, Timing timing, std::optional<Time> start) const;
  Timing timing_of(const Car& car, Time start, std::optional<Time> last_plan,
                   bool on_arrival) const;
  Offer by_clock(const Group& group, const Sample& now, int halvings, bool in_words) const;
  Offer by_spare(const Group& group, const Sample& now, int halvings, bool in_words) const;
  std::optional<double> stays_needed(const Group& group, const Sample& now) const;
  int most_misses(std::size_t stays, int halvings) const;

  const Clock& clock_;
  const Options& options_;
  double kept_ = 0;  // Only this many of the latest comparable stays count.
  // least_[h][q] is the least N with B(q; N, ε) ≤ β / 2^h.
  std::vector<std::vector<double>> least_;
};

}  // namespace covey::charging
