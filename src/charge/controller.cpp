#include "charge/controller.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "charge/accounts/ready_by.h"
#include "charge/schedule/schedule.h"

namespace covey::charging {
namespace {

// These were chosen on the even-numbered drivers of the Norwegian log. None enters the promise.
constexpr int kHorizon = 144;  // Slots: to the end of tomorrow's prices, from 12:00.
// A short stay is priced at this many usual gains, over the free balance, when ε is kUsualEpsilon.
constexpr double kCaution = 8;
constexpr double kUsualEpsilon = 0.05;
constexpr std::size_t kGainsKept = 200;
// The aim, as a share of what charging at once would add to the peak. Chargers that are on or off
// seldom fill it, and those that modulate do.
constexpr double kPeakShare = 0.48;
constexpr double kModulatedPeakShare = 0.42;
constexpr Time kPeakMemory = 30 * kDay;
constexpr double kMayWellLeave = 0.3;  // The chance by which cars are ranked.
constexpr double kExpectedToLeave = 0.5;

// Drivers often leave before the time that they state, so only this share of the wait is used.
constexpr double kStatedShare = 0.75;
constexpr int kLongestHorizon = 7 * kDaySlots;
constexpr double kSlowestKw = 1.38;  // 6 A at 230 V, the least that a charger may offer.
constexpr double kMeterKwh = 0.1;    // By which a meter and a plan may differ.

// Whether the car is known to have stopped drawing by itself. In doubt, it did not.
bool left_full(const Visit& visit) {
  if (!visit.record) return visit.finished() && !visit.estimated;
  const double taken = visit.record->energy_kwh;
  if (!visit.estimated && std::abs(taken - visit.need_kwh) <= kMeterKwh) return visit.finished();
  // It took less than it was offered. But a car that is slower than was thought does that too.
  const bool kept_up = visit.power_known || (!visit.estimated && taken > visit.need_kwh);
  const double sure_kw = std::min(
      visit.power_kw, visit.record->power_kw.value_or(kept_up ? visit.power_kw : kSlowestKw));
  return taken > 0 && taken < visit.offered_kwh * sure_kw / visit.power_kw - kMeterKwh;
}

// The slots until it is gone with this chance, given that it is there after `waited`.
int slots_to_leave(const std::array<int, 9>& deciles, int waited, double chance) {
  const auto passed = std::ranges::upper_bound(deciles, waited) - deciles.begin();
  const auto more = std::lround(chance * static_cast<double>(10 - passed));
  const auto decile = std::min<std::size_t>(passed + std::max(more, 1L), deciles.size());
  return deciles[decile - 1] - waited;
}

// The greatest mean load, over some hours from now, that the cars cannot put off. A shorter crush
// is left to the accounts: to pass the aim for each would herd the cars that are pressed.
double sustained_kw(const std::vector<double>& building, const std::vector<Job>& jobs) {
  constexpr int kShortest = 16;    // Slots.
  constexpr double kMargin = 1.1;  // No schedule fills every slot.
  double charger_kw = 0;
  for (const Job& job : jobs) charger_kw = std::max(charger_kw, job.connection.min_kw);
  double most = 0;
  for (int span = kShortest; span <= kDaySlots; span += whole_slots(kHour)) {
    double cars = 0;
    for (const Job& job : jobs) {
      const double slots = job.need_kwh / job.connection.slot_kwh();
      double end = std::clamp(job.expected, 0, job.latest);
      if (job.standing == Standing::kDue) end = job.latest;
      if (job.standing == Standing::kProtected) end = slots;
      cars +=
          job.connection.power_kw * std::max(0.0, std::min(slots, end) - std::max(0.0, end - span));
    }
    const double mean = std::accumulate(building.begin(), building.begin() + span, 0.0) / span;
    const double needed = kMargin * cars / span;
    most = std::max(most,
                    mean + (charger_kw > 0 ? std::ceil(needed / charger_kw) * charger_kw : needed));
  }
  return most;
}

int slots_until(Time time, Time now) {
  return whole_slots(std::clamp<Time>(time - now, 0, kLongestHorizon * kSlot));
}

}  // namespace

std::optional<Time> deadline_of(const Visit& visit) {
  if (visit.standing != Standing::kFlexible || visit.wait == 0) return visit.due;
  Time ready = visit.first_plan + visit.wait * kSlot;
  if (visit.stated_departure) {
    const double stated = slots_until(*visit.stated_departure, visit.first_plan);
    const double charging = visit.need_kwh / (visit.power_kw * kSlotHours);
    const double trusted = std::min(stated, charging + kStatedShare * (stated - charging));
    ready = std::min(ready, visit.first_plan + static_cast<int>(trusted) * kSlot);
  }
  return std::min(ready, visit.due.value_or(ready));
}

Controller::Controller(const Problem& problem, const Options& options, State state, Time first,
                       Time last)
    : clock_(problem.clock),
      options_(options),
      grid_(problem.site, options),
      prices_(problem.prices),
      habits_(problem.clock, state.accounts.size()),
      state_(std::move(state)),
      origin_(first - kPeakMemory),
      building_kw_(grid_.building_kw(origin_, whole_slots(last - origin_) + 1)),
      at_once_watts_(building_kw_.size()) {}

Connection Controller::connection(const Visit& visit) const {
  return grid_.connect(visit.charger, visit.stated_kw, visit.learned_kw);
}

void Controller::count_at_once(const Stay& stay) {
  if (stay.departure <= origin_) return;
  const double rating = grid_.charger(stay.charger, stay.power_kw).power_kw.value_or(0);
  const double kw = std::min(rating, stay.power_kw.value_or(rating));
  const Time start = round_up(stay.arrival, kSlot);
  const Time end =
      std::min(stay.departure, start + slots_for(stay.energy_kwh, kw * kSlotHours) * kSlot);
  const int last = std::min<int>(std::ssize(at_once_watts_), whole_slots(end - 1 - origin_) + 1);
  for (int t = std::max(0, whole_slots(start - origin_)); t < last; ++t)
    at_once_watts_[t] += std::llround(1000 * kw);
}

void Controller::follow(Time until, const Draw& draw) {
  const Time start = state_.start.value_or(until);
  const int slots = whole_slots(until - start);
  constexpr int kMonthSlots = 31 * kDaySlots;  // No peak is remembered for longer.
  std::vector<double> load(std::min(slots, kMonthSlots));
  for (Visit& visit : state_.visits) {
    const int open_from = visit.open_from.value_or(slots);
    const Time leaves = visit.record ? visit.record->departure : until;
    for (int t = 0; t < std::ssize(load) && start + t * kSlot < leaves; ++t) {
      const Time slot = start + t * kSlot;
      const double hours = static_cast<double>(std::min(kSlot, leaves - slot)) / kHour;
      double kw = t < std::ssize(visit.kw) ? visit.kw[t] : 0;
      if (t >= open_from) kw = visit.power_kw;
      const double kwh = std::min(kw * hours, visit.remaining_kwh());
      // A need that is only estimated never shows that the car is full.
      const double wanted = visit.estimated ? kInfinity : visit.remaining_kwh();
      visit.held = visit.held || kw * hours < std::min(visit.power_kw * hours, wanted) - kTinyKw;
      visit.offered_kwh += kw * hours;
      visit.delivered_kwh += kwh;
      load[t] += kwh / kSlotHours;
      if (draw && kwh > 0) draw(visit, slot, kwh);
    }
    visit.kw.erase(visit.kw.begin(), visit.kw.begin() + std::min<int>(slots, std::ssize(visit.kw)));
    if (visit.open_from) visit.open_from = std::max(0, open_from - slots);
  }
  if (const int month = month_of(clock_, until); month != state_.month) {
    state_.month = month;
    state_.month_peak_kw = 0;
  }
  for (int t = 0; t < std::ssize(load); ++t) {
    const Time slot = start + t * kSlot;
    if (slot < origin_ || month_of(clock_, slot) != state_.month) continue;
    const double site_kw = load[t] + building_kw_[whole_slots(slot - origin_)];
    state_.month_peak_kw = std::max(state_.month_peak_kw, site_kw);
  }
  rethink_ = false;
  if (slots > 0) state_.plan_before = start;
  state_.start = until;
}

void Controller::settle(const Visit& gone) {
  if (gone.standing == Standing::kFlexible)
    state_.accounts[gone.driver].settle(gone.held && !left_full(gone));
}

void Controller::update(Visit& visit, const Car& car, int charger) {
  visit.charger = charger;
  visit.stated_kw = car.power_kw;
  if (!car.power_kw) {
    // What was learned as the car came holds for its stay.
    if (visit.power_known) visit.learned_kw = visit.power_kw;
    if (visit.power_kw == 0) visit.learned_kw = habits_.usual_power(car.driver);
  }
  visit.power_known = visit.stated_kw || visit.learned_kw;
  visit.power_kw = connection(visit).power_kw;
  if (car.energy_kwh) {
    visit.need_kwh = *car.energy_kwh;
    visit.estimated = false;
  } else if (visit.need_kwh == 0) {
    visit.need_kwh = habits_.usual_need(car.driver);
    visit.estimated = true;
  }
  visit.delivered_kwh = car.delivered_kwh.value_or(visit.delivered_kwh);
  visit.offered_kwh = std::max(visit.offered_kwh, visit.delivered_kwh);
  visit.stated_departure = car.departure;
  if (car.due) visit.due = car.due;
  if (visit.due && visit.standing == Standing::kFlexible) {
    state_.accounts[visit.driver].withdraw(options_.epsilon);
    visit.standing = Standing::kDue;
  }
}

void Controller::admit(Visit visit, Time priced_until) {
  rethink_ = true;
  visit.first_plan = now();
  visit.standing = visit.due ? Standing::kDue : Standing::kProtected;
  const std::vector<double> gone = habits_.departure_curve(
      visit.driver, std::min(visit.arrival.value_or(now()), now()), now(), kHorizon);
  for (int k = 0; k < std::ssize(visit.deciles); ++k)
    visit.deciles[k] =
        static_cast<int>(std::ranges::lower_bound(gone, 0.1 * (k + 1)) - gone.begin());
  if (!visit.due && visit.need_kwh > 0) {
    std::vector<double> prices = prices_.slots(now(), kHorizon, priced_until);
    const std::vector<double> building = grid_.building_kw(now(), kHorizon);
    for (int t = 0; t < kHorizon; ++t) {
      if (building[t] >= 0) continue;
      prices[t] = 1000 * grid_.added_cost(building[t], visit.power_kw, prices[t]) /
                  (visit.power_kw * kSlotHours);
    }
    const std::vector<double> gains = gains_by_waiting(
        prices, visit.remaining_kwh(), std::max(0.0, options_.floor_kwh - visit.delivered_kwh),
        visit.power_kw * kSlotHours);
    std::deque<double>& recent = state_.gains;
    recent.push_back(gains[kDaySlots]);
    if (recent.size() > kGainsKept) recent.pop_front();
    Account& account = state_.accounts[visit.driver];
    account.credit(options_.epsilon);
    const double free = account.free();
    if (account.stake()) {
      const double usual_gain =
          std::accumulate(recent.begin(), recent.end(), 0.0) / std::ssize(recent);
      const double caution = kCaution * std::sqrt(kUsualEpsilon / options_.epsilon);
      visit.standing = Standing::kFlexible;
      visit.wait = best_wait(gains, gone, caution * usual_gain / free);
    }
  }
  state_.visits.push_back(std::move(visit));
}

Job Controller::job_of(const Visit& visit) const {
  Job job{connection(visit), visit.standing, visit.remaining_kwh()};
  if (visit.standing == Standing::kProtected) return job;
  if (visit.due) job.standing = Standing::kDue;
  if (!visit.due)
    job.floor_kwh = std::clamp(options_.floor_kwh - visit.delivered_kwh, 0.0, job.need_kwh);
  job.ready = std::max(slots_until(deadline_of(visit).value_or(0), now()),
                       static_cast<int>(job.need_kwh / job.connection.slot_kwh() + kTinyKw));
  const int waited = whole_slots(now() - visit.first_plan);
  job.likely = slots_to_leave(visit.deciles, waited, kMayWellLeave);
  job.expected = slots_to_leave(visit.deciles, waited, kExpectedToLeave);
  // Once that time has passed, the car is as pressed as it can be.
  if (const std::optional<Time> latest = visit.due ? visit.due : visit.stated_departure)
    job.latest = *latest > now() ? slots_until(*latest, now()) : job.ready;
  return job;
}

// Part of the way from the building's own peak to that with charging at once, over the last 30
// days. What this month has reached already, or the building will, is paid for. One charger must
// always fit, and so must the energy that the cars need before they are expected to leave.
double Controller::aim_kw(const std::vector<double>& building, const std::vector<Job>& jobs) const {
  if (options_.demand_charge == 0.0) return kInfinity;
  double alone = 0;
  double at_once = 0;
  for (int t = whole_slots(now() - kPeakMemory - origin_); t <= whole_slots(now() - origin_); ++t) {
    alone = std::max(alone, building_kw_[t]);
    at_once = std::max(at_once, building_kw_[t] + static_cast<double>(at_once_watts_[t]) / 1000);
  }
  const auto modulates = [](const Job& job) { return job.connection.modulates(); };
  const double share = std::ranges::all_of(jobs, modulates) ? kModulatedPeakShare : kPeakShare;
  double aim = std::max(alone + share * (at_once - alone), state_.month_peak_kw);
  aim = std::max(aim, std::ranges::max(building));
  const double usual =
      std::accumulate(building.begin(), building.end(), 0.0) / std::ssize(building);
  for (const Job& job : jobs) aim = std::max(aim, std::max(0.0, usual) + job.connection.power_kw);
  return std::max(aim, sustained_kw(building, jobs));
}

Controller::Replanned Controller::replan(Time priced_until, Proof proof) {
  Instance instance;
  std::vector<Visit*> waiting;
  int slots = kHorizon;
  for (Visit& visit : state_.visits) {
    visit.open_from.reset();
    if (visit.finished()) {
      visit.kw.clear();
      continue;
    }
    waiting.push_back(&visit);
    slots = std::max(slots, instance.jobs.emplace_back(job_of(visit)).ready);
    slots = std::max(slots, slots_for(visit.remaining_kwh(), visit.power_kw * kSlotHours));
  }
  const bool news = std::exchange(state_.priced_until, priced_until) != priced_until;
  if (waiting.empty()) return {};
  slots = std::min(slots, kLongestHorizon);
  const std::vector<double> building = grid_.building_kw(now(), slots);
  const double aim = aim_kw(building, instance.jobs);
  instance.prices = prices_.slots(now(), slots, priced_until);
  instance.room = grid_.room(now(), slots);
  for (const double kw : building) {
    instance.aim_room.push_back(aim - kw);
    instance.surplus.push_back(std::max(0.0, -kw));
  }
  instance.export_per_mwh = grid_.export_per_mwh();
  instance.demand_charge = options_.demand_charge;

  Schedule earlier;
  for (const Visit* visit : waiting) earlier.emplace_back(visit->kw).resize(slots);
  Scheduled scheduled = schedule(instance, {.earlier = rethink_ || news ? nullptr : &earlier,
                                            .daily = options_.at.has_value(),
                                            .prove = proof == Proof::kWanted,
                                            .threads = options_.threads});
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    std::vector<double>& kw = waiting[i]->kw = std::move(scheduled.kw[i]);
    // Slots that come after the car is full are dropped.
    double kwh = 0;
    for (double& value : kw) {
      if (kwh > waiting[i]->remaining_kwh() - kTinyKw) value = 0;
      kwh += value * kSlotHours;
    }
    while (!kw.empty() && kw.back() == 0) kw.pop_back();
  }
  return {aim, scheduled.gap};
}

