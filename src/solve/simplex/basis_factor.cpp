#include "solve/simplex/basis_factor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <ranges>

namespace covey::fleet {
namespace {

constexpr double kDust = 1e-14;
constexpr double kLeastPivot = 1e-11;
// A pivot may be this part of its column's largest entry, for the sake of a sparser row.
constexpr double kThreshold = 0.2;
constexpr int kMostExchanges = 200;  // Beyond, rounding errors pile up.

}  // namespace

// Most of a basis is triangular. Rows with one entry come first in a solve, and columns with one
// come last. What is left, the kernel, is eliminated a column at a time (Gilbert and Peierls).
class Elimination {
 public:
  std::vector<int> run(BasisFactor& factor, const SparseRows& columns, std::vector<int>& basic) {
    factor_ = &factor;
    matrix_ = &columns;
    rows_ = static_cast<int>(basic.size());
    load(basic);
    take_column_singletons();
    take_row_singletons();
    std::vector<int> dependent = eliminate_kernel();
    for (const int c : std::views::reverse(last_)) emit(c);
    for (int row = 0; row < rows_; ++row) basic[row] = owner_[row] == kOpen ? row : owner_[row];
    factor.work_ = 8.0 * rows_ + 6 * static_cast<double>(factor.size()) + flops_;
    return dependent;
  }

 private:
  static constexpr int kOpen = -1;

  std::span<const Term> column(int c) const { return (*matrix_)[variables_[c] - rows_]; }

  void load(const std::vector<int>& basic) {
    flops_ = 0;
    owner_.assign(rows_, kOpen);
    variables_.clear();
    for (const int variable : basic) {
      if (variable < rows_) owner_[variable] = variable;
      if (variable >= rows_) variables_.push_back(variable);
    }
    const int columns = static_cast<int>(variables_.size());
    row_counts_.assign(rows_, 0);
    column_counts_.assign(columns, 0);
    pivot_rows_.assign(columns, kOpen);
    for (int c = 0; c < columns; ++c) {
      for (const Term entry : column(c)) {
        const int open = owner_[entry.index] == kOpen ? 1 : 0;
        row_counts_[entry.index] += open;
        column_counts_[c] += open;
      }
    }
    starts_.resize(rows_ + 1);
    int total = 0;
    for (int row = 0; row < rows_; ++row) starts_[row] = total += row_counts_[row];
    starts_[rows_] = total;
    members_.resize(total);
    for (int c = 0; c < columns; ++c) {
      for (const Term entry : column(c)) {
        if (owner_[entry.index] == kOpen) members_[--starts_[entry.index]] = c;
      }
    }
  }

  std::span<const int> members(int row) const {
    return {members_.data() + starts_[row], members_.data() + starts_[row + 1]};
  }

  void assign(int c, int row) {
    pivot_rows_[c] = row;
    owner_[row] = variables_[c];
  }

  void emit(int c) {
    double pivot = 1;
    for (const auto [row, value] : column(c)) {
      if (row == pivot_rows_[c]) {
        pivot = value;
      } else {
        factor_->add_entry(row, value);
      }
    }
    factor_->end_eta(pivot_rows_[c], pivot);
  }

  void take_column_singletons() {
    last_.clear();
    queue_.clear();
    for (int c = 0; c < std::ssize(variables_); ++c) {
      if (column_counts_[c] == 1) queue_.push_back(c);
    }
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      const int c = queue_[next];
      if (column_counts_[c] != 1) continue;
      const Term pivot = *std::ranges::find_if(
          column(c), [&](Term entry) { return owner_[entry.index] == kOpen; });
      if (std::abs(pivot.coefficient) < kLeastPivot) continue;
      assign(c, pivot.index);
      last_.push_back(c);
      for (const int other : members(pivot.index)) {
        if (--column_counts_[other] == 1) queue_.push_back(other);
      }
    }
  }

