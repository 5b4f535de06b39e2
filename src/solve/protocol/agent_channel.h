#pragma once

#include <string>
#include <vector>

#include "solve/protocol/agent_pool.h"

namespace covey::fleet {

// The coordinator's line to the agents of all ranks. It keeps the best rechecked plan's figures in
// the summary; the plan itself stays with the agents.
class AgentChannel final : public Channel, public NewtonChannel {
 public:
  AgentChannel(AgentPool& agents, const Fleet& fleet, const SolveOptions& options,
               SolveSummary& summary);

  std::vector<Profile> profiles() override;
  bool price(const PriceRequest& request, std::vector<Bid>& bids) override;
  Learned bid_within(int agent, std::vector<Room> rooms, BranchBounds bounds) override;
  std::vector<Interval> admit(int agent, const BranchBounds& bounds) override;
  std::vector<std::vector<Split>> split(std::span<const int> agents,
                                        std::vector<SplitRequest> requests,
                                        std::span<const double> weights) override;
  BranchBound hold(int agent, Hold hold) override;
  bool submit(std::span<const int> agents, std::vector<Mixture> mixtures) override;
  void report_bound(double bound) override;
  std::string report_phase(std::string_view phase) override;
  bool stopped() override { return agents_.stopped(); }

  std::vector<Program> disclose(std::span<const int> agents,
                                std::vector<BranchBounds> bounds) override;
  std::vector<Learned> learn(std::span<const int> agents, Plan points) override;
  std::vector<double> point(int agent, const Mixture& mixture) override;

  std::vector<NewtonReply> newton(const NewtonRequest& request,
                                  std::span<const int> agents) override;

  void finish();  // Completes the summary's account of the run.
  const std::string& rejection() const { return rejection_; }  // Why the last plan was refused.

 private:
  template <class Call>
  std::vector<call::Reply<Call>> ask_with_twins(const Call& call, std::span<const int> agents,
                                                std::vector<typename Call::Own> own = {});
  void find_twins(const std::vector<Profile>& profiles);
  void note_progress();
  void end_round();

  AgentPool& agents_;
  const Fleet& fleet_;
  const SolveOptions& options_;
  SolveSummary& summary_;
  SolveProgress progress_;
  std::string rejection_;

  std::vector<int> kinds_;  // Each agent's first twin. Empty if there are no twins.
  // For each first twin whose twins are on several ranks, one of them on each of the others.
  std::map<int, std::vector<int>> copies_;

  std::vector<std::optional<scenario::Usage>> adopted_;
  int unplanned_;
  scenario::Tally tally_;

  std::size_t round_size_;   // The number of agents, with twins counted once.
  std::size_t answers_ = 0;  // In this round.
  std::vector<std::optional<PricerKind>> pricers_;  // The slowest that each agent has needed.
  Stopwatch phase_watch_;
};

}  // namespace covey::fleet
