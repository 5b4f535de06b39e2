#include "risk/scenario/hull.h"

#include <algorithm>
#include <numeric>

namespace covey::scenario {

// Quickhull: the point furthest outside an edge is a corner, and splits the edge in two.
std::vector<std::size_t> convex_hull(std::span<const double> x, std::span<const double> y) {
  struct Edge {
    std::size_t from, to;
    std::vector<std::size_t> outside{};
    std::size_t furthest = 0;
  };
  const auto edge = [&](std::size_t from, std::size_t to, const std::vector<std::size_t>& among) {
    Edge result{from, to};
    double most = 0;
    for (const std::size_t j : among) {
      const double area =
          (x[to] - x[from]) * (y[j] - y[from]) - (y[to] - y[from]) * (x[j] - x[from]);
      if (area <= 0) continue;
      result.outside.push_back(j);
      if (area > most) result.furthest = j;
      most = std::max(most, area);
    }
    return result;
  };
  std::vector<std::size_t> all(x.size());
  std::iota(all.begin(), all.end(), 0);
  const auto [left, right] =
      std::ranges::minmax(all, {}, [&](std::size_t j) { return std::pair(x[j], y[j]); });
  std::vector<std::size_t> corners{left, right};
  std::vector<Edge> open;
  open.push_back(edge(left, right, all));
  open.push_back(edge(right, left, all));
  while (!open.empty()) {
    const Edge next = std::move(open.back());
    open.pop_back();
    if (next.outside.empty()) continue;
    corners.push_back(next.furthest);
    open.push_back(edge(next.from, next.furthest, next.outside));
    open.push_back(edge(next.furthest, next.to, next.outside));
  }
  std::ranges::sort(corners);
  corners.erase(std::ranges::unique(corners).begin(), corners.end());
  return corners;
}

}  // namespace covey::scenario
