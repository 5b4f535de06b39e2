#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "solve/relaxation/lanes.h"
#include "solve/relaxation/ldl_shape.h"

namespace covey::fleet {

// A sparse LDLᵀ factorization without pivoting, of a symmetric matrix whose diagonal has fixed
// signs (a quasi-definite one). The Schur complement of the shape's tail comes out.
template <class Real>
class Ldl {
 public:
  explicit Ldl(std::shared_ptr<const LdlShape> shape) : shape_(std::move(shape)) {}
  const std::shared_ptr<const LdlShape>& shape() const { return shape_; }

  // `schur` is the lower triangle by rows, and is added to. The tail's diagonal is ignored.
  // False if it was told to stop, which a long one asks now and then.
  bool factor(std::span<const Real> values, std::span<const Real> diagonal, std::span<Real> schur,
              const std::function<bool()>& stop = {});

  // A solve has two halves. The first gives the right side of the tail's own system...
  void forward(std::span<const Real> right, std::span<Real> tail);
  // ...and the second takes that system's solution.
  void backward(std::span<const Real> tail, std::span<Real> solution);

 private:
  std::span<const Real> combine(int first, int end, int place, int from, int to) const;
  void pass_on(int first, int end, std::span<Real> schur);

  std::shared_ptr<const LdlShape> shape_;
  std::vector<Real> values_, pivots_, half_solved_;
};

}  // namespace covey::fleet
