#include "risk/certify/combine.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.h"
#include "base/sum.h"
#include "covey/data.h"
#include "risk/certify/risk_split.h"

namespace covey::certify {
namespace {

// Samples are counted for a little less than the target, so that rounding up still meets it.
constexpr double kShortOfTarget = 1 - 1e-14;
constexpr double kCertain = 100;  // Stands for −ln(1 − ε) at ε = 1, and keeps sums finite.

void require_applicable(const CertifiedGroup& group, Bound bound, const Facts& agent) {
  if (group.applies(bound)) return;
  fail("", "the bound \"{}\" does not cover {}: {}. Leave the bound to be chosen.",
       bound_names()[static_cast<int>(bound)],
       agent.agent.empty() ? "these counts" : "agent " + quote(agent.agent),
       bound == Bound::kFinite ? "an uncertain row holds a continuous variable"
                               : "no row is uncertain in its right side alone");
}

void record(const Facts& facts, const Risk& risk, AgentCertificate& agent) {
  agent.bound = facts.profiled ? Bound::kProfile : risk.bound;
  agent.epsilon = risk.epsilon;
  const Readings& readings = risk.bound == Bound::kRhs ? facts.coefficients : facts.uncertain;
  agent.complexity = risk.reading >= 0 ? readings[risk.reading] : Complexity{};
  if (risk.bound == Bound::kPaper) agent.complexity = facts.paper;
  agent.right_sides = risk.bound == Bound::kRhs ? facts.right_sides : 0;
  agent.observed = reads_values(risk.bound) ? facts.observed : 0;
  agent.discards = facts.discards;
}

// Theorem 2: ε = Σ ε_i. For independent agents, 1 − ε = Π (1 − ε_i) with β = Σ β_i.
class Separately {
 public:
  Separately(std::span<const Facts> agents, const CertificateOptions& options, Certificate& out)
      : agents_(agents), options_(options), out_(out) {
    groups_.reserve(agents.size());
    double copies = 0;
    for (const Facts& agent : agents) {
      require_applicable(groups_.emplace_back(agent), options.bound, agent);
      copies += static_cast<double>(agent.copies);
    }
    // Neither split looks at a sample's value.
    const double each = independent() ? options.beta * kHairLess / copies
                                      : confidence_each(options.bound, options.beta, copies);
    const auto betas = options.bound == Bound::kPaper ? split_confidence(agents, options.beta)
                                                      : std::vector(agents.size(), each);
    for (std::size_t i = 0; i < agents.size(); ++i) {
      out.agents[i].beta = betas[i];
      record(agents[i], groups_[i].risk(options.bound, samples(i), betas[i]), out.agents[i]);
    }
    add_up();
  }

  void count_needs() {
    const std::vector<Share> shares = options_.bound == Bound::kPaper
                                          ? allocate(agents_, additive(out_.target), options_.beta)
                                          : shares_by_weight();
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      const auto risk = [&](double n) {
        return groups_[i].risk(options_.bound, n, shares[i].beta).epsilon;
      };
      if (additive(risk(samples(i))) <= shares[i].epsilon) continue;
      out_.agents[i].samples_needed = least_samples(risk, plain(shares[i].epsilon));
    }
  }

 private:
  double samples(std::size_t i) const { return static_cast<double>(agents_[i].samples); }
  double copies(std::size_t i) const { return static_cast<double>(agents_[i].copies); }
  bool independent() const { return options_.datasets == Datasets::kIndependent; }
  // A risk in the form in which it adds up, and back.
  double additive(double epsilon) const { return independent() ? -std::log1p(-epsilon) : epsilon; }
  double plain(double sum) const { return independent() ? -std::expm1(-sum) : sum; }

  void add_up() {
    Sum sum;
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      sum.add(copies(i) * std::min(kCertain, additive(out_.agents[i].epsilon)));
    }
    out_.epsilon = std::min(1.0, plain(sum.value()) * kHairMore);
  }