  void take_row_singletons() {
    queue_.clear();
    for (int row = 0; row < rows_; ++row) {
      if (owner_[row] == kOpen && row_counts_[row] == 1) queue_.push_back(row);
    }
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      const int row = queue_[next];
      if (row_counts_[row] != 1) continue;
      const int c = *std::ranges::find_if(members(row),
                                          [&](int other) { return pivot_rows_[other] == kOpen; });
      if (std::abs(std::ranges::find(column(c), row, &Term::index)->coefficient) < kLeastPivot)
        continue;
      assign(c, row);
      emit(c);
      for (const Term entry : column(c)) {
        if (owner_[entry.index] == kOpen && --row_counts_[entry.index] == 1)
          queue_.push_back(entry.index);
      }
    }
  }

  void touch(int row) {
    if (touched_[row] != 0) return;
    touched_[row] = 1;
    nonzeros_.push_back(row);
    if (const int step = steps_[row]; step >= 0) due_[step / 64] |= std::uint64_t{1} << step % 64;
  }

  // Applies the kernel's L so far to the column, in the order of its steps.
  void eliminate(int c, std::size_t first_eta) {
    nonzeros_.clear();
    for (const auto [row, value] : column(c)) {
      dense_[row] = value;
      --row_counts_[row];
      touch(row);
    }
    for (std::size_t word = 0; word < due_.size(); ++word) {
      while (due_[word] != 0) {
        const std::size_t eta = first_eta + 64 * word + std::countr_zero(due_[word]);
        due_[word] &= due_[word] - 1;
        const double value = dense_[factor_->etas_[eta].row];
        if (std::abs(value) < kDust) continue;
        const int first = eta == 0 ? 0 : factor_->etas_[eta - 1].end;
        const int end = factor_->etas_[eta].end;
        for (int k = first; k < end; ++k) {
          touch(factor_->rows_[k]);
          dense_[factor_->rows_[k]] -= factor_->values_[k] * value;
        }
        flops_ += 4 + end - first;
      }
    }
  }

  int choose_pivot() const {
    double largest = 0;
    for (const int row : nonzeros_) {
      if (owner_[row] == kOpen) largest = std::max(largest, std::abs(dense_[row]));
    }
    int best = kOpen;
    for (const int row : nonzeros_) {
      if (owner_[row] != kOpen ||
          std::abs(dense_[row]) < std::max(kThreshold * largest, kLeastPivot))
        continue;
      if (best == kOpen || row_counts_[row] < row_counts_[best]) best = row;
    }
    return best;
  }

  std::vector<int> eliminate_kernel() {
    queue_.clear();
    for (int c = 0; c < std::ssize(variables_); ++c) {
      if (pivot_rows_[c] == kOpen) queue_.push_back(c);
    }
    std::vector<int> dependent;
    if (queue_.empty()) return dependent;
    std::ranges::sort(queue_, {}, [&](int c) { return std::pair(column_counts_[c], c); });
    dense_.assign(rows_, 0);
    touched_.assign(rows_, 0);
    steps_.assign(rows_, -1);
    due_.assign(queue_.size() / 64 + 1, 0);
    upper_.starts.assign(1, 0);
    upper_.terms.clear();
    const std::size_t first_eta = factor_->etas_.size();
    for (const int c : queue_) {
      eliminate(c, first_eta);
      const int pivot_row = choose_pivot();
      if (pivot_row == kOpen) {
        dependent.push_back(variables_[c]);
      } else {
        split_column(c, pivot_row, first_eta);
      }
      for (const int row : nonzeros_) dense_[row] = touched_[row] = 0;
    }
    for (int step = upper_.size(); step-- > 0;) {
      const std::span<const Term> entries = upper_[step];
      for (const auto [row, value] : entries.subspan(1)) factor_->add_entry(row, value);
      factor_->end_eta(entries[0].index, entries[0].coefficient);
    }
    return dependent;
  }

  // Its entries in open rows go to L, and the others, after the pivot, to U.
  void split_column(int c, int pivot_row, std::size_t first_eta) {
    const double pivot = dense_[pivot_row];
    const std::size_t before = factor_->rows_.size();
    upper_.terms.push_back({pivot_row, pivot});
    for (const int row : nonzeros_) {
      if (row == pivot_row || std::abs(dense_[row]) < kDust) continue;
      if (owner_[row] == kOpen) {
        factor_->add_entry(row, dense_[row] / pivot);
      } else {
        upper_.terms.push_back({row, dense_[row]});
      }
    }
    upper_.end_row();
    assign(c, pivot_row);
    if (factor_->rows_.size() == before) return;
    steps_[pivot_row] = static_cast<int>(factor_->etas_.size() - first_eta);
    factor_->end_eta(pivot_row, 1);
  }

  BasisFactor* factor_ = nullptr;
  const SparseRows* matrix_ = nullptr;
  int rows_ = 0;
  double flops_ = 0;
  std::vector<int> variables_;   // The basic ones that are no unit columns.
  std::vector<int> pivot_rows_;  // Of those.
  std::vector<int> owner_;       // The variable that pivots on each row.
  std::vector<int> row_counts_, column_counts_;
  std::vector<int> starts_, members_;  // The columns in each open row.
  std::vector<int> queue_, last_;

  std::vector<double> dense_;
  std::vector<int> nonzeros_;
  std::vector<std::uint8_t> touched_;
  std::vector<int> steps_;          // The step of L that each row sets off, if any.
  std::vector<std::uint64_t> due_;  // A bit for each step that the column still needs.
  SparseRows upper_;
};

std::vector<int> BasisFactor::factor(const SparseRows& columns, std::vector<int>& basic) {
  thread_local Elimination elimination;  // Only its memory lasts.
  etas_.clear();
  rows_.clear();
  values_.clear();
  exchanges_ = 0;
  wasted_ = 0;
  std::vector<int> dependent = elimination.run(*this, columns, basic);
  fresh_size_ = size();
  return dependent;
}

void BasisFactor::solve(std::span<double> x) const {
  const int* const rows = rows_.data();
  const double* const values = values_.data();
  int first = 0;
  for (const auto [row, end, inverse] : etas_) {
    if (std::abs(x[row]) > 1e-30) {
      const double value = x[row] *= inverse;
      for (int k = first; k < end; ++k) x[rows[k]] -= values[k] * value;
    }
    first = end;
  }
}

void BasisFactor::solve_transposed(std::span<double> y) const {
  const int* const rows = rows_.data();
  const double* const values = values_.data();
  for (std::size_t eta = etas_.size(); eta-- > 0;) {
    const auto [row, end, inverse] = etas_[eta];
    int k = eta == 0 ? 0 : etas_[eta - 1].end;
    // Two sums, so that the additions do not all wait for each other.
    double even = y[row];
    double odd = 0;
    for (; k + 1 < end; k += 2) {
      even -= values[k] * y[rows[k]];
      odd -= values[k + 1] * y[rows[k + 1]];
    }
    if (k < end) even -= values[k] * y[rows[k]];
    y[row] = (even + odd) * inverse;
  }
}

void BasisFactor::exchange(int place, std::span<const int> nonzeros,
                           std::span<const double> column) {
  for (const int row : nonzeros) {
    if (row != place) add_entry(row, column[row]);
  }
  end_eta(place, column[place]);
  ++exchanges_;
  wasted_ += static_cast<double>(size() - fresh_size_);
}

bool BasisFactor::is_stale() const { return exchanges_ >= kMostExchanges || wasted_ > 2 * work_; }

}  // namespace covey::fleet
