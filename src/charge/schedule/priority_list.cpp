#include "charge/schedule/priority_list.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace covey::charging {
namespace {

// Slots. The floor of a car that may leave by then comes before other cars' charges.
constexpr int kSoon = 32;

enum class Aim { kKeep, kPass };
enum class Taste { kCheapest, kEmptiest };

// A slot's weight for a kWh, less what solar is left there.
double net_weight(const Weights& weights, const Ledger& ledger, const Job& job, int t) {
  const double sunny = std::min(1.0, ledger.surplus(t) / job.connection.power_kw);
  return weights.of(job, t) - (sunny > 0 ? sunny * weights.solar_gain(t) : 0);
}

class Lister {
 public:
  Lister(const Instance& instance, Taste taste)
      : instance_(instance),
        taste_(taste),
        weights_(instance),
        ledger_(instance),
        listed_{Schedule(instance.jobs.size(), std::vector<double>(instance.slots())), {}},
        times_(instance.slots()) {
    listed_.all = listed_.fixed;
    std::iota(times_.begin(), times_.end(), 0);
    for (const Job& job : instance.jobs) left_.push_back(job.need_kwh);
  }

  Listed run() {
    for (const int i : those(Standing::kProtected)) fix(i, left_[i], Aim::kPass);
    for (const int i : by_slack(those(Standing::kDue))) place(i);
    const std::vector<int> flexible = those(Standing::kFlexible);
    const std::vector<int> pressed_first = by_slack(flexible);
    for (const int i : flexible) {
      if (instance_.jobs[i].likely <= kSoon) give_floor(i);
    }
    for (const int i : pressed_first) {
      const Job& job = instance_.jobs[i];
      if (job.ready > slots_for(job.need_kwh, job.connection.slot_kwh())) continue;
      give_floor(i);
      place(i);
    }
    for (const int i : flexible) give_floor(i);
    for (const int i : by_slack(flexible)) place(i);
    return std::move(listed_);
  }

  bool missed() const { return missed_; }

 private:
  std::vector<int> those(Standing standing) const {
    std::vector<int> jobs;
    for (int i = 0; i < std::ssize(instance_.jobs); ++i) {
      if (instance_.jobs[i].standing == standing) jobs.push_back(i);
    }
    return jobs;
  }

  std::vector<int> by_slack(std::vector<int> jobs) const {
    std::ranges::stable_sort(jobs, {}, [&](int i) {
      const Job& job = instance_.jobs[i];
      const int end = std::min(job.latest, std::max(job.ready, job.likely));
      return end - slots_for(left_[i], job.connection.slot_kwh());
    });
    return jobs;
  }

  // Gives the job up to `kwh` in these slots, in their order.
  void take(int i, std::span<const int> slots, double kwh, Aim aim) {
    const Connection& connection = instance_.jobs[i].connection;
    const double goal = left_[i] - kwh;
    for (const int t : slots) {
      if (left_[i] < goal + kTinyKw) return;
      double& kw = listed_.all[i][t];
      if (kw == connection.power_kw || listed_.fixed[i][t] > 0) continue;
      double most = kw + std::min(ledger_.room(connection, t),
                                  aim == Aim::kKeep ? ledger_.aim_room(t) : kInfinity);
      if (most < std::max(connection.min_kw - kTinyKw, kw + kTinyKw)) continue;
      // A protected car may leave within its last slot, so that too is at full power.
      if (instance_.jobs[i].standing != Standing::kProtected)
        most = std::min(most, kw + left_[i] / kSlotHours);
      const double given = most > connection.power_kw - kTinyKw ? connection.power_kw
                                                                : std::max(most, connection.min_kw);
      ledger_.add(connection, t, given - kw);
      left_[i] -= (given - kw) * kSlotHours;
      kw = given;
    }
  }

  // The earliest slots. A floor is no reason to charge after the car should be full.
  void fix(int i, double kwh, Aim aim) {
    const int end = aim == Aim::kKeep ? instance_.jobs[i].latest : Job::kNever;
    take(i, between(0, end), kwh, aim);
    listed_.fixed[i] = listed_.all[i];
  }

  void give_floor(int i) {
    if (left_[i] == instance_.jobs[i].need_kwh) fix(i, instance_.jobs[i].floor_kwh, Aim::kKeep);
  }

  std::span<const int> between(int from, int to) const {
    from = std::clamp(from, 0, instance_.slots());
    return std::span(times_).subspan(from, std::clamp(to, from, instance_.slots()) - from);
  }

  std::vector<int> sorted(int i, int end, Taste taste) const {
    const Job& job = instance_.jobs[i];
    std::vector<std::pair<double, int>> keys;
    for (const int t : between(0, end)) {
      const double room = std::min(ledger_.room(job.connection, t), ledger_.aim_room(t));
      keys.emplace_back(taste == Taste::kEmptiest ? -room : net_weight(weights_, ledger_, job, t),
                        t);
    }
    std::ranges::sort(keys);
    std::vector<int> slots(keys.size());
    std::ranges::transform(keys, slots.begin(), [](const auto& key) { return key.second; });
    return slots;
  }

