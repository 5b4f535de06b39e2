// Charging vehicles: from a log of past stays to a schedule whose deadlines are certified.
// See docs/charging.md. Everything here throws InputError for bad input.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "covey/data.h"
#include "covey/frame.h"

namespace covey::charging {

using Time = std::int64_t;  // Seconds since 1970 UTC.

inline constexpr Time kSlot = 900;  // A charger is on or off for this long, from a quarter hour.

// The site's clock, which drivers live by. By default it shows each Time as it is.
struct Clock {
  struct Change {
    Time from = 0;
    int ahead = 0;  // Seconds, a multiple of kSlot.
  };

  std::vector<Change> changes{};  // In order. The first also holds before its time.
  bool absolute = false;          // Whether Times are truly UTC, so that offsets can be printed.

  Time local(Time time) const;     // What the clock shows, as seconds since 1970.
  Time instant(Time local) const;  // When it first shows that, or more.
  std::string text(Time time) const;
};

// The clock of a zone such as "Europe/Oslo", from 1970 to 2100.
Clock zone_clock(const std::string& zone);

struct Stay {
  int driver = 0;  // A position in the problem's drivers.
  Time arrival = 0;
  Time departure = 0;
  double energy_kwh = 0;  // Its need. 0: not known, so that it counts only against deadlines.
};

struct Price {
  Time from = 0;  // It holds until the next. The last holds for as long as the one before, or 1 h.
  double per_mwh = 0;
};

// Any verdict but the first is "uncertified": the car charges as early as the limit allows.
enum class Verdict {
  kCertified,
  kShortHistory,   // Too few comparable stays.
  kEarlyDeadline,  // No deadline that leaves time to spare can be certified.
  kLimit,          // It has a deadline, which the site's limit does not let it meet.
};

// What a driver is told at a stay's first plan. If certified: with confidence 1 − beta, at most a
// share epsilon of this driver's stays `like` this one end before their deadlines.
struct Promise {
  Verdict verdict = Verdict::kShortHistory;
  Time made = 0;
  std::optional<Time> deadline{};  // With kCertified and kLimit.
  double epsilon = 0;
  double beta = 0;
  int stays = 0;       // Comparable past stays.
  int left_early = 0;  // With a deadline: those of them that ended before theirs.
  // Without one: the fewest further stays that could bring one. Absent if none are in sight.
  std::optional<double> stays_needed{};
  std::string like{};          // Which stays are comparable, in words. Empty in a backtest.
  std::optional<Time> lost{};  // With kLimit: the start of the plan that had no room.

  bool certified() const { return verdict == Verdict::kCertified; }
};

// A car that is plugged in.
struct Car {
  int driver = 0;
  std::optional<Time> arrival{};
  double energy_kwh = 0;                  // Its need over the whole stay.
  std::optional<double> delivered_kwh{};  // The part that it has by the plan's start.

  // From an earlier plan: see carry_over().
  std::optional<Promise> promise{};
  double reserved_kwh = 0;  // What that plan had yet to deliver.
};

struct Skipped {
  std::string place;  // "FILE:LINE", or "stay 12".
  std::string reason;
};

struct Problem {
  std::vector<std::string> drivers;
  std::vector<Stay> history;  // In any order. Impossible and repeated stays are skipped.
  std::vector<Price> prices;  // In time order.
  Clock clock{};

  // For plan() only. It looks at no stay that ends after the plan's start.
  std::vector<Car> cars{};
  Time now = 0;  // The plan starts at the first slot, or with `at` the first such time, from here.

  // From a reader, for the summary.
  std::vector<Skipped> skipped{};
  std::vector<std::string> warnings{};
  std::vector<std::string> readings{};  // Each file's columns, units and zones.
  bool now_guessed = false;  // Whether `now` came from the files, for want of a given time.

  // From carry_over().
  std::optional<Time> last_plan{};  // The start of the plan before. New cars came after it.
  bool under_way =
      false;  // Whether that plan is still running, so that this one cannot await `at`.
};

struct Options {
  double power_kw = 7.2;  // Of every charger.
  double limit_kw = kInfinity;
  // Plans are made once a day at this minute of the site's clock. Absent: as cars arrive.
  std::optional<int> at{};
  double epsilon = 0.1;  // Both are for each stay.
  double beta = 0.05;
  int threads = 0;  // 0: all. The result is the same on any number.
  // For plan() without `at`: every car is planned within an hour of arriving, as in a backtest.
  bool on_arrival = false;

  // For backtest() only.
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(std::size_t done, std::size_t stays)> on_progress{};
};

// What both summaries have.
struct Summary {
  Options options;  // Without the interrupt and the callback.
  Clock clock;
  std::vector<std::string> drivers;
  std::string rule;  // Which stays count as "like this one".
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;
  std::vector<std::string> readings;
  std::vector<Skipped> skipped;

  std::size_t certified = 0;
  double cost = 0;  // In the prices' currency.
  double peak_kw = 0;
  double unpriced_kwh = 0;  // After the last price: costed at the highest of the last day.
  double seconds = 0;
};

struct CarPlan {
  int driver = 0;
  std::optional<Time> arrival{};
  double energy_kwh = 0;
  double delivered_kwh = 0;  // Before this plan.
  Promise promise{};
  bool carried = false;  // Whether an earlier plan made the promise.

