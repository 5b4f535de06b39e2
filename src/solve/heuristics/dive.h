#pragma once

#include "base/random.h"
#include "solve/master/column_pool.h"

namespace covey::fleet {

struct DiveStyle {
  enum class Rule {
    // Bounds the integer that matters most, on the side that uses more of the limits. Continuous
    // variables can usually make up for that.
    kHeavier,
    kNearer,    // The same, on the nearer side.
    kLeaning,   // Rounds up the integer that is nearest to that, which suits assignments.
    kPatterns,  // Holds a whole pattern, which suits twins.
  };
  Rule rule = Rule::kHeavier;
  int backtracks = 10;
  Random* noise = nullptr;  // To vary the order of the splits.
};

// Confines one agent after another, with new prices each time, until the mixtures are a plan that
// beats the pool's. Returns whether it found one.
bool dive(ColumnPool& pool, const Relaxation& root, const DiveStyle& style);

}  // namespace covey::fleet