  void place(int i) {
    const Job& job = instance_.jobs[i];
    if (left_[i] < kTinyKw) return;
    const int ready = std::min(job.ready, job.latest);
    take(i, sorted(i, ready, taste_), left_[i], Aim::kKeep);
    take(i, between(ready, job.latest), left_[i], Aim::kKeep);
    if (left_[i] < kTinyKw || job.latest == Job::kNever) return;
    missed_ = true;
    take(i, sorted(i, job.latest, Taste::kEmptiest), left_[i], Aim::kPass);
    take(i, between(job.latest, Job::kNever), left_[i], Aim::kKeep);
  }

  const Instance& instance_;
  Taste taste_;
  Weights weights_;
  Ledger ledger_;
  Listed listed_;
  std::vector<int> times_;
  std::vector<double> left_;
  bool missed_ = false;
};

struct Spell {
  int from = 0;
  int to = 0;
};

std::vector<Spell> spells_of(const std::vector<double>& kw) {
  std::vector<Spell> spells;
  for (int t = 0; t < std::ssize(kw); ++t) {
    if (kw[t] == 0) continue;
    if (spells.empty() || spells.back().to < t) spells.push_back({t, t});
    ++spells.back().to;
  }
  return spells;
}

// Moves a spell by some slots, if it fits and costs no more than the allowance, which then pays.
bool shift(const Job& job, const Weights& weights, Spell spell, int by, std::vector<double>& kw,
           Ledger& ledger, double& allowance) {
  const Connection& connection = job.connection;
  for (int t = spell.from; t < spell.to; ++t) ledger.add(connection, t, -kw[t]);
  double dearer = 0;
  bool fits = true;
  for (int t = spell.from; t < spell.to; ++t) {
    fits = fits &&
           kw[t] <= std::min(ledger.room(connection, t + by), ledger.aim_room(t + by)) + kTinyKw;
    dearer += kw[t] * kSlotHours *
              (net_weight(weights, ledger, job, t + by) - net_weight(weights, ledger, job, t));
  }
  const bool moves = fits && dearer <= allowance;
  if (moves) {
    allowance -= dearer;
    const auto first = kw.begin() + spell.from;
    const auto last = kw.begin() + spell.to;
    std::rotate(by < 0 ? first + by : first, by < 0 ? first : last, by < 0 ? last : last + by);
    spell = {spell.from + by, spell.to + by};
  }
  for (int t = spell.from; t < spell.to; ++t) ledger.add(connection, t, kw[t]);
  return moves;
}

}  // namespace

Listed list_schedule(const Instance& instance) {
  Lister thrifty(instance, Taste::kCheapest);
  Listed listed = thrifty.run();
  if (!thrifty.missed()) return listed;
  // Cars that crowd into the cheap slots can leave room that no one car can use. Spreading them
  // wastes none.
  Listed spread = Lister(instance, Taste::kEmptiest).run();
  const auto value = [&](const Listed& each) {
    Schedule protected_only = each.fixed;
    for (std::size_t i = 0; i < instance.jobs.size(); ++i) {
      if (instance.jobs[i].standing != Standing::kProtected)
        std::ranges::fill(protected_only[i], 0);
    }
    return objective(instance, protected_only, each.all);
  };
  return value(spread) < value(listed) ? spread : listed;
}

void fill_last_slots(const Instance& instance, Schedule& schedule) {
  Ledger ledger(instance, schedule);
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const Connection& connection = instance.jobs[i].connection;
    const std::vector<Spell> spells = spells_of(schedule[i]);
    if (!connection.modulates() || spells.empty()) continue;
    const int t = spells.back().to - 1;
    double& kw = schedule[i][t];
    const double room = std::max(0.0, std::min(ledger.room(connection, t), ledger.aim_room(t)));
    const double raised = std::min(connection.power_kw, kw + room);
    ledger.add(connection, t, raised - kw);
    kw = raised;
  }
}

void join_spells(const Instance& instance, const Schedule& fixed, Schedule& schedule) {
  const Weights weights(instance);
  Ledger ledger(instance, schedule);
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const Job& job = instance.jobs[i];
    std::vector<double>& kw = schedule[i];
    double allowance = 0;
    for (int t = 0; t < instance.slots(); ++t)
      allowance +=
          kJoinAllowance * (kw[t] - fixed[i][t]) * kSlotHours * std::abs(instance.prices[t]) / 1000;
    const auto move = [&](Spell spell, int by) {
      const auto is_fixed = [](double value) { return value > 0; };
      return std::none_of(fixed[i].begin() + spell.from, fixed[i].begin() + spell.to, is_fixed) &&
             shift(job, weights, spell, by, kw, ledger, allowance);
    };
    std::vector<Spell> spells = spells_of(kw);
    for (std::size_t s = 1; s < spells.size();) {
      const int pause = spells[s].from - spells[s - 1].to;
      if (move(spells[s], -pause) || move(spells[s - 1], pause)) {
        spells = spells_of(kw);
      } else {
        ++s;
      }
    }
  }
}

}  // namespace covey::charging
