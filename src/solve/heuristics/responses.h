#pragma once

#include <span>
#include <vector>

#include "base/random.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

// What each limit adds to the cost at a total use: its price, and penalties.
class Burden {
 public:
  virtual ~Burden() = default;
  virtual double at(int limit, double use) const = 0;
};

// By how much the use passes the limit, or 0 if a recheck would allow it.
double excess_over(const ColumnPool& pool, int limit, double use);

// A plan, which need not keep the limits, in which one agent at a time answers the others.
class Responses {
 public:
  // Agents may have empty mixtures until they respond.
  Responses(ColumnPool& pool, std::vector<Mixture> plan);

  // The agent takes the point that is best under the burden, as far as prices can show it that.
  // False if the run must stop.
  bool respond(int agent, const Burden& burden);
  std::span<const int> shuffled(Random& random);  // All agents, in a new order.

  const std::vector<Mixture>& plan() const { return plan_; }
  std::span<const double> use() const { return use_; }

 private:
  double weigh(int agent, const Mixture& mixture, const Burden& burden) const;

  ColumnPool& pool_;
  std::vector<Mixture> plan_;
  std::vector<double> use_, prices_;
  std::vector<int> order_;
};

}  // namespace covey::fleet
