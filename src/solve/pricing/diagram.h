#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "solve/pricing/lattice.h"

namespace covey::fleet {

// A layered graph whose paths are exactly the points of a lattice. Layer k decides one digit.
// A layer's nodes are numbered from 1; 0 stands for a dead end. The root and the end are node 1.
struct Diagram {
  struct Layer {
    Digit digit;
    std::uint32_t nodes = 0;
    std::uint32_t first_arc = 0;
  };

  bool feasible = false;
  std::vector<Layer> layers;
  // From node n with the digit's v-th value: arcs[first_arc + (n − 1) × count + v].
  std::vector<std::uint16_t> arcs;
};

// Paths pass no row by `tolerance`, and include every point that passes none by a quarter of it.
// Empty if that takes more than about `most_arcs` steps.
std::optional<Diagram> compile_diagram(const Lattice& lattice, double tolerance,
                                       std::size_t most_arcs);

}  // namespace covey::fleet
