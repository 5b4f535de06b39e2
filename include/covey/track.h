// Follows a tracking problem's optimum by messages between neighbours.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "covey/tracking_problem.h"

namespace covey {

enum class TrackMethod {
  kDefault,   // Demand curves; but kGradient if a step size is given, or a learner is kMlp.
  kPat,       // Projected aggregative tracking with true gradients, at the paper's steps.
  kAnnPat,    // Algorithm 2, with every default the paper's.
  kGradient,  // The paper's iteration, with step sizes that are chosen from the problem.
};

// The fleet after a step. Step 0 is the start.
struct TrackStep {
  int step = 0;
  // For each kind: component k of its agent i is at [k * agents + i]; NaN if it is absent.
  std::span<const std::span<const double>> decisions;
  std::optional<double> relative_error{};  // ‖x − x*‖ / ‖x*‖; absent if x* is unknown or 0.
  std::optional<double> regret{};          // F(x) − F(x*)
};

// See docs/restarts.md.
struct CheckpointOptions {
  std::filesystem::path file{};     // If it exists the run goes on from it. Empty: no checkpoints.
  std::optional<double> seconds{};  // Between saves. Absent: 60, or for a Tracker every step.
  // Whether every step is kept too, so that a resumed run first shows `on_step` the earlier ones.
  bool replay = true;
};

// What is absent is chosen from the method and the problem: see docs/tracking.md.
struct TrackOptions {
  int steps = 0;  // 0: one for each row of the series; for a Tracker without one, no end.
  std::uint64_t seed = 0;
  int threads = 0;  // 0: all. The result is the same on any number.
  TrackMethod method = TrackMethod::kDefault;

  std::optional<double> alpha{};
  std::optional<double> delta{};
  std::optional<double> drift{};  // κ in v ← (1−κ)v + κ(x⁺ − x), a velocity added to each step.

  // Whether track() finds each step's optimum x* centrally, to compare with. Absent: only in one
  // process, and for as long as that is cheap beside the run.
  std::optional<bool> regret{};

  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const TrackStep&)> on_step{};
  MessageLog on_message{};
  CheckpointOptions checkpoint{};

  int rounds = 1;  // Exchanges of messages in each step, for demand curves.
};

enum class TrackStatus {
  kCompleted,
  kInterrupted,  // The decisions and figures are those of the last finished step.
  kUncertified,  // As completed, but the sets' samples fall short of the requested epsilon.
  kDiverged,     // There are no decisions or figures; `message` says what happened.
};

// Upper bounds on the regret, from the errors of the learned gradients that the run measured.
struct RegretBound {
  std::optional<double> bound;  // See docs/regret.md.
  std::optional<double> paper;  // The paper's Theorem 1 as printed, where its steps allow it.
  std::string reason;           // Why one of them is absent.
};

// What an agent has learned of its person: their dissatisfaction along the component of the
// decision on which it depends most, with all else as at the last step.
struct LearnedCurve {
  int agent = 0;
  std::string component;
  std::int64_t ratings = 0;
  double decision = 0;          // That component, at the last step.
  std::vector<double> at;       // Values of it, in increasing order.
  std::vector<double> learned;  // In the cost's units, and 0 where it is least.
  std::vector<double> truth;    // The same for a simulated user; else empty.
};

struct TrackSummary {
  static constexpr int kMostCurves = 200;
  static constexpr double kSettled = 1e-3;

  TrackStatus status = TrackStatus::kCompleted;
  std::string message;
  int agents = 0;
  int steps = 0;
  std::optional<int> resumed_at;               // The step of the checkpoint that it went on from.
  std::vector<Learner> learners;               // For each kind.
  TrackMethod method = TrackMethod::kDefault;  // As it ran: kDefault is demand curves.
  double alpha = 0;                            // These three are 0 for demand curves.
  double delta = 0;
  double drift = 0;
  std::int64_t back_offs = 0;  // Times that an agent halved its step on starting to oscillate.
  std::int64_t queries = 0;
  std::int64_t ratings = 0;
  double seconds_per_step = 0;  // Without the central optimum, waiting and `on_step`.

  // For demand curves: the most that the last round still corrected any agent's decision or
  // estimate, relative to its size. It is 0 only at an optimum, and needs no central one.
  std::optional<double> residual;
  // The most by which the decisions in force passed a limit, at any step. Absent on a device.
  std::optional<double> worst_excess;
  bool convex = false;  // Whether the cost is known to be. If not, an optimum may be a local one.

  // Absent unless the optimum was found at every step.
  std::optional<double> regret;  // R_T, equation (2).
  std::optional<double> average_regret;
  std::optional<double> relative_error;  // At the last step.
  RegretBound regret_bound;

  // With sampled sets. It covers each decision separately.
  std::optional<Certificate> certificate;

  std::vector<std::vector<double>> decisions;  // At the last step, laid out as in TrackStep.
  std::vector<LearnedCurve> learned;           // For the first kMostCurves agents that learn.

  bool settled() const { return residual && *residual <= kSettled; }
  bool usable() const {
    return status == TrackStatus::kCompleted || status == TrackStatus::kInterrupted;
  }
};

// Runs a problem whose users are all simulated. Throws InputError.
TrackSummary track(const TrackingProblem& problem, const TrackOptions& options);

// "How would you rate this?" The aggregate is hypothetical, unless the user's settings fix it.
struct Question {
  int agent = 0;
  int number = 0;  // Among the agent's questions of this step.
  std::vector<double> decision, aggregate;
};

struct Rating {
  int agent = 0;
  int step = 0;                   // Of the question or the decision.
  std::optional<int> question{};  // Its number. Absent: the decision itself was rated.
  double value = 0;
  // What the person felt, such as a measured temperature, in place of the decision or the user's
  // `felt`. Ratings of one step with different values of it are all kept.
  std::optional<double> felt{};
  std::vector<double> decision{};  // That was really in force, if it was not covey's.
};

struct ParameterValue {
  std::string name;  // A live parameter, or a column of the agents. "goal[0]" for a vector.
  std::optional<int> agent{};  // Absent: for all.
  double value = 0;
};

// The same iteration, one step at a time. The problem must outlive it. It throws InputError.
class Tracker {
 public:
  // A rating that comes more steps late than this is dropped.
  static constexpr int kPatience = 1000;

  Tracker(const TrackingProblem& problem, const TrackOptions& options);
  // Goes on from what save() gave, for the same problem and options, and with no checkpoint file.
  Tracker(const TrackingProblem& problem, const TrackOptions& options,
          std::span<const std::uint8_t> saved);
  ~Tracker();
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;

  int step() const;
  std::vector<double> decision(int agent) const;
  Learner learner(int agent) const;
  const std::vector<Question>& questions() const;

  // Whether advance() may be called: the run has neither reached its steps nor diverged.
  bool running() const;

  // Takes in what has been learned since the last step, and moves to the next. Ratings may be
  // late, out of order or missing; a repeated one replaces the earlier. If the input is bad, it
  // throws and nothing changes.
  void advance(std::span<const Rating> ratings = {},
               std::span<const ParameterValue> parameters = {});

  void check(const Rating& rating) const;  // Throws what advance() would for this one.

  TrackSummary summary() const;  // It also brings a checkpoint file up to date.
  Bytes save() const;            // All its state, the learners' ratings included.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace covey
