#include "solve/relaxation/ldl.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "base/wide.h"

namespace covey::fleet {
namespace {

// Rounding can give a pivot the wrong sign. It is then made this large, with the right one.
constexpr double kLeastPivot = 1e-10;
constexpr double kLongWork = 1e7;
constexpr int kStepsBetweenLooks = 64;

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

// For the columns from `first` to `end` of one panel, and places counted in the rows below them:
// the entries from `from` to `to` of L D lᵀ, where l is their row at `place`. They last until the
// next call.
template <class Real>
std::span<const Real> Ldl<Real>::combine(int first, int end, int place, int from, int to) const {
  thread_local std::vector<Real> buffer;
  if (std::ssize(buffer) < to) buffer.resize(to);
  Real* __restrict const sums = buffer.data();
  std::fill(sums + from, sums + to, 0);
  const auto below = [&](int step) {
    return values_.data() + shape_->starts[step] + (end - 1 - step);
  };
  const auto factor = [&](int step) { return pivots_[step] * below(step)[place]; };
  int step = first;
  for (; step + 4 <= end; step += 4) {
    const std::array<const Real*, 4> l{below(step), below(step + 1), below(step + 2),
                                       below(step + 3)};
    const std::array<Real, 4> f{factor(step), factor(step + 1), factor(step + 2), factor(step + 3)};
    for (int k = from; k < to; ++k)
      sums[k] += (f[0] * l[0][k] + f[1] * l[1][k]) + (f[2] * l[2][k] + f[3] * l[3][k]);
  }
  for (; step < end; ++step) {
    const Real* const l = below(step);
    const Real f = factor(step);
    for (int k = from; k < to; ++k) sums[k] += f * l[k];
  }
  return {sums, static_cast<std::size_t>(to)};
}

// Takes a finished panel's part from all the later columns, and from the tail.
template <class Real>
void Ldl<Real>::pass_on(int first, int end, std::span<Real> schur) {
  const LdlShape& own = *shape_;
  const int* const rows = own.rows.data() + own.starts[end - 1];
  const int count = own.starts[end] - own.starts[end - 1];
  thread_local std::vector<int> from_end;  // Each row's place in a later column, from its end.
  from_end.resize(count);
  int place = 0;
  for (int panel_end = -1; place < count && rows[place] < own.inner; ++place) {
    const int step = rows[place];
    const int last = own.starts[step + 1];
    // The columns of a panel end in the same rows.
    if (std::exchange(panel_end, own.panel_ends[step]) != own.panel_ends[step]) {
      for (int k = place + 1, at = own.starts[step]; k < count; ++k) {
        while (own.rows[at] != rows[k]) ++at;
        from_end[k] = at - last;
      }
    }
    const std::span<const Real> sums = combine(first, end, place, place, count);
    pivots_[step] -= sums[place];
    Real* const column = values_.data() + last;
    for (int k = place + 1; k < count; ++k) column[from_end[k]] -= sums[k];
  }
  for (const int first_in_tail = place; place < count; ++place) {
    const std::span<const Real> sums = combine(first, end, place, first_in_tail, place + 1);
    const std::ptrdiff_t row = rows[place] - own.inner;
    for (int k = first_in_tail; k <= place; ++k)
      schur[row * (row + 1) / 2 + rows[k] - own.inner] -= sums[k];
  }
}

// A finished column that is alone waits in the list of the next row that it has, for that column to
// look left. A panel goes to the right at once, while it is in the cache.
template <class Real>
COVEY_WIDE bool Ldl<Real>::factor(std::span<const Real> values, std::span<const Real> diagonal,
                                  std::span<Real> schur, const std::function<bool()>& stop) {
  const LdlShape& own = *shape_;
  const bool heeds = stop && own.work > kLongWork;
  values_.assign(own.rows.size(), 0);
  pivots_.assign(own.inner, 0);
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
  for (int step = 0, panel = 0; step < own.inner; ++step) {
    for (int k = own.given_starts[step]; k < own.given_starts[step + 1]; ++k)
      column[own.given[k].row] = values[own.given[k].column];
    const Real given = diagonal[own.order[step]];
    Real pivot = given + pivots_[step];
    for (int earlier = heads[step]; earlier >= 0;) {
      const int position = positions[earlier];
      const int end = own.starts[earlier + 1];
      const Real factor = pivots_[earlier] * lower[position];
      pivot -= factor * lower[position];
      for (int k = position + 1; k < end; ++k) column[rows[k]] -= factor * lower[k];
      enlist(std::exchange(earlier, links[earlier]), position + 1);
    }
    Real* const entries = lower + own.starts[step];
    const int count = own.starts[step + 1] - own.starts[step];
    if (step > panel) {
      const std::span<const Real> sums = combine(panel, step, 0, 0, count + 1);
      pivot -= sums[0];
      for (int k = 0; k < count; ++k) entries[k] -= sums[k + 1];
    }
    pivot = by_lane(with_sign, pivot, given);
    pivots_[step] = pivot;
    const Real inverse = 1 / pivot;
    for (int k = own.starts[step]; k < own.starts[step + 1]; ++k)
      lower[k] = inverse * (lower[k] + std::exchange(column[rows[k]], 0));
    if (own.panel_ends[step] > step + 1) continue;
    step > panel ? pass_on(panel, step + 1, schur) : enlist(step, own.starts[step]);
    if (heeds && (step > panel || step % kStepsBetweenLooks == 0) && stop()) return false;
    panel = step + 1;
  }
  return true;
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
