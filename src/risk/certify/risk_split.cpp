#include "risk/certify/risk_split.h"

#include <algorithm>
#include <cmath>

#include "base/sum.h"

namespace covey::certify {
namespace {

// N ≈ (factor/ε) (v ln(40/ε) + constant − ln β), also where the finite bound stands in.
struct Terms {
  explicit Terms(const Complexity& counts) : constant(counts.log_combinations) {
    if (counts.continuous == 0 || counts.rows == 0) return;
    factor = 5;
    v = vc_dimension(counts);
    constant += std::log(4.0);
  }
  double factor = 1;
  double v = 0;
  double constant;
};

// Scales the weights so that all copies add up to a hair under `total`.
void normalize(std::span<const Facts> agents, double total, std::vector<double>& weights) {
  Sum sum;
  for (std::size_t i = 0; i < agents.size(); ++i)
    sum.add(static_cast<double>(agents[i].copies) * weights[i]);
  const double scale = total * kHairLess / sum.value();
  for (double& weight : weights) weight *= scale;
}

}  // namespace

// Iterates the conditions for a stationary point: β_i ∝ 1/ε_i, and
// ε_i ∝ √(v_i (1 + ln(40/ε_i)) + ln(4 k_d,i/β_i)).
std::vector<Share> allocate(std::span<const Facts> agents, double epsilon, double beta) {
  std::vector<Terms> terms;
  for (const Facts& agent : agents) terms.emplace_back(agent.paper);
  std::vector<double> epsilons(agents.size(), 1);
  std::vector<double> betas(agents.size());
  normalize(agents, epsilon, epsilons);
  constexpr int kIterations = 20;  // Every split is valid; this many settle on the best.
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    for (std::size_t i = 0; i < agents.size(); ++i) betas[i] = terms[i].factor / epsilons[i];
    normalize(agents, beta, betas);
    for (std::size_t i = 0; i < agents.size(); ++i) {
      const auto [factor, v, constant] = terms[i];
      epsilons[i] = std::sqrt(
          factor * (v * (1 + std::log(40 / epsilons[i])) + constant - std::log(betas[i])));
    }
    normalize(agents, epsilon, epsilons);
  }
  std::vector<Share> shares(agents.size());
  for (std::size_t i = 0; i < agents.size(); ++i) shares[i] = {epsilons[i], betas[i]};
  return shares;
}

// At the optimum β_i ∝ −∂ε_i/∂ln β_i, which barely depends on β_i itself.
std::vector<double> split_confidence(std::span<const Facts> agents, double beta) {
  std::vector<double> betas(agents.size(), 1);
  normalize(agents, beta, betas);
  constexpr int kIterations = 3;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    for (std::size_t i = 0; i < agents.size(); ++i) {
      const Terms terms(agents[i].paper);
      const auto samples = static_cast<double>(agents[i].samples);
      const double epsilon = terms.v > 0 ? paper_epsilon(agents[i].paper, samples, betas[i]) : 1;
      betas[i] = 1 / (std::max(1.0, samples) / terms.factor + terms.v / epsilon);
    }
    normalize(agents, beta, betas);
  }
  return betas;
}

}  // namespace covey::certify
