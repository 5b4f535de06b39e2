#include "cli/charge.h"

#include <memory>

#include "base/fail.h"
#include "charge/requests.h"
#include "cli/progress.h"
#include "covey/charging.h"

namespace covey::cli {
namespace {

struct ChargeArguments {
  charging::Files files;
  charging::Options options;
  std::vector<std::string> columns;
  std::optional<std::string> at;
  std::optional<std::string> previous;
};

void add_shared(CLI::App& command, ChargeArguments& arguments) {
  auto& [files, options, columns, at, previous] = arguments;
  command.add_option("--history", files.history, "Past stays: user,arrival,departure,energy_kwh")
      ->type_name("FILE")
      ->required();
  command.add_option("--prices", files.prices, "time,price, per MWh")
      ->type_name("FILE")
      ->required();
  command.add_option("--limit", options.limit_kw, "The site's limit (default: none)")
      ->type_name("KW");
  command.add_option("--power", options.power_kw, "Of each charger")
      ->type_name("KW")
      ->capture_default_str();
  command.add_option("--at", at, "Plan once a day at this time (default: as cars arrive)")
      ->type_name("HH:MM");
  command.add_option("--epsilon", options.epsilon, "Each stay's risk")->capture_default_str();
  command.add_option("--beta", options.beta, "1 - confidence")->capture_default_str();
  command.add_option("--columns", columns, "The files' own names, as user=driver,price=eur")
      ->type_name("ROLE=NAME")
      ->delimiter(',');
  command.add_option("--zone", files.zone, "The site's time zone (default: as the files show)")
      ->type_name("AREA/CITY");
  add_choice<bool>(command, "--dates", files.day_first, "For a file in which 01/02 is in doubt",
                   charging::date_order_names());
}

void complete(ChargeArguments& arguments, const CommonArguments& common) {
  for (const std::string& column : arguments.columns) {
    const std::size_t mark = column.find('=');
    if (mark == std::string::npos)
      fail("--columns", "{} names no column. Write one such as user=driver.", quote(column));
    arguments.files.columns[column.substr(0, mark)] = column.substr(mark + 1);
  }
  if (arguments.at) arguments.options.at = charging::minute_of_day(*arguments.at, "--at");
  arguments.options.threads = common.threads;
}

template <class Run>
ExitCode publish(const ChargeArguments& arguments, const CommonArguments& common, Run run) {
  const charging::Files& files = arguments.files;
  std::optional<charging::ResultFolder> folder;
  if (common.out) folder.emplace(*common.out, std::vector{files.history, files.prices, files.cars});
  const auto summary = run();
  if (folder && summary.usable()) folder->write(summary);
  return print(common, summary);
}

ExitCode run_plan(const ChargeArguments& arguments, const CommonArguments& common) {
  return publish(arguments, common, [&] {
    charging::Problem problem = charging::read_for_plan(arguments.files, arguments.options);
    charging::keep_promises(arguments.previous.value_or(""), common.out.value_or(""),
                            arguments.options, problem);
    return charging::plan(problem, arguments.options);
  });
}

ExitCode run_backtest(const ChargeArguments& arguments, const CommonArguments& common) {
  return publish(arguments, common, [&] {
    Progress progress;
    charging::Options options = arguments.options;
    options.interrupt = catch_signals();
    options.on_progress = [&](std::size_t done, std::size_t stays) {
      progress.update(static_cast<double>(done) / stays,
                      [&] { return fmt::format("stay {} of {}", done, stays); });
    };
    return charging::backtest(charging::read_for_backtest(arguments.files, options), options);
  });
}

}  // namespace

void add_charge(CLI::App& app, CommonArguments& common, Action& action) {
  const auto arguments = std::make_shared<ChargeArguments>();
  CLI::App& charge = *app.add_subcommand("charge", "Charge vehicles by certified deadlines");
  charge.require_subcommand(1);
  CLI::App& plan = *charge.add_subcommand("plan", "Schedule the cars that are plugged in");
  CLI::App& backtest = *charge.add_subcommand("backtest", "Replay a log against simpler policies");
  add_shared(plan, *arguments);
  add_shared(backtest, *arguments);
  plan.add_option("--cars", arguments->files.cars,
                  "user,arrival,energy_kwh (default: the history's unfinished stays)")
      ->type_name("FILE");
  plan.add_option("--now", arguments->files.now, "When to plan from (default: the latest arrival)")
      ->type_name("TIME");
  plan.add_flag("--on-arrival", arguments->options.on_arrival,
                "Every car is planned within an hour of arriving");
  plan.add_option("--previous", arguments->previous,
                  "An earlier plan whose promises stand (default: the one in --out)")
      ->type_name("DIR");
  const auto offer = [&](CLI::App& command, auto run) {
    add_common(command, common);
    command.callback([&action, &common, arguments, run] {
      action = [&common, arguments, run] {
        complete(*arguments, common);
        return run(*arguments, common);
      };
    });
  };
  offer(plan, run_plan);
  offer(backtest, run_backtest);
}

}  // namespace covey::cli
