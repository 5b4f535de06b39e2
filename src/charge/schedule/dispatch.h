// From promises to a schedule, for one plan and for each step of a backtest alike.
#pragma once

#include <span>
#include <vector>

#include "charge/schedule/schedule.h"
#include "charge/schedule/tariff.h"
#include "covey/charging.h"

namespace covey::charging {

// Among certified cars, who is served first.
enum class Standing {
  kKept,    // An earlier plan reserved all that it needs.
  kBehind,  // It was certified earlier, but needs more than was reserved.
  kNew,
};

struct Request {
  const Promise* promise = nullptr;
  double kwh = 0;  // Still to deliver.
  Time arrival = 0;
  Standing standing = Standing::kNew;
};

struct Grant {
  Slots on;
  double shortfall_kwh = 0;  // If there is any, a certified car has lost its certificate.
};

struct Dispatch {
  std::vector<Grant> grants;   // One for each request.
  std::vector<double> prices;  // By slot, as known.
};

int sockets(const Options& options);               // How many chargers the limit allows at once.
double load_kw(int cars, const Options& options);  // Of those that are on.

// What a car that needs `kwh` takes in its slot numbered `index`.
double drawn_kwh(double kwh, std::size_t index, const Options& options);

// Rechecks its result, and throws std::logic_error rather than return a wrong one.
Dispatch dispatch(std::span<const Request> requests, Time start, const Tariff& tariff, Time known,
                  const Options& options);

}  // namespace covey::charging
