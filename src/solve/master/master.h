#pragma once

#include <set>
#include <span>
#include <vector>

#include "solve/master/column_pool.h"
#include "solve/pricing/highs.h"

namespace covey::fleet {

// The restricted master program of Dantzig and Wolfe, for some of the agents:
//
//   minimize Σ λ_k cost_k   subject to   min ≤ Σ λ_k use_k ≤ max,   Σ_{k of a group} λ_k = 1.
//
// A column joins one proposal from each agent of a group, so that the program does not grow with
// the fleet. Each limit may be bought or sold at the ends of a box, which confines its price.
class Master {
 public:
  // Agents are known by their positions in `agents`; a group is a run of them.
  Master(const ColumnPool& pool, std::span<const int> agents, int groups,
         const Remainder& remainder);

  int groups() const { return groups_; }
  int first_of(int group) const;

  // These return false if the column is there already.
  bool add_points(int group, std::span<const int> proposals);
  bool add_ray(int position, int proposal);
  // These two need groups of one agent.
  void add_proposal(int position, int proposal);
  bool has_columns() const { return !columns_.empty(); }
  void admit(int position, const std::vector<bool>& admitted);

  // Without cost, it minimizes only the purchases and sales.
  LinearProgram::Status solve(std::span<const double> lowest, std::span<const double> highest,
                              bool with_cost = true);

  double work() const { return program_.work(); }
  bool solved() const { return solved_; }  // Whether there has been a solution.

  // Of the last solution:
  double value() const { return value_; }  // With the purchases and sales...
  double cost() const { return cost_; }    // ...and without.
  const std::vector<double>& prices() const { return prices_; }
  bool trades(int limit) const { return trades_[limit]; }  // The box then confines its price.
  bool trades() const;
  bool feasible() const { return feasible_; }       // Whether the mixture keeps the limits.
  void mixtures(std::vector<Mixture>& plan) const;  // Sets those of its agents.

 private:
  struct Column {
    int position;                // Of its first agent.
    std::vector<int> proposals;  // Its agents' in turn.
    int group;                   // −1 for a ray.
    bool enabled = true;
    int idle = 0;  // Solutions since it was last basic.
    double cost = 0;
    double weight = 0;
  };

  bool add(Column column);
  void read_solution();
  void drop_idle_columns();

  const ColumnPool& pool_;
  std::span<const int> agents_;
  Remainder remainder_;
  LinearProgram program_;
  std::vector<Column> columns_;  // After two for each limit.
  int groups_;
  std::set<std::pair<int, std::vector<int>>> known_;
  bool with_cost_ = true;
  bool solved_ = false;

  double value_ = 0;
  double cost_ = 0;
  bool feasible_ = false;
  std::vector<bool> trades_;
  std::vector<double> prices_, use_;
};

}  // namespace covey::fleet
