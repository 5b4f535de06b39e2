#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/communicator.h"
#include "base/workers.h"
#include "covey/fleet.h"
#include "risk/certify/certified_group.h"
#include "risk/scenario/sampled.h"
#include "risk/scenario/site.h"

namespace covey::scenario {

// The sampled rows of a rank's agents, and the certificate that all the ranks' agents earn.
class Evidence {
 public:
  // The fleet has this rank's agents; it and the workers must outlive this. `tables`, if given,
  // replace their samples, and one more the site's. Checks the fleet, and throws InputError.
  Evidence(const Fleet& fleet, Workers& workers, Communicator communicator,
           std::span<const Table> tables = {});
  // In one process.
  Evidence(const Fleet& fleet, Workers& workers, std::span<const Table> tables = {})
      : Evidence(fleet, workers, {{}, fleet.agents.size()}, tables) {}

  const SampledRows& sampled(std::size_t agent) const { return sampled_[agent]; }

  // For the agents with uncertain rows, and last the site, if limits are uncertain. kHoldout needs
  // the plan that it judges.
  std::vector<certify::Facts> facts(const CertificateOptions& options, const Plan* plan = nullptr);

  // Why the samples cannot be independent draws; empty if they may be. In one process.
  std::string refutation(std::vector<certify::Facts> counts);

  // Every rank calls it once, and the leader gets the certificate. It also drops the samples that
  // the certificate discards, and adds its margins. Every uncertain agent needs samples.
  Certificate certify(const CertificateOptions& options, const Plan* plan = nullptr);

  // After `certify`: the limits that a certified plan's nominal use must keep. They are the
  // fleet's, less the reserves for what is uncertain in them.
  const std::vector<Limit>& limits() const { return site_ ? tightened_ : fleet_.limits; }
  const SampledLimits* site() const {
    return site_.get();
  }  // After `facts`; null if they are certain.

  // In the order of the facts: 1 for each sample under which the plan fails. In one process.
  std::vector<std::vector<std::uint8_t>> failures(const Plan& plan);

  // The first thing that the plan breaks, among the agents' own rows; empty if none.
  std::string recheck(const Plan& plan, bool with_samples = true);

 private:
  struct Testimony;

  void find_site(const Plan* plan);
  std::size_t fewest_samples() const;
  void require_samples() const;
  std::vector<std::optional<Testimony>> testify(std::vector<certify::Facts> counts, bool stacked);
  void refuse_related_samples(std::span<const std::optional<Testimony>> heard) const;
  void carry_out(const std::vector<std::size_t>& numbers, bool discard, Certificate& certificate);
  void hold_reserves(Certificate& certificate);

  const Fleet& fleet_;
  Workers& workers_;
  Communicator communicator_;
  const Table& site_samples_;
  std::vector<SampledRows> sampled_;
  std::vector<std::size_t> uncertain_;  // The agents that have uncertain rows.
  std::unique_ptr<SampledLimits> site_;
  std::vector<Limit> tightened_;
};

// Takes back every promise of the certificate.
void withhold(std::string reason, Certificate& certificate);

}  // namespace covey::scenario
