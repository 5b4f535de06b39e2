// Format 2 is accounts.json. Format 1 was the summary.json of a plan without accounts.
#include "charge/accounts/state.h"

#include <unordered_map>

#include "base/fail.h"
#include "charge/clock.h"
#include "charge/files/drivers.h"
#include "charge/files/site_clock.h"
#include "charge/report/words.h"
#include "formats/text_file.h"
#include "page/escape.h"

namespace covey::charging {
namespace {

using report::Json;

constexpr int kFormat = 2;
constexpr int kMostSlots = 30 * kDaySlots;

// Runs of equal values, as [slots, kW].
Json runs_of(const std::vector<double>& kw) {
  Json runs = Json::array();
  for (auto at = kw.begin(); at != kw.end();) {
    const auto end = std::find_if(at, kw.end(), [&](double value) { return value != *at; });
    runs.push_back(Json::array({end - at, *at}));
    at = end;
  }
  return runs;
}

[[noreturn]] void refuse(std::string_view fault) {
  fail("the earlier plan",
       "its accounts cannot be read ({}). Restore its folder from a copy, or give a new --out to "
       "open new accounts.",
       fault);
}

class Reader {
 public:
  Reader(std::vector<std::string>& drivers, const Clock& clock) : drivers_(drivers), clock_(clock) {
    for (int d = 0; d < std::ssize(drivers); ++d) numbers_.emplace(driver_key(drivers[d]), d);
  }

  State read(const Json& json) {
    if (json.contains("format") && json["format"] != kFormat)
      refuse("they are in format " + json["format"].dump() + ", of a newer covey");
    state_.start = time(json.at("start"));
    state_.plan_before = time_or_null(json.at("last_plan"));
    if (json.contains("format")) {
      read_accounts(json);
    } else {
      for (const Json& car : json.at("cars")) state_.visits.push_back(first_format(car, json));
    }
    state_.accounts.resize(drivers_.size());
    for (const Visit& visit : state_.visits) {
      if (!(visit.power_kw > 0 && visit.need_kwh >= 0)) refuse("a car has no power or no need");
      Account& account = state_.accounts[visit.driver];
      if (visit.standing == Standing::kFlexible && !account.stake()) refuse("a balance is too low");
    }
    return std::move(state_);
  }

 private:
  int driver(const Json& entry) {
    const std::string name = entry.at("user");
    const auto [found, added] = numbers_.emplace(driver_key(name), std::ssize(drivers_));
    if (added) drivers_.push_back(name);
    return found->second;
  }

  // Times are kept as the clock showed them, as a clock that files imply may differ between runs.
  Time time(const std::string& text) const {
    const std::optional<io::Stamp> stamp = io::parse_time(text);
    if (!stamp) refuse(quote(text) + " is no time");
    return instant_of(*stamp, clock_);
  }

  std::optional<Time> time_or_null(const Json& json) const {
    return json.is_null() ? std::nullopt : std::optional(time(json));
  }

  void read_accounts(const Json& json) {
    state_.priced_until = time_or_null(json.at("priced_until")).value_or(0);
    state_.gains = json.at("gains").get<std::deque<double>>();
    state_.month = json.at("month");
    state_.month_peak_kw = json.at("month_peak_kw");
    for (const Json& entry : json.at("accounts")) {
      const int number = driver(entry);
      const double balance = entry.at("balance");
      if (!(balance >= 0 && balance * Account::kStay <= Account::kLargest))
        refuse("a balance is out of range");
      state_.accounts.resize(drivers_.size());
      state_.accounts[number] = {.balance = std::llround(balance * Account::kStay),
                                 .stays = entry.at("stays"),
                                 .short_stays = entry.at("short")};
    }
    for (const Json& entry : json.at("open")) state_.visits.push_back(visit(entry));
  }

  Visit common(const Json& entry) {
    Visit visit{driver(entry), time_or_null(entry.at("arrival")), time(entry.at("first_plan"))};
    visit.need_kwh = entry.at("energy_kwh");
    visit.delivered_kwh = entry.at("delivered_kwh");
    return visit;
  }

