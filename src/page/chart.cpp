#include "page/chart.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace covey::report {

std::vector<RowChart::Span> bars(const std::vector<double>& values) {
  std::vector<RowChart::Span> spans;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isfinite(values[row])) spans.push_back({row, 0, values[row]});
  }
  return spans;
}

Plot ranking(std::vector<double> values, const std::string& across, Axis up) {
  std::ranges::sort(values, std::greater());
  // Sorted values have no highs or lows between evenly spaced ranks.
  const std::size_t points = std::min(values.size(), Plot::kMostPoints);
  Plot plot{{across, Scale::kWhole}, std::move(up)};
  plot.series = {{plot.y.label, {}}};
  for (std::size_t p = 0; p < points; ++p) {
    const std::size_t rank = p * (values.size() - 1) / std::max<std::size_t>(1, points - 1);
    plot.at.push_back(static_cast<double>(rank + 1));
    plot.series[0].values.push_back(values[rank]);
  }
  return plot;
}

bool any_finite(const std::vector<double>& values) {
  return std::ranges::any_of(values, [](double value) { return std::isfinite(value); });
}

Scale scale_for(const std::vector<double>& values) {
  double least = std::numeric_limits<double>::max();
  double most = 0;
  for (const double value : values) {
    if (!(value > 0 && std::isfinite(value))) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  constexpr double kWidest = 20;  // On a linear scale, a shorter bar would be a sliver.
  return most / kWidest >= least ? Scale::kLog : Scale::kFromZero;
}

}  // namespace covey::report
