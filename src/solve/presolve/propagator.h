#pragma once

#include <cstdint>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// Narrows the variables' ranges by what each row leaves for them. No test in it is absolute, so it
// does the same in any units. A conflict may be due to rounding, and so proves nothing.
class Propagator {
 public:
  explicit Propagator(const Program& program);  // Which must outlive it.

  const std::vector<double>& lower() const { return lower_; }
  const std::vector<double>& upper() const { return upper_; }
  const SparseRows& columns() const { return columns_; }

  // These return false on a conflict. Then fix() leaves the ranges as they were.
  bool propagate_all();
  bool fix(int variable, double value);

 private:
  struct Change {
    int variable;
    double lower, upper;
  };

  struct Room {
    double value = 0;   // The side, less the terms' least values.
    double size = 0;    // The sum of the sizes of those.
    double widest = 0;  // The largest range of a term.
    int open = 0;       // Terms with no least value, which are not counted.
  };

  Room room_in(int row, double sign, double side, int left_out) const;
  double worthwhile(int variable, Interval range, double limit, double noise) const;
  bool run();
  bool narrow_by(int row, double sign, double side);
  void narrow(int variable, double lower, double upper);

  const Program& program_;
  SparseRows columns_;
  std::vector<double> lower_, upper_;
  std::vector<int> queue_;
  std::vector<std::uint8_t> queued_;
  std::vector<Change> trail_;
};

}  // namespace covey::fleet
