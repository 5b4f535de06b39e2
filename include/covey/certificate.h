// Certificates: "with confidence 1 − beta, a fresh draw breaks some uncertain row with probability
// at most epsilon", and "at most this share of the agents fail on an average draw". See
// docs/certificates.md. "The paper" is Manieri, Falsone and Prandini, "Probabilistic feasibility in
// data-driven multi-agent non-convex optimization".
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace covey {

enum class Bound {
  kAuto,       // The best of kGhost, kFinite and kRhs; kProfile if a request needs it.
  kPaper,      // The paper's Theorem 1.
  kGhost,      // Any uncertain rows.
  kFinite,     // No continuous variable in an uncertain row.
  kRhs,        // Uncertain right sides; other rows are covered apart, by kGhost or kFinite.
  kPosterior,  // Counts the samples that shape the feasible set.
  kHoldout,    // Counts the unseen samples that one plan breaks.
  kProfile,    // As kRhs, with margins by which all of an agent's right sides count as one.
};

// What the user declares about the agents' samples.
enum class Datasets {
  kPrivate,      // Nothing: the paper's Theorem 2.
  kCommon,       // Line j of every agent is the same draw.
  kIndependent,  // Agents meet independent uncertainties. Their samples may be related.
  kStacked,      // Agents may meet the same uncertainty, but drew their samples independently.
  kIndependentStacked,  // Both of the last two.
};

// As users type them, in the order of the enumerations.
const std::vector<std::string>& bound_names();
const std::vector<std::string>& datasets_names();

struct CertificateOptions {
  std::optional<double> epsilon{};  // The risk that a plan must be certified to, if any.
  double beta = 1e-6;
  double tolerance = 1e-6;  // By how much a row may be passed and still count as holding.
  Bound bound = Bound::kAuto;
  Datasets datasets = Datasets::kPrivate;
  bool discard = false;  // Spends what the requests leave on ignoring the worst right sides.
  // The most of the agents that may fail on an average draw; and the most risk of the limits.
  std::optional<double> share{};
  // Other values of `share`, if that is requested, or else of `epsilon`, at which `solve` also
  // plans. Beta is split evenly among all the plans.
  std::vector<double> levels{};
};

struct Complexity {
  std::int64_t continuous = 0;  // n: continuous variables, and integers counted as such.
  std::int64_t rows = 0;        // k: uncertain inequalities that hold one of those.
  double log_combinations = 0;  // ln k_d: of the values of the other integers.

  auto operator<=>(const Complexity&) const = default;
};

// If agents were certified as one, each has the fleet's epsilon and beta.
struct AgentCertificate {
  std::string agent;
  Bound bound = Bound::kAuto;
  double epsilon = 1;  // 1 if the samples promise nothing.
  double beta = 0;
  std::int64_t samples = 0;
  double samples_needed = 0;  // In all, for the fleet to reach its target. A whole number.

  // What the bound counted; zero where it does not apply.
  Complexity complexity{};
  std::int64_t right_sides = 0;
  std::int64_t observed = 0;  // Support samples, or held-out samples broken.
  std::int64_t discards = 0;  // For kProfile, the samples that may lie beyond the profile.
  std::vector<std::size_t> discarded{};  // The samples that some row ignores, by position.
  // For kProfile: how far its rows are held from their means, over how far their worst samples are.
  double margin = 1;
};

// How far inside an uncertain limit's own min and max a plan's nominal use must stay.
struct Reserve {
  std::string limit;
  double at_min = 0;
  double at_max = 0;
};

// A plan at another level of risk.
struct RiskLevel {
  std::optional<double> requested;  // Absent for the plan that just satisfies every sample.
  double epsilon = 1;
  double share = 1;
  std::optional<double> objective{};  // Absent if no plan was found.
};

// The samples' own order refutes that they are independent draws.
struct Withheld {
  std::string reason;
  // What as many independent samples would have earned. These are no promise.
  double epsilon = 1;
  double share = 1;
};

// It covers every plan that satisfies the retained samples, with their margins; with kHoldout, the
// one plan tested.
struct Certificate {
  double epsilon = 0;  // That anything fails: 0 if nothing is uncertain, 1 if there is no promise.
  double beta = 0;
  double tolerance = 0;
  Datasets datasets = Datasets::kPrivate;  // How the agents' risks were in fact combined.
  double paper_epsilon = 0;                // What the paper would say, without discards.

  std::optional<double> requested{};
  double target = 0;        // The request that `more_samples` is quoted for, or else 0.05.
  double more_samples = 0;  // Over all agents; 0 once the target is reached.

  std::vector<std::string> assumptions{};
  std::vector<std::string> warnings{};     // Doubts about the samples, short of a refutation.
  std::vector<AgentCertificate> agents{};  // Those with uncertain rows.

  // The mean of those agents' own risks is at most this, also with confidence 1 − beta.
  double share = 0;
  std::optional<double> requested_share{};
  // For independent agents: at most this many fail together, on 99 draws of 100.
  std::optional<std::int64_t> at_once{};
  bool one_scale = false;  // Whether the agents' profiles were scaled together.

  // If shared limits are uncertain. Their risk is part of `epsilon`, and stands apart from `share`.
  std::optional<AgentCertificate> site{};
  std::vector<Reserve> reserves{};

  std::optional<Withheld> withheld{};  // If so, every risk here is 1.
  std::vector<RiskLevel> levels{};
  // One agent's uncertain rows and shares, as they were read: a heading, then one of each family.
  std::vector<std::string> understood{};

  bool covers_anything() const { return !agents.empty() || site; }
  bool useful() const { return epsilon < 1; }
  bool short_of_request() const {
    return (requested && epsilon > *requested) ||
           (requested_share &&
            (share > *requested_share || (site && site->epsilon > *requested_share)));
  }
  // Whether it meets the requests; or if there are none, promises something of use.
  bool suffices() const {
    if (requested || requested_share) return !short_of_request();
    return useful() || (!agents.empty() && share <= target && (!site || site->epsilon < 1));
  }
};

}  // namespace covey
