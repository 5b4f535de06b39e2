#include "charge/schedule/dispatch.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "charge/accounts/rule.h"
#include "charge/clock.h"

namespace covey::charging {
namespace {

int rank_of(const Request& request) {
  return request.promise->certified() ? static_cast<int>(request.standing)
                                      : static_cast<int>(Standing::kNew) + 1;
}

Job job_for(const Request& request, Time start, const Options& options) {
  const int slots = slots_for(request.kwh, options);
  const Promise& promise = *request.promise;
  const int due = promise.certified()
                      ? std::max(0, whole_slots(promise.deadline.value_or(start) - start))
                      : std::max(slots, kDaySlots);
  const double last = request.kwh / slot_kwh(options) - (slots - 1);
  return {slots, due, promise.certified(), last, rank_of(request)};
}

// In kilowatts, kilowatt-hours and times, with none of the scheduler's own counts.
void recheck(std::span<const Request> requests, const Dispatch& result, Time start,
             const Options& options) {
  std::vector<double> load(result.prices.size());
  bool holds = true;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto& [on, shortfall_kwh] = result.grants[i];
    const Promise& promise = *requests[i].promise;
    double missing = requests[i].kwh;
    double late = requests[i].kwh;
    for (std::size_t k = 0; k < on.size(); ++k) {
      holds = holds && missing > 0 && (k == 0 || on[k] > on[k - 1]);
      load.at(on[k]) += options.power_kw;
      missing -= options.power_kw / 4;
      if (!promise.certified() || start + (on[k] + 1) * kSlot <= promise.deadline) late = missing;
    }
    holds = holds && late <= shortfall_kwh + 1e-8 * options.power_kw;
  }
  if (!holds || std::ranges::max(load) > options.limit_kw * (1 + 1e-9))
    throw std::logic_error("a charging schedule failed its recheck. Please report this.");
}

}  // namespace

int sockets(const Options& options) {
  return static_cast<int>(std::min(1e9, options.limit_kw / options.power_kw * (1 + 1e-14)));
}

// Three chargers of 3.7 kW must not pass a limit of 11.1 by a rounding error.
double load_kw(int cars, const Options& options) {
  const double load = std::round(cars * options.power_kw * 1e6) / 1e6;
  return cars <= sockets(options) ? std::min(load, options.limit_kw) : load;
}

double drawn_kwh(double kwh, std::size_t index, const Options& options) {
  return std::min(slot_kwh(options), kwh - index * slot_kwh(options));
}

Dispatch dispatch(std::span<const Request> requests, Time start, const Tariff& tariff, Time known,
                  const Options& options) {
  // First come, first served: an order by need would pick which stays are certified.
  std::vector<std::size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return std::pair(rank_of(requests[i]), requests[i].arrival);
  });
  std::vector<Job> jobs;
  int horizon = 0;
  for (const std::size_t i : order) {
    const Job& job = jobs.emplace_back(job_for(requests[i], start, options));
    horizon = std::max({horizon, job.due, job.slots});
  }
  Dispatch result{std::vector<Grant>(jobs.size()), tariff.slots(start, horizon + kDaySlots, known)};
  std::vector<Slots> on = schedule(jobs, result.prices, sockets(options));
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    const auto in_time = std::ranges::lower_bound(on[j], jobs[j].due) - on[j].begin();
    const double missing = requests[order[j]].kwh - in_time * slot_kwh(options);
    result.grants[order[j]] = {std::move(on[j]), in_time < jobs[j].slots ? missing : 0};
  }
  recheck(requests, result, start, options);
  return result;
}

}  // namespace covey::charging
