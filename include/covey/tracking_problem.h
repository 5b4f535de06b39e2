// A problem that moves with the step t:
//
//   minimize Σ_i V_i,t(x_i, σ) + U_i,t(x_i, σ),   x_i in a convex set,   σ = (1/N) Σ_i φ_i,t(x_i).
//
// V is known; U is a person's dissatisfaction, learned from their ratings. The notation is that of
// Brumali, Carnevale and Notarstefano, "A Deep Learning Approach for Distributed Aggregative
// Optimization with Users' Feedback". docs/tracking.md gives each setting and its default.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "covey/fleet.h"
#include "covey/network.h"

namespace covey {

// Within a box, or within a ball.
struct Decision {
  std::string name;
  int size = 1;
  Formula start{"0"};  // Projected onto the feasible set.
  std::optional<Formula> min{}, max{};
  std::optional<Formula> centre{}, radius{};
};

// min ≤ row ≤ max, for a row that is linear in the decisions. It may be a vector of rows.
struct Constraint {
  Formula row;
  std::optional<Formula> min{}, max{};
};

struct Definition {
  std::string name;
  Formula formula;
};

// A parameter that each agent draws uniformly, from the seed.
struct RandomParameter {
  std::string name;
  double min = 0;
  double max = 1;
  int size = 1;
  std::string origin{};  // For messages.
};

// A parameter that all agents share, and that a live run may change.
struct LiveParameter {
  std::string name;
  std::vector<double> values;
  std::string origin{};
};

// Returns an agent's cost at `point`, its decisions and then the aggregates, and writes the
// gradient there. It is called from several threads at once.
using CostFunction = std::function<double(int agent, int step, std::span<const double> point,
                                          std::span<double> gradient)>;

// Many points of one step, each of which belongs to some agent. Component k of point j is at
// [k * results.size() + j].
struct Batch {
  struct Argument {
    std::span<const double> values;
    // For the results' derivatives by these values. Empty if they are not needed.
    std::span<double> slopes;
  };
  std::span<const Argument> arguments;
  std::span<double> results;
};

// A function that is costly to call, and so takes many agents at a time.
struct BatchFunction {
  std::vector<Formula> arguments;  // What it is a function of: {"x"}, {"load"}, {"t"}, ...
  // Writes the results, and returns whether it has also written the slopes. If not, they are found
  // from differences, at points that may be a little outside the feasible set. It is called from
  // several threads at once.
  std::function<bool(const Batch&)> evaluate;
};

enum class Learner {
  kAuto,       // The method's own: kLocal, or kStars while all ratings are stars; kExact; or kMlp.
  kLocal,      // A quadratic that is fitted as close to the decision as the ratings' noise allows.
  kQuadratic,  // One quadratic over all recent ratings.
  kMlp,        // The paper's network.
  kVotes,      // From votes on one decision: more (+1), fine (0) or less (−1).
  kExact,      // The simulated user's true gradients.
  kNone,       // Ignores the user.
  kStars,      // From one to five stars for one decision.
};
const std::vector<std::string>& learner_names();  // As users type them, in this order.

// A belief about the value that a person who gives votes or stars prefers. What is absent follows
// from the decision's box.
struct VotePrior {
  std::optional<double> centre, spread;  // Its mean and standard deviation.
  std::optional<double> tolerance;       // How far from it they typically still vote "fine".
  std::optional<double> blur;            // Over what distance one vote gives way to the next.
};

struct PastRating {
  int agent = 0;              // Counted within its kind.
  std::vector<double> point;  // The decisions that were rated, and then perhaps the aggregates.
  double value = 0;
  std::optional<double> felt{};  // As in a Rating. With it, `point` may be empty.
};

struct User {
  std::optional<Formula> simulated{};              // U. Without it, ratings come from outside.
  std::optional<BatchFunction> simulated_batch{};  // Is added to it; it may then be "0".
  double noise = 0;     // The standard deviation of a simulated rating's error.
  double response = 1;  // The chance that a simulated question is answered.

  // Ratings have no unit of cost, so a real user needs both of these. Votes need only the weight.
  std::optional<double> weight{};
  std::optional<bool> higher_is_better{};

  Learner learner = Learner::kAuto;
  std::optional<Formula> prior{};  // A guess at the rating, which the learner corrects.
  VotePrior vote_prior{};
  std::string about{};                // The component that votes concern, if there are several.
  std::vector<PastRating> history{};  // Oldest first.

  std::optional<int> queries{};    // Q: questions at a time...
  int every = 1;                   // ...once in this many steps...
  std::optional<int> budget{};     // ...and at most this many in all, for each person.
  std::optional<double> radius{};  // Queries are uniform within this of (x, s).
  std::optional<bool> confine{};   // Whether a query's decision stays in the feasible set.
  bool vary_aggregate = true;      // Whether a query may suppose another aggregate.

  std::vector<int> hidden = std::vector<int>(12, 20);  // For kMlp: the layers' widths.
  int train_steps = 500;                               // τ
  double learning_rate = 1e-3;

  // For votes and stars: what the person feels, if that is not one decision. It may be a vector,
  // such as a day's temperatures, and then each component counts by its `presence`.
  std::optional<Formula> felt{}, presence{};
};

// Agents that share their formulas.
struct AgentKind {
  Table agents;  // One row an agent; each column is a parameter. It may have no columns.
  std::vector<RandomParameter> random{};
  std::vector<Definition> definitions{};  // Named sub-formulas, in any order.
  std::vector<Decision> decisions{};
  std::vector<Constraint> constraints{};
  // Empty, or for each agent a model and samples whose rows confine it for the whole run. Their
  // variables are named after the decisions' components.
  std::vector<Agent> sets{};
  std::vector<Definition> aggregates{};       // φ. Every kind has the same names and sizes.
  Formula known_cost{"0"};                    // V...
  CostFunction cost_function{};               // ...plus this, if given...
  std::optional<BatchFunction> batch_cost{};  // ...and this.
  std::optional<User> user{};
};

// A hard limit on an aggregate, which is a mean over the agents. Each side is a number or a vector,
// and may depend on the step, the series and live parameters.
struct AggregateLimit {
  std::string aggregate;
  std::optional<Formula> min{}, max{};
};

struct TrackingProblem {
  std::vector<AgentKind> kinds;  // Agents are numbered from 0, through the kinds in turn.
  Table series{};                // Row t holds parameters of step t. It may be empty.
  std::vector<LiveParameter> parameters{};
  Network network{};
  CertificateOptions certificate{};  // For the sets.
  std::optional<Faults> faults{};    // Absent: every message arrives at once.
  std::vector<AggregateLimit> limits{};

  // Whether some ratings or parameters come from outside, so that it must be run by a Tracker.
  bool is_live() const;
};

// One name for each component of an agent's decisions: "x", "p[0]", "p[1]", ...
std::vector<std::string> component_names(const AgentKind& kind);

struct GradientCheck {
  double error = 0;  // The largest difference, over the largest slope. Below 1e-6 is right.
  int component = 0;
  double given = 0;
  double numerical = 0;
};

// Compares the function's gradient with central differences.
GradientCheck check_gradient(const CostFunction& function, int agent, int step,
                             std::span<const double> point);

}  // namespace covey
