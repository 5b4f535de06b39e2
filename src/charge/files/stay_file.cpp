#include "charge/files/stay_file.h"

#include <set>
#include <unordered_map>

#include "base/fail.h"
#include "base/text.h"
#include "charge/checks.h"
#include "charge/clock.h"
#include "charge/files/time_column.h"
#include "charge/plan.h"
#include "formats/summary_rows.h"

namespace covey::charging {
namespace {

// A row that has been open for longer has lost its departure, and is no car waiting.
constexpr Time kLongestOpen = 7 * kDay;

}  // namespace

StayFile::StayFile(TableFile& file, const Files& files, Kind kind)
    : file_(file), times_{file.sheet().source(), {}}, user_(file.require("user")) {
  const bool history = kind == Kind::kHistory;
  const auto text_column = [&](const std::string& role) {
    const int column = file.find(role);
    if (column >= 0) file.record(role, column);
    return column;
  };
  const auto number_column = [&](const std::string& role, Quantity quantity) {
    return file.numbers(role, file.find(role), quantity);
  };
  file.record("user", user_);
  const bool arrives = history || files.columns.contains("arrival");
  arrival_ = add_times("arrival", arrives ? file.require("arrival") : file.find("arrival"));
  if (history) departure_ = add_times("departure", file.require("departure"));
  const bool says_stated = history || file.find("stated_departure") >= 0;
  const std::string stated = says_stated ? "stated_departure" : "departure";
  stated_ = add_times(stated, file.find(stated));
  due_ = add_times("due", file.find("due"));
  if (history) file.require("energy_kwh");
  energy_ = number_column("energy_kwh", Quantity::kEnergy);
  delivered_ = number_column("delivered_kwh", Quantity::kEnergy);
  power_ = number_column("power_kw", Quantity::kPower);
  charger_ = text_column("charger");
  transaction_ = text_column("transaction");
}

StayFile::TimeRole StayFile::add_times(const std::string& role, int column) {
  if (column < 0) return {};
  times_.columns.push_back(read_times(file_, role, column, Times::kEvents));
  return {column, times_.columns.size() - 1};
}

bool StayFile::is_blank(std::size_t row, int column) const {
  return column < 0 || file_.sheet().text(row, column).empty();
}

// In a repeated hour the earlier reading is the careful one, unless it is not `after` the arrival.
// A time of day alone is the first such from then.
std::optional<Time> StayFile::time(std::size_t row, TimeRole role, const Clock& clock,
                                   std::optional<Time> after) const {
  if (role.column < 0) return std::nullopt;
  if (const std::optional<io::Stamp>& stamp = times_.columns[role.position][row]) {
    const Time first = instant_of(*stamp, clock);
    const bool repeats = first < after && !(stamp->ahead && clock.absolute);
    return repeats ? second_instant(clock, stamp->wall) : first;
  }
  const std::string_view cell = file_.sheet().text(row, role.column);
  if (!after || role.column == departure_.column || cell.find(':') > 2) return std::nullopt;
  const std::optional<int> seconds = io::parse_time_of_day(cell);
  return seconds ? std::optional(next_plan(clock, *after, *seconds / 60)) : std::nullopt;
}

// A cell that cannot be used is left out, with a warning, and the car is charged all the same.
Car StayFile::car(std::size_t row, int driver, const Options& options, Problem& problem) const {
  const auto checked = [&](auto value, int column, std::string_view expected) {
    if (!value && !is_blank(row, column)) {
      problem.notes.warnings.push_back(fmt::format("{}: {}. The car is charged without it.",
                                                   file_.sheet().place(row),
                                                   file_.fault(row, column, expected)));
    }
    return value;
  };
  const auto moment = [&](TimeRole role, std::optional<Time> after) {
    return checked(time(row, role, problem.clock, after), role.column, "a time");
  };
  // One number that is in doubt must not stop the whole site.
  const auto number = [&](const TableFile::Numbers& numbers) -> std::optional<double> {
    try {
      return file_.number(row, numbers);
    } catch (const InputError&) {
      return std::nullopt;
    }
  };
  Car car{driver, moment(arrival_, std::nullopt)};
  car.departure = moment(stated_, car.arrival ? car.arrival : problem.now);
  car.due = moment(due_, car.arrival ? car.arrival : problem.now);
  car.power_kw = number(power_);
  if (car.power_kw && power_fault(*car.power_kw)) car.power_kw.reset();
  checked(car.power_kw, power_.column, "a possible power");
  const auto energy = [&](const TableFile::Numbers& numbers) {
    std::optional<double> kwh = number(numbers);
    if (kwh && energy_fault(*kwh, car.power_kw.value_or(most_power(problem.site, options))))
      kwh.reset();
    return checked(kwh, numbers.column, "a possible energy");
  };
  car.energy_kwh = energy(energy_);
  // In a finished row of a log it is what the car had in the end, which no plan could know.
  if (is_blank(row, departure_.column)) car.delivered_kwh = energy(delivered_);
  if (charger_ >= 0) car.charger = file_.sheet().text(row, charger_);
  if (transaction_ >= 0) car.transaction = file_.sheet().text(row, transaction_);
  return car;
}

void StayFile::read_cars(const Options& options, Drivers& drivers, Problem& problem) {
  const io::Sheet& sheet = file_.sheet();
  std::set<std::vector<std::string_view>> seen;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    std::vector<std::string_view> cells;
    cells.reserve(sheet.headers().size());
    for (std::size_t c = 0; c < sheet.headers().size(); ++c) cells.push_back(sheet.text(row, c));
    std::string_view name = cells[user_];
    const bool arrived = time(row, arrival_, problem.clock).has_value();
    const bool needs = energy_.column >= 0 && std::ranges::any_of(cells[energy_.column], is_digit);
    if (!arrived &&
        (io::names_a_summary(name) ? arrival_.column >= 0 || is_word(name, "total")
                                   : arrival_.column >= 0 && !needs && is_blank(row, charger_))) {
      file_.skip(row, "it shows no arrival, and is no car");
    } else if (!seen.insert(std::move(cells)).second) {
      file_.skip(row, "it repeats another car");
    } else {
      if (name.empty()) {
        name = is_blank(row, charger_) ? "unknown" : sheet.text(row, charger_);
        problem.notes.warnings.push_back(fmt::format(
            "{}: the car has no user, and is charged as {}.", sheet.place(row), quote(name)));
      }
      problem.cars.push_back(car(row, drivers.number(name), options, problem));
    }
  }
  file_.close(problem);
}

