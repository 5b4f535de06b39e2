// Forecasts from the stays that have ended. They decide only where an account is spent, so they may
// pool drivers, and may be wrong.
#pragma once

#include <optional>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

class Habits {
 public:
  Habits(const Clock& clock, std::size_t drivers) : clock_(clock), by_driver_(drivers) {}

  void learn(const Stay& stay);  // In the order in which they end.

  // F(d) for d = 0 … slots: the chance that a car which came at `arrival`, and is there at `now`,
  // is gone within d more slots. With no history it is 1.
  std::vector<double> departure_curve(int driver, Time arrival, Time now, int slots) const;

  double usual_need(int driver) const;  // On the high side.
  std::optional<double> usual_power(int driver) const;

 private:
  struct Past {
    int slot_of_day = 0;
    bool weekend = false;
    bool overnight = false;
    double slots = 0;
    double energy_kwh = 0;
    double power_kw = 0;  // 0: not known.
  };

  Past describe(Time arrival) const;

  const Clock& clock_;
  std::vector<Past> site_;
  std::vector<std::vector<Past>> by_driver_;
};

}  // namespace covey::charging
