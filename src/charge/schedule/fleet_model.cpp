#include "charge/schedule/fleet_model.h"

#include <fmt/format.h>

#include <algorithm>

namespace covey::charging {
namespace {

// Names it by its number.
int add_variable(Model& model, Variable variable) {
  const int index = static_cast<int>(model.variables.size());
  variable.name = fmt::format("x{}", index);
  model.variables.push_back(std::move(variable));
  return index;
}

}  // namespace

FleetModel::FleetModel(const Instance& instance, const Schedule& fixed, int slots)
    : instance_(instance),
      fixed_(fixed),
      slots_(slots),
      aim_row_(static_cast<int>(instance.room.size())),
      solar_row_(aim_row_ + 1) {
  const Weights weights(instance);
  const Ledger ledger(instance, fixed);
  fleet_.may_pool = true;
  for (int row = 0; row <= solar_row_; ++row) {
    for (int t = 0; t < slots_; ++t) {
      double room = 0;  // Solar that is used, less the cars' load.
      if (row <= aim_row_) room = row < aim_row_ ? ledger.room(row, t) : ledger.aim_room(t);
      fleet_.limits.push_back({.name = {}, .max = std::max(0.0, room) + kTinyKw});
    }
  }
  for (int i = 0; i < std::ssize(instance.jobs); ++i) {
    if (const Remainder remainder(instance.jobs[i], fixed[i]); remainder.kwh > 0)
      add_car(i, remainder, weights, ledger);
  }
  add_meter(weights, ledger);
  drop_idle_limits();
}

void FleetModel::add_car(int i, const Remainder& remainder, const Weights& weights,
                         const Ledger& ledger) {
  const Job& job = instance_.jobs[i];
  const Connection& connection = job.connection;
  const double kw = connection.power_kw;
  const double kwh = kw * remainder.kwh_per_kw;
  const double least = connection.min_kw / kw;
  const double needed = remainder.kw_slots / kw;
  Agent& agent = fleet_.agents.emplace_back(fmt::format("car{}", i));
  Model& model = agent.model;
  Choice& choice = choices_.emplace_back(i);
  // A modulating charger's last slot may offer more than the car takes.
  Row need{"need", {}, needed, needed + least};
  if (!connection.modulates()) need.lower = need.upper = std::round(needed);
  for (int t = 0; t < slots_; ++t) {
    if (fixed_[i][t] > 0 || ledger.room(connection, t) < connection.min_kw - kTinyKw) continue;
    const int share = add_variable(model, {.name = {},
                                           .upper = 1,
                                           .cost = weights.of(job, t) * kwh,
                                           .integer = !connection.modulates()});
    if (connection.modulates() && least > 0) {
      const int on = add_variable(model, {.name = {}, .upper = 1, .integer = true});
      model.rows.push_back({fmt::format("most{}", t), {{share, 1}, {on, -1}}, -kInfinity, 0});
      model.rows.push_back({fmt::format("least{}", t), {{share, 1}, {on, -least}}, 0, kInfinity});
    }
    choice.variables.emplace_back(t, share);
    need.terms.push_back({share, 1});
    for (const auto& [row, per_kw] : connection.uses)
      agent.shares.push_back({limit(row, t), {{share, per_kw * kw}}});
    agent.shares.push_back({limit(aim_row_, t), {{share, kw}}});
    if (ledger.surplus(t) > 0) agent.shares.push_back({limit(solar_row_, t), {{share, -kw}}});
  }
  const double unserved = weights.of(job, instance_.slots()) * kwh;
  need.terms.push_back(
      {add_variable(
           model,
           {.name = {}, .upper = need.lower, .cost = unserved, .integer = !connection.modulates()}),
       1});
  model.rows.push_back(std::move(need));
}

void FleetModel::add_meter(const Weights& weights, const Ledger& ledger) {
  double all_kw = 0;
  for (const Job& job : instance_.jobs) all_kw += job.connection.power_kw;
  Agent& meter = fleet_.agents.emplace_back("meter");
  const int excess =
      add_variable(meter.model, {.name = {}, .upper = all_kw, .cost = weights.peak()});
  for (int t = 0; t < slots_; ++t) {
    meter.shares.push_back({limit(aim_row_, t), {{excess, -1}}});
    if (ledger.surplus(t) == 0) continue;
    const double gain = weights.solar_gain(t) * kSlotHours;
    const int used =
        add_variable(meter.model, {.name = {}, .upper = ledger.surplus(t), .cost = -gain});
    meter.shares.push_back({limit(solar_row_, t), {{used, 1}}});
  }
}

// Those that all the cars together cannot reach.
void FleetModel::drop_idle_limits() {
  std::vector<double> most(fleet_.limits.size());
  for (const Agent& agent : fleet_.agents) {
    for (const Share& share : agent.shares) {
      const auto [index, coefficient] = share.terms[0];
      most[share.limit] += std::max(0.0, coefficient * agent.model.variables[index].upper);
    }
  }
  std::vector<int> moved_to(most.size(), -1);
  std::vector<Limit> kept;
  for (std::size_t j = 0; j < most.size(); ++j) {
    if (most[j] <= fleet_.limits[j].max) continue;
    moved_to[j] = static_cast<int>(kept.size());
    kept.push_back({.name = fmt::format("limit{}", j), .max = fleet_.limits[j].max});
  }
  fleet_.limits = std::move(kept);
  for (Agent& agent : fleet_.agents) {
    for (Share& share : agent.shares) share.limit = moved_to[share.limit];
    std::erase_if(agent.shares, [](const Share& share) { return share.limit < 0; });
  }
}

Schedule FleetModel::schedule(const Plan& plan) const {
  constexpr double kOff = 1e-6;  // The solver's tolerance.
  Schedule schedule = fixed_;
  for (std::size_t a = 0; a < choices_.size(); ++a) {
    const Connection& connection = instance_.jobs[choices_[a].job].connection;
    for (const auto& [t, variable] : choices_[a].variables) {
      const double share = plan[a][variable];
      const double kw = share > 1 - kOff ? connection.power_kw : share * connection.power_kw;
      if (share > std::max(kOff, connection.min_kw / connection.power_kw / 2))
        schedule[choices_[a].job][t] = std::max(kw, connection.min_kw);
    }
  }
  return schedule;
}

}  // namespace covey::charging
