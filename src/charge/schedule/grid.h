// The site's wiring, as rows of limits.
#pragma once

#include <optional>
#include <vector>

#include "charge/schedule/instance.h"
#include "charge/schedule/series.h"

namespace covey::charging {

class Grid {
 public:
  Grid(const Site& site, const Options& settled);

  bool limited() const { return !rows_.empty(); }

  // With its rating filled in. −1 is one that is not listed, and may be on any circuit and phase.
  Charger charger(int position, std::optional<double> car_kw) const;

  // A power that is stated is trusted. One that is learned sets only how long the car takes, and
  // limits reserve the charger's rating, unless the charger is capped.
  Connection connect(int position, std::optional<double> stated_kw,
                     std::optional<double> learned_kw = {}) const;

  // What the charger is sent while the car is planned at its whole power.
  double offer_kw(int position, std::optional<double> stated_kw,
                  std::optional<double> learned_kw) const;

  // The kW left for cars in each row and slot. Solar adds none, as a cloud would take it away.
  std::vector<std::vector<double>> room(Time start, int slots) const;

  std::vector<double> building_kw(Time start, int slots) const;  // Less solar.

  // What a slot of the site's net load costs, in currency. Exports earn at most the price.
  double cost(double net_kw, double per_mwh) const;
  double added_cost(double building_kw, double cars_kw, double per_mwh) const {
    return cost(building_kw + cars_kw, per_mwh) - cost(building_kw, per_mwh);
  }
  double export_per_mwh() const { return site_.export_per_mwh; }

 private:
  struct Row {
    int circuit = -1;  // −1: the whole site.
    int phase = 0;     // 0: all together.
    double limit_kw = 0;
  };

  // What a car that takes `kw` from this charger may put on the row.
  double drawn_on(const Row& row, const Charger& charger, double kw) const;

  const Site& site_;
  std::optional<double> usual_kw_;
  Series limits_, load_, solar_;
  std::vector<Row> rows_;
};

}  // namespace covey::charging
