#pragma once

#include <optional>
#include <string>
#include <vector>

namespace covey {

// Agents are numbered from 0. An edge carries messages both ways.
struct Edge {
  int from = 0;
  int to = 0;
  double weight = 0;  // Of `to`'s message at `from`, and the reverse unless that is listed too.
};

// Who talks to whom. The graph must be connected.
struct Network {
  enum class Shape { kRing, kComplete, kErdosRenyi, kGrid, kEdges };

  Shape shape = Shape::kRing;
  double probability = 0.5;   // Of each edge, for kErdosRenyi: redrawn until connected.
  std::vector<Edge> edges{};  // For kEdges.
  bool weighted = false;      // Whether to use the edges' own weights, and not Metropolis weights.
  std::string origin{};       // For messages.
};

// What goes wrong in a tracking network. A simulation injects it; a Device is ready for it.
struct Faults {
  double loss = 0;         // The chance that a message is lost, in each direction apart.
  double duplication = 0;  // The chance that it is sent twice.
  int delay = 0;           // It is from 0 to this many rounds late, so it may be overtaken.
  double outage = 0;       // The chance that a link is down, both ways, for a period...
  int outage_steps = 10;   // ...of this many steps.
  // After so many silent rounds a neighbour counts as gone. Absent: more than the above explain.
  std::optional<int> patience{};

  struct Change {
    int step = 0;  // The first at which it holds.
    std::vector<int> agents{};
  };
  // An agent whose first change is to join is absent until then. All agents know when others
  // leave, as they know the limits.
  std::vector<Change> joins{}, leaves{};
  std::string origin{};  // For messages.
};

}  // namespace covey
