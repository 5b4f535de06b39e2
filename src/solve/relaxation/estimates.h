// What decides between column generation and the interior point method.
#pragma once

#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

inline constexpr double kIterations = 35;  // That the interior point method usually takes.

// What the methods are expected to take, in work.
struct Estimates {
  double columns = 0;    // Column generation, in all.
  double iteration = 0;  // One of the interior point method: in the agents...
  double responses = 0;  // ...and for what they send.
  bool integers = false;
  bool continuous = false;  // Whether most of the work is for agents that are mostly continuous...
  bool committed = false;   // ...or else for those whose integers cost or use something.
  bool curved = false;
  bool adjusts = false;  // Whether agents with rows can vary their use while their integers stay.

  // Column generation also finds the better bound, and is needed anyway if the rounding fails.
  bool is_worthwhile() const {
    return kIterations * iteration <= columns && columns >= 0.01 * kSecond;
  }
};

// `kinds` has one of each set of twins, and `parts` is how many parts share no limit.
Estimates estimate(const ColumnPool& pool, const std::vector<int>& kinds, int parts, double limits);

// It asks the agents.
int count_binding_limits(ColumnPool& pool, const std::vector<int>& kinds);

}  // namespace covey::fleet
