// Makes a problem of the files.
#include <algorithm>
#include <cmath>
#include <list>

#include "base/fail.h"
#include "charge/checks.h"
#include "charge/files/series_file.h"
#include "charge/files/site_file.h"
#include "charge/files/stay_file.h"

namespace covey::charging {
namespace {

// Their addresses are stable, as each consults the others about its dates.
class Tables {
 public:
  explicit Tables(const Files& files) : files_(files) {}

  TableFile* open(const std::filesystem::path& path) {
    if (path.empty()) return nullptr;
    TableFile& file = files_read_.emplace_back(read_sheet(path, files_), files_);
    for (TableFile& other : files_read_) {
      if (&other == &file) continue;
      other.consult(file);
      file.consult(other);
    }
    return &file;
  }

  // A name in --columns that no file has is a slip, even for a column that is optional.
  void check_roles() const {
    const std::vector<std::string> roles{"user",
                                         "arrival",
                                         "departure",
                                         "energy_kwh",
                                         "delivered_kwh",
                                         "power_kw",
                                         "stated_departure",
                                         "due",
                                         "charger",
                                         "transaction",
                                         "time",
                                         "price",
                                         "load_kw",
                                         "solar_kw",
                                         "limit_kw"};
    for (const auto& [role, name] : files_.columns) {
      if (std::ranges::count(roles, role) == 0)
        fail("--columns", "no column is read as {}. {}", quote(role), suggest(role, roles));
      std::vector<std::string> headers;
      bool found = false;
      for (const TableFile& file : files_read_) {
        found = found || file.find(role) >= 0;
        headers.insert(headers.end(), file.sheet().headers().begin(), file.sheet().headers().end());
      }
      if (!found && role != "time" && role != "price")
        fail("--columns", "no file has a column {}. {}", quote(name), suggest(name, headers));
    }
  }

 private:
  const Files& files_;
  std::list<TableFile> files_read_;
};

FileTimes read_now(const Files& files) {
  if (files.now.empty()) return {};
  const std::optional<io::Stamp> stamp = io::parse_time(files.now, files.day_first);
  if (!stamp)
    fail("--now", "{} is not a time. Write one such as 2019-12-31T23:00.", quote(files.now));
  return {"--now", {{stamp}}};
}

// A download that failed must not leave the cars without a plan.
TableFile* open_prices_if_any(Tables& tables, const Files& files, Problem& problem) {
  const std::filesystem::path& path = files.prices;
  if (path.empty()) return nullptr;
  std::error_code error;
  const bool present =
      files.frames.contains(path) || (exists(path, error) && file_size(path, error) > 0);
  TableFile* const file = present ? tables.open(path) : nullptr;
  if (file && file->sheet().rows() > 0) return file;
  problem.notes.warnings.push_back(fmt::format("{} is missing or empty.", path.string()));
  return nullptr;
}

template <class Point>
void place(std::optional<SeriesFile>& file, Problem& problem, std::vector<Point>& points) {
  if (!file) return;
  for (const auto& [from, value] : file->place(problem)) points.push_back({from, value});
}

// Prices that are all below 1 look as if they were per kWh. Their unit moves the schedule only if
// they are weighed against other money.
void check_unit(const SeriesFile& prices, const Options& options, Problem& problem) {
  const auto small = [](const auto& point) { return std::abs(point.per_mwh) < 1; };
  if (prices.states_unit() || !std::ranges::all_of(problem.prices, small)) return;
  const std::string& source = prices.times().source;
  if (options.demand_charge > 0 || problem.site.demand_charge > 0 ||
      problem.site.export_per_mwh != 0) {
    fail(source,
         "every price is below 1, and no unit is stated. Name their column 'price per kWh' or "
         "'price per MWh'.");
  }
  problem.notes.warnings.push_back(
      fmt::format("Every price in {} is below 1, and is read per MWh. If they are per kWh, name "
                  "their column 'price per kWh'.",
                  source));
}

Problem read(const Files& files, const Options& options, bool for_plan) {
  check(options);
  Problem problem;
  if (!files.zone.empty()) problem.clock = zone_clock(files.zone);
  const SiteFile site = files.site.empty() ? SiteFile{} : read_site(files.site);
  problem.site = site.site;
  const FileTimes now = for_plan ? read_now(files) : FileTimes{};

  Tables tables(files);
  TableFile* const price_table =
      for_plan ? open_prices_if_any(tables, files, problem) : tables.open(files.prices);
  TableFile* const log_table = tables.open(files.history);
  TableFile* const car_table = for_plan ? tables.open(files.cars) : nullptr;
  if (!log_table) fail("", "there is no history. Give one, even if it has only its header.");

  std::vector<const FileTimes*> others{&now};
  std::optional<SeriesFile> prices;
  std::optional<SeriesFile> limits;
  std::optional<SeriesFile> load;
  std::optional<SeriesFile> solar;
  const auto add_levels = [&](auto& series, const std::filesystem::path& path, const char* role) {
    if (TableFile* const table = tables.open(path))
      others.push_back(&series.emplace(*table, files, role, Quantity::kPower).times());
  };
  add_levels(limits, site.limits, "limit_kw");
  add_levels(load, site.load, "load_kw");
  add_levels(solar, site.solar, "solar_kw");
  if (price_table) prices.emplace(*price_table, files, "price", Quantity::kPrice);
  StayFile log(*log_table, files, StayFile::Kind::kHistory);
  std::optional<StayFile> list;
  if (car_table) others.push_back(&list.emplace(*car_table, files, StayFile::Kind::kCars).times());
  tables.check_roles();

  if (files.zone.empty()) {
    const FileTimes none;
    problem.clock =
        find_clock(prices ? prices->times() : none, log.times(), others, problem.notes.warnings);
  }
  if (!now.columns.empty())
    problem.now = instant_of(now.columns[0][0].value_or(io::Stamp{}), problem.clock);
  place(prices, problem, problem.prices);
  if (prices) check_unit(*prices, options, problem);
  place(limits, problem, problem.site.limits);
  place(load, problem, problem.site.load);
  place(solar, problem, problem.site.solar);
  Drivers drivers(problem);
  using enum StayFile::Open;
  const StayFile::Open in_plan = list ? kListedElsewhere : kCars;
  log.read_history(options, for_plan ? in_plan : kSkipped, drivers, problem);
  if (list) list->read_cars(options, drivers, problem);
  drivers.finish();
  return problem;
}

}  // namespace

Problem read_for_plan(const Files& files, const Options& options) {
  return read(files, options, /*for_plan=*/true);
}

Problem read_for_backtest(const Files& files, const Options& options) {
  return read(files, options, /*for_plan=*/false);
}

}  // namespace covey::charging
