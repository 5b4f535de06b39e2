#include "charge/schedule/grid.h"

#include <algorithm>

#include "charge/checks.h"

namespace covey::charging {
namespace {

constexpr int kPhases = 3;

// Whether it holds a car to the power that it is sent.
bool obeys(const Charger& charger) { return charger.capped || charger.min_power_kw; }

}  // namespace

Grid::Grid(const Site& site, const Options& settled)
    : site_(site),
      usual_kw_(settled.power_kw),
      limits_(site.limits),
      load_(site.load),
      solar_(site.solar) {
  const auto add = [&](int circuit, double limit_kw, double phase_limit_kw) {
    if (limit_kw < kInfinity || (circuit < 0 && !site.limits.empty()))
      rows_.push_back({circuit, 0, limit_kw});
    for (int phase = 1; phase <= kPhases && phase_limit_kw < kInfinity; ++phase)
      rows_.push_back({circuit, phase, phase_limit_kw});
  };
  add(-1, settled.limit_kw, site.phase_limit_kw);
  for (int c = 0; c < std::ssize(site.circuits); ++c)
    add(c, site.circuits[c].limit_kw, site.circuits[c].phase_limit_kw);
}

Charger Grid::charger(int position, std::optional<double> car_kw) const {
  Charger charger = position < 0 ? site_.usual : site_.chargers[position];
  if (position < 0 || !charger.power_kw) charger.power_kw = usual_kw_;
  // A car that draws more shows that the usual rating is not this charger's.
  if (!charger.power_kw) charger.power_kw = std::max(kUsualPowerKw, car_kw.value_or(0));
  return charger;
}

double Grid::offer_kw(int position, std::optional<double> stated_kw,
                      std::optional<double> learned_kw) const {
  const std::optional<double> car_kw = stated_kw ? stated_kw : learned_kw;
  const Charger own = charger(position, car_kw);
  const double rating = own.power_kw.value_or(kUsualPowerKw);
  const bool lowered = stated_kw ? obeys(own) : own.capped && limited();
  if (!lowered) return rating;
  return std::min(rating, std::max(car_kw.value_or(rating), own.min_power_kw.value_or(0)));
}

double Grid::drawn_on(const Row& row, const Charger& charger, double kw) const {
  int circuit = charger.circuit;
  while (circuit != row.circuit && circuit >= 0) circuit = site_.circuits[circuit].within;
  if (circuit != row.circuit) return 0;
  if (row.phase == 0 || row.phase == charger.phase) return kw;
  // A car may put all its power on any one phase of three, up to the charger's share of each.
  return charger.phase > 0 ? 0 : std::min(kw, charger.power_kw.value_or(kUsualPowerKw) / kPhases);
}

Connection Grid::connect(int position, std::optional<double> stated_kw,
                         std::optional<double> learned_kw) const {
  const std::optional<double> car_kw = stated_kw ? stated_kw : learned_kw;
  Charger own = charger(position, car_kw);
  const double rating = own.power_kw.value_or(kUsualPowerKw);
  Connection connection{std::min(rating, car_kw.value_or(rating))};
  connection.min_kw = std::min(connection.power_kw, own.min_power_kw.value_or(rating));
  const double offer = offer_kw(position, stated_kw, learned_kw);
  const double reserved = stated_kw ? connection.power_kw : offer;
  for (int r = 0; r < std::ssize(rows_); ++r) {
    const Row& row = rows_[r];
    if (position < 0) own.circuit = row.circuit;
    double kw = drawn_on(row, own, reserved);
    // A car on no named charger may be on any of those listed.
    for (int c = 0; position < 0 && c < std::ssize(site_.chargers); ++c) {
      const Charger other = charger(c, car_kw);
      const double most =
          std::min({other.power_kw.value_or(kUsualPowerKw), stated_kw.value_or(kInfinity),
                    obeys(other) ? offer : kInfinity});
      kw = std::max({kw, own.phase == 0 ? reserved : 0, drawn_on(row, other, most)});
    }
    if (kw > 0) connection.uses.push_back({r, kw / connection.power_kw});
  }
  return connection;
}

std::vector<std::vector<double>> Grid::room(Time start, int slots) const {
  std::vector<std::vector<double>> room;
  if (rows_.empty()) return room;
  const std::vector<double> load = load_.slots(start, slots);
  const std::vector<double> limits = limits_.least(start, slots);
  for (const auto& [circuit, phase, limit_kw] : rows_) {
    std::vector<double>& kw = room.emplace_back(slots, limit_kw);
    for (int t = 0; t < slots && circuit < 0; ++t) {
      const double left = phase > 0 ? limit_kw - load[t] / kPhases  // The building's is balanced.
                                    : std::min(limit_kw, limits[t]) - load[t];
      kw[t] = std::max(0.0, left);
    }
  }
  return room;
}

std::vector<double> Grid::building_kw(Time start, int slots) const {
  std::vector<double> kw = load_.slots(start, slots);
  if (site_.solar.empty()) return kw;
  const std::vector<double> solar = solar_.slots(start, slots);
  for (int t = 0; t < slots; ++t) kw[t] -= solar[t];
  return kw;
}

double Grid::cost(double net_kw, double per_mwh) const {
  return net_kw * kSlotHours * (net_kw > 0 ? per_mwh : std::min(per_mwh, export_per_mwh())) / 1000;
}

}  // namespace covey::charging
