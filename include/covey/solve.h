#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "covey/fleet.h"
#include "covey/network.h"

namespace covey {

struct SolveProgress {
  int rounds = 0;  // Of prices sent to the agents.
  std::optional<double> objective;
  std::optional<double> bound;
  std::string phase{};  // Such as "column generation". docs/methods.md lists them.

  std::optional<double> gap() const;  // As SolveOptions defines it.
};

struct SolvePhase {
  std::string name;
  double seconds = 0;
};

struct SolvePricer {
  std::string name;
  int agents = 0;  // For which it was the slowest that they needed.
};

// See docs/methods.md.
enum class SolveMethod {
  kDefault,
  kCentral,              // All the models in one, for HiGHS.
  kTightening,           // Falsone, Margellos and Prandini (2019).
  kTighteningOnGraph,    // Falsone, Margellos and Prandini (2018).
  kPrimalDecomposition,  // Camisa, Notarnicola and Notarstefano (2022).
};

struct SolveOptions {
  SolveMethod method = SolveMethod::kDefault;
  double gap = 1e-3;  // Stop once |objective − bound| / max(|objective|, 1e-9) is at most this.
  double absolute_gap = 0;        // Or once |objective − bound| is at most this.
  double time_limit = kInfinity;  // Seconds.
  int threads = 0;  // 0: all. Unless time runs out, the result is the same on any number.

  // For the default method: an earlier summary's prices, from which to start.
  std::vector<double> prices{};
  // For it and the central method: a plan from which to start. It need not be feasible.
  Plan plan{};

  // For the published methods.
  std::optional<int> rounds{};       // Absent: 1000, or 200 of primal decomposition.
  double step = 1;                   // Multiplies their step sizes.
  std::optional<Network> network{};  // Absent: a sparse random graph.

  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const SolveProgress&)> on_progress{};
  MessageLog on_message{};
};

enum class SolveStatus {
  kOptimal,      // A rechecked plan, proven within the gap.
  kFeasible,     // A rechecked plan, short of the gap.
  kUncertified,  // A rechecked plan whose certificate is short of the requested epsilon.
  kInfeasible,   // Proven: no plan exists.
  kNoPlan,       // None was found; one may exist.
};

enum class StoppedBy { kGap, kStall, kTime, kInterrupt };

struct SolveSummary {
  SolveStatus status = SolveStatus::kNoPlan;
  StoppedBy stopped_by = StoppedBy::kStall;
  std::string message;  // Why there is no plan.

  // With a plan only. It holds the original rows under every sample, within the tolerance.
  Plan plan;
  std::vector<double> use;  // Of each limit.
  std::optional<double> objective;
  std::optional<double> gap;

  std::optional<double> bound;  // No plan is better than this.
  // For each limit: what one more unit of its use costs the fleet. These are the prices of the
  // best Lagrangian bound; the central method has them only for a linear programme.
  std::vector<double> prices;
  // If the limits are infeasible: a rise of each max (> 0) or fall of each min (< 0) that would do.
  std::vector<double> relaxation;
  bool pooled = false;  // Whether several agents' models were put in one place, as for HiGHS.
  std::optional<Split> split;  // The fleet's.
  Certificate certificate;
  std::vector<SolveProgress> history;  // Each round that moved the objective or the bound.
  std::vector<SolvePhase> phases;      // Where the time went.
  std::vector<SolvePricer> pricers;
  int rounds = 0;
  double seconds = 0;
  Sense sense = Sense::kMinimize;  // The agents'.

  bool usable() const {
    return status == SolveStatus::kOptimal || status == SolveStatus::kFeasible;
  }
};

// By default agents answer prices with proposals, and their models and samples are pooled only if
// the fleet allows it. Throws InputError, also for a fleet outside a method's assumptions.
SolveSummary solve(const Fleet& fleet, const SolveOptions& options = {});

}  // namespace covey
