#include "charge/baselines.h"

#include <algorithm>

namespace covey::charging {

Served first_come(const std::vector<Parked>& stays, int slots,
                  const std::vector<std::vector<double>>& room) {
  Served served{std::vector<double>(slots), std::vector<double>(stays.size())};
  std::vector<std::size_t> queue;
  std::vector<double> left(room.size());
  std::size_t next = 0;
  for (int t = 0; t < slots; ++t) {
    while (next < stays.size() && stays[next].from == t) queue.push_back(next++);
    std::erase_if(queue, [&](std::size_t k) {
      return stays[k].to <= t || served.kwh[k] > stays[k].need_kwh - kTinyKw;
    });
    for (std::size_t r = 0; r < room.size(); ++r) left[r] = room[r][t];
    for (const std::size_t k : queue) {
      const Connection& connection = stays[k].connection;
      double kw = connection.power_kw;
      for (const auto& [row, per_kw] : connection.uses) {
        if (room.empty()) break;
        kw = std::min(kw, left[row] / per_kw);
        left[row] -= per_kw * connection.power_kw;
      }
      if (kw < connection.min_kw - kTinyKw) continue;
      const double hours = kSlotHours * std::min(1.0, stays[k].to - t);
      const double kwh =
          std::min(std::max(kw, connection.min_kw) * hours, stays[k].need_kwh - served.kwh[k]);
      served.kwh[k] += kwh;
      served.load_kw[t] += kwh / kSlotHours;
    }
  }
  return served;
}

double least_cost(const std::vector<Parked>& stays, const std::vector<double>& per_mwh) {
  double cost = 0;
  std::vector<std::pair<double, double>> offers;  // A price, and the kWh at it.
  for (const Parked& stay : stays) {
    offers.clear();
    for (int t = stay.from; t < stay.to; ++t)
      offers.emplace_back(per_mwh[t], stay.connection.slot_kwh() * std::min(1.0, stay.to - t));
    std::ranges::sort(offers);
    double left = stay.most_kwh();
    for (const auto& [price, kwh] : offers) {
      cost += price * std::min(kwh, left) / 1000;
      left -= std::min(kwh, left);
    }
  }
  return cost;
}

// A window must take what a car can draw neither before nor after it. That is the load of charging
// at once until the window opens, and from then on as late as possible. A peak is at least its
// mean.
std::vector<double> least_peaks(const std::vector<Parked>& stays,
                                const std::vector<double>& building_kw,
                                const std::vector<int>& months) {
  constexpr int kWindow = 2 * kDaySlots;
  const int slots = static_cast<int>(building_kw.size());
  std::vector<double> peaks(slots);
  std::vector<const Parked*> near;
  std::vector<double> steps;  // In the load, from one slot to the next.
  std::size_t next = 0;
  for (int open = 0; open < slots; ++open) {
    while (next < stays.size() && stays[next].from < open + kWindow) near.push_back(&stays[next++]);
    const auto slots_left = [&](const Parked* stay) {
      return stay->most_kwh() / stay->connection.slot_kwh() - std::max(0, open - stay->from);
    };
    std::erase_if(near, [&](const Parked* stay) { return slots_left(stay) <= 0; });
    steps.assign(kWindow + 1, 0);
    const auto step = [&](double time, double kw) {
      if (time >= kWindow) return;
      const int t = std::max(0, static_cast<int>(time));
      steps[t] += kw * (t + 1 - time);
      steps[t + 1] += kw * (time - t);
    };
    for (const Parked* stay : near) {
      step(stay->to - slots_left(stay) - open, stay->connection.power_kw);
      step(stay->to - open, -stay->connection.power_kw);
    }
    double kw = 0;
    double sum = 0;
    for (int t = 0; t < kWindow && open + t < slots && months[open + t] == months[open]; ++t) {
      kw += steps[t];
      sum += kw + building_kw[open + t];
      peaks[open] = std::max(peaks[open], sum / (t + 1));
    }
  }
  return peaks;
}

}  // namespace covey::charging
