#pragma once

#include <span>
#include <vector>

#include "base/communicator.h"
#include "base/workers.h"
#include "covey/fleet.h"
#include "risk/certify/certified_group.h"
#include "risk/scenario/sampled.h"

namespace covey::scenario {

// The sampled rows of a rank's agents, and the certificate that all the team's agents earn.
class Evidence {
 public:
  // The fleet has this rank's agents; it and the workers must outlive this. `tables`, if given,
  // replace their samples. Checks the fleet, and throws InputError.
  Evidence(const Fleet& fleet, Workers& workers, Communicator communicator,
           std::span<const Table> tables = {});
  // In one process.
  Evidence(const Fleet& fleet, Workers& workers, std::span<const Table> tables = {})
      : Evidence(fleet, workers, {{}, fleet.agents.size()}, tables) {}

  const SampledRows& sampled(std::size_t agent) const { return sampled_[agent]; }

  // For the agents with uncertain rows. kHoldout needs the plan that it judges.
  std::vector<certify::Facts> facts(const CertificateOptions& options, const Plan* plan = nullptr);

  // Every rank calls it, and the leader gets the certificate. It also drops the samples that the
  // certificate discards. Every uncertain agent needs samples.
  Certificate certify(const CertificateOptions& options, const Plan* plan = nullptr);

  // The first thing that the plan breaks, among the agents' own rows; empty if none.
  std::string recheck(const Plan& plan, bool with_samples = true);

 private:
  const Fleet& fleet_;
  Workers& workers_;
  Communicator communicator_;
  std::vector<SampledRows> sampled_;
  std::vector<std::size_t> uncertain_;  // The agents that have uncertain rows.
};

}  // namespace covey::scenario
