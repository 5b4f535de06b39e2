#pragma once

#include <vector>

#include "track/newton/ldl.h"

namespace covey::newton {

// Convex problems of one sparse shape, one in each lane:
//
//   minimize ½ dᵀH d + gᵀd,   lower ≤ (d, J d) ≤ upper.
//
// A *constraint* is a variable's bounds or a row's, in that order.
class QuadraticProgram {
 public:
  struct Data {
    std::size_t lanes = 0;
    LaneArray hessian;  // The diagonal, and then the entries.
    LaneArray gradient, jacobian, lower, upper;
    // All tolerances are relative to these, so the answer does not depend on the problem's units.
    LaneArray unit;                   // A typical change of each constraint's value.
    LaneValues cost_unit, fine_unit;  // Such changes' largest and least effect on the cost.

    LaneArray step;        // d
    LaneArray multiplier;  // Of each constraint: positive at its upper side.
    LaneValues solved;     // 0 where there is no feasible point.

    // Working memory.
    LaneArray matrix, column, weight, residual, activity, change, sides, numbers;
    LaneArray guessed_step, guessed_multiplier;
    LaneValues guessed;
    LaneArray given_lower, given_upper;
    std::vector<std::size_t> live;
  };

  QuadraticProgram() = default;
  // The Hessian's entries are off the diagonal, each given once.
  QuadraticProgram(std::size_t variables, std::size_t rows, std::vector<Entry> hessian,
                   std::vector<Entry> jacobian);

  void solve(Data& data) const;

  // Factors [H + W₁, Jᵀ; J, −1/W₂] into data.matrix, for the constraints' stiffnesses data.weight.
  void factor(Data& data) const;
  const Ldl& system() const { return system_; }
  const std::vector<Entry>& hessian() const { return hessian_; }
  const std::vector<Entry>& jacobian() const { return jacobian_; }

  // No constraint is stiffer than this, in its units, so that equal and redundant rows are safe.
  static constexpr double kStiffest = 1e10;

 private:
  class InteriorPoint;
  template <class Count>
  class ActiveSet;

  void fold_rows(Data& data) const;
  void unfold_rows(Data& data) const;
  void search(Data& data) const;
  // The first is quick when few constraints change, but may fail. The second takes the lanes left.
  void guess_active_set(Data& data) const;
  void follow_central_path(Data& data) const;
  void measure_activity(Data& data) const;      // (d, J d)
  void measure_stationarity(Data& data) const;  // H d + g + (I, Jᵀ) multiplier, as the residual.

  std::size_t variables_ = 0;
  std::size_t rows_ = 0;
  std::vector<Entry> hessian_, jacobian_;
  std::vector<std::size_t> lone_;  // Entries of the Jacobian that are alone in their rows.
  Ldl system_;
};

}  // namespace covey::newton