void StayFile::read_history(const Options& options, Open role, Drivers& drivers, Problem& problem) {
  const io::Sheet& sheet = file_.sheet();
  const Clock& clock = problem.clock;
  std::unordered_map<std::string_view, int> chargers;
  for (const Charger& charger : problem.site.chargers)
    chargers.emplace(charger.name, chargers.size());
  std::vector<std::size_t> rows;  // Of the stays.
  std::vector<std::size_t> open;  // Those that may be cars.
  problem.history.reserve(sheet.rows());
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const std::optional<Time> arrival = time(row, arrival_, clock);
    const std::optional<Time> departure = time(row, departure_, clock, arrival);
    const auto skip = [&](int column, std::string_view expected) {
      file_.skip(row, file_.fault(row, column, expected));
    };
    if (is_blank(row, user_)) {
      skip(user_, "a name");
    } else if (!arrival) {
      skip(arrival_.column, "a time");
    } else if (!departure) {
      open.push_back(row);
    } else if (const std::optional<double> kwh = file_.number(row, energy_); !kwh) {
      skip(energy_.column, "a number");
    } else {
      Stay& stay = problem.history.emplace_back(drivers.number(sheet.text(row, user_)), *arrival,
                                                *departure, *kwh, file_.number(row, power_),
                                                time(row, stated_, clock, arrival),
                                                time(row, due_, clock, arrival));
      if (stay.power_kw == 0.0) stay.power_kw.reset();
      if (charger_ >= 0 && !chargers.empty()) {
        const auto found = chargers.find(sheet.text(row, charger_));
        stay.charger = found == chargers.end() ? -1 : found->second;
      }
      rows.push_back(row);
    }
  }
  Screened screened = screen(problem, options);
  for (auto& [k, fault] : screened.faults) file_.skip(rows[k], std::move(fault));
  std::vector<Stay> usable;
  usable.reserve(screened.usable.size());
  for (const std::size_t k : screened.usable) usable.push_back(problem.history[k]);
  problem.history = std::move(usable);
  if (role == Open::kCars || !open.empty()) {
    for (const std::size_t k : screened.usable) open.push_back(rows[k]);
    std::ranges::sort(open);
    take_open_rows(open, options, role, drivers, problem);
  }
  file_.close(problem);
}

// A row with no departure is plugged in if it is its driver's latest. If not, it is skipped.
void StayFile::take_open_rows(const std::vector<std::size_t>& rows, const Options& options,
                              Open role, Drivers& drivers, Problem& problem) {
  const Clock& clock = problem.clock;
  const auto arrival = [&](std::size_t row) { return time(row, arrival_, clock).value_or(0); };
  const auto driver = [&](std::size_t row) {
    return drivers.number(file_.sheet().text(row, user_));
  };
  Time now = 0;
  for (const std::size_t row : rows) now = std::max(now, round_up(arrival(row), 60));
  now = problem.now.value_or(now);
  const Time start = plan_start(clock, now, options.at);
  std::unordered_map<int, Time> latest;
  for (const std::size_t row : rows) {
    if (arrival(row) <= start) latest[driver(row)] = std::max(latest[driver(row)], arrival(row));
  }
  for (const std::size_t row : rows) {
    const std::optional<Time> departure = time(row, departure_, clock, arrival(row));
    const bool there =
        departure ? arrival(row) <= start && departure > start
                  : arrival(row) == latest[driver(row)] && arrival(row) > start - kLongestOpen;
    if (there && role == Open::kCars) {
      problem.cars.push_back(car(row, driver(row), options, problem));
    } else if (!departure && (!there || role == Open::kSkipped)) {
      file_.skip(row, file_.fault(row, departure_.column, "a time"));
    }
  }
}

}  // namespace covey::charging
