#pragma once

#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// A linear program whose cost is nowhere above a quadratic one's: each square q x² is replaced by
// the highest of some of its tangents, 2 q a x − q a². That is written as x = Σ pieces, one for the
// stretch on which each tangent is the highest. So a new tangent changes only costs and bounds, and
// a simplex keeps its basis.
class Tangents {
 public:
  explicit Tangents(const Program& program);

  // Readies it for these linear costs. The tangents so far may make way for new ones.
  void begin(std::span<const double> cost);
  // Touches each square at x, but for those that are then too low by `slack` in all. False if that
  // adds none.
  bool touch(std::span<const double> x, double slack);
  // Makes the outermost tangents steeper, for when the cost falls without end. False at their end.
  bool widen();

  int pieces() const { return slots_ * static_cast<int>(curves_.size()); }
  // The program without its squares, and with the pieces after its variables, free to be any.
  Program frame(Program program) const;
  // Sets the pieces, which are the last of each of these. Returns what they add to the constant.
  double pose(std::span<double> cost, std::span<double> lower, std::span<double> upper) const;
  double value(std::span<const double> x) const;  // In place of that of the squares.
  std::vector<double> with_pieces(std::vector<double> x) const;

 private:
  struct Tangent {
    double at = 0;
    int turn = 0;  // The last in which it was wanted.
  };
  struct Curve {
    int variable = 0;
    double weight = 0;
    Interval range;
    double reach = 0;               // Of the outermost tangents, from the innermost.
    std::vector<Tangent> tangents;  // Those three come first, and stay.

    void spread();
    // Calls visit(slot, stretch) from left to right. The stretches cover the range and 0.
    template <class Visit>
    void for_each_stretch(Visit visit) const;
  };

  bool touch(Curve& curve, double at, double slack);

  std::vector<Curve> curves_;
  int slots_ = 8;  // The pieces of each curve, of which those without a tangent are 0.
  int turn_ = 0;
  int widenings_ = 0;
};

}  // namespace covey::fleet
