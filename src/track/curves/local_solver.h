#pragma once

#include "track/algorithm/sets.h"
#include "track/curves/coupling.h"

namespace covey::tracking {

// Solves one of a kind's local problems for a few agents, within their feasible sets.
class LocalSolver {
 public:
  // `point` holds the lanes' prices and aggregates, and `terms` those of all the kind's agents
  // here. Sets the task's inputs and bounds, with no bounds on the shares, and starts it from
  // `at.x`.
  void prepare(const Context& context, const LocalProblem& local, const Lanes& at,
               const newton::LaneArray& point, const newton::LaneArray& terms, std::size_t shares);
  // The bounds on the share of the k-th limited component.
  double* least_share(std::size_t k) { return task.lower[first_share_ + k]; }
  double* most_share(std::size_t k) { return task.upper[first_share_ + k]; }

  // It may be called again after a change of the bounds or the point, and starts from the same
  // place.
  void solve(const newton::Minimizer& problem);
  // Later calls start from here, are pulled to here, and work at the size of these values.
  void close_in(const newton::LaneArray& decisions);
  // For a lane that was not solved. Throws InputError if its set is empty, and else moves it there.
  void rescue(std::size_t lane) { project({lane, 1}); }

  newton::Task task;

 private:
  bool add_cuts();
  void project(Tile lanes);

  const Context* context_ = nullptr;
  Lanes at_;
  std::size_t cuts_ = 0, first_cut_ = 0, first_share_ = 0;
  newton::LaneArray start_, coefficients_;
  std::vector<double> sides_, point_, row_, broken_;
  CostScratch costs_, set_costs_;  // The task's inputs point into the first.
  SetScratch sets_;
};

}  // namespace covey::tracking
