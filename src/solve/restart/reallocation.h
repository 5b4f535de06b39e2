#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/random.h"
#include "solve/master/column_pool.h"
#include "solve/restart/restarted_agent.h"

namespace covey::fleet {

// Mends and improves a plan that has gone out of date, by resource-directive decomposition. A few
// agents at a time get their present use of each limit and a part of what is left of it. They may
// buy more at a little above its price, and sell at a little below. So only those move who gain by
// it, and those who come after make up for them.
class Reallocation {
 public:
  // Has these agents fit their allocations, and files their proposals.
  using Fit = std::function<std::vector<Position>(std::span<const int>,
                                                  std::vector<std::vector<Allocation>>)>;

  // There is a position for each agent, feasible or not. The pool must outlive it.
  Reallocation(ColumnPool& pool, std::vector<Position> positions, Fit fit);

  bool offer();  // The present plan, if it is one.
  // Moves every agent once, and then as many as it takes to keep the limits. False if that fails.
  bool sweep(std::span<const double> prices);
  // Some agents, no two of them twins, that make up about this part of each limit's users.
  std::vector<int> sample(double part, Random& random) const;
  // The limits for these agents alone: their use, and their part of what is left.
  Remainder part_for(std::span<const int> agents) const;

 private:
  void add(int agent, double sign);
  void weigh(int agent, double sign, std::vector<double>& weights) const;
  int find_broken() const;  // The first such limit, or −1.
  std::vector<int> next_users(int limit);
  bool move(std::span<const int> batch, std::span<const double> waiting,
            std::span<const double> prices, double firmness);

  ColumnPool& pool_;
  std::vector<Position> positions_;
  Fit fit_;
  std::vector<int> order_;
  std::vector<Sum> totals_;      // Of each limit's use.
  std::vector<double> weights_;  // Of all agents, in each limit.
  std::size_t mended_ = 0;
};

}  // namespace covey::fleet
