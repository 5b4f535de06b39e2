#pragma once

#include <string>
#include <vector>

#include "runtime/crew.h"

namespace covey::runtime {

// The coordinator's line to the crews. It keeps the best rechecked plan's figures in the summary;
// the plan itself stays with the agents.
class CrewChannel final : public fleet::Channel, public fleet::Pool {
 public:
  CrewChannel(Crew& crew, const Fleet& fleet, const SolveOptions& options, SolveSummary& summary)
      : crew_(crew), fleet_(fleet), options_(options), summary_(summary) {}

  std::vector<fleet::Profile> profiles() override { return crew_.ask_all(call::Profile{}); }
  bool price(const fleet::PriceRequest& request, std::vector<fleet::Bid>& bids) override;
  std::vector<bool> admitted(int agent, std::span<const fleet::Cut> cuts) override;
  std::optional<fleet::Split> split(int agent, const fleet::Mixture& mixture, bool even) override;
  std::optional<double> submit(const std::vector<fleet::Mixture>& mixtures) override;
  void report_bound(double bound) override;
  bool stopped() override { return crew_.stopped(); }

  std::vector<fleet::Disclosure> disclose() override { return crew_.ask_all(call::Disclose{}); }
  bool add_broken_samples(const Plan& plan) override;

  // Like submit(), for a plan from the pooled models.
  std::optional<double> accept(Plan plan);
  const std::string& rejection() const { return rejection_; }  // Why the last one was refused.

 private:
  std::optional<double> recheck(std::vector<call::Try::Own> points);
  void note_progress();

  Crew& crew_;
  const Fleet& fleet_;
  const SolveOptions& options_;
  SolveSummary& summary_;
  SolveProgress progress_;
  std::string rejection_;
};

}  // namespace covey::runtime