void Controller::open_chargers() {
  int slots = kHorizon;
  for (const Visit& visit : state_.visits) slots = std::max<int>(slots, std::ssize(visit.kw) + 1);
  const std::vector<double> zeros(slots);
  Ledger ledger({zeros, grid_.room(now(), slots), zeros, zeros});
  std::vector<Visit*> order;
  for (Visit& visit : state_.visits) {
    const Connection own = connection(visit);
    for (int t = 0; t < std::ssize(visit.kw); ++t) ledger.add(own, t, visit.kw[t]);
    order.push_back(&visit);
  }
  // First the cars that are most likely to want more.
  std::ranges::stable_sort(order, {}, [](const Visit* visit) {
    return std::tuple(!visit->estimated, visit->standing != Standing::kProtected,
                      visit->finished());
  });
  for (Visit* visit : order) {
    const Connection own = connection(*visit);
    int from = slots;
    while (from > std::ssize(visit->kw) && ledger.room(own, from - 1) > own.power_kw - kTinyKw)
      --from;
    // An estimate that is used up does not show that the car is full, so it gets what room is idle.
    for (int t = 0; visit->estimated && visit->finished() && t < from; ++t) {
      if (ledger.room(own, t) <= own.power_kw - kTinyKw) continue;
      visit->kw.resize(t);
      visit->kw.push_back(own.power_kw);
      ledger.add(own, t, own.power_kw);
    }
    if (from == slots) continue;
    visit->open_from = from;
    for (int t = from; t < slots; ++t) ledger.add(own, t, own.power_kw);
  }
}

}  // namespace covey::charging