  // As N_i is close to a_i/ε_i, the fewest samples in all come with ε_i ∝ √a_i. An agent that
  // already has enough keeps what it has earned, and leaves the rest to the others.
  std::vector<Share> shares_by_weight() const {
    std::vector<double> weights;
    std::vector<double> earned;
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      const auto& agent = out_.agents[i];
      const double many = std::max(1e9, 100 * samples(i));
      weights.push_back(
          std::sqrt(groups_[i].risk(options_.bound, many, agent.beta).epsilon * many));
      earned.push_back(agent.epsilon < 1 ? additive(agent.epsilon) : kInfinity);
    }
    const double total = additive(out_.target) * kShortOfTarget;
    double level = 0;
    for (double before = -1; level > before;) {
      Sum kept;
      Sum wanted;
      for (std::size_t i = 0; i < weights.size(); ++i) {
        const bool content = earned[i] <= level * weights[i];
        (content ? kept : wanted).add(copies(i) * (content ? earned[i] : weights[i]));
      }
      before = level;
      if (wanted.value() > 0) level = std::max(level, (total - kept.value()) / wanted.value());
    }
    std::vector<Share> shares(weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      shares[i] = {std::min(earned[i], level * weights[i]), out_.agents[i].beta};
    }
    return shares;
  }

  std::span<const Facts> agents_;
  const CertificateOptions& options_;
  Certificate& out_;
  std::vector<CertifiedGroup> groups_;
};

// The paper's (32): one agent, one dataset. Independent datasets, joined line by line, are a common
// dataset on which a plan fails with probability ε' = 1 − Π (1 − V_i), so Σ V_i ≤ −ln(1 − ε').
// If the agents also meet independent uncertainties, ε' is itself the fleet's risk.
class Jointly {
 public:
  Jointly(std::span<const Facts> agents, const CertificateOptions& options, Certificate& out)
      : agents_(agents),
        options_(options),
        out_(out),
        group_(agents),
        samples_(static_cast<double>(std::ranges::min(agents, {}, &Facts::samples).samples)) {
    const auto uncovered = [&](const Facts& agent) {
      return !CertifiedGroup(agent).applies(options.bound);
    };
    if (!group_.applies(options.bound)) {
      require_applicable(group_, options.bound, *std::ranges::find_if(agents, uncovered));
    }
    settle(group_.risk(options.bound, samples_, options.beta));
  }

  void count_needs() {
    const auto risk = [&](double n) {
      return group_.risk(options_.bound, n, options_.beta).epsilon;
    };
    const double needed = least_samples(risk, own_target());
    for (AgentCertificate& agent : out_.agents)
      agent.samples_needed = std::max(agent.samples_needed, needed);
  }

 private:
  bool stacked() const { return options_.datasets == Datasets::kStacked; }
  double own_target() const {
    return stacked() ? -std::expm1(-out_.target) * kShortOfTarget : out_.target;
  }

  void settle(Risk risk) {
    if (stacked()) risk.epsilon = std::min(1.0, -std::log1p(-risk.epsilon) * kHairMore);
    out_.epsilon = risk.epsilon;
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      out_.agents[i].beta = options_.beta;
      record(agents_[i], risk, out_.agents[i]);
    }
  }

  std::span<const Facts> agents_;
  const CertificateOptions& options_;
  Certificate& out_;
  CertifiedGroup group_;
  double samples_;
};

template <class Way>
void combine_by(std::span<const Facts> agents, const CertificateOptions& options, Needs needs,
                Certificate& out) {
  Way way(agents, options, out);
  if (needs == Needs::kCount && out.epsilon > out.target) way.count_needs();
}

}  // namespace

// A quantile of a sum is at most the sum of its terms' expected shortfalls, whatever their
// dependence. Agent i's is at most E ε_i(β e^−U), with U exponential, and so by Jensen at most
// ε_i(β/e) if ε_i is concave in ln(1/β). See docs/proofs.md.
double confidence_each(Bound bound, double beta, double agents) {
  const bool concave = bound != Bound::kPaper && !reads_values(bound);
  return beta * kHairLess / (concave ? std::min(agents, std::numbers::e) : agents);
}

Certificate combine(std::span<const Facts> agents, const CertificateOptions& options, Needs needs) {
  Certificate out{.beta = options.beta,
                  .tolerance = options.tolerance,
                  .datasets = options.datasets,
                  .requested = options.epsilon,
                  .target = options.epsilon.value_or(kUsualRisk)};
  if (agents.empty()) return out;
  for (const Facts& agent : agents) {
    out.agents.push_back({.agent = agent.agent,
                          .samples = agent.samples,
                          .samples_needed = static_cast<double>(agent.samples)});
  }
  (is_joint(options.datasets) ? combine_by<Jointly> : combine_by<Separately>)(agents, options,
                                                                              needs, out);
  out.more_samples = missing_samples(agents, out);
  return out;
}

double missing_samples(std::span<const Facts> agents, const Certificate& certificate) {
  double sum = 0;
  for (std::size_t i = 0; i < agents.size(); ++i) {
    sum += static_cast<double>(agents[i].copies) *
           (certificate.agents[i].samples_needed - static_cast<double>(agents[i].samples));
  }
  return sum;
}

}  // namespace covey::certify
