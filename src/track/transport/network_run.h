#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "covey/track.h"
#include "risk/scenario/evidence.h"
#include "track/algorithm/workspace.h"
#include "track/curves/closed_block.h"
#include "track/transport/message_router.h"

namespace covey::network {

// Where a run takes place: in one process, on a rank, or on an agent's own device.
struct Site {
  Workers& workers;
  Placement placement{};

  // A device holds one agent, and its owner carries the messages. If the problem has only one
  // agent, that is this one, whatever its number.
  struct Device {
    int agent = 0;
    int agents = 0;       // In the network's graph.
    bool unlike = false;  // Whether the others' formulas may differ from its own.
  };
  std::optional<Device> device{};
};

// The agents of a tracking problem that are at one site: a block for each kind, run in tiles.
class NetworkRun {
 public:
  // Takes the questions of a tile whose users are real. Calls come from several threads.
  using Listener = std::function<void(const Kind&, const tracking::Workspace&)>;

  // The first that was seen, of any agent.
  struct Trouble {
    std::int32_t step = INT32_MAX;  // That, if all is well.
    std::int32_t agent = 0;
    bool oscillates = false;
    auto operator<=>(const Trouble&) const = default;
    void keep(Archive& archive) { archive("step", step)("agent", agent)("oscillates", oscillates); }
  };

  // The problem and the workers must outlive it. Throws InputError.
  NetworkRun(const TrackingProblem& problem, const TrackOptions& options, Site site);

  // Takes a step. Simulated users answer at once. After trouble it only passes messages on.
  void step(const Listener& listener = {});
  void take_round(const Listener& listener);  // The first of a step's rounds starts it.
  // Learns from ratings and parameters that came after the step.
  void observe();

  int steps() const { return steps_; }  // That the problem asks for; 0 if it has no end.
  int steps_taken() const { return taken_; }
  int rounds_taken() const { return rounds_taken_; }
  bool within_step() const { return phase_ > 0; }
  TrackMethod method() const { return method_; }
  bool has_limits() const { return !problem_.limits.empty(); }
  MessageRouter::Format message_format() const { return format_; }
  // Of what else neighbours must agree on to understand each other's messages.
  std::uint64_t fingerprint() const { return coupling_ ? coupling_->fingerprint : 0; }
  Trouble& trouble() { return trouble_; }  // This rank's, until the ranks compare theirs.
  bool diverged() const { return trouble_.step < INT32_MAX; }

  Kinds& kinds() { return kinds_; }
  const Kinds& kinds() const { return kinds_; }
  const std::vector<tracking::Context>& contexts() const { return contexts_; }
  const tracking::Stepping& stepping() const { return stepping_; }
  const Graph& graph() const { return graph_; }
  const Communicator& communicator() const { return communicator_; }
  // Of the agents here, laid out as in TrackStep.
  std::span<const std::span<const double>> decisions();

  TrackSummary summary();  // Every rank calls it. It has no regret.

  void keep(Archive& archive, int format);

 private:
  struct Job {
    std::size_t kind;
    tracking::Tile tile;
    tracking::Block::Trouble trouble{};
  };

  std::vector<tracking::Roll> call_rolls(const std::optional<Site::Device>& device) const;
  void certify_sets(const std::vector<tracking::Roll>& rolls);
  void add_kinds(std::vector<tracking::Roll> rolls, const TrackOptions& options);
  // Moving boxes are checked this far before the run, and from then on step by step.
  static constexpr int kStepsChecked = 10'000;
  int steps_checked() const { return std::min(steps_, kStepsChecked); }
  void find_closed_forms();
  void start_blocks(tracking::Roughness roughness, bool on_device);
  void leave_closed_forms();
  void check_start(const Kind& kind);
  void measure_excess();
  void add_excess(TrackSummary& summary) const;
  void add_condition(TrackSummary& summary) const;
  void explain_trouble(TrackSummary& summary) const;
  void keep_stepping(Archive& archive);
  void take_over_format_1(Archive& archive);
  void attend(int step);
  int count_departures() const;
  void log_messages() const;
  void log_closed_messages() const;
  void run_round(const tracking::Round& round, const Listener& listener);
  template <class Work>
  void run_jobs(Work work);

  const TrackingProblem& problem_;
  Workers& workers_;
  Graph graph_;
  Communicator communicator_;
  int steps_;
  TrackMethod method_;
  int rounds_;  // In a step.
  int taken_ = 0;
  int rounds_taken_ = 0;
  int phase_ = 0;  // Rounds taken of the present step, until it has all.
  bool news_ = false;
  Fleet sets_;
  std::unique_ptr<scenario::Evidence> evidence_;
  std::optional<Certificate> certificate_;
  Kinds kinds_;
  tracking::Stepping stepping_;
  std::vector<tracking::Context> contexts_;
  std::unique_ptr<tracking::Coupling> coupling_;  // For demand curves.
  std::vector<tracking::ClosedForm> closed_;      // For each kind, while all curves have one.
  MessageRouter::Format format_{};
  std::optional<Faults> faults_;  // With every time in rounds.
  // With limits, for each component: the greatest excess so far, and the greatest mean of |φ|.
  std::vector<double> excesses_, largest_shares_;
  std::unique_ptr<FaultSimulator> fault_simulator_;
  std::unique_ptr<MessageRouter> router_;  // Null on a device.
  std::vector<std::vector<double>> masked_;
  std::vector<std::span<const double>> decisions_;
  std::vector<Job> jobs_;
  std::vector<tracking::Workspace> work_;
  double seconds_ = 0;
  Trouble trouble_;
};

// Throws InputError unless there are from 1 to a hundred million.
int count_agents(const TrackingProblem& problem);

}  // namespace covey::network
