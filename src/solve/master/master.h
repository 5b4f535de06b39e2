#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "solve/master/column_pool.h"
#include "solve/simplex/simplex.h"

namespace covey::fleet {

// The restricted master program of Dantzig and Wolfe, for some of the agents:
//
//   minimize Σ λ_k cost_k   subject to   min ≤ Σ λ_k use_k ≤ max,   Σ_{k of a group} λ_k = 1.
//
// A slot is an agent that stands for a number of twins, and a group is a run of slots. A column
// joins one proposal from each slot of a group, so that the program need not grow with the fleet.
// Each limit may be bought or sold at the ends of a box, which confines its price.
class Master {
 public:
  struct Slot {
    int agent = 0;
    int count = 1;
  };
  Master(ColumnPool& pool, std::vector<Slot> slots, int groups, Remainder remainder);

  const std::vector<Slot>& slots() const { return slots_; }
  const Remainder& remainder() const { return remainder_; }
  int groups() const { return groups_; }
  int first_of(int group) const { return static_cast<int>(std::ssize(slots_) * group / groups_); }

  // These return false if the column is there already.
  bool add_points(int group, std::span<const int> proposals);
  bool add_ray(int slot, int proposal);

  // These need groups of one slot.
  void add_proposal(int slot, int proposal);
  void admit(int slot, int count, std::span<const Interval> weights);

  // Without cost, it minimizes only the purchases and sales.
  struct Box {
    std::span<const double> centre, reach;
    bool with_cost = true;
  };
  Simplex::Status solve(const Box& box, double most_work = kInfinity);
  bool solved() const { return solved_; }  // Whether there has been a solution.

  // Of the last solution:
  double value() const { return value_; }  // With the purchases and sales...
  double cost() const { return cost_; }    // ...and without.
  const std::vector<double>& prices() const { return prices_; }
  bool trades(int limit) const { return trades_[limit]; }  // The box then confines its price.
  bool trades() const;
  bool feasible() const { return feasible_; }  // Whether the mixture keeps the limits.
  std::vector<double> ray_use() const;         // Of each limit.
  std::vector<Mixture> mixtures() const;       // The mean of each slot's twins.

 private:
  struct Column {
    int slot;                    // Its first.
    std::vector<int> proposals;  // Its slots' in turn.
    int group;                   // −1 for a ray.
    std::uint64_t key = 0;
    int idle = 0;  // Solutions since it was last basic.
    double cost = 0;
    double weight = 0;
  };

  bool add(Column column);
  int first_column() const { return 2 * pool_.limits(); }
  bool is_single(int group) const { return first_of(group + 1) == first_of(group) + 1; }
  void read_solution();
  void drop_idle_columns();

  ColumnPool& pool_;
  std::vector<Slot> slots_;
  int groups_;
  Remainder remainder_;
  Simplex simplex_;
  std::vector<Column> columns_;  // After two for each limit.
  std::unordered_set<std::uint64_t> known_;
  // Each column is stored as its difference from its group's first, which is far sparser.
  std::vector<std::optional<Proposal>> origins_;
  std::vector<Sum> origins_use_;
  Sum origins_cost_;
  bool sides_changed_ = true;
  bool with_cost_ = true;
  bool solved_ = false;
  double largest_cost_ = 0;

  double value_ = 0;
  double cost_ = 0;
  bool feasible_ = false;
  std::vector<bool> trades_;
  std::vector<double> prices_, dense_;
  std::vector<int> touched_;
};

}  // namespace covey::fleet
