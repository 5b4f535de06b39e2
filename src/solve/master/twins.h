#pragma once

#include <span>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// Gives twins mixtures whose mean is `mean`, of which as many as can be keep to one pattern.
void deal_to_twins(const ColumnPool& pool, const Mixture& mean, std::span<const int> twins,
                   std::vector<Mixture>& plan);

// A mixture's points by pattern, the heaviest first.
struct PatternShare {
  int pattern = 0;
  double weight = 0;
  Mixture points{};  // Their weights add up to 1.
};
std::vector<PatternShare> share_by_pattern(const ColumnPool& pool, int agent,
                                           const Mixture& mixture);

}  // namespace covey::fleet
