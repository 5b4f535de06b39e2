#pragma once

#include <span>
#include <vector>

namespace covey::fleet {

// A sparse LDLᵀ factorization without pivoting, of a symmetric matrix whose diagonal has fixed
// signs (a quasi-definite one). The last `tail` nodes are not eliminated: their Schur complement
// comes out.
class Ldl {
 public:
  struct Entry {  // Off the diagonal, and given once.
    int row, column;
  };

  // If a factorization would take more than `most_work`, work() is infinite and nothing else works.
  Ldl(int nodes, int tail, std::span<const Entry> entries, double most_work);
  double work() const { return work_; }

  // `schur` is the lower triangle by rows, and is added to. The tail's diagonal is ignored.
  void factor(std::span<const double> values, std::span<const double> diagonal,
              std::span<double> schur);

  // A solve has two halves. The first gives the right side of the tail's own system...
  void forward(std::span<const double> right, std::span<double> tail);
  // ...and the second takes that system's solution.
  void backward(std::span<const double> tail, std::span<double> solution);

 private:
  void analyse(std::span<const Entry> entries, double most_work);

  int nodes_;
  int inner_;               // Those that are eliminated.
  std::vector<int> order_;  // The node at each step.
  // The matrix's columns, by step: the later step and the number of each entry.
  std::vector<int> given_starts_;
  std::vector<Entry> given_;
  std::vector<int> starts_, rows_;  // Of L.
  std::vector<double> values_, pivots_, half_solved_;
  double work_ = 0;
};

// An order of the nodes before the tail in which elimination fills little in. Empty if finding one
// takes more than `most_work`.
std::vector<int> fill_reducing_order(int nodes, int tail, std::span<const Ldl::Entry> entries,
                                     double most_work);

}  // namespace covey::fleet
