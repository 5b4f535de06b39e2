#pragma once

#include <span>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Moves the mixtures to a vertex, at no more cost and with the same use of each limit. About one
// agent for each limit is then left with a mixture that is not feasible for it.
void move_to_vertex(ColumnPool& pool, std::span<const double> prices, std::vector<Mixture>& plan);

// Cuts each mixture down to its heaviest pattern.
void round_mixtures(const ColumnPool& pool, std::vector<Mixture>& plan);

// The `count` agents that lose least, at these prices, by taking another proposal; first those that
// mix patterns. In increasing order.
std::vector<int> most_flexible(const ColumnPool& pool, const std::vector<Mixture>& plan,
                               std::span<const double> prices, int count);

}  // namespace covey::fleet
