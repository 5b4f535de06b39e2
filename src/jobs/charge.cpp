#include "jobs/charge.h"

#include "base/fail.h"
#include "formats/times.h"
#include "jobs/quiet_highs.h"

namespace covey::jobs {
namespace {

using Job = charging::ResultFolder::Job;

Options site_options(ChargeRequest& request) {
  charging::Files& files = request.files;
  charging::Options& options = request.options;
  const auto at = [&options](const std::string& text, const std::string& label) {
    const std::optional<int> seconds = io::parse_time_of_day(text);
    if (!seconds || *seconds % charging::kSlot != 0)
      fail(label, "{} is not a quarter hour. Write one such as 23:00.", quote(text));
    options.at = *seconds / 60;
  };
  return {
      path("history", "FILE", files.history, "Past stays: user,arrival,departure,energy_kwh")
          .required(),
      path("site", "FILE", files.site,
           "Circuits, chargers, the building's load and solar, as TOML"),
      number("limit", "KW", options.limit_kw, kAny, "The site's limit, in kW").otherwise("none"),
      number("power", "KW", options.power_kw, kAny, "A charger's power, in kW")
          .otherwise("the site's, or 7.2"),
      number("demand_charge", "PRICE", options.demand_charge, kAny,
             "For each kW of a month's peak; 0 leaves the peak unmanaged")
          .otherwise("the site's, or not known"),
      number("epsilon", "E", options.epsilon, kAny,
             "The share of a driver's stays that may end short"),
      number("floor", "KWH", options.floor_kwh, kAny,
             "What each car gets before it waits for a price"),
      parsed("at", "HH:MM", at, "Plan once a day at this time").otherwise("every quarter hour"),
      pairs("columns", "ROLE=NAME", files.columns,
            "The tables' own names for their columns, such as user=driver"),
      text("zone", "AREA/CITY", files.zone, "The site's time zone, such as Europe/Oslo")
          .otherwise("as the times show"),
      choice("dates", files.day_first, {"month-first", "day-first"},
             "For a table in which 01/02 is in doubt"),
  };
}

std::optional<charging::ResultFolder> open_folder(const ChargeRequest& request, Job job) {
  if (request.out.empty()) return std::nullopt;
  const charging::Files& files = request.files;
  return std::optional<charging::ResultFolder>(
      std::in_place, request.out, std::vector{files.history, files.prices, files.cars, files.site},
      job);
}

}  // namespace

Options options_of(PlanRequest& request) {
  const Options own{
      path("prices", "FILE", request.files.prices, "time,price, per MWh").otherwise("none"),
      path("cars", "FILE", request.files.cars, "The cars plugged in: user,arrival,energy_kwh")
          .otherwise("the history's unfinished stays"),
      text("now", "TIME", request.files.now, "When to plan from").otherwise("the latest arrival"),
      path("previous", "DIR", request.previous, "An earlier plan, whose accounts go on")
          .otherwise("the one in the results' folder"),
  };
  return site_options(request) + own + common_options(request);
}

Options options_of(BacktestRequest& request) {
  const Options own{path("prices", "FILE", request.files.prices, "time,price, per MWh").required()};
  return site_options(request) + own + common_options(request);
}

charging::PlanSummary run(PlanRequest& request, const Host& host) {
  charging::Options& options = request.options;
  options.threads = request.threads;
  std::optional<charging::ResultFolder> folder = open_folder(request, Job::kPlan);
  charging::Problem problem = charging::read_for_plan(request.files, options);
  if (request.earlier) {
    charging::carry_over(*request.earlier, problem, options);
  } else if (request.previous.empty()) {
    if (folder) charging::carry_over(request.out, problem);
  } else if (!charging::carry_over(request.previous, problem)) {
    fail(request.previous.string(),
         "this is not a charging plan. Give the folder that `charge plan` wrote.");
  }
  const QuietHighs quiet;
  charging::PlanSummary summary = charging::plan(problem, options);
  if (folder && !host.interrupted()) folder->write(summary);
  return summary;
}

charging::BacktestSummary run(BacktestRequest& request, const Host& host) {
  charging::Options& options = request.options;
  options.threads = request.threads;
  options.interrupt = host.interrupt;
  options.on_progress = [&host](std::int64_t done, std::int64_t stays) {
    host.progress.post(Progress::of("stay", done, stays));
  };
  std::optional<charging::ResultFolder> folder = open_folder(request, Job::kBacktest);
  charging::Problem problem = charging::read_for_backtest(request.files, options);
  const QuietHighs quiet;
  charging::BacktestSummary summary = charging::backtest(problem, options);
  if (folder && summary.usable()) folder->write(summary);
  return summary;
}

}  // namespace covey::jobs
