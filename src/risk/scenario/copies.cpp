#include "risk/scenario/copies.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace covey::scenario {
namespace {

// A hash of the sorted values, each placed on a grid between two of their quantiles. The grid is
// coarse enough to forgive some rounding, and finer than the chance differences between datasets.
std::optional<std::uint64_t> shape(std::vector<double> values) {
  constexpr std::size_t kLeastCells = 24;   // In use. Fewer could agree by chance.
  constexpr std::size_t kQuantiles = 64;    // That are compared, if the values hardly repeat.
  constexpr double kCellsPerRoot = 16;      // Quantiles differ by about 1/√N.
  constexpr double kOffGrid = 0.381966011;  // Keeps round numbers away from the cells' edges.
  const std::size_t count = values.size();
  if (count < kLeastCells) return std::nullopt;
  std::ranges::sort(values);
  const std::size_t outliers = count / 20;  // At each end. They would stretch the grid.
  const double low = values[outliers];
  const double width = values[count - 1 - outliers] - low;
  if (width == 0) return std::nullopt;
  const double cells = kCellsPerRoot * std::sqrt(static_cast<double>(count));
  double distinct = 1;
  for (std::size_t j = 1; j < count; ++j) distinct += values[j] != values[j - 1] ? 1 : 0;
  // Coarse values have the same quantiles in every dataset, so all of them are compared.
  const std::size_t picks = distinct < cells / 2 ? count : std::min(count, kQuantiles);
  std::vector<double> places;
  for (std::size_t k = 0; k < picks; ++k) {
    const double part = (values[(2 * k + 1) * count / (2 * picks)] - low) / width;
    places.push_back(std::floor(std::clamp(part, 0.0, 1.0) * cells + kOffGrid));
  }
  const std::uint64_t hash = checksum(pack(places), count);
  const std::size_t used = std::ranges::unique(places).begin() - places.begin();
  return used < kLeastCells ? std::nullopt : std::optional(hash);
}

}  // namespace

std::vector<std::uint64_t> fingerprints(Series columns) {
  constexpr std::size_t kMostColumns = 4;  // Each is sorted.
  std::vector<std::uint64_t> all;
  if (const auto print = fingerprint(columns)) all.push_back(*print);
  for (const Column* column : columns.first(std::min(kMostColumns, columns.size()))) {
    const auto print = shape(column->values);
    if (print && std::ranges::count(all, *print) == 0) all.push_back(*print);
  }
  return all;
}

// On each line, the number of m independent agents that are above their means is sub-Gaussian with
// variance m/4. Its squares over n lines then add up to at most n + 2√(nt) + 2t such variances, but
// with probability e^−t (Hsu, Kakade and Zhang 2012).
bool move_together(std::span<const Column* const> firsts, std::size_t lines,
                   const Communicator& communicator) {
  constexpr std::size_t kMostLines = 1024;
  constexpr double kExponent = 14;  // t, for one false alarm in a million.
  lines = std::min(lines, kMostLines);
  const auto n = static_cast<double>(lines);
  std::vector<std::int64_t> above(lines + 1);  // And last, the number of agents.
  for (const Column* column : firsts) {
    const double* x = column->values.data();
    const double mean = std::reduce(x, x + lines) / n;
    for (std::size_t j = 0; j < lines; ++j) above[j] += x[j] > mean ? 1 : 0;
    ++above.back();
  }
  communicator.reduce("lines above the mean", above, [](auto& own, const auto& other) {
    for (std::size_t j = 0; j < own.size(); ++j) own[j] += other.at(j);
  });
  const auto agents = static_cast<double>(above.back());
  above.pop_back();
  const double mean = static_cast<double>(std::reduce(above.begin(), above.end())) / n;
  double squares = 0;
  for (const std::int64_t count : above) squares += std::pow(static_cast<double>(count) - mean, 2);
  return squares > agents / 4 * (n + 2 * std::sqrt(n * kExponent) + 2 * kExponent);
}

}  // namespace covey::scenario
