#include "charge/accounts/ready_by.h"

#include <algorithm>
#include <queue>

#include "charge/schedule/instance.h"

namespace covey::charging {

std::vector<double> gains_by_waiting(std::span<const double> prices, double need_kwh,
                                     double floor_kwh, double slot_kwh) {
  std::vector<double> gains(prices.size() + 1);
  const int first = slots_for(std::min(floor_kwh, need_kwh), slot_kwh);
  const int count = slots_for(need_kwh, slot_kwh) - first;
  if (count <= 0) return gains;
  const double mwh_a_slot = (need_kwh - first * slot_kwh) / count / 1000;
  std::priority_queue<double> taken;
  for (int t = first; t < std::ssize(prices); ++t) {
    taken.push(prices[t]);
    if (std::ssize(taken) <= count) continue;
    gains[t + 1] = gains[t] + mwh_a_slot * (taken.top() - prices[t]);
    taken.pop();
  }
  return gains;
}

int best_wait(std::span<const double> gains, std::span<const double> gone, double loss) {
  int best = 0;
  double most = 0;
  for (int d = 0; d < std::ssize(gains); ++d) {
    if (const double value = gains[d] * (1 - gone[d]) - loss * gone[d]; value > most) {
      most = value;
      best = d;
    }
  }
  return best;
}

}  // namespace covey::charging
