#pragma once

#include <span>
#include <vector>

#include "solve/master/column_generation.h"

namespace covey::fleet {

struct Decision {
  int agent = 0;
  BranchBound bound;
};

// Solves the relaxation of one node after another, with one master that lasts.
class NodeSolver {
 public:
  // A split of the mean mixture of some twins.
  struct Candidate {
    int slot = 0;
    Split split;
  };

  NodeSolver(ColumnPool& pool, const Relaxation& root);

  // It is quickest from prices().
  ColumnGeneration::End solve(std::span<const Decision> decisions,
                              const std::vector<double>& prices,
                              const ColumnGeneration::Goal& goal);

  double doubt() const { return generation_.doubt(); }
  double bound() const { return generation_.bound(); }
  const std::vector<double>& prices() const { return generation_.prices(); }

  // After a solve that converged:
  double cost() const { return generation_.master().cost(); }
  // The mixtures are offered as a plan if there is nothing to split.
  std::vector<Candidate> find_candidates(bool leaning = false);
  const std::vector<Mixture>& plan() const { return plan_; }  // Set by that, as are the means.
  const Mixture& mean(int slot) const { return means_[slot]; }
  std::span<const int> twins_in(int slot) const { return generation_.twins_in(slot); }
  // Twins are interchangeable. So of k whose mean puts n above the floor, either ⌈n⌉ given ones
  // are above it, or k − ⌈n⌉ + 1 given ones are not.
  std::vector<Decision> side(const Candidate& candidate, bool up) const;

 private:
  ColumnPool& pool_;
  std::vector<double> scales_;  // Of the root's prices.
  std::vector<double> reach_;
  ColumnGeneration generation_;
  std::vector<BranchBounds> bounds_;
  std::vector<Mixture> plan_, means_;
};

}  // namespace covey::fleet
