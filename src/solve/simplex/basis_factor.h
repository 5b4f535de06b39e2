#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// The inverse of a simplex basis as a product of elementary matrices: first those of a sparse LU
// factorization, then one for each exchange since. Of m rows' variables, those below m are the
// rows' own unit columns, and variable m + k is columns[k].
class BasisFactor {
 public:
  // Puts each of `basic` in the place of its pivot's row. Those that depend on the others are
  // replaced by unit columns, and returned.
  std::vector<int> factor(const SparseRows& columns, std::vector<int>& basic);

  void solve(std::span<double> x) const;             // x ← B⁻¹ x
  void solve_transposed(std::span<double> y) const;  // y ← B⁻ᵀ y

  // Exchanges the column in this place for one that solve() turned into `column`.
  void exchange(int place, std::span<const int> nonzeros, std::span<const double> column);

  int exchanges() const { return exchanges_; }
  std::size_t size() const { return etas_.size() + values_.size(); }
  // Whether the exchanges have by now cost the solves more than factoring again would.
  bool is_stale() const;
  double work() const { return work_; }  // Of factor().

 private:
  friend class Elimination;

  // x[row] *= inverse, and then x[i] −= value × x[row] for the entries up to `end`.
  struct Eta {
    int row;
    int end;
    double inverse;
  };
  void add_entry(int row, double value) {
    rows_.push_back(row);
    values_.push_back(value);
  }
  void end_eta(int row, double pivot) {
    etas_.push_back({row, static_cast<int>(rows_.size()), 1 / pivot});
  }

  std::vector<Eta> etas_;
  std::vector<int> rows_;
  std::vector<double> values_;
  int exchanges_ = 0;
  std::size_t fresh_size_ = 0;
  double work_ = 0;
  double wasted_ = 0;
};

}  // namespace covey::fleet
