#include <algorithm>
#include <cmath>

#include "charge/report/ocpp.h"
#include "charge/report/words.h"
#include "page/csv.h"

namespace covey::charging {
namespace {

using report::Csv;
using report::Folder;

constexpr auto kSchedule = "schedule.csv";
constexpr auto kDeadlines = "deadlines.csv";
constexpr auto kLoad = "load.csv";
constexpr auto kReplay = "replay.csv";
constexpr auto kReplayLoad = "replay_load.csv";
constexpr auto kSkipped = "skipped.csv";
constexpr auto kOcpp16 = "ocpp-1.6.json";
constexpr auto kOcpp201 = "ocpp-2.0.1.json";

// Without the last bits of a sum or a difference, such as 0.09999999999999987.
double tidy(double value) { return std::round(value * 1e9) / 1e9; }

void write_skipped(Folder& folder, const Summary& summary) {
  if (summary.skipped.empty()) return;
  Csv csv(folder, kSkipped, {"place", "reason"});
  for (const auto& [place, reason] : summary.skipped) csv.row(place, reason);
  csv.finish();
}

void write_slots(Folder& folder, const PlanSummary& summary) {
  std::vector<std::string> times;
  Csv load(folder, kLoad, {"slot", "time", "load_kw", "price", "site_kw"});
  for (std::size_t t = 0; t < summary.load_kw.size(); ++t) {
    load.row(t, times.emplace_back(summary.clock.text(summary.start + t * kSlot)),
             tidy(summary.load_kw[t]), t < summary.priced_slots ? summary.prices[t] : std::nan(""),
             tidy(summary.load_kw[t] + summary.building_kw[t]));
  }
  load.finish();
  Csv schedule(folder, kSchedule, {"car", "user", "slot", "time", "energy_kwh"});
  for (std::size_t i = 0; i < summary.cars.size(); ++i) {
    const CarPlan& car = summary.cars[i];
    for (std::size_t t = 0; t < car.kwh.size(); ++t) {
      if (car.kwh[t] > 0)
        schedule.row(i, summary.drivers.at(car.driver), t, times.at(t), tidy(car.kwh[t]));
    }
  }
  schedule.finish();
}

void write_deadlines(Folder& folder, const PlanSummary& summary) {
  Csv csv(folder, kDeadlines,
          {"car", "user", "arrival", "energy_kwh", "power_kw", "status", "deadline", "balance",
           "shortfall_kwh", "cost"});
  for (std::size_t i = 0; i < summary.cars.size(); ++i) {
    const CarPlan& car = summary.cars[i];
    csv.row(i, summary.drivers.at(car.driver), time_text(summary.clock, car.arrival),
            car.energy_kwh, car.power_kw, name(car.standing),
            time_text(summary.clock, car.deadline), car.balance, tidy(car.shortfall_kwh),
            tidy(car.cost));
  }
  csv.finish();
}

void write_replay(Folder& folder, const BacktestSummary& summary) {
  const Clock& clock = summary.clock;
  Csv csv(folder, kReplay,
          {"user", "arrival", "departure", "energy_kwh", "first_plan", "status", "deadline",
           "held_back", "short", "delivered_kwh", "at_once_kwh", "cost"});
  for (const Replayed& entry : summary.stays) {
    const Stay& stay = entry.stay;
    csv.row(summary.drivers.at(stay.driver), clock.text(stay.arrival), clock.text(stay.departure),
            stay.energy_kwh, clock.text(entry.first_plan), name(entry.standing),
            time_text(clock, entry.deadline), entry.held, entry.is_short(),
            tidy(entry.delivered_kwh), tidy(entry.at_once_kwh), tidy(entry.cost));
  }
  csv.finish();
  Csv load(folder, kReplayLoad, {"slot", "time", "load_kw", "price", "site_kw", "at_once_kw"});
  for (std::size_t t = 0; t < summary.planned.load_kw.size(); ++t) {
    const double kw = summary.planned.load_kw[t];
    load.row(t, clock.text(summary.start + t * kSlot), tidy(kw), summary.prices[t],
             tidy(kw + summary.building_kw[t]), tidy(summary.on_arrival.load_kw[t]));
  }
  load.finish();
}

// All but a plan's load tell when drivers come and go.
void claim(Folder& folder, ResultFolder::Job job) {
  if (job == ResultFolder::Job::kPlan) {
    folder.claim("charge plan",
                 {kSchedule, kDeadlines, kLoad, kSkipped, kAccountsFile, kOcpp16, kOcpp201});
  } else {
    folder.claim("charge backtest", {kReplay, kReplayLoad, kSkipped});
  }
  for (const char* name : {kSchedule, kDeadlines, kReplay, kReplayLoad, kSkipped, kAccountsFile,
                           kOcpp16, kOcpp201, Folder::kReport, Folder::kSummary})
    folder.keep_private(name);
}

}  // namespace

struct ResultFolder::State {
  Folder folder;
};

ResultFolder::ResultFolder(const std::filesystem::path& folder,
                           const std::vector<std::filesystem::path>& inputs, std::optional<Job> job)
    : state_(new State{{folder, inputs}}) {
  if (job) claim(state_->folder, *job);
}

ResultFolder::~ResultFolder() = default;

void ResultFolder::write(const PlanSummary& summary) {
  claim(state_->folder, Job::kPlan);
  write_slots(state_->folder, summary);
  write_deadlines(state_->folder, summary);
  state_->folder.append(kAccountsFile, summary.accounts);
  if (summary.clock.absolute) {
    state_->folder.append(kOcpp16, ocpp_profiles(summary, Ocpp::kVersion16));
    state_->folder.append(kOcpp201, ocpp_profiles(summary, Ocpp::kVersion201));
  }
  write_skipped(state_->folder, summary);
  state_->folder.commit(to_html(summary), to_json(summary));
}

void ResultFolder::write(const BacktestSummary& summary) {
  claim(state_->folder, Job::kBacktest);
  write_replay(state_->folder, summary);
  write_skipped(state_->folder, summary);
  state_->folder.commit(to_html(summary), to_json(summary));
}

}  // namespace covey::charging
