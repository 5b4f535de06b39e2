// Reads the history and the cars, and makes a problem of them and the prices.
#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "base/fail.h"
#include "charge/checks.h"
#include "charge/clock.h"
#include "charge/files/drivers.h"
#include "charge/files/series_file.h"
#include "charge/files/time_column.h"

namespace covey::charging {
namespace {

// A row that has been open for longer has lost its departure, and is no car waiting.
constexpr Time kLongestOpen = 7 * kDay;

// The history, or the cars.
class StayFile {
 public:
  struct Row {
    std::size_t row = 0;
    int driver = 0;
    std::optional<Time> arrival{}, departure{};
    double energy_kwh = 0;
  };

  StayFile(TableFile& table, const Files& files, bool history)
      : file(table), times{table.sheet().source(), {}}, user_(file.require("user")) {
    file.record("user", user_);
    const auto add = [&](const std::string& role) {
      columns_.push_back(file.require(role));
      times.columns.push_back(charging::read_times(file, role, columns_.back(), Times::kEvents));
    };
    if (history || file.find("arrival") >= 0 || files.columns.contains("arrival")) add("arrival");
    if (history) add("departure");
    energy_ = file.numbers("energy_kwh", file.require("energy_kwh"), Quantity::kEnergy);
  }

  // Those whose cells can be read. Only a departure may be empty. This uses up the times.
  std::vector<Row> rows(const Clock& clock, Drivers& drivers) {
    std::vector<Row> rows;
    rows.reserve(file.sheet().rows());
    for (std::size_t r = 0; r < file.sheet().rows(); ++r) {
      const std::string_view name = file.sheet().text(r, user_);
      if (name.empty()) file.skip(r, file.fault(r, user_, "a name"));
      Row row{r};
      const bool timed = read_times(clock, row);
      const std::optional<double> kwh = file.number(r, energy_);
      if (!kwh) file.skip(r, file.fault(r, energy_.column, "a number"));
      if (name.empty() || !timed || !kwh) continue;
      row.driver = drivers.number(name);
      row.energy_kwh = *kwh;
      rows.push_back(row);
    }
    times = {};
    return rows;
  }

  void skip_open(const Row& row) { file.skip(row.row, file.fault(row.row, columns_[1], "a time")); }

  TableFile& file;
  FileTimes times;

 private:
  bool read_times(const Clock& clock, Row& row) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (const std::optional<io::Stamp>& stamp = times.columns[c][row.row]) {
        Time time = instant_of(*stamp, clock);
        // In a repeated hour the earlier reading is the careful one, if it is possible.
        if (c == 1 && time < row.arrival && !(stamp->ahead && clock.absolute))
          time = second_instant(clock, stamp->wall);
        (c == 0 ? row.arrival : row.departure) = time;
      } else if (c == 0 || !file.sheet().text(row.row, columns_[c]).empty()) {
        file.skip(row.row, file.fault(row.row, columns_[c], "a time"));
        return false;
      }
    }
    return true;
  }

  int user_ = 0;
  TableFile::Numbers energy_;
  std::vector<int> columns_;  // Of the times.
};

using Rows = std::vector<StayFile::Row>;

void check_roles(const Files& files) {
  const std::vector<std::string> roles{"user",          "arrival", "departure", "energy_kwh",
                                       "delivered_kwh", "time",    "price"};
  for (const auto& [role, name] : files.columns) {
    if (std::ranges::count(roles, role) == 0)
      fail("--columns", "no column is read as {}. {}", quote(role), suggest(role, roles));
  }
}

// Keeps the rows that have ended as the history, and removes those that are unfit.
void take_history(StayFile& log, Rows& rows, const Options& options, Problem& problem) {
  std::vector<Stay> stays;
  std::vector<std::size_t> positions;
  stays.reserve(rows.size());
  positions.reserve(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto& [row, driver, arrival, departure, kwh] = rows[k];
    if (!arrival || !departure) continue;
    stays.push_back({driver, *arrival, *departure, kwh});
    positions.push_back(k);
  }
  History history = screen(stays, problem.drivers.size(), options);
  for (auto& [k, fault] : history.faults) {
    log.file.skip(rows[positions[k]].row, std::move(fault));
    rows[positions[k]].driver = -1;
  }
  std::erase_if(rows, [](const StayFile::Row& row) { return row.driver < 0; });
  problem.history.reserve(stays.size());
  for (const std::vector<Stay>& own : history.by_driver)
    problem.history.insert(problem.history.end(), own.begin(), own.end());
}

// The rows that have not ended by `start`. One with no departure must be its driver's latest.
Rows plugged_in(const Rows& rows, Time start, std::size_t drivers) {
  std::vector<std::optional<Time>> latest(drivers);
  for (const auto& row : rows) {
    if (row.arrival <= start) latest[row.driver] = std::max(latest[row.driver], row.arrival);
  }
  Rows there;
  std::ranges::copy_if(rows, std::back_inserter(there), [&](const auto& row) {
    if (row.departure) return row.arrival <= start && row.departure > start;
    return row.arrival == latest[row.driver] && row.arrival > start - kLongestOpen;
  });
  return there;
}

