#include "report/chart.h"

#include <algorithm>
#include <cmath>

namespace covey::report {

std::vector<RowChart::Span> bars(const std::vector<double>& values) {
  std::vector<RowChart::Span> spans;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isfinite(values[row])) spans.push_back({row, 0, values[row]});
  }
  return spans;
}

Scale scale_for(const std::vector<double>& values) {
  double least = std::numeric_limits<double>::max();
  double most = 0;
  for (const double value : values) {
    if (!(value > 0 && std::isfinite(value))) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return most / 100 >= least ? Scale::kLog : Scale::kFromZero;
}

}  // namespace covey::report
