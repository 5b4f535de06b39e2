#include "page/thinner.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "page/chart.h"

namespace covey::report {
namespace {

static_assert(Plot::kMostPoints % 4 == 0);

// The low and the high, in their order. Gaps go, unless there is nothing else.
template <std::size_t n>
std::pair<double, double> extremes(const std::array<double, n>& values) {
  std::size_t low = 0;
  std::size_t high = 0;
  for (std::size_t k = 1; k < n; ++k) {
    if (values[k] < values[low] || std::isnan(values[low])) low = k;
    if (values[k] > values[high] || std::isnan(values[high])) high = k;
  }
  return {values[std::min(low, high)], values[std::max(low, high)]};
}

}  // namespace

void Thinner::add(double at, std::span<const double> values) {
  if (filled_ == 0 && at_.size() == Plot::kMostPoints) halve();
  if (filled_ < 2) {
    at_.push_back(at);
    values_.insert(values_.end(), values.begin(), values.end());
  } else {
    at_.back() = at;
    double* first = values_.data() + values_.size() - 2 * traces_;
    double* second = first + traces_;
    for (std::size_t k = 0; k < traces_; ++k)
      std::tie(first[k], second[k]) = extremes<3>({first[k], second[k], values[k]});
  }
  if (++filled_ == stretch_) filled_ = 0;
}

void Thinner::halve() {
  const std::size_t n = traces_;
  for (std::size_t pair = 0; 4 * pair < at_.size(); ++pair) {
    at_[2 * pair] = at_[4 * pair];
    at_[2 * pair + 1] = at_[4 * pair + 3];
    const double* from = values_.data() + 4 * pair * n;
    double* to = values_.data() + 2 * pair * n;
    for (std::size_t k = 0; k < n; ++k) {
      std::tie(to[k], to[n + k]) =
          extremes<4>({from[k], from[n + k], from[2 * n + k], from[3 * n + k]});
    }
  }
  at_.resize(at_.size() / 2);
  values_.resize(values_.size() / 2);
  stretch_ *= 2;
}

std::vector<double> Thinner::trace(std::size_t index) const {
  std::vector<double> values;
  values.reserve(at_.size());
  for (std::size_t p = 0; p < at_.size(); ++p) values.push_back(values_[p * traces_ + index]);
  return values;
}

}  // namespace covey::report
