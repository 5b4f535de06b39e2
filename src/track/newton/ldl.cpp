#include "track/newton/ldl.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <utility>

#include "base/wide.h"

namespace covey::newton {
namespace {

// Approximate minimum degree, which keeps the factors of a chain or a band sparse.
std::vector<std::uint32_t> order_of(std::size_t size, std::span<const Entry> entries) {
  std::vector<Eigen::Triplet<float>> pattern;
  for (int k = 0; std::cmp_less(k, size); ++k) pattern.emplace_back(k, k, 1);
  for (const auto [row, column] : entries) pattern.emplace_back(row, column, 1);
  Eigen::SparseMatrix<float> matrix(size, size);
  matrix.setFromTriplets(pattern.begin(), pattern.end());
  Eigen::AMDOrdering<int>::PermutationType order;
  if (size > 0) Eigen::AMDOrdering<int>()(matrix, order);
  return {order.indices().data(), order.indices().data() + size};
}

}  // namespace

Ldl::Ldl(std::size_t size, std::span<const Entry> entries) : places_(size), updates_(size) {
  const std::vector<std::uint32_t> nodes = order_of(size, entries);
  for (std::uint32_t c = 0; c < size; ++c) places_[nodes[c]] = c;
  std::vector<std::vector<std::uint32_t>> below(size);
  for (const auto [row, column] : entries) {
    const auto [first, second] = std::minmax(places_[row], places_[column]);
    below[first].push_back(second);
  }
  for (std::uint32_t c = 0; c < size; ++c) {
    std::vector<std::uint32_t>& own = below[c];
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    // Eliminating a node joins its neighbours, of whom the first passes the rest on.
    if (!own.empty()) below[own[0]].insert(below[own[0]].end(), own.begin() + 1, own.end());
    rows_.push_back(nodes[c]);
    for (const std::uint32_t row : own) {
      updates_[row].push_back({c, static_cast<std::uint32_t>(rows_.size())});
      rows_.push_back(nodes[row]);
    }
    starts_.push_back(rows_.size());
  }
  for (const auto [row, column] : entries) {
    const auto [first, second] = std::minmax(places_[row], places_[column]);
    slots_.push_back(starts_[first] + 1 +
                     (std::ranges::lower_bound(below[first], second) - below[first].begin()));
  }
}

COVEY_WIDE void Ldl::solve(const LaneArray& factors, std::size_t count, LaneArray& x) const {
  with_count<kFewLanes>(count, [&](auto lanes) {
    for (std::size_t c = 0; c < places_.size(); ++c) {
      double* own = x[rows_[starts_[c]]];
      each(lanes, [&](std::size_t j) { own[j] *= factors[starts_[c]][j]; });
      for (std::size_t p = starts_[c] + 1; p < starts_[c + 1]; ++p)
        each(lanes, [&](std::size_t j) { x[rows_[p]][j] -= factors[p][j] * own[j]; });
    }
    for (std::size_t c = places_.size(); c-- > 0;) {
      double* own = x[rows_[starts_[c]]];
      const double* inverse = factors[starts_[c]];
      for (std::size_t p = starts_[c] + 1; p < starts_[c + 1]; ++p)
        each(lanes, [&](std::size_t j) { own[j] -= factors[p][j] * x[rows_[p]][j] * inverse[j]; });
    }
  });
}

}  // namespace covey::newton
