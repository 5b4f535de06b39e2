#pragma once

#include <vector>

#include "base/communicator.h"
#include "base/graph.h"

namespace covey::tracking {

// An agent near the middle of the graph. Any root gives the same sums, and this one the soonest.
int find_centre(const Graph& graph);

// The spanning tree of a network that loses nothing, which the agents build before the first step.
// The root tells its neighbours that it has joined. In each round, those who hear this for the
// first time take the lowest-numbered sender for their parent, and tell their own neighbours.
struct FirstTree {
  FirstTree(const Graph& graph, int root, const Communicator& communicator);  // On every rank.

  // One of the two must be this rank's.
  bool joins(int a, int b) const { return parents[a] == b || parents[b] == a; }

  std::vector<int> parents;  // Of this rank's agents and their neighbours. The root is its own.
  int height = 0;            // Which is also how many rounds it took until all had joined.
};

}  // namespace covey::tracking
