#include "charge/schedule/tariff.h"

#include <algorithm>

#include "charge/clock.h"

namespace covey::charging {

Tariff::Tariff(std::span<const Price> prices) : prices_(prices) {
  const Time last = prices.back().from;
  begin_ = round_up(prices[0].from, kSlot);
  end_ =
      round_up(last + (prices.size() > 1 ? last - prices[prices.size() - 2].from : kHour), kSlot);
}

double Tariff::mean(Time slot) const {
  auto next = std::ranges::upper_bound(prices_, slot, {}, &Price::from);
  double mean = next[-1].per_mwh;
  for (; next != prices_.end() && next->from < slot + kSlot; ++next)
    mean += (next->per_mwh - next[-1].per_mwh) * (slot + kSlot - next->from) / kSlot;
  return mean;
}

std::vector<double> Tariff::slots(Time start, std::size_t count, Time known) const {
  known = std::min(known, end_);
  std::vector<double> result;
  for (Time slot = start; slot < known && result.size() < count; slot += kSlot)
    result.push_back(mean(slot));
  if (result.size() == count) return result;
  double highest = -kInfinity;
  for (Time slot = std::max(begin_, known - kDay); slot < known; slot += kSlot)
    highest = std::max(highest, mean(slot));
  result.resize(count, highest);
  return result;
}

}  // namespace covey::charging
