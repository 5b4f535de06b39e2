#include "solve/relaxation/ldl.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/wide.h"

namespace covey::fleet {
namespace {

// Rounding can give a pivot the wrong sign. It is then made this large, with the right one.
constexpr double kLeastPivot = 1e-10;

constexpr auto with_sign = [](double pivot, double given) {
  return given > 0 ? greater(pivot, kLeastPivot) : lesser(pivot, -kLeastPivot);
};

// schur −= pivot × l lᵀ, for the part of a column l that lies in the tail.
template <class Real>
void update_tail(const int* rows, const Real* values, int count, int inner, const Real& pivot,
                 Real* schur) {
  const bool unbroken = rows[count - 1] - rows[0] == count - 1;
  for (int a = 0; a < count; ++a) {
    const std::ptrdiff_t row = rows[a] - inner;
    const std::ptrdiff_t first = row * (row + 1) / 2 - inner;
    const Real factor = pivot * values[a];
    if (unbroken) {
      Real* __restrict line = schur + (first + rows[0]);
      for (int b = 0; b <= a; ++b) line[b] -= factor * values[b];
    } else {
      for (int b = 0; b <= a; ++b) schur[first + rows[b]] -= factor * values[b];
    }
  }
}

}  // namespace

// Left-looking. Each finished column waits in the list of the next row that it has.
template <class Real>
COVEY_WIDE void Ldl<Real>::factor(std::span<const Real> values, std::span<const Real> diagonal,
                                  std::span<Real> schur) {
  const LdlShape& own = *shape_;
  values_.resize(own.rows.size());
  pivots_.resize(own.inner);
  half_solved_.resize(own.nodes);
  thread_local std::vector<Real> dense;
  thread_local std::vector<int> lists;
  dense.assign(own.nodes, 0);
  lists.assign(3 * static_cast<std::size_t>(own.nodes), -1);
  int* const heads = lists.data();
  int* const links = heads + own.nodes;
  int* const positions = links + own.nodes;
  Real* const column = dense.data();
  const int* const rows = own.rows.data();
  Real* const lower = values_.data();
  const auto enlist = [&](int step, int position) {
    const int end = own.starts[step + 1];
    if (position == end) return;
    if (rows[position] >= own.inner) {
      update_tail(rows + position, lower + position, end - position, own.inner, pivots_[step],
                  schur.data());
      return;
    }
    positions[step] = position;
    links[step] = std::exchange(heads[rows[position]], step);
  };
  for (int step = 0; step < own.inner; ++step) {
    for (int k = own.given_starts[step]; k < own.given_starts[step + 1]; ++k)
      column[own.given[k].row] = values[own.given[k].column];
    const Real given = diagonal[own.order[step]];
    Real pivot = given;
    for (int earlier = heads[step]; earlier >= 0;) {
      const int position = positions[earlier];
      const int end = own.starts[earlier + 1];
      const Real factor = pivots_[earlier] * lower[position];
      pivot -= factor * lower[position];
      for (int k = position + 1; k < end; ++k) column[rows[k]] -= factor * lower[k];
      enlist(std::exchange(earlier, links[earlier]), position + 1);
    }
    pivot = by_lane(with_sign, pivot, given);
    pivots_[step] = pivot;
    const Real inverse = 1 / pivot;
    for (int k = own.starts[step]; k < own.starts[step + 1]; ++k)
      lower[k] = inverse * std::exchange(column[rows[k]], 0);
    enlist(step, own.starts[step]);
  }
}

template <class Real>
COVEY_WIDE void Ldl<Real>::forward(std::span<const Real> right, std::span<Real> tail) {
  const LdlShape& own = *shape_;
  Real* const x = half_solved_.data();
  for (int step = 0; step < own.nodes; ++step)
    x[step] = step < own.inner ? right[own.order[step]] : 0;
  for (int step = 0; step < own.inner; ++step) {
    const Real value = x[step];
    for (int k = own.starts[step]; k < own.starts[step + 1]; ++k)
      x[own.rows[k]] -= values_[k] * value;
    x[step] = value / pivots_[step];
  }
  std::copy(x + own.inner, x + own.nodes, tail.begin());
}

template <class Real>
COVEY_WIDE void Ldl<Real>::backward(std::span<const Real> tail, std::span<Real> solution) {
  const LdlShape& own = *shape_;
  Real* const x = half_solved_.data();
  std::ranges::copy(tail, x + own.inner);
  for (int step = own.inner; step-- > 0;) {
    Real value = x[step];
    for (int k = own.starts[step + 1]; k-- > own.starts[step];)
      value -= values_[k] * x[own.rows[k]];
    solution[own.order[step]] = x[step] = value;
  }
}

template class Ldl<double>;
template class Ldl<Lanes>;

}  // namespace covey::fleet
