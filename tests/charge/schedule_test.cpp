// Plans for small random sites, against HiGHS on a model that is written here from the manual.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charge/clock.h"
#include "charge/schedule/fleet_model.h"
#include "charge/schedule/priority_list.h"
#include "charge/schedule/schedule.h"
#include "support.h"

namespace covey::test {
namespace {

using namespace charging;

constexpr Time kStart = 1736121600;
constexpr int kSlots = 16;

Problem random_site(Dice& dice) {
  Problem problem;
  Site& site = problem.site;
  for (int t = 0; t < kSlots; ++t) {
    const Time time = kStart + t * kSlot;
    problem.prices.push_back({time, 1.0 * dice.roll(-10, 200)});
    site.load.push_back({time, 1.0 * dice.roll(0, 6)});
    site.solar.push_back({time, dice.chance(0.3) ? dice.roll(0, 12) : 0.0});
    if (t % 4 == 0) site.limits.push_back({time, 1.0 * dice.roll(16, 30)});
  }
  site.export_per_mwh = 15;
  site.phase_limit_kw = dice.roll(10, 14);
  site.demand_charge = dice.roll(1, 30) / 100.0;
  site.circuits = {{"garage", 1.0 * dice.roll(14, 20)},
                   {.name = "corner", .limit_kw = 11, .within = 0}};
  for (int i = 0, cars = dice.roll(3, 5); i < cars; ++i) {
    const int phase = dice.roll(0, 3);
    const double kw = phase == 0 ? 11 : 3.7 * dice.roll(1, 2);
    const std::string name = fmt::format("c{}", i);
    site.chargers.push_back({name, dice.roll(-1, 1), phase, kw,
                             dice.chance(0.5) ? std::optional(kw / 3) : std::nullopt});
    problem.drivers.push_back(name);
    problem.cars.push_back({.driver = i,
                            .arrival = kStart,
                            .energy_kwh = kw / 4 * dice.roll(1, 6),
                            .due = kStart + dice.roll(8, kSlots) * kSlot,
                            .charger = name});
  }
  return problem;
}

// The whole site's bill, with the demand charge on what passes the aim. Its first variables are
// each car's kW in each slot.
Model bill_model(const Problem& problem, double aim_kw) {
  const Site& site = problem.site;
  const int cars = static_cast<int>(problem.cars.size());
  Model model{std::vector<Variable>(cars * kSlots)};
  const auto add = [&](Variable variable) {
    model.variables.push_back(std::move(variable));
    return static_cast<int>(model.variables.size()) - 1;
  };
  const int excess = add({.name = "", .cost = value_of(site.demand_charge)});
  for (int i = 0; i < cars; ++i) {
    const double most = value_of(site.chargers[i].power_kw);
    Row need{
        "", {}, 4 * value_of(problem.cars[i].energy_kwh), 4 * value_of(problem.cars[i].energy_kwh)};
    for (int t = 0; t < kSlots; ++t) {
      const int on = add({"", 0, kStart + t * kSlot < problem.cars[i].due ? 1.0 : 0.0, 0, true});
      const int kw = i * kSlots + t;
      model.rows.push_back({"", {{kw, 1}, {on, -most}}, -kInfinity, 0});
      model.rows.push_back({"", {{kw, 1}, {on, -site.chargers[i].min_power_kw.value_or(most)}}, 0});
      need.terms.push_back({kw, 1});
    }
    model.rows.push_back(need);
  }
  for (int t = 0; t < kSlots; ++t) {
    const auto limit = [&](double most, auto weight) {
      Row& row = model.rows.emplace_back(Row{"", {}, -kInfinity, most});
      for (int i = 0; i < cars; ++i) {
        if (weight(site.chargers[i]) > 0)
          row.terms.push_back({i * kSlots + t, weight(site.chargers[i])});
      }
    };
    const auto all = [](const Charger&) { return 1.0; };
    const double load = site.load[t].kw;
    const double net = load - site.solar[t].kw;
    limit(site.limits[t / 4].kw - load, all);
    for (int c = 0; c < 2; ++c)
      limit(site.circuits[c].limit_kw,
            [&](const Charger& own) { return own.circuit >= c ? 1.0 : 0.0; });
    for (int phase = 1; phase <= 3; ++phase) {
      limit(site.phase_limit_kw - load / 3, [&](const Charger& own) {
        return own.phase == 0 ? 1.0 / 3 : static_cast<double>(own.phase == phase);
      });
    }
    limit(aim_kw - net, all);
    model.rows.back().terms.push_back({excess, -1});
    const double price = problem.prices[t].per_mwh / 4000;
    const int bought = add({.name = "", .cost = price});
    const int sold =
        add({.name = "", .upper = 99, .cost = -std::min(price, site.export_per_mwh / 4000)});
    limit(-net, all);
    model.rows.back().lower = -net;
    model.rows.back().terms.insert(model.rows.back().terms.end(), {{bought, -1}, {sold, 1}});
    model.constant -= net * (net > 0 ? price : std::min(price, site.export_per_mwh / 4000));
  }
  return model;
}

TEST_CASE("With every feature of a site, a plan keeps each limit and is within 0.5% of HiGHS") {
  int compared = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Problem problem = random_site(dice);
    const PlanSummary summary = plan(problem, {.threads = 1});
    Model model = bill_model(problem, summary.aim_kw);
    const std::optional<double> best = highs_optimum(model);
    if (!best) continue;
    ++compared;
    CHECK(summary.status == PlanStatus::kPlanned);
    const double excess = std::max(0.0, summary.peak_kw - summary.aim_kw);
    const double bill = summary.cost + excess * value_of(problem.site.demand_charge);
    CHECK(bill <= *best + 0.005 * std::abs(*best) + 1e-6);
    // All that the chargers may give fits, also after the plan.
    std::vector<double> x(model.variables.size());
    for (std::size_t i = 0; i < summary.cars.size(); ++i) {
      const std::vector<double>& allowed = summary.cars[i].allowed_kw;
      for (std::size_t t = 0; t < kSlots; ++t)
        x[i * kSlots + t] = allowed[std::min(t, allowed.size() - 1)];
    }
    std::erase_if(model.rows, [&](const Row& row) {
      const auto is_other = [&](const Term& term) {
        return term.index >= std::ssize(summary.cars) * kSlots;
      };
      return row.lower > -kInfinity || std::ranges::any_of(row.terms, is_other);
    });
    CHECK(violation(model, x) < 1e-4);
  }
  CHECK(compared >= 30);
}

Instance random_instance(Dice& dice) {
  constexpr int kLength = 40;
  Instance instance{{},
                    {std::vector(kLength, 16.0), std::vector(kLength, 9.0)},
                    std::vector(kLength, 1.0 * dice.roll(8, 18)),
                    std::vector(kLength, 0.0)};
  for (int t = 0; t < kLength; ++t) instance.prices.push_back(dice.roll(10, 150));
  for (int i = 0; i < 4; ++i) {
    const double kw = dice.roll(30, 72) / 10.0;
    Connection connection{kw, dice.chance(0.5) ? kw : 1.4, {{0, 1}}};
    if (i % 2 == 0) connection.uses.push_back({1, 1});
    instance.jobs.push_back({connection, i == 0 ? Standing::kProtected : Standing::kFlexible,
                             dice.uniform(4, 12), 1.8, dice.roll(4, 20), dice.roll(10, 30)});
  }
  return instance;
}

TEST_CASE("With lateness and protected cars too, a schedule is within 0.5% and its gap is true") {
  for (int seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Instance instance = random_instance(dice);
    const Schedule fixed = list_schedule(instance).fixed;
    const Scheduled found = schedule(instance, {.threads = 1});
    const double best =
        value_of(highs_optimum(assemble(FleetModel(instance, fixed, instance.slots()).fleet())));
    const double value = objective(instance, fixed, found.kw);
    CHECK(value <= 1.005 * best);
    CHECK(value * (1 - found.gap) <= best * (1 + 1e-4));
    CHECK(found.kw[0][0] == instance.jobs[0].connection.power_kw);
  }
}

TEST_CASE("A charger does not stop and start again for nothing") {
  Instance instance{
      {50, 50, 30, 30, 30, 30, 20, 20, 90}, {}, std::vector(9, kInfinity), std::vector(9, 0.0)};
  instance.jobs = {
      {.connection = {4, 4}, .standing = Standing::kFlexible, .need_kwh = 4, .ready = 9}};
  CHECK(schedule(instance, {}).kw[0] == std::vector<double>{0, 0, 0, 0, 4, 4, 4, 4, 0});
}

}  // namespace
}  // namespace covey::test
