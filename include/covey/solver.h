// Solves a fleet again and again as it changes. See docs/resolving.md.
#pragma once

#include <functional>
#include <memory>

#include "covey/solve.h"

namespace covey {

namespace fleet {
class Memory;
}

// Each run starts from the last one's plan, prices, columns and pricers. Agents, variables and
// limits are known again by their names. The plan, the bound and the certificate are always those
// of the fleet as it is now. One thread may use it at a time.
class Solver {
 public:
  explicit Solver(Fleet fleet);
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  const Fleet& fleet() const { return fleet_; }

  // As covey::solve. If nothing has changed and the last result is within the gap, it is returned.
  SolveSummary solve(const SolveOptions& options = {});

  // Anything may change: costs, bounds, rows, samples, limits, and which agents there are. The next
  // solve() checks the fleet.
  void update(Fleet fleet);
  void update(const std::function<void(Fleet&)>& edit);  // In place.

  // Says that the horizon has moved on, so that `buy[t + steps]` of the last run is now `buy[t]`.
  // The fleet's own numbers change only by update(). `axis` is the number in a name that counts
  // time: −1 for the last, −2 for the one before it.
  void shift(int steps = 1, int axis = -1);

 private:
  Fleet fleet_;
  std::unique_ptr<fleet::Memory> memory_;
};

}  // namespace covey
