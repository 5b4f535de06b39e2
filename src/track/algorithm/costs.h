#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/formula/program.h"
#include "covey/tracking_problem.h"
#include "track/algorithm/call.h"
#include "track/algorithm/symbols.h"

namespace covey::tracking {

// A run of consecutive lanes of a roll.
struct Tile {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Where to evaluate. Component k of lane j is at x[k * stride + j], and likewise for s and r.
struct Lanes {
  int step = 0;
  Tile agents{};
  std::size_t stride = 0;
  const double* x = nullptr;
  const double* s = nullptr;
  const double* r = nullptr;
  bool one_agent = false;        // Every lane is the first agent's, at a different point.
  bool shared_trackers = false;  // s and r are single vectors that all lanes share.

  // Of (x, s), where x has n components.
  double coordinate(std::size_t n, std::size_t k, std::size_t lane) const {
    return k < n ? x[k * stride + lane] : s[(k - n) * stride + lane];
  }
};

struct CostScratch {
  std::vector<formula::Lanes> inputs;
  double step = 0;  // To which an input may point.
  formula::Scratch formula;
  std::vector<double> point, slopes;
  std::vector<Lanes> groups;
  CallScratch call;
};

enum class Output {
  kStart,          // x_0
  kSet,            // The n lower bounds, the n upper ones, then the balls, then the rows.
  kBox,            // Only those bounds.
  kRowSides,       // The lower sides of Formulas::rows, then their upper ones.
  kLimits,         // The aggregate's m lower limits, then its m upper ones.
  kFelt,           // What the person feels, as a mean by their presence.
  kShare,          // φ(x)
  kPull,           // ∇φ(x) r
  kKnownGradient,  // ∇₁V, then ∇₂V; with the prior, if the user is learned.
  kPrior,          // The guess at a rating.
  // For the simulation only, as they involve the hidden U. With f = V + weight × U:
  kRating,        // U; for votes, −∂U by the decision that they concern.
  kTrueGradient,  // ∇₁f, then ∇₂f.
  kTrueCost,      // ∇₁f, ∇₂f, then f.
};

// One kind's formulas and their derivatives, compiled. The problem must outlive it.
class Costs {
 public:
  // For some agents of the kind at `index`. Throws InputError.
  Costs(const TrackingProblem& problem, std::size_t index, Roll held, std::uint64_t seed);

  std::size_t size(Output output) const { return programs_[static_cast<int>(output)].outputs(); }

  // Writes output k of lane j to results[k * stride + j].
  void run(Output output, const Lanes& lanes, double* results, std::size_t stride,
           CostScratch& scratch) const;
  // The same into a vector, with the number of lanes as its stride.
  void run(Output output, const Lanes& lanes, std::vector<double>& results,
           CostScratch& scratch) const;

  // Output::kRating for the lanes of one group after another.
  void rate(std::span<const Lanes> groups, std::vector<double>& results,
            CostScratch& scratch) const;

  // The part of the cost that is no formula, with or without a simulated user's.
  bool has_functions(bool with_user) const {
    return kind.cost_function || known_call_ || (with_user && user_call_);
  }
  void run_functions(bool with_user, const Lanes& lanes, std::vector<double>& gradient,
                     CostScratch& scratch) const;

  // Output::kLimits. Throws InputError if they leave no value.
  void limits(int step, std::span<double> values, CostScratch& scratch) const;

  // For programs of one's own over the formulas: sets scratch.inputs.
  void bind(const Lanes& lanes, CostScratch& scratch) const;
  int inputs() const { return static_cast<int>(inputs_.size()); }
  double shared_input(int input, int step) const;  // Of a parameter that all agents share.

  // The live parameter or agents' column of this name, if a formula uses it.
  Parameter* find_parameter(const std::string& name);

  std::span<Parameter> parameters() { return parameters_; }
  std::span<const Parameter> parameters() const { return parameters_; }

  struct Formulas {
    formula::Expressions all;
    formula::Vector decisions, aggregates, shares;
    formula::Vector own_parameters;     // The inputs that differ among agents.
    formula::Vector moving_parameters;  // Those that may differ from step to step.
    formula::Vector start, boxed_start, lower, upper;
    formula::Vector rows;            // The constraints', and a squared distance for each ball.
    formula::Vector felt, presence;  // Empty if the person's wish is not about one thing.
    formula::Id known_cost = 0;      // With the prior.
    formula::Id true_cost = 0;
    bool linear_shares = true;
    std::vector<std::pair<bool, bool>> limited;  // Whether each component has a min, and a max.
  };

  const AgentKind& kind;
  Formulas formulas;
  Roll roll;
  std::size_t agents = 0;  // On the roll.
  std::size_t n = 0;       // Components of a decision.
  std::size_t m = 0;       // Components of the aggregate.
  std::vector<std::size_t> aggregate_sizes;

  std::vector<Tile> balls;  // Of components. Each has its centre and then its radius in kSet.
  std::size_t rows = 0;     // Each has n coefficients, then its two sides.
  // Whether each depends on the step, the series or a live parameter.
  bool set_moves = false, shares_move = false, cost_moves = false;
  std::size_t about = 0;       // The component that votes concern.
  bool quadratic = false;      // Whether f is quadratic and φ linear.
  std::size_t least_tile = 1;  // Agents that are worth a call.

 private:
  void compile_sets(Symbols& symbols, formula::Expressions& all);
  void compile_limits(const TrackingProblem& problem, Symbols& symbols, formula::Expressions& all);
  void compile_felt(Symbols& symbols, formula::Expressions& all);
  void compile_costs(Symbols& symbols, formula::Expressions& all);
  void compile_calls(Symbols& symbols, formula::Expressions& all);
  void size_calls();
  void evaluate(const formula::Program& program, const Lanes& lanes, double* results,
                std::size_t stride, CostScratch& scratch) const;
  void call(const Call& function, std::span<const Lanes> groups, bool with_slopes,
            CostScratch& scratch) const;
  void add_call(const Call& function, double weight, Output output, const Lanes& lanes,
                double* results, std::size_t stride, CostScratch& scratch) const;
  void add_ratings(std::span<const Lanes> groups, double* results, CostScratch& scratch) const;
  void add_functions(Output output, const Lanes& lanes, double* results, std::size_t stride,
                     CostScratch& scratch) const;
  void add_function(Output output, const Lanes& lanes, double* results, std::size_t stride,
                    CostScratch& scratch) const;
  formula::Program& program(Output output) { return programs_[static_cast<int>(output)]; }

  std::array<formula::Program, static_cast<int>(Output::kTrueCost) + 1> programs_;
  std::string limit_origin_;
  std::optional<Call> known_call_, user_call_;
  std::vector<Symbols::Input> inputs_;
  std::vector<Parameter> parameters_;
};

// Whether it learns one value that the person prefers.
inline bool has_wish(Learner learner) {
  return learner == Learner::kVotes || learner == Learner::kStars;
}

// What a rating is multiplied by to make it a cost: negative if higher is better.
double rating_cost(const User& user);

}  // namespace covey::tracking
