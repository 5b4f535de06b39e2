#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "solve/relaxation/limit_system.h"
#include "solve/relaxation/newton.h"
#include "solve/relaxation/slack_rows.h"

namespace covey::fleet {

// Mehrotra's predictor-corrector method on the fleet's relaxation. Its number of rounds
// hardly grows with the limits or with the agents' size, which is where column generation is slow.
class InteriorPoint {
 public:
  struct Problem {
    std::vector<int> agents{};  // One of each set of twins...
    std::vector<int> counts{};  // ...and how many it stands for.
    std::vector<std::vector<int>> touched{};
    std::vector<Interval> limits{};
    std::vector<double> scales{};  // About the length of each limit's row.
    double cost_unit = 1;
    bool curved = false;  // Whether some costs have squares.
  };
  struct Goal {
    std::function<double(double)> allowance;  // The gap that will do, around a cost.
    double violation = 0;                     // Of a row of length 1.
    double cutoff = kInfinity;                // A bound at which to give up.
  };

  // Both must outlive it. `most_work` is for one iteration.
  InteriorPoint(NewtonChannel& channel, const Problem& problem, double most_work);

  // These return false if they failed, or were stopped. run() may be called again with a finer
  // goal.
  bool start();
  bool run(const Goal& goal);
  // Stops once the prices have settled, in about half the iterations. Its point is of no use.
  bool find_prices();

  double cost() const { return cost_; }
  double bound() const { return bound_; }  // It holds whether or not the run succeeded.
  const std::vector<double>& prices() const { return prices_; }  // Those of that bound.
  double iteration_work() const { return iteration_work_; }      // Known once it has started.
  double take_work() { return std::exchange(work_, 0); }

 private:
  bool ask(const NewtonRequest& request, const std::function<void(int, const NewtonReply&)>& take);
  void add_to(std::vector<double>& sums, int agent, std::span<const double> values) const;
  bool factor();
  std::optional<StepReport> find_direction();
  bool choose_step();
  bool aim(double fall, double weight);
  double open_gap() const;

  NewtonChannel& channel_;
  const Problem& problem_;
  double most_work_;
  std::size_t batches_;
  LimitSystem system_;
  SlackRows<double> limits_;
  std::vector<double> right_;

  double primal_step_ = 0, dual_step_ = 0;
  double laggards_ = 0;  // The part of the agents that may fall behind a step.
  bool factored_ = false;
  int iterations_ = 0;
  double bounds_ = 0, products_ = 0, violation_ = 0;
  double first_gap_ = 0;  // Of the products.
  double cost_ = 0, bound_ = -kInfinity;
  std::vector<double> prices_;
  double iteration_work_ = 0, work_ = 0;
};

}  // namespace covey::fleet