  std::vector<int> slots{};  // When it is on, from the plan's start. It may fill up in the last.
  double planned_kwh = 0;
  double shortfall_kwh = 0;  // Missing at its deadline, or without one after 24 hours.
  bool waits = false;        // Whether it is uncertified and the limit holds it back.
  double cost = 0;
};

enum class PlanStatus {
  kPlanned,
  kQueued,     // Every need is met in time, but some uncertified cars wait for the limit.
  kShortfall,  // The limit cannot serve everyone. As few kWh are late as can be: of the cars
               // certified earlier, then of those with new deadlines, then of the rest.
};

// The schedule has been rechecked against the limit, the needs and the deadlines.
struct PlanSummary : Summary {
  PlanStatus status = PlanStatus::kPlanned;
  Time start = 0;
  std::vector<CarPlan> cars;     // In the problem's order.
  std::vector<double> load_kw;   // For each slot, to the last deadline or charge.
  std::vector<double> prices;    // For the same slots.
  std::size_t priced_slots = 0;  // The prices of later ones are not known.

  double energy_kwh = 0;
  double shortfall_kwh = 0;
  double cost_at_once = 0;  // Of the same energy from the start, with no limit.
  // Certified cars expected to leave before their deadlines: at most, and judging by their past.
  double expected_misses = 0;
  double likely_misses = 0;
  std::optional<Time> last_plan;  // As in the problem.

  static bool usable() { return true; }
};

PlanSummary plan(const Problem& problem, const Options& options = {});

// Hands an earlier plan's promises to the cars that are still there, known by name and arrival.
// A car without delivered_kwh is taken to have followed that plan. Returns how many it found.
// It may move the plan's start: not before that plan's, and not past slots that it has yet to run.
std::size_t carry_over(const PlanSummary& earlier, Problem& problem, const Options& options = {});

// The same, but a plan for the same cars and moment is a second thought: what the earlier one
// decided at that moment is decided afresh.
std::size_t supersede(const PlanSummary& earlier, Problem& problem, const Options& options = {});

// What one way of charging did over a backtest.
struct Policy {
  double cost = 0;
  double energy_kwh = 0;
  double unserved_kwh = 0;  // Missing when cars left.
  double unpriced_kwh = 0;
  double peak_kw = 0;
  // On the stays that covey certified.
  double certified_cost = 0;
  double certified_kwh = 0;
  std::size_t certified_unready = 0;  // Left with charge missing.
  std::vector<double> daily_kw{};     // The mean load in each slot of the clock's day.
};

struct Tally {
  std::size_t stays = 0;
  std::size_t certified = 0;
  std::size_t missed = 0;  // Certified, and ended before the deadline, charged or not.
};

struct Replayed {
  Stay stay;
  Promise promise;
  double delivered_kwh = 0;
  double cost = 0;

  bool missed() const { return promise.certified() && stay.departure < promise.deadline; }
};

struct BacktestSummary : Summary {
  bool interrupted = false;     // Then nothing was counted.
  std::vector<Replayed> stays;  // Those plugged in at their first plan, in its order.
  std::size_t unplanned = 0;    // Stays that ended before it, or whose need is not known.
  std::size_t unpriced = 0;     // Stays outside the prices' dates, which serve as history only.

  std::size_t missed = 0;
  Tally day, night;  // By arrival: from 06:00 to 18:00, and the rest.

  Policy planned;
  Policy on_arrival;         // Every car at once from its first plan, with no limit.
  Policy earliest_deadline;  // Under the limit, blind to prices.
  Policy from_arrival;       // As `on_arrival`, but without waiting for a daily plan.
  // On the certified stays, in the price of a kWh delivered, against `on_arrival`.
  std::optional<double> saving;

  bool usable() const { return !interrupted; }
};

// Replays the history in time order. A plan sees only the stays that had ended, and the prices that
// a day-ahead market had published: to midnight, and from 13:00 to the next.
BacktestSummary backtest(const Problem& problem, const Options& options = {});

// CSV files. Rows with missing or impossible values are skipped, and listed in the problem.
struct Files {
  std::filesystem::path history{};  // user,arrival,departure,energy_kwh
  std::filesystem::path prices{};   // time,price

  // For a plan only.
  // user,arrival,energy_kwh,delivered_kwh. Empty: the cars that the history shows plugged in.
  std::filesystem::path cars{};
  std::string now{};  // Empty: the latest arrival.

  std::map<std::string, std::string> columns{};  // The files' own names for those columns.
  std::string zone{};                            // Empty: the clock is worked out from the files.
  std::optional<bool> day_first{};               // For a file whose dates do not show it.

  // Tables in memory. One that is under a name above is read in place of that file.
  std::map<std::filesystem::path, std::shared_ptr<const Frame>> frames{};
};

Problem read_for_plan(const Files& files, const Options& options = {});
Problem read_for_backtest(const Files& files, const Options& options = {});

// What carry_over() needs, from a file of to_json(). Absent if it is JSON of some other result.
std::optional<PlanSummary> read_plan(const std::filesystem::path& file, const Clock& clock);

// When a plan for this problem starts.
Time plan_start(const Problem& problem, const Options& options = {});

std::string to_text(const PlanSummary& summary);
std::string to_text(const BacktestSummary& summary);
std::string to_json(const PlanSummary& summary);
std::string to_json(const BacktestSummary& summary);
std::string to_html(const PlanSummary& summary);
std::string to_html(const BacktestSummary& summary);

// A folder for one run's results, which behaves as covey::ResultFolder does.
class ResultFolder {
 public:
  enum class Job { kPlan, kBacktest };

  // Without the job, what is in its way is found only by write().
  ResultFolder(const std::filesystem::path& folder,
               const std::vector<std::filesystem::path>& inputs = {}, std::optional<Job> job = {});
  ~ResultFolder();
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  void write(const PlanSummary& summary);
  void write(const BacktestSummary& summary);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace covey::charging
