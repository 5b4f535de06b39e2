#include "jobs/charge.h"

#include "charge/requests.h"
#include "jobs/quiet_highs.h"

namespace covey::jobs {
namespace {

using Job = charging::ResultFolder::Job;

Options site_options(ChargeRequest& request) {
  charging::Files& files = request.files;
  charging::Options& options = request.options;
  const auto at = [&options](const std::string& text, const std::string& label) {
    options.at = charging::minute_of_day(text, label);
  };
  return {
      path("history", "FILE", files.history, "Past stays: user,arrival,departure,energy_kwh")
          .required(),
      path("prices", "FILE", files.prices, "time,price, per MWh").required(),
      number("limit", "KW", options.limit_kw, kAny, "The site's limit, in kW").otherwise("none"),
      number("power", "KW", options.power_kw, kAny, "Each charger's power, in kW"),
      parsed("at", "HH:MM", at, "Plan once a day at this time").otherwise("as cars arrive"),
      number("epsilon", "E", options.epsilon, kAny, "Each stay's risk"),
      number("beta", "B", options.beta, kAny, "1 - confidence"),
      pairs("columns", "ROLE=NAME", files.columns,
            "The tables' own names for their columns, such as user=driver"),
      text("zone", "AREA/CITY", files.zone, "The site's time zone, such as Europe/Oslo")
          .otherwise("as the times show"),
      choice("dates", files.day_first, charging::date_order_names(),
             "For a table in which 01/02 is in doubt"),
  };
}

std::optional<charging::ResultFolder> open_folder(const ChargeRequest& request, Job job) {
  if (request.out.empty()) return std::nullopt;
  const charging::Files& files = request.files;
  return std::optional<charging::ResultFolder>(
      std::in_place, request.out, std::vector{files.history, files.prices, files.cars}, job);
}

}  // namespace

Options options_of(PlanRequest& request) {
  const Options own{
      path("cars", "FILE", request.files.cars, "The cars plugged in: user,arrival,energy_kwh")
          .otherwise("the history's unfinished stays"),
      text("now", "TIME", request.files.now, "When to plan from").otherwise("the latest arrival"),
      flag("on_arrival", request.options.on_arrival,
           "Every car is planned within an hour of arriving"),
      path("previous", "DIR", request.previous, "An earlier plan whose promises stand")
          .otherwise("the one in the results' folder"),
  };
  return site_options(request) + own + common_options(request);
}

Options options_of(BacktestRequest& request) {
  return site_options(request) + common_options(request);
}

charging::PlanSummary run(PlanRequest& request, const Host& host) {
  charging::Options& options = request.options;
  options.threads = request.threads;
  std::optional<charging::ResultFolder> folder = open_folder(request, Job::kPlan);
  charging::Problem problem = charging::read_for_plan(request.files, options);
  if (request.earlier) {
    charging::carry_over(*request.earlier, problem, options);
  } else {
    charging::keep_promises(request.previous, request.out, options, problem);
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
