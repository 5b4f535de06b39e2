#include "solve/relaxation/ldl.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/wide.h"
#include "covey/data.h"

namespace covey::fleet {
namespace {

// Rounding can give a pivot the wrong sign. It is then made this large, with the right one.
constexpr double kLeastPivot = 1e-10;

// schur −= pivot × l lᵀ, for the part of a column l that lies in the tail.
COVEY_WIDE void update_tail(const int* rows, const double* values, int count, int inner,
                            double pivot, double* schur) {
  const bool unbroken = rows[count - 1] - rows[0] == count - 1;
  for (int a = 0; a < count; ++a) {
    const std::ptrdiff_t row = rows[a] - inner;
    const std::ptrdiff_t first = row * (row + 1) / 2 - inner;
    const double factor = pivot * values[a];
    if (unbroken) {
      double* __restrict line = schur + (first + rows[0]);
      for (int b = 0; b <= a; ++b) line[b] -= factor * values[b];
    } else {
      for (int b = 0; b <= a; ++b) schur[first + rows[b]] -= factor * values[b];
    }
  }
}

}  // namespace

Ldl::Ldl(int nodes, int tail, std::span<const Entry> entries, double most_work)
    : nodes_(nodes),
      inner_(nodes - tail),
      order_(fill_reducing_order(nodes, tail, entries, 5 * most_work)) {
  work_ = kInfinity;
  if (std::ssize(order_) < inner_) return;
  for (int node = inner_; node < nodes; ++node) order_.push_back(node);
  analyse(entries, most_work);
}

// A column of L has the rows of the matrix's own, and those of its children in the elimination
// tree.
void Ldl::analyse(std::span<const Entry> entries, double most_work) {
  std::vector<int> steps(nodes_);
  for (int step = 0; step < nodes_; ++step) steps[order_[step]] = step;
  given_starts_.assign(nodes_ + 2, 0);
  for (const auto [row, column] : entries) ++given_starts_[std::min(steps[row], steps[column]) + 2];
  std::partial_sum(given_starts_.begin(), given_starts_.end(), given_starts_.begin());
  given_.resize(entries.size());
  for (int k = 0; k < std::ssize(entries); ++k) {
    const auto [first, second] = std::minmax(steps[entries[k].row], steps[entries[k].column]);
    given_[given_starts_[first + 1]++] = {second, k};
  }

  std::vector<int> first_child(nodes_, -1);
  std::vector<int> next_child(nodes_, -1);
  std::vector<int> marks(nodes_, -1);
  starts_.assign(1, 0);
  double work = 20.0 * nodes_;
  for (int step = 0; step < inner_; ++step) {
    marks[step] = step;
    const auto add = [&](int row) {
      if (std::exchange(marks[row], step) != step) rows_.push_back(row);
    };
    for (int k = given_starts_[step]; k < given_starts_[step + 1]; ++k) add(given_[k].row);
    for (int child = first_child[step]; child >= 0; child = next_child[child]) {
      for (int k = starts_[child]; k < starts_[child + 1]; ++k) add(rows_[k]);
    }
    const int first = starts_.back();
    std::sort(rows_.begin() + first, rows_.end());
    starts_.push_back(static_cast<int>(rows_.size()));
    const double count = starts_.back() - first;
    if (count > 0) next_child[step] = std::exchange(first_child[rows_[first]], step);
    work += count * (6 + 0.3 * count);
    if (work > most_work) return;
  }
  rows_.shrink_to_fit();
  values_.resize(rows_.size());
  pivots_.resize(inner_);
  half_solved_.resize(nodes_);
  work_ = work;
}

// Left-looking. Each finished column waits in the list of the next row that it has.
void Ldl::factor(std::span<const double> values, std::span<const double> diagonal,
                 std::span<double> schur) {
  thread_local std::vector<double> dense;
  thread_local std::vector<int> lists;
  dense.assign(nodes_, 0);
  lists.assign(3 * static_cast<std::size_t>(nodes_), -1);
  int* const heads = lists.data();
  int* const links = heads + nodes_;
  int* const positions = links + nodes_;
  double* const column = dense.data();
  const int* const rows = rows_.data();
  double* const lower = values_.data();
  const auto enlist = [&](int step, int position) {
    const int end = starts_[step + 1];
    if (position == end) return;
    if (rows[position] >= inner_) {
      update_tail(rows + position, lower + position, end - position, inner_, pivots_[step],
                  schur.data());
      return;
    }
    positions[step] = position;
    links[step] = std::exchange(heads[rows[position]], step);
  };
  for (int step = 0; step < inner_; ++step) {
    for (int k = given_starts_[step]; k < given_starts_[step + 1]; ++k)
      column[given_[k].row] = values[given_[k].column];
    const double own = diagonal[order_[step]];
    double pivot = own;
    for (int earlier = heads[step]; earlier >= 0;) {
      const int position = positions[earlier];
      const int end = starts_[earlier + 1];
      const double factor = pivots_[earlier] * lower[position];
      pivot -= factor * lower[position];
      for (int k = position + 1; k < end; ++k) column[rows[k]] -= factor * lower[k];
      enlist(std::exchange(earlier, links[earlier]), position + 1);
    }
    pivot = own > 0 ? std::max(pivot, kLeastPivot) : std::min(pivot, -kLeastPivot);
    pivots_[step] = pivot;
    const double inverse = 1 / pivot;
    for (int k = starts_[step]; k < starts_[step + 1]; ++k)
      lower[k] = inverse * std::exchange(column[rows[k]], 0);
    enlist(step, starts_[step]);
  }
}

void Ldl::forward(std::span<const double> right, std::span<double> tail) {
  double* const x = half_solved_.data();
  for (int step = 0; step < nodes_; ++step) x[step] = step < inner_ ? right[order_[step]] : 0;
  for (int step = 0; step < inner_; ++step) {
    const double value = x[step];
    for (int k = starts_[step]; k < starts_[step + 1]; ++k) x[rows_[k]] -= values_[k] * value;
    x[step] = value / pivots_[step];
  }
  std::copy(x + inner_, x + nodes_, tail.begin());
}

void Ldl::backward(std::span<const double> tail, std::span<double> solution) {
  double* const x = half_solved_.data();
  std::ranges::copy(tail, x + inner_);
  for (int step = inner_; step-- > 0;) {
    double value = x[step];
    for (int k = starts_[step + 1]; k-- > starts_[step];) value -= values_[k] * x[rows_[k]];
    solution[order_[step]] = x[step] = value;
  }
}

}  // namespace covey::fleet
