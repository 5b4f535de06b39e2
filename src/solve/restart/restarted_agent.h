#pragma once

#include <span>
#include <vector>

#include "base/archive.h"
#include "solve/pricing/bidder.h"
#include "solve/restart/kept_pricer.h"
#include "solve/restart/warm_lp.h"

namespace covey::fleet {

// What an agent keeps from one run to the next. None of it is trusted: a point is rechecked before
// it becomes a proposal, and a basis is only where the simplex starts.
struct AgentMemory {
  KeyList variables;         // Of the model as it was given, as are the points.
  std::vector<double> plan;  // Empty if it has had none.
  Plan columns;
  KeptBasis priced, allocated;
  KeptPricer pricer;
};

// The part of a limit that an agent should keep to. Its use costs `price` within the range, and
// each unit outside costs a penalty more.
struct Allocation {
  Interval range;
  double price = 0;
  double below = 0, above = 0;

  void keep(Archive& archive);
};

// A point of an agent that has started again.
struct Position {
  Learned learned{};          // Without a mixture if the point is not feasible.
  std::vector<double> use{};  // Of each of the agent's limits; empty if it has no point.
  double work = 0;

  void keep(Archive& archive);
};

// An agent's side of a run that starts from an earlier one.
class RestartedAgent {
 public:
  struct Setting {
    Horizon horizon;
    std::vector<Key> limits;
  };
  // `plan`, if given, replaces the one remembered. All must outlive it.
  RestartedAgent(const Model& model, AgentMemory& memory, const Setting& setting,
                 const std::vector<double>* plan)
      : model_(model), memory_(memory), setting_(setting), plan_(plan) {}

  Position recall(Bidder& bidder);
  // The least cost + prices·use of its linear relaxation.
  Bid bound(const Bidder& bidder, std::span<const double> prices);
  Position fit(Bidder& bidder, std::span<const Allocation> allocations);
  // An empty plan leaves the last one.
  void remember(const Bidder& bidder, std::span<const double> plan, std::span<const int> proposals);

 private:
  const std::vector<Key>& keys();
  std::vector<Key> presolved_keys(const Bidder& bidder);

  const Model& model_;
  AgentMemory& memory_;
  const Setting& setting_;
  const std::vector<double>* plan_;
  std::vector<Key> keys_;
};

}  // namespace covey::fleet
