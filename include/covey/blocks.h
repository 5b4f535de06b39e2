// Makes a fleet of one model, by giving each block of its rows to an agent. See docs/blocks.md.
#pragma once

#include <string>
#include <vector>

#include "covey/fleet.h"

namespace covey {

struct Blocks {
  static constexpr int kShared = -1;

  std::vector<std::string> names;
  std::vector<int> of_row;  // For each of the model's rows: a position in `names`, or kShared.
};

// Each block becomes an agent, and each shared row a limit, both in their order. One more agent,
// `master`, has no rows and holds the variables that are in no block or in several. Each block has
// a costless copy of those that it shares, tied to the master's by a limit NAME@BLOCK.
Fleet split(Model model, const Blocks& blocks);

// The same with blocks found from the matrix. A model with no useful structure is one agent.
Fleet split(Model model);

}  // namespace covey
