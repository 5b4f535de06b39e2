#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "covey/solve.h"
#include "solve/restart/keys.h"

namespace covey::fleet {

struct AgentMemory;

// All that a Solver keeps between runs, but for the fleet. Only `result` depends on the fleet being
// the same: the rest is a start for any fleet, and proves nothing.
class Memory {
 public:
  Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  void note_change() { result_.reset(); }  // The next run's fleet may differ from the last one's.
  void note_change(const Fleet& from, const Fleet& to);  // Only if it does.
  void shift(int steps, int axis);                       // Throws InputError.

  // covey::solve, from the last run.
  SolveSummary solve(const Fleet& fleet, const SolveOptions& options);

 private:
  friend class Restart;

  struct Result {
    SolveSummary summary;
    SolveMethod method;

    bool answers(const SolveOptions& options) const;  // Another request for the same fleet.
  };
  void match_agents(const Fleet& fleet);

  Horizon horizon_;
  KeyList limits_;
  std::vector<double> prices_;
  std::vector<std::string> names_;
  std::vector<std::unique_ptr<AgentMemory>> agents_;
  bool has_plan_ = false;  // Whether any run has found one.
  std::optional<Result> result_;
};

}  // namespace covey::fleet
