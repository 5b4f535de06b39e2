#pragma once

#include <memory>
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

    bool operator==(const Entry&) const = default;
  };

  // If a factorization would take more than `most_work`, work() is infinite and nothing else works.
  Ldl(int nodes, int tail, std::span<const Entry> entries, double most_work);
  double work() const;

  // `schur` is the lower triangle by rows, and is added to. The tail's diagonal is ignored.
  void factor(std::span<const double> values, std::span<const double> diagonal,
              std::span<double> schur);

  // A solve has two halves. The first gives the right side of the tail's own system...
  void forward(std::span<const double> right, std::span<double> tail);
  // ...and the second takes that system's solution.
  void backward(std::span<const double> tail, std::span<double> solution);

 private:
  struct Structure;
  static std::shared_ptr<const Structure> find_structure(int nodes, int tail,
                                                         std::span<const Entry> entries,
                                                         double most_work);

  std::shared_ptr<const Structure> structure_;
  std::vector<double> values_, pivots_, half_solved_;
};

// An order of the nodes before the tail in which elimination fills little in. Empty if finding one
// takes more than `most_work`.
std::vector<int> fill_reducing_order(int nodes, int tail, std::span<const Ldl::Entry> entries,
                                     double most_work);

}  // namespace covey::fleet