  Visit visit(const Json& entry) {
    Visit visit = common(entry);
    const std::string standing = entry.at("status");
    const auto* const found = std::ranges::find(kStandingNames, standing);
    if (found == kStandingNames.end()) refuse(quote(standing) + " is no status");
    visit.standing = static_cast<Standing>(found - kStandingNames.begin());
    visit.wait = std::clamp(entry.at("wait").get<int>(), 0, kMostSlots);
    visit.deciles = entry.at("deciles");
    for (int& slot : visit.deciles) slot = std::clamp(slot, 0, kMostSlots);
    visit.stated_departure = time_or_null(entry.at("departure"));
    visit.due = time_or_null(entry.at("due"));
    visit.estimated = entry.at("estimated");
    visit.power_kw = entry.at("power_kw");
    visit.power_known = entry.at("power_known");
    visit.offered_kwh = entry.at("offered_kwh");
    visit.held = entry.at("held");
    for (const Json& run : entry.at("runs")) {
      const std::int64_t slots = run.at(0);
      if (slots < 0 || slots > kMostSlots - std::ssize(visit.kw)) refuse("a schedule is too long");
      visit.kw.insert(visit.kw.end(), slots, run.at(1).get<double>());
    }
    if (!entry.at("open_from").is_null()) visit.open_from = entry["open_from"].get<int>();
    return visit;
  }

  // A deadline that was given stands as the time at which the car is due.
  Visit first_format(const Json& car, const Json& plan) {
    Visit visit = common(car);
    visit.due = time_or_null(car.at("deadline"));
    visit.standing = visit.due ? Standing::kDue : Standing::kProtected;
    visit.power_kw = plan.at("power_kw");
    visit.offered_kwh = visit.delivered_kwh;
    for (const char on : car.at("on").get<std::string>())
      visit.kw.push_back(on == '1' ? visit.power_kw : 0);
    return visit;
  }

  std::vector<std::string>& drivers_;
  const Clock& clock_;
  std::unordered_map<std::string, int> numbers_;
  State state_;
};

}  // namespace

std::string to_json(const State& state, const std::vector<std::string>& drivers,
                    const Clock& clock) {
  const auto priced = state.priced_until > 0 ? std::optional(state.priced_until) : std::nullopt;
  Json json{{"format", kFormat},
            {"start", time_json(clock, state.start)},
            {"last_plan", time_json(clock, state.plan_before)},
            {"priced_until", time_json(clock, priced)},
            {"month", state.month},
            {"month_peak_kw", state.month_peak_kw},
            {"gains", state.gains}};
  Json accounts = Json::array();
  for (std::size_t d = 0; d < drivers.size(); ++d) {
    const Account& account = state.accounts[d];
    if (account.stays == 0) continue;
    accounts.push_back({{"user", report::readable(drivers[d])},
                        {"balance", static_cast<double>(account.balance) / Account::kStay},
                        {"stays", account.stays},
                        {"short", account.short_stays}});
  }
  Json open = Json::array();
  for (const Visit& visit : state.visits) {
    open.push_back({{"user", report::readable(drivers[visit.driver])},
                    {"arrival", time_json(clock, visit.arrival)},
                    {"first_plan", clock.text(visit.first_plan)},
                    {"status", name(visit.standing)},
                    {"wait", visit.wait},
                    {"deciles", visit.deciles},
                    {"departure", time_json(clock, visit.stated_departure)},
                    {"due", time_json(clock, visit.due)},
                    {"energy_kwh", visit.need_kwh},
                    {"estimated", visit.estimated},
                    {"power_kw", visit.power_kw},
                    {"power_known", visit.power_known},
                    {"delivered_kwh", visit.delivered_kwh},
                    {"offered_kwh", visit.offered_kwh},
                    {"held", visit.held},
                    {"runs", runs_of(visit.kw)},
                    {"open_from", visit.open_from ? Json(*visit.open_from) : Json()}});
  }
  json["accounts"] = Json();
  json["open"] = std::move(open);
  json["accounts"] = std::move(accounts);
  return json.dump() + '\n';
}

State state_from_json(const std::string& text, std::vector<std::string>& drivers,
                      const Clock& clock) {
  try {
    return Reader(drivers, clock).read(Json::parse(text));
  } catch (const Json::exception& error) {
    refuse(error.what());
  }
}

bool carry_over(const std::filesystem::path& folder, Problem& problem) {
  std::error_code error;
  const bool is_folder = is_directory(folder, error);
  const std::filesystem::path summary = is_folder ? folder / "summary.json" : folder;
  const std::filesystem::path accounts = summary.parent_path() / kAccountsFile;
  if (!is_folder && !exists(folder, error)) return false;
  if (exists(accounts, error)) {
    problem.accounts = io::read_text(accounts);
    if (problem.accounts.empty()) refuse(accounts.string() + " is empty");
    return true;
  }
  if (!exists(summary, error)) return false;
  std::string text = io::read_text(summary);
  const Json json = Json::parse(text, nullptr, false);
  if (json.is_discarded()) refuse(summary.string() + " is not JSON");
  if (!json.contains("cars")) return false;
  if (!json.contains("certified")) refuse(accounts.string() + " is missing");
  problem.accounts = std::move(text);
  problem.notes.warnings.emplace_back(
      "The earlier plan had no accounts, so they open now. Its deadlines stand as due times.");
  return true;
}

}  // namespace covey::charging