void take_cars(StayFile& list, const Rows& rows, Time start, const Options& options,
               Problem& problem) {
  const TableFile::Numbers delivered =
      list.file.numbers("delivered_kwh", list.file.find("delivered_kwh"), Quantity::kEnergy);
  std::set<std::pair<int, std::optional<Time>>> seen;
  for (const auto& [row, driver, arrival, departure, kwh] : rows) {
    Car car{driver, arrival, kwh};
    // In a finished row of a log it is what the car had in the end, which no plan could know.
    if (!departure) car.delivered_kwh = list.file.number(row, delivered);
    std::optional<std::string> fault = energy_fault(kwh, options);
    if (!fault) fault = energy_fault(car.delivered_kwh.value_or(0), options);
    if (arrival > start) fault = kNotYetThere;
    if (!fault && !seen.emplace(driver, arrival).second) fault = "it repeats another car";
    if (fault) {
      list.file.skip(row, *fault);
    } else {
      problem.cars.push_back(car);
    }
  }
}

// The latest arrival; for cars that have none, the next daily plan after the log.
Time guess_now(const Rows& log, const Rows* cars, const Problem& problem, const Options& options) {
  std::optional<Time> latest;
  for (const auto& row : cars ? *cars : log) latest = std::max(latest, row.arrival);
  if (latest) return options.at ? round_up(*latest, 60) : *latest;
  if (cars && !cars->empty() && !options.at)
    fail("", "the cars have no arrivals, so the time is not known. Add them, or give --now.");
  Time now = round_up(problem.prices[0].from, kSlot);
  for (const auto& row : log) now = std::max(now, row.departure.value_or(0));
  return now;
}

FileTimes read_now(const Files& files) {
  if (files.now.empty()) return {};
  const std::optional<io::Stamp> stamp = io::parse_time(files.now, files.day_first);
  if (!stamp)
    fail("--now", "{} is not a time. Write one such as 2019-12-31T23:00.", quote(files.now));
  return {"--now", {{stamp}}};
}

Problem read(const Files& files, const Options& options, bool for_plan) {
  check(options);
  check_roles(files);
  const FileTimes now = for_plan ? read_now(files) : FileTimes{};
  if (!files.zone.empty()) zone_clock(files.zone);
  TableFile price_table(read_sheet(files.prices, files), files);
  TableFile log_table(read_sheet(files.history, files), files);
  price_table.consult(log_table);
  log_table.consult(price_table);
  std::optional<TableFile> car_table;
  std::optional<StayFile> list;
  if (for_plan && !files.cars.empty()) {
    car_table.emplace(read_sheet(files.cars, files), files).consult(log_table);
    list.emplace(*car_table, files, false);
  }
  SeriesFile prices(price_table, files, "price", Quantity::kPrice);
  StayFile log(log_table, files, true);

  Problem problem;
  const std::array others{&now, list ? &list->times : &now};
  problem.clock = files.zone.empty()
                      ? find_clock(prices.times(), log.times, others, problem.warnings)
                      : zone_clock(files.zone);
  for (const auto& [from, per_mwh] : prices.place(problem))
    problem.prices.push_back({from, per_mwh});
  Drivers drivers(problem);
  Rows rows = log.rows(problem.clock, drivers);
  take_history(log, rows, options, problem);

  std::set<std::size_t> waiting;
  if (for_plan) {
    Rows cars = list ? list->rows(problem.clock, drivers) : Rows{};
    problem.now = now.columns.empty()
                      ? guess_now(rows, list ? &cars : nullptr, problem, options)
                      : instant_of(now.columns[0][0].value_or(io::Stamp{}), problem.clock);
    problem.now_guessed = now.columns.empty();
    const Time start = plan_start(problem, options);
    const Rows there = plugged_in(rows, start, problem.drivers.size());
    for (const auto& row : there) waiting.insert(row.row);
    take_cars(list ? *list : log, list ? cars : there, start, options, problem);
    if (list) list->file.close(problem);
    if (list && problem.cars.size() < list->file.sheet().rows()) {
      problem.warnings.push_back(fmt::format("Only {} of the {} rows of {} could be planned.",
                                             problem.cars.size(), list->file.sheet().rows(),
                                             list->file.sheet().source()));
    }
  }
  for (const auto& row : rows) {
    if (!row.departure && !waiting.contains(row.row)) log.skip_open(row);
  }
  log.file.close(problem);
  drivers.finish();
  return problem;
}

}  // namespace

Problem read_for_plan(const Files& files, const Options& options) {
  return read(files, options, true);
}

Problem read_for_backtest(const Files& files, const Options& options) {
  return read(files, options, false);
}

}  // namespace covey::charging
