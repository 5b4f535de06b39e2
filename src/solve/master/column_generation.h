#pragma once

#include <vector>

#include "solve/master/master.h"

namespace covey::fleet {

// Column generation with a box step (Marsten, Hogan and Blankenship 1975). It climbs
//
//   L(μ) = Σ_i min (cost_i + μ·use_i) − max_{min ≤ u ≤ max} μ·u,
//
// a lower bound at any prices μ, until the master's mixture costs little more than that.
class ColumnGeneration {
 public:
  enum class End { kConverged, kCutOff, kInfeasible, kUnbounded, kStalled, kStopped };

  struct Goal {
    double accuracy = 0;  // As a part of the gap that the user allows.
    int rounds = 0;
    bool cut_off = false;     // Whether to stop once the bound rules out a better plan.
    bool global = false;      // Whether the bound holds for the whole problem.
    double work = kInfinity;  // The market's total at which to give up.
  };

  // `agents` is in increasing order. `reach` is the box's first size, in the market's units.
  ColumnGeneration(ColumnPool& pool, std::vector<int> agents, int groups, Remainder remainder,
                   std::vector<double> prices, double reach);

  // Confines each agent to its cuts and starts again from these prices. Once it has run, this
  // needs groups of one.
  void restrict(const std::vector<std::vector<BranchBound>>& cuts, std::vector<double> prices,
                double reach);

  End run(const Goal& goal);

  const std::vector<int>& agents() const { return agents_; }
  Master& master() { return master_; }
  double bound() const { return bound_; }
  const std::vector<double>& prices() const { return centre_; }
  // After kInfeasible: an agent that has no point at all, or −1 if the limits are to blame.
  int empty_agent() const { return empty_agent_; }

 private:
  struct Round {
    double value = 0;      // L(μ) by the proposals, and...
    double bound = 0;      // ...by the agents' bounds, less any rounding.
    bool complete = true;  // Every agent proposed a point.
    bool news = false;     // The master gained a column.
    bool alike = false;    // The agents seem to be of a few kinds.
  };

  bool add_columns(const std::vector<Bid>& bids);
  void scatter();
  std::optional<Round> ask(const std::vector<double>& prices, bool with_cost);
  std::optional<End> step(const Goal& goal);
  std::optional<End> try_prices(const Goal& goal, const std::vector<double>& prices, Round& round);
  void adapt_box(double promised, double gained, bool stuck);
  bool proves_infeasible();
  LinearProgram::Status solve_master(const std::vector<double>& centre,
                                     const std::vector<double>& reach, bool with_cost);

  ColumnPool& pool_;
  std::vector<int> agents_;
  Remainder remainder_;
  Master master_;
  std::vector<std::vector<BranchBound>> cuts_;

  std::vector<double> centre_;
  std::vector<double> reach_;  // The box's half-widths, in the market's units.
  bool started_ = false;
  double value_ = -kInfinity;  // At the centre.
  double bound_ = -kInfinity;
  int pushes_ = 0;  // Rounds in a row in which the box had to grow.
  int empty_agent_ = -1;
};

}  // namespace covey::fleet
