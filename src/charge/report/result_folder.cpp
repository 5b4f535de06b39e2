#include <algorithm>
#include <cmath>

#include "charge/report/words.h"
#include "charge/schedule/dispatch.h"
#include "page/csv.h"

namespace covey::charging {
namespace {

using report::Csv;
using report::Folder;

constexpr auto kSchedule = "schedule.csv";
constexpr auto kDeadlines = "deadlines.csv";
constexpr auto kLoad = "load.csv";
constexpr auto kReplay = "replay.csv";
constexpr auto kSkipped = "skipped.csv";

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
  Csv load(folder, kLoad, {"slot", "time", "load_kw", "price"});
  for (std::size_t t = 0; t < summary.load_kw.size(); ++t) {
    load.row(t, times.emplace_back(summary.clock.text(summary.start + t * kSlot)),
             summary.load_kw[t], t < summary.priced_slots ? summary.prices[t] : std::nan(""));
  }
  load.finish();
  Csv schedule(folder, kSchedule, {"car", "user", "slot", "time", "energy_kwh"});
  for (std::size_t i = 0; i < summary.cars.size(); ++i) {
    const CarPlan& car = summary.cars[i];
    for (std::size_t k = 0; k < car.slots.size(); ++k) {
      schedule.row(i, summary.drivers.at(car.driver), car.slots[k], times.at(car.slots[k]),
                   tidy(drawn_kwh(car.energy_kwh - car.delivered_kwh, k, summary.options)));
    }
  }
  schedule.finish();
}

void write_deadlines(Folder& folder, const PlanSummary& summary) {
  Csv csv(folder, kDeadlines,
          {"car", "user", "arrival", "energy_kwh", "status", "verdict", "deadline", "certificate",
           "like", "stays", "stays_needed", "shortfall_kwh", "cost"});
  for (std::size_t i = 0; i < summary.cars.size(); ++i) {
    const CarPlan& car = summary.cars[i];
    const Promise& promise = car.promise;
    csv.row(
        i, summary.drivers.at(car.driver), time_text(summary.clock, car.arrival), car.energy_kwh,
        label(promise), name(promise.verdict), time_text(summary.clock, promise.deadline),
        promise.certified() ? certificate_text(promise.epsilon, promise.beta) : "", promise.like,
        promise.stays, promise.stays_needed, tidy(car.shortfall_kwh), tidy(car.cost));
  }
  csv.finish();
}

void write_replay(Folder& folder, const BacktestSummary& summary) {
  const Clock& clock = summary.clock;
  Csv csv(folder, kReplay,
          {"user", "arrival", "departure", "energy_kwh", "first_plan", "status", "verdict",
           "deadline", "stays", "missed", "delivered_kwh", "cost"});
  for (const Replayed& entry : summary.stays) {
    const auto& [stay, promise, delivered_kwh, cost] = entry;
    csv.row(summary.drivers.at(stay.driver), clock.text(stay.arrival), clock.text(stay.departure),
            stay.energy_kwh, clock.text(promise.made), label(promise), name(promise.verdict),
            time_text(clock, promise.deadline), promise.stays, entry.missed(), tidy(delivered_kwh),
            tidy(cost));
  }
  csv.finish();
}

// All but the site's load tell when drivers come and go.
void claim(Folder& folder, ResultFolder::Job job) {
  if (job == ResultFolder::Job::kPlan) {
    folder.claim("charge plan", {kSchedule, kDeadlines, kLoad, kSkipped});
  } else {
    folder.claim("charge backtest", {kReplay, kSkipped});
  }
  for (const char* name :
       {kSchedule, kDeadlines, kReplay, kSkipped, Folder::kReport, Folder::kSummary})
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
