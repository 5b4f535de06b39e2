#pragma once

#include "track/algorithm/people.h"
#include "track/curves/coupling.h"

namespace covey::tracking {

// The parts of one kind's costs that have no formula, as numbers for its LocalProblem: what has
// been learned of each person, and the user's own functions to second order.
class Terms {
 public:
  Terms(const Context& context, const LocalProblem& local);

  const newton::LaneArray& values() const { return values_; }

  // `now` has the decisions in force.
  void learn(const Lanes& now, People& people, Workspace& work);
  // Narrows a task's boxes to where the learned quadratics can be believed.
  void confine(Tile tile, newton::Task& task) const;
  // Likewise shortens the tile's move to a new (l, s). `last` has every agent here.
  void shorten(Tile tile, const newton::LaneArray& last, newton::LaneArray& point) const;

  // `ranges` has, for every agent here, how far each component of its share can move.
  void expand_functions(const Lanes& at, const newton::LaneArray& ranges, Workspace& work);
  // After a move from the point of the expansion to (x, s), whose stride is the number of agents.
  // It draws back to where the functions are defined, and stiffens an expansion that proved too
  // soft.
  void check_functions(int step, Tile tile, double* x, double* s, Workspace& work);

  void keep(Archive& archive);

 private:
  void hold_near_start(const Lanes& now, const People& people, Workspace& work);
  void differentiate(int step, Tile tile, const std::vector<double>& point,
                     std::vector<double>& slopes, Workspace& work) const;

  Context context_;
  const LocalProblem& local_;
  std::size_t n_, size_;  // Of x, and of (x, s).
  newton::LaneArray values_;
  newton::LaneArray trusted_;    // The lower and then the upper ends of (x, s).
  newton::LaneArray widths_;     // Of (x, s), at the functions' expansion.
  std::vector<double> damping_;  // Added to the functions' curvature, for a move of one width.
};

}  // namespace covey::tracking
