#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "covey/network.h"

namespace covey {

// A connected graph with doubly stochastic weights W and a positive diagonal.
class Graph {
 public:
  // Throws if the network is disconnected or its weights are not doubly stochastic.
  Graph(const Network& network, int agents, std::uint64_t seed);

  int agents() const { return static_cast<int>(start_.size()) - 1; }
  // The other agents that `agent` hears from, in increasing order, and their weights w_ij.
  std::span<const int> neighbours(int agent) const { return row(neighbours_, agent); }
  std::span<const double> weights(int agent) const { return row(weights_, agent); }

  // An agent that cannot be reached from the first, leaving out those marked; −1 if none.
  int first_unreachable(std::vector<bool> absent) const;

  // An estimate of W's most negative eigenvalue, at most 0: it amplifies oscillations.
  double lowest_eigenvalue() const;
  // An estimate of its largest below 1: the share of a disagreement that survives a step.
  double second_eigenvalue() const;

  // W ← (I + W)/2, which has no negative eigenvalue.
  void halve_weights();

 private:
  template <class T>
  std::span<const T> row(const std::vector<T>& entries, int agent) const {
    return std::span(entries).subspan(start_[agent], start_[agent + 1] - start_[agent]);
  }
  double spread(double own, double flow) const;
  void connect(std::vector<Edge> edges, int agents);
  void weigh_by_degree();
  void check_weights(const Network& network) const;

  std::vector<std::size_t> start_;
  std::vector<int> neighbours_;
  std::vector<double> weights_;
};

}  // namespace covey
