#pragma once

#include <span>

#include "base/communicator.h"
#include "base/graph.h"
#include "covey/track.h"
#include "track/algorithm/costs.h"

namespace covey::tracking {

// How one kind asks its users and learns from them, with every choice made.
struct Asking {
  User user;  // Its learner is never kAuto, and it has no history.
  int queries = 0;
  bool confine = true;
  bool curves = false;        // Whether the method is demand curves.
  bool may_be_stars = false;  // Ratings are taken for stars until one is not.

  bool fits_quadratic() const {
    return user.learner == Learner::kLocal || user.learner == Learner::kQuadratic;
  }
  // Of the cost as far as the agents may know it.
  Output gradient() const {
    return user.learner == Learner::kExact ? Output::kTrueGradient : Output::kKnownGradient;
  }
  bool learns() const { return user.learner != Learner::kExact && user.learner != Learner::kNone; }
  bool is_real() const { return learns() && !user.simulated; }  // Ratings come from outside.
};

inline constexpr float kTopGain = 1000;

struct Stepping {
  double alpha = 0;
  double delta = 0;
  double drift = 0;
  double feedback = 1;  // The gain with which the trackers answer an agent's alternating moves.
  float top_gain = 1;   // How far an agent may lengthen its step where the cost is softer.
  bool chosen = false;  // The steps are ours, so agents may shorten them.
  bool watch =
      true;  // Whether to try each step. A short one on a constant curvature needs no trial.
  bool halved = false;  // Whether the graph's weights are.
  int patience = 0;     // With a faulty network: the silent steps after which a link is dropped.

  bool operator==(const Stepping&) const = default;
  void keep(Archive& archive);
};

class Sets;

// What a kind's block works with. It must outlive the block.
struct Context {
  const Costs& costs;
  Sets& sets;
  const Asking& asking;
  const Stepping& stepping;
  std::uint64_t seed;
};

// What is known of a faulty network.
struct Roughness {
  double pace = 1;  // The share of a perfect network's speed of mixing that is left.
  int patience = 0;
};

// These throw OptionError for a value out of range.
void check_options(const TrackOptions& options);
void check_user(const User& user, TrackMethod method);

// Never kDefault for a run that takes gradient steps. Throws InputError if it needs the other kind.
TrackMethod choose_method(const TrackingProblem& problem, const TrackOptions& options);
Asking choose_asking(const AgentKind& kind, TrackMethod method);

// Every rank calls it. Throws InputError if no step can be chosen. It may halve the weights.
Stepping choose_stepping(const TrackingProblem& problem, const TrackOptions& options,
                         std::span<const Context> kinds, const Communicator& communicator,
                         Roughness roughness, Graph& graph, int steps);

}  // namespace covey::tracking
