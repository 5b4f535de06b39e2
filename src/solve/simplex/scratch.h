#pragma once

#include "solve/simplex/simplex.h"

namespace covey::fleet {

// What only one solve needs. It stays with the thread, so that a fleet's simplexes stay small.
struct Simplex::Scratch {
  struct Breakpoint {
    int variable;
    double ratio;
    double pivot;
  };

  // B⁻¹ a of the entering variable, by place.
  std::vector<double> column;
  std::vector<int> column_nonzeros;
  // The leaving variable's row of B⁻¹ [I A], by variable. Zero where it is not listed.
  std::vector<double> row;
  std::vector<int> row_nonzeros;
  std::vector<double> unit;
  std::vector<float> weights;  // Devex: by variable for the primal method, by place for the dual.
  std::vector<Breakpoint> breakpoints;
  std::vector<int> flips;
};

}  // namespace covey::fleet
