// The least risk ε that N samples support with confidence 1 − β, by each formula: rounded up, and
// 1 where they support none. Counts are doubles, as some pass 2⁶³.
#pragma once

#include <functional>
#include <span>

#include "covey/certificate.h"

namespace covey::certify {

// Factors that take a sum or a quotient to the safe side of its rounding.
inline constexpr double kHairMore = 1 + 1e-15;
inline constexpr double kHairLess = 1 - 1e-15;

// Theorem 1, (5): N ≥ (5/ε) (v ln(40/ε) + ln(4 k_d/β)). Needs n, k ≥ 1.
double paper_epsilon(const Complexity& complexity, double samples, double beta);
double vc_dimension(const Complexity& complexity);  // v = 2n log₂(4ek), from (21).

struct Multiple {
  Complexity complexity;
  double agents = 1;

  bool operator==(const Multiple&) const = default;
};

// 2 Π((g+1)N) (g/(g+1))^(εgN − 1) ≤ β for some g in 1..64, where Π(T) bounds the patterns of
// violation on T samples: the product over the agents of k_d Σ_{j≤n} C(kT, j).
double ghost_epsilon(std::span<const Multiple> agents, double samples, double beta);

// k_d (1 − ε)^N ≤ β
double finite_epsilon(double log_combinations, double samples, double beta);

// B(q; N, ε) = Σ_{j≤q} C(N, j) ε^j (1 − ε)^(N−j) ≤ β
double tail_epsilon(double q, double samples, double beta);

// Campi and Garatti (2023), for s support samples:
// εN C(N, s) ε^s (1 − ε)^(N−s) ≤ β (1 − B(s; N, ε)), with ε above s/N.
double support_epsilon(double support, double samples, double beta);

// An agent whose risk V is at most Beta(order, samples − order + 1), as with `order` right sides
// and discards in all.
struct OrderStatistic {
  double order = 1;
  double samples = 0;
  double agents = 1;  // Of this kind.
};

// The most that the mean of the V_i can be, if they are independent.
double independent_mean(std::span<const OrderStatistic> kinds, double beta);

// The most of `agents` independent trials, whose chances have this mean, that fail together with
// probability above `tail`.
double most_at_once(double agents, double mean, double tail);

// The least whole N at which `epsilon`, which falls with N, is at most the target.
double least_samples(const std::function<double(double)>& epsilon, double target);

}  // namespace covey::certify
