#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "solve/branch/node_solver.h"

namespace covey::fleet {

// Branch and price: best bound first, with plunges, and pseudo-costs to choose the splits. It
// raises the pool's bound and offers it plans.
class Search {
 public:
  // `doubt` is that of the agents' quick answers at the root.
  Search(ColumnPool& pool, const Relaxation& root, double doubt = 0);

  void run(double until);                  // The pool's total of work. Another run goes on.
  double doubt() const { return doubt_; }  // That is left.
  bool exhausted() const { return open_.empty() && !plunge_; }

 private:
  struct Node {
    std::vector<Decision> decisions{};
    std::shared_ptr<const std::vector<double>> prices{};
    double bound = -kInfinity;
    // What its last split was, to learn from.
    std::pair<int, int> variable{-1, 0};
    bool up = false;
    double change = 0, parent_cost = 0;
  };
  // The mean rise in cost for each unit by which a split moved a variable down, and up.
  struct PseudoCost {
    std::array<double, 2> sums{}, counts{};
  };

  std::optional<Node> visit(Node node);
  void learn(const Node& node, double cost);
  const NodeSolver::Candidate& choose(const std::vector<NodeSolver::Candidate>& candidates) const;
  void try_swaps();

  ColumnPool& pool_;
  NodeSolver solver_;
  double doubt_;
  std::multimap<double, Node> open_;  // By bound.
  double closed_ = kInfinity;         // The least bound of a node that will not be split.
  std::map<std::pair<int, int>, PseudoCost> pseudo_costs_;  // By kind of agent, and variable.
  double rises_ = 0, impacts_ = 0;  // Over all splits, to guess for a variable that has had none.
  std::optional<Node> plunge_;      // The next node of the plunge in hand...
  double ceiling_ = kInfinity;      // ...and the bound at which that ends.
  unsigned plunges_ = 0;
  bool greedy_ = false;
  double swap_work_ = 0, swap_share_ = 0.2;
  double work_ = 0;
};

}  // namespace covey::fleet
