// Charging vehicles: from a log of past stays to a schedule that lets each driver down rarely.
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

inline constexpr Time kSlot =
    900;  // A charger keeps its setting for this long, from a quarter hour.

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
  double energy_kwh = 0;             // What the car took. 0: not known.
  std::optional<double> power_kw{};  // The most that it draws.

  // For a backtest: what was known of the car as it came.
  std::optional<Time> stated_departure{};
  std::optional<Time> due{};
  int charger = -1;  // A position in the site's chargers.
};

// A car that is plugged in.
struct Car {
  int driver = 0;
  std::optional<Time> arrival{};
  std::optional<double> energy_kwh{};     // Its need over the whole stay. Absent: estimated.
  std::optional<double> delivered_kwh{};  // Of that. Absent: it has followed the earlier plan.
  std::optional<double> power_kw{};       // Absent: as in the driver's past, or the charger's.
  std::optional<Time> departure{};        // The driver's word, which can only hasten its charge.
  std::optional<Time> due{};              // The operator's deadline.
  std::string charger{};
  std::string transaction{};  // Its OCPP id.
};

// Each holds until the next. The last holds for as long as the one before, or for an hour, and then
// the last day repeats.
struct Price {
  Time from = 0;
  double per_mwh = 0;
};

struct Level {
  Time from = 0;
  double kw = 0;
};

struct Circuit {
  std::string name;
  double limit_kw = kInfinity;
  double phase_limit_kw = kInfinity;  // On each of its three phases.
  int within = -1;                    // An earlier circuit, which feeds this one.
};

struct Charger {
  std::string name{};
  int circuit = -1;
  int phase = 0;                         // 1 to 3, or 0 if it has all three.
  std::optional<double> power_kw{};      // Its rating.
  std::optional<double> min_power_kw{};  // If it modulates, from this up. Else it is on or off.
  bool capped = false;                   // Whether it holds a car to the power that it is sent.
  int connector = 1;                     // Its OCPP connector, or EVSE.
};

// All of it is optional.
struct Site {
  double limit_kw = kInfinity;  // For the building and the chargers together.
  double phase_limit_kw = kInfinity;
  std::vector<Level> limits{};  // A limit that varies. Its last value holds for good.
  std::vector<Level> load{};    // The building's own. It repeats as prices do, and so does solar.
  std::vector<Level> solar{};
  double export_per_mwh = 0;
  std::optional<double> demand_charge{};

  std::vector<Circuit> circuits{};
  std::vector<Charger> chargers{};
  Charger usual{};  // Stands for any charger that is not listed.
};

struct Skipped {
  std::string place;  // "FILE:LINE", or "stay 12".
  std::string reason;
};

// What a reader or a run has to say beside its result.
struct Notes {
  std::vector<std::string> readings{};  // Each file's columns, units and zones.
  std::vector<std::string> warnings{};
  std::vector<Skipped> skipped{};
};

struct Problem {
  std::vector<std::string> drivers;
  std::vector<Stay> history;  // In any order. Impossible and repeated stays are skipped.
  std::vector<Price> prices;  // In time order. A plan can do without.
  Clock clock{};
  Site site{};

  // For plan() only. It looks at no stay that ends after the plan's start.
  std::vector<Car> cars{};
  // The plan starts at the first slot, or with `at` the first such time, from here. Absent: from
  // the latest arrival, or the earlier plan's start if that is later.
  std::optional<Time> now{};
  std::string accounts{};  // An earlier summary's. Empty: every driver's account opens anew.

  Notes notes{};
};

struct Options {
  std::optional<double> power_kw{};  // Of a charger. Absent: the site's, or 7.2.
  double limit_kw = kInfinity;       // It holds beside the site's own.
  // Plans are made once a day at this minute of the site's clock. Absent: every quarter hour.
  std::optional<int> at{};
  double epsilon = 0.05;   // Of a driver's first n stays, at most 1 + epsilon n are short.
  double floor_kwh = 1.8;  // Each car gets this much before it waits for a price.
  // For each kW of a month's peak. 0 leaves the peak unmanaged. Absent: the site's, if it has one.
  std::optional<double> demand_charge{};
  int threads = 0;  // 0: all. The result is the same on any number.

  // For backtest() only.
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(std::size_t done, std::size_t stays)> on_progress{};
};

// What both summaries have.
struct Summary {
  Options options;  // As they were settled, and without the interrupt and the callback.
  Clock clock;
  std::vector<std::string> drivers;
  std::vector<std::string> readings;
  std::vector<std::string> warnings;
  std::vector<Skipped> skipped;
  bool limited = false;  // Whether the site has any hard limit.

  Time start = 0;
  std::vector<double> prices;       // For each slot from the start.
  std::vector<double> building_kw;  // For the same slots: its load, less solar.
  double cost = 0;                  // Of the cars' energy, in the prices' currency.
  double peak_kw = 0;               // Of the whole site.
  double unpriced_kwh = 0;          // Costed by another day's prices.
  double seconds = 0;
};

enum class Standing {
  kProtected,  // Its driver's account is too low for a risk, so it is never held back.
  kFlexible,   // It may wait for a price or for the peak.
  kDue,        // It has the operator's deadline, and is no matter for the account.
};

