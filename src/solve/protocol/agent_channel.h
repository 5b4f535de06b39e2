#pragma once

#include <string>
#include <vector>

#include "solve/protocol/agent_pool.h"

namespace covey::fleet {

// The coordinator's line to the crews. It keeps the best rechecked plan's figures in the summary;
// the plan itself stays with the agents.
class AgentChannel final : public Channel, public Pool {
 public:
  AgentChannel(AgentPool& agent_pool, const Fleet& fleet, const SolveOptions& options,
               SolveSummary& summary)
      : agent_pool_(agent_pool), fleet_(fleet), options_(options), summary_(summary) {}

  std::vector<Profile> profiles() override { return agent_pool_.ask_all(call::Profile{}); }
  bool price(const PriceRequest& request, std::vector<Bid>& bids) override;
  std::vector<bool> admitted(int agent, std::span<const BranchBound> cuts) override;
  std::optional<Split> split(int agent, const Mixture& mixture, bool even) override;
  std::optional<double> submit(const std::vector<Mixture>& mixtures) override;
  void report_bound(double bound) override;
  bool stopped() override { return agent_pool_.stopped(); }

  std::vector<Disclosure> disclose() override { return agent_pool_.ask_all(call::Disclose{}); }
  bool add_broken_samples(const Plan& plan) override;

  // Like submit(), for a plan from the pooled models.
  std::optional<double> accept(Plan plan);
  const std::string& rejection() const { return rejection_; }  // Why the last one was refused.

 private:
  std::optional<double> recheck(std::vector<call::Try::Own> points);
  void note_progress();

  AgentPool& agent_pool_;
  const Fleet& fleet_;
  const SolveOptions& options_;
  SolveSummary& summary_;
  SolveProgress progress_;
  std::string rejection_;
};

}  // namespace covey::fleet
