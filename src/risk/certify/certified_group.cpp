#include "risk/certify/certified_group.h"

#include <algorithm>

namespace covey::certify {
namespace {

bool is_finite(const Complexity& counts) { return counts.continuous == 0 || counts.rows == 0; }

bool all_finite(const std::vector<Multiple>& agents) {
  return std::ranges::all_of(agents, is_finite, &Multiple::complexity);
}

Risk better(const Risk& a, const Risk& b) { return b.epsilon < a.epsilon ? b : a; }

}  // namespace

CertifiedGroup::CertifiedGroup(const Facts& agent) { add(agent, 1); }

CertifiedGroup::CertifiedGroup(std::span<const Facts> agents) {
  for (const Facts& agent : agents) add(agent, agent.copies);
  if (agents[0].observed_jointly >= 0) observed_ = static_cast<double>(agents[0].observed_jointly);
}

void CertifiedGroup::add(const Facts& agent, std::int64_t copies) {
  const auto count = static_cast<double>(copies);
  paper_.continuous += copies * agent.paper.continuous;
  paper_.rows += copies * agent.paper.rows;
  paper_.log_combinations += count * agent.paper.log_combinations;
  const auto join = [&](const Readings& readings, Pool& pool) {
    for (std::size_t k = 0; k < pool.size(); ++k) {
      if (pool[k].empty() || pool[k].back().complexity != readings[k])
        pool[k].push_back({readings[k], 0});
      pool[k].back().agents += count;
    }
  };
  join(agent.uncertain, uncertain_);
  if (agent.has_coefficients) join(agent.coefficients, coefficients_);
  const auto order = static_cast<double>((agent.profiled ? 1 : agent.right_sides) + agent.discards);
  if (agent.one_scale) {
    shared_order_ = std::max(shared_order_, order);
  } else {
    order_ += count * order;
  }
  profiled_ = profiled_ || agent.profiled;
  discards_ = discards_ || agent.discards > 0;
  observed_ += count * static_cast<double>(agent.observed);
}

bool CertifiedGroup::applies(Bound bound) const {
  if (bound == Bound::kFinite) return all_finite(uncertain_[0]);
  return (bound != Bound::kRhs && bound != Bound::kProfile) || order_ + shared_order_ > 0;
}

// `bound` is kGhost, kFinite, or kAuto for whichever applies.
Risk CertifiedGroup::best_reading(const Pool& pool, Bound bound, double samples, double beta) {
  Risk best;
  for (int k = 0; k < (bound == Bound::kFinite ? 1 : std::ssize(pool)); ++k) {
    if (k > 0 && pool[k] == pool[k - 1]) continue;
    Risk risk{1, Bound::kGhost, k};
    if (bound != Bound::kGhost && all_finite(pool[k])) {
      double log_combinations = 0;
      for (const auto& [counts, agents] : pool[k])
        log_combinations += agents * counts.log_combinations;
      risk = {finite_epsilon(log_combinations, samples, beta), Bound::kFinite, k};
    } else {
      risk.epsilon = ghost_epsilon(pool[k], samples, beta);
    }
    best = k == 0 ? risk : better(best, risk);
  }
  return best;
}

// With k right sides, and row r ignoring its q_r worst values: B(k − 1 + Σ q_r; N, ε) ≤ β. A
// profile is one right side, for which only the samples that scaled it count.
Risk CertifiedGroup::by_right_sides(double samples, double beta) const {
  const bool mixed = !coefficients_[0].empty();
  const Risk risk{
      tail_epsilon(order_ + shared_order_ - 1, profiled_ ? calibration_samples(samples) : samples,
                   mixed ? beta / 2 : beta),
      Bound::kRhs};
  if (!mixed) return risk;
  const Risk rest = best_reading(coefficients_, Bound::kAuto, samples, beta / 2);
  return {std::min(1.0, risk.epsilon + rest.epsilon), Bound::kRhs, rest.reading};
}

// Theorem 1 is undefined without a continuous variable in an uncertain row.
Risk CertifiedGroup::by_paper(double samples, double beta) const {
  return {is_finite(paper_) ? finite_epsilon(paper_.log_combinations, samples, beta)
                            : paper_epsilon(paper_, samples, beta),
          Bound::kPaper};
}

Risk CertifiedGroup::risk(Bound bound, double samples, double beta) const {
  if (profiled_ || discards_) return by_right_sides(samples, beta);
  switch (bound) {
    case Bound::kPaper:
      return by_paper(samples, beta);
    case Bound::kGhost:
    case Bound::kFinite:
      return best_reading(uncertain_, bound, samples, beta);
    case Bound::kRhs:
    case Bound::kProfile:
      return by_right_sides(samples, beta);
    case Bound::kPosterior:
      return {support_epsilon(observed_, samples, beta), bound};
    case Bound::kHoldout:
      return {tail_epsilon(observed_, samples, beta), bound};
    default:
      break;
  }
  // The least of bounds that depend only on the model and N costs no confidence. The paper's is
  // left out: it is the weakest, and is not concave in ln(1/β), as `confidence_each` needs.
  const Risk general = best_reading(uncertain_, Bound::kAuto, samples, beta);
  return order_ > 0 ? better(by_right_sides(samples, beta), general) : general;
}

}  // namespace covey::certify
