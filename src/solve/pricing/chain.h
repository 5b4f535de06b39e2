#pragma once

#include <optional>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// One step of a stock: a balance between the quantity before, that after, and what moves it.
struct Stage {
  static constexpr int kNone = -1;

  Term before{kNone, 0}, after{kNone, 0};  // With their coefficients in the balance.
  Interval balance{0, 0};
  // The other variables, with their coefficients in the balance, which may be zero.
  std::vector<Term> flows{}, switches{};  // Continuous, and integer.

  // A way to set the switches, and the bounds that the stage's other rows then put on the flows.
  struct Mode {
    std::vector<double> values;
    std::vector<Interval> ranges;
  };
  std::vector<Mode> modes{};
};

// The program as stages in order, if it is bounded and only one continuous quantity at a time joins
// them: stock with set-ups, a store that cannot fill and drain at once, a tank with a least flow.
std::optional<std::vector<Stage>> find_chain(const Program& program);

}  // namespace covey::fleet
