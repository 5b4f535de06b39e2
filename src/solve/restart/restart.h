#pragma once

#include <vector>

#include "solve/master/column_pool.h"
#include "solve/protocol/agent_pool.h"
#include "solve/restart/memory.h"
#include "solve/restart/reallocation.h"

namespace covey::fleet {

// The coordinator's side of a run that starts from an earlier one, or from a given plan. It is for
// one process, and for the methods in which twins share their state.
class Restart {
 public:
  // Lends the agents their memories. All must outlive it, and it must outlive the agents' calls.
  Restart(Memory& memory, const Fleet& fleet, const SolveOptions& options, AgentPool& agents,
          ColumnPool& pool);

  // Gives the pool the old columns that still hold and, if it can, a plan and a bound. Returns the
  // prices from which to go on, or none.
  std::vector<double> run(NewtonChannel& blocks);
  void remember(const std::vector<double>& prices);

 private:
  template <class Call>
  std::vector<Position> ask_positions(std::span<const int> agents,
                                      std::vector<typename Call::Own> own = {});
  std::vector<double> first_prices() const;
  bool is_large() const;
  bool suits_reallocation() const;
  void reallocate(Reallocation& plan, NewtonChannel& blocks, std::vector<double>& prices);
  double prove_bound(const std::vector<double>& prices);

  Memory& memory_;
  const Fleet& fleet_;
  const SolveOptions& options_;
  AgentPool& agents_;
  ColumnPool& pool_;
  RestartedAgent::Setting setting_;
  std::vector<RestartedAgent> restarted_;
  std::vector<int> kinds_;
};

}  // namespace covey::fleet
