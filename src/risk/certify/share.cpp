#include "risk/certify/share.h"

#include <algorithm>
#include <cmath>

#include "base/sum.h"
#include "risk/certify/combine.h"
#include "risk/certify/risk_split.h"

namespace covey::certify {
namespace {

double count(std::span<const Facts> agents) {
  double sum = 0;
  for (const Facts& agent : agents) sum += static_cast<double>(agent.copies);
  return sum;
}

// Each of these bounds Σ V_i, the expected number of agents that fail.
class Failures {
 public:
  Failures(Bound bound, double least_samples) : bound_(bound), least_(least_samples) {}

  double samples(const Facts& agent) const {
    return std::max(least_, static_cast<double>(agent.samples));
  }

  // Whatever the dependence between the agents and between their samples.
  double added(std::span<const Facts> agents, double beta) const {
    if (agents.empty()) return 0;
    const auto betas =
        bound_ == Bound::kPaper
            ? split_confidence(agents, beta)
            : std::vector(agents.size(), confidence_each(bound_, beta, count(agents)));
    Sum sum;
    for (std::size_t i = 0; i < agents.size(); ++i) {
      // Under a declaration, a bound on right sides may cover a fleet but not each of its agents.
      const CertifiedGroup agent(agents[i]);
      const Bound bound = agent.applies(bound_) ? bound_ : Bound::kAuto;
      sum.add(static_cast<double>(agents[i].copies) *
              agent.risk(bound, samples(agents[i]), betas[i]).epsilon);
    }
    return sum.value();
  }

  // With the agents certified as one, at a risk ε. On common draws each V_i is at most ε. On
  // independent ones Π (1 − V_i) ≥ 1 − ε, and a mean is at least the geometric mean.
  double jointly(std::span<const Facts> agents, Datasets datasets, double beta) const {
    const CertifiedGroup group(agents);
    const double all = count(agents);
    if (!group.applies(bound_)) return all;
    const double fewest = samples(std::ranges::min(agents, {}, &Facts::samples));
    const double epsilon = group.risk(bound_, fewest, beta).epsilon;
    return all *
           (datasets == Datasets::kCommon ? epsilon : -std::expm1(std::log1p(-epsilon) / all));
  }

  // For independent datasets. Agents with more than right sides are added, with half of β.
  double averaged(std::span<const Facts> agents, double beta) const {
    std::vector<OrderStatistic> kinds;
    std::vector<Facts> others;
    for (const Facts& agent : agents) {
      const OrderStatistic kind{
          static_cast<double>((agent.profiled ? 1 : agent.right_sides) + agent.discards),
          agent.profiled ? calibration_samples(samples(agent)) : samples(agent),
          static_cast<double>(agent.copies)};
      if (agent.has_coefficients || kind.order == 0 || kind.order > kind.samples) {
        others.push_back(agent);
      } else {
        kinds.push_back(kind);
      }
    }
    if (kinds.empty()) return count(agents);
    const double part = others.empty() ? beta : beta / 2;
    return (count(agents) - count(others)) * independent_mean(kinds, part) + added(others, part);
  }

 private:
  Bound bound_;
  double least_;
};

}  // namespace

double failing_share(std::span<const Facts> agents, const CertificateOptions& options, double beta,
                     double least_samples) {
  if (agents.empty()) return 0;
  const Bound bound = options.bound;
  const bool joint = is_joint(options.datasets) && count(agents) > 1;
  const Failures failures(bound, least_samples);
  // To take the better of two bounds is free only if neither looks at the samples' values.
  const double part = joint && reads_values(bound) ? beta / 2 : beta;
  double most = failures.added(agents, part);
  if (joint) most = std::min(most, failures.jointly(agents, options.datasets, part));
  if (has_independent_samples(options.datasets) &&
      (bound == Bound::kAuto || bound == Bound::kRhs || bound == Bound::kProfile)) {
    most = std::min(most, failures.averaged(agents, beta));
  }
  return std::min(1.0, most / count(agents) * kHairMore);
}

}  // namespace covey::certify
