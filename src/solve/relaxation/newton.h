// What passes between the agents and the coordinator in the interior point method.
#pragma once

#include <span>
#include <vector>

#include "solve/relaxation/barrier.h"

namespace covey::fleet {

struct NewtonRequest {
  enum class Stage : std::uint8_t {
    kStart,      // Sets up anew, with the integers that the agent holds.
    kFactor,     // Takes the step, factors, and starts the solve whose aim is 0.
    kAim,        // Starts the solve with another aim.
    kDirection,  // Finishes either solve.
    kMeasure,    // How far are its integers from whole?
    kRound,      // Rounds them, and holds them from the next start on.
    kReopen,     // Holds none, and is again at the point that it last rounded.
    kRelease,    // Holds none, and frees its memory.
  };
  Stage stage = Stage::kStart;
  // By limit. For kFactor its multiplier, in the cost's unit, and for kDirection the change in
  // that.
  std::vector<double> multipliers{};
  double cost_unit = 1, most_work = 0;  // For kStart.
  double primal = 0, dual = 0;          // For kFactor: the steps.
  double target = 0, weight = 0;        // For kAim: see Barrier::aim.
  double threshold = 0;                 // For kRound: a larger fraction goes up.

  bool is_step() const {
    return stage == Stage::kFactor || stage == Stage::kAim || stage == Stage::kDirection;
  }
};

// The vectors are by the agent's own limits.
struct NewtonReply {
  std::vector<double> use{};
  // How its use answers the multipliers: its Schur complement's lower triangle, by rows.
  std::vector<double> response{};
  std::vector<double> right{};  // Its part of the limits' right side.
  StepReport step{};
  double bounds = 0, products = 0;  // Its number of bounds, and Σ s z over them.
  double cost = 0, bound = 0;       // At its point; and the least priced cost, both in cost units.
  double violation = 0;
  double doubt = 0;  // The sum of its integers' fractions, but for those that round freely.
  double work = 0;   // Infinite if it cannot go on.
};

// The coordinator's line to the agents' blocks.
class NewtonChannel {
 public:
  virtual ~NewtonChannel() = default;
  virtual bool stopped() = 0;
  virtual std::vector<NewtonReply> newton(const NewtonRequest& request,
                                          std::span<const int> agents) = 0;
};

}  // namespace covey::fleet