struct CarPlan {
  int driver = 0;
  std::optional<Time> arrival{};
  double energy_kwh = 0;
  bool estimated = false;    // Whether that need is.
  double delivered_kwh = 0;  // Before this plan.
  double power_kw = 0;
  Charger charger{};
  std::string transaction{};

  Standing standing = Standing::kProtected;
  double balance = 0;  // Of its driver's account: the short stays that it can bear.
  Time first_plan = 0;
  std::optional<Time> deadline{};  // When it is due, or else the ready-by time of a car that waits.

  std::vector<double> kwh{};  // In each slot from the plan's start, to its last.
  // What the charger may give in each slot; the last value holds on. After the planned slots it
  // stays on where there is room, in case the car needs more or draws less than was thought.
  std::vector<double> allowed_kw{};
  double planned_kwh = 0;
  double shortfall_kwh = 0;  // Missing when it is due, or is expected to leave.
  bool waits = false;        // Whether it is protected, and a limit makes it queue.
  double cost = 0;
};

enum class PlanStatus { kPlanned, kQueued, kShortfall };  // By the worst car: see CarPlan.

// The schedule has been rechecked against every limit.
struct PlanSummary : Summary {
  PlanStatus status = PlanStatus::kPlanned;
  std::vector<CarPlan> cars;     // In the problem's order, less any that the history shows gone.
  std::vector<double> load_kw;   // Of the cars, for each slot to the last deadline or charge.
  std::size_t priced_slots = 0;  // The prices of later ones are not known.

  double energy_kwh = 0;
  double shortfall_kwh = 0;
  double cost_at_once = 0;  // Of the same energy from the start, with no limit.
  double aim_kw = 0;        // The peak that waiting cars keep the site under.
  double gap = 0;           // Proven, on the schedule's cost with its penalties for lateness.
  std::optional<Time> last_plan;

  std::string accounts;  // For the next problem. It is JSON with a version, and private.

  static bool usable() { return true; }
};

PlanSummary plan(const Problem& problem, const Options& options = {});

// Makes the problem follow on from an earlier plan, or from the folder that one was written to.
inline void carry_over(const PlanSummary& earlier, Problem& problem,
                       const Options& /*unused*/ = {}) {
  problem.accounts = earlier.accounts;
}
bool carry_over(const std::filesystem::path& folder, Problem& problem);  // False if it has no plan.

// What one way of charging did over a backtest.
struct Policy {
  double bill = 0;  // Of the whole site: energy, less exports, and the demand charge.
  double cost = 0;  // Of the cars' energy.
  double energy_kwh = 0;
  double unserved_kwh = 0;  // Of what the log shows.
  double peak_kw = 0;
  double monthly_peaks_kw = 0;    // Summed over the months.
  std::vector<double> load_kw{};  // Of the cars, for each slot from the start.
};

struct Replayed {
  Stay stay;
  Time first_plan = 0;
  Standing standing = Standing::kProtected;
  std::optional<Time> deadline{};
  bool held = false;  // Whether it ever waited.
  double delivered_kwh = 0;
  double at_once_kwh = 0;  // Under a hard limit, first come, first served.
  double cost = 0;

  bool is_short() const { return delivered_kwh < at_once_kwh - 1e-6; }
};

struct BacktestSummary : Summary {
  bool interrupted = false;     // Then nothing was counted.
  std::vector<Replayed> stays;  // Those plugged in at their first plan, in its order.
  std::size_t unplanned = 0;    // Stays that ended before it, or whose energy is not known.
  std::size_t unpriced = 0;     // Stays outside the prices' dates, which serve as history only.

  Policy planned;
  Policy on_arrival;  // Every car at once from its first plan, with no limit.
  Policy first_come;  // The same, in a queue under the site's limits.
  // With every departure known, no schedule of on_arrival's energy beats either of these.
  double least_cost = 0;
  double least_monthly_peaks_kw = 0;

  bool usable() const { return !interrupted; }
};

// Replays the history as plan() would have run it every quarter hour. A plan sees the stays that
// had ended, and the prices that a day-ahead market had published: to midnight, and from 13:00 to
// the next.
BacktestSummary backtest(const Problem& problem, const Options& options = {});

// CSV files, and a TOML file for the site.
struct Files {
  std::filesystem::path history{};  // user,arrival,departure,energy_kwh
  std::filesystem::path prices{};   // time,price

  // For a plan only.
  std::filesystem::path cars{};  // Empty: the cars that the history shows plugged in.
  std::string now{};

  std::map<std::string, std::string> columns{};  // The files' own names for their columns.
  std::string zone{};                            // Empty: the clock is worked out from the files.
  std::optional<bool> day_first{};               // For a file whose dates do not show it.
  std::filesystem::path site{};

  // Tables in memory. One that is under a name above is read in place of that file.
  std::map<std::filesystem::path, std::shared_ptr<const Frame>> frames{};
};

Problem read_for_plan(const Files& files, const Options& options = {});
Problem read_for_backtest(const Files& files, const Options& options = {});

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
