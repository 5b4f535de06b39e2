#pragma once

#include <array>
#include <span>
#include <vector>

#include "track/newton/lanes.h"

namespace covey::newton {

// L D Lᵀ of symmetric matrices that share one sparse pattern, a matrix in each lane. The order of
// elimination is fixed, which suits those that are positive definite or quasi-definite.
class Ldl {
 public:
  Ldl() = default;
  // `entries` are off the diagonal, each given once.
  Ldl(std::size_t size, std::span<const Entry> entries);

  // A matrix is a LaneArray of slots() rows, zero but for these.
  std::size_t slots() const { return rows_.size(); }
  std::size_t diagonal(std::size_t node) const { return starts_[places_[node]]; }
  std::size_t slot(std::size_t entry) const { return slots_[entry]; }

  // In place, column by column. adjust(node, pivots) may change each pivot before it is used.
  template <class Count, class Adjust>
  void factor(LaneArray& matrix, Count lanes, LaneArray& column, Adjust adjust) const;
  void solve(const LaneArray& factors, std::size_t count, LaneArray& x) const;

 private:
  struct Update {
    std::uint32_t column, slot;  // An earlier column, and its slot in this row.
  };

  std::vector<std::uint32_t> places_;  // Of each node in the order.
  // Each column holds its pivot, inverted once it is factored, and then the entries below.
  std::vector<std::uint32_t> starts_{0};
  std::vector<std::uint32_t> rows_;  // The node of each slot's row.
  std::vector<std::vector<Update>> updates_;
  std::vector<std::uint32_t> slots_;
};

// The entries below a pivot are left unscaled, as L D.
template <class Count, class Adjust>
void Ldl::factor(LaneArray& matrix, Count lanes, LaneArray& column, Adjust adjust) const {
  const std::size_t size = places_.size();
  column.resize(size + 1, lanes);
  // With few lanes it stays in registers.
  std::array<double, kFewLanes> few;
  double* ratio = std::is_integral_v<Count> ? column[size] : few.data();
  static_assert(std::is_integral_v<Count> || Count() == kFewLanes);
  for (std::size_t c = 0; c < size; ++c) {
    const bool updated = !updates_[c].empty();
    for (std::size_t p = starts_[c]; updated && p < starts_[c + 1]; ++p)
      each(lanes, [&](std::size_t j) { column[rows_[p]][j] = matrix[p][j]; });
    for (const Update update : updates_[c]) {
      const double* inverse = matrix[starts_[update.column]];
      each(lanes, [&](std::size_t j) { ratio[j] = matrix[update.slot][j] * inverse[j]; });
      const double* entry = matrix[update.slot];
      for (std::size_t p = update.slot; p < starts_[update.column + 1]; ++p, entry += lanes) {
        double* into = column[0] + rows_[p] * lanes;
        each(lanes, [&](std::size_t j) { into[j] -= entry[j] * ratio[j]; });
      }
    }
    for (std::size_t p = starts_[c]; updated && p < starts_[c + 1]; ++p)
      each(lanes, [&](std::size_t j) { matrix[p][j] = column[rows_[p]][j]; });
    double* pivots = matrix[starts_[c]];
    adjust(rows_[starts_[c]], pivots);
    each(lanes, [&](std::size_t j) { pivots[j] = 1 / pivots[j]; });
  }
}

}  // namespace covey::newton
