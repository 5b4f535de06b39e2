#include "risk/certify/bounds.h"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace covey::certify {
namespace {

namespace policies = boost::math::policies;
using Doubles = policies::policy<policies::promote_double<false>>;

constexpr double kPrecision = 1e-14;  // Relative, to which a risk is solved for.
constexpr int kLargestGhost = 64;     // The ghost sample's size, in samples. Beyond, little is won.

double round_up(double epsilon) {
  return epsilon < 1 ? std::min(1.0, epsilon * (1 + 10 * kPrecision)) : 1;
}

// ln C(M, n). A difference of lgammas would lose most of its digits for large M.
double log_choose(double total, double n) {
  constexpr double kStirlingFrom = 1000;  // There its next term is below 1e-11.
  const double rest = total - n;
  const double falling = rest < kStirlingFrom
                             ? std::lgamma(total + 1) - std::lgamma(rest + 1)
                             : n * std::log(total) - (rest + 0.5) * std::log1p(-n / total) - n +
                                   (1 / total - 1 / rest) / 12;  // Stirling
  return falling - std::lgamma(n + 1);
}

// ln Σ_{j≤n} C(M, j): the most cells that M hyperplanes cut Rⁿ into.
double log_cells(double planes, double n) {
  if (2 * n >= planes) return planes * std::numbers::ln2;
  double sum = 1;
  double term = 1;
  constexpr double kLost = 1e-17;  // In a sum of 1 or more.
  for (auto j = static_cast<std::int64_t>(n); j > 0 && term > kLost; --j)
    sum += term *= j / (planes - j + 1);
  return log_choose(planes, n) + std::log(sum);
}

// The point in (low, 1] from which `holds` does, to the safe side.
template <class Holds>
double bisect(double low, Holds holds) {
  double high = 1;
  while (high > low * (1 + kPrecision)) {
    const double middle = std::sqrt(low * high);
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace

double vc_dimension(const Complexity& complexity) {
  return 2 * static_cast<double>(complexity.continuous) *
         std::log2(4 * std::numbers::e * static_cast<double>(complexity.rows));
}

double paper_epsilon(const Complexity& complexity, double samples, double beta) {
  const double v = vc_dimension(complexity);
  const double constant = v * std::log(40.0) + std::log(4 / beta) + complexity.log_combinations;
  if (samples <= 5 * constant) return 1;
  // Newton on εN/5 + v ln ε = constant, which is convex in ln ε, from a point to the root's right.
  double epsilon = std::min(1.0, 5 * (constant + v * std::log(samples)) / samples);
  for (double step = 1; step > kPrecision;) {
    step = (epsilon * samples / 5 + v * std::log(epsilon) - constant) / (epsilon * samples / 5 + v);
    epsilon *= std::exp(-step);
  }
  return round_up(epsilon);
}

double ghost_epsilon(std::span<const Multiple> agents, double samples, double beta) {
  if (samples < 1) return 1;
  const auto at = [&](int g) {
    double log_patterns = 0;
    for (const auto& [sizes, count] : agents) {
      const double planes = static_cast<double>(sizes.rows) * (g + 1) * samples;
      log_patterns += count * (sizes.log_combinations +
                               log_cells(planes, static_cast<double>(sizes.continuous)));
    }
    return (1 + (log_patterns + std::log(2 / beta)) / std::log1p(1.0 / g)) / (g * samples);
  };
  // Every g is valid. The risk falls with g and then rises, so its least is found by halving.
  int low = 1;
  for (int high = kLargestGhost; low < high;) {
    const int middle = (low + high) / 2;
    if (at(middle) <= at(middle + 1)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return round_up(at(low));
}

double finite_epsilon(double log_combinations, double samples, double beta) {
  return samples < 1 ? 1 : round_up(-std::expm1((std::log(beta) - log_combinations) / samples));
}

double tail_epsilon(double q, double samples, double beta) {
  if (q >= samples) return 1;
  if (q == 0) return finite_epsilon(0, samples, beta);
  const auto holds = [&](double epsilon) {
    return boost::math::ibetac(q + 1, samples - q, epsilon, Doubles()) <= beta;
  };
  // Boost's inverse is quick, and is trusted only once the tail itself confirms it.
  using Quiet =
      policies::normalise<Doubles, policies::evaluation_error<policies::ignore_error>>::type;
  const double guess = round_up(boost::math::ibetac_inv(q + 1, samples - q, beta, Quiet()));
  return guess > 0 && holds(guess) ? guess : bisect(1e-300, holds);
}

double support_epsilon(double support, double samples, double beta) {
  if (support >= samples) return 1;
  const double log_ways = log_choose(samples, support);
  return round_up(bisect(std::max(support, 1e-9) / samples, [&](double epsilon) {
    const double left = std::log(epsilon * samples) + log_ways + support * std::log(epsilon) +
                        (samples - support) * std::log1p(-epsilon);
    return left <=
           std::log(beta * boost::math::ibeta(support + 1, samples - support, epsilon, Doubles()));
  }));
}

// Y = −ln(1 − V) is Σ_{j<a} E_j / (N − j) for independent exponentials E_j (Rényi), and by Jensen
// the mean of the V_i is at most 1 − exp(−Σ Y_i / m). Σ Y_i is bounded in two ways.
double independent_mean(std::span<const OrderStatistic> kinds, double beta) {
  double agents = 0;
  double terms = 0;
  double slowest = std::numeric_limits<double>::infinity();  // The least rate N − j.
  for (const auto& [order, samples, count] : kinds) {
    agents += count;
    terms += count * order;
    slowest = std::min(slowest, samples - order + 1);
  }
  if (slowest < 1) return 1;
  // By a Gamma law with every rate lowered to the least, which is exact for one right side each.
  double sum = boost::math::gamma_q_inv(terms, beta, Doubles()) / slowest;
  // By Chernoff: (ln E exp(λ Σ Y_i) + ln(1/β)) / λ. Every λ below the least rate is valid.
  const auto chernoff = [&](double part) {
    const double lambda = part * slowest;
    double log_moment = 0;
    for (const auto& [order, samples, count] : kinds)
      log_moment += count * (log_choose(samples, order) - log_choose(samples - lambda, order));
    return (log_moment - std::log(beta)) / lambda;
  };
  if (kinds.size() > 1 || kinds[0].order > 1) {
    constexpr double kEdge = 1e-4;  // Nearer to 0, rounding in the moment would be magnified.
    constexpr int kBits = 20;
    constexpr double kMagnified = 1e-6;  // More than that rounding then comes to.
    const double least =
        boost::math::tools::brent_find_minima(chernoff, kEdge, 1 - kEdge, kBits).second;
    sum = std::min(sum, least * (1 + kMagnified));
  }
  return round_up(-std::expm1(-sum / agents));
}

// From the mean plus one upwards, the binomial has the heaviest tail (Hoeffding 1956, Theorem 4).
double most_at_once(double agents, double mean, double tail) {
  double low = std::ceil(agents * mean) - 1;
  double high = agents;
  while (high - low > 1) {
    const double most = std::floor((low + high) / 2);
    (boost::math::ibeta(most + 1, agents - most, mean, Doubles()) <= tail ? high : low) = most;
  }
  return high;
}

double least_samples(const std::function<double(double)>& epsilon, double target) {
  // N·ε changes slowly with N, so N ← N·ε/target closes in fast. The ends stay bracketed.
  // These bear only on its speed.
  constexpr double kUsualProduct = 100;  // N·ε, for the first try.
  constexpr double kFlattest = 0.1;      // Slopes of ln ε against ln N that are believed.
  constexpr double kSteepest = 2;
  constexpr double kBlindGrowth = 16;  // While the samples support no risk at all.
  constexpr int kMostGuesses = 12;     // Then it halves the bracket.
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  double samples = std::ceil(kUsualProduct / target);
  double previous = 0;
  double previous_risk = 1;
  for (int tries = 0; high - low > std::max(1.0, 1e-15 * low); ++tries) {
    const double risk = epsilon(samples);
    (risk <= target ? high : low) = samples;
    const double slope = std::log(risk / previous_risk) / std::log(previous / samples);
    const double power =
        previous_risk < 1 && slope > kFlattest && slope < kSteepest ? 1 / slope : 1;
    double next =
        risk < 1 ? std::ceil(samples * std::pow(risk / target, power)) : kBlindGrowth * samples;
    next = std::clamp(next, low + 1, std::max(low + 1, high - 1));
    if (tries > kMostGuesses || next <= low || next >= high)
      next = std::floor(std::min(2 * low, (low + high) / 2));
    previous = std::exchange(samples, std::max(next, low + 1));
    previous_risk = risk;
  }
  return high;
}

}  // namespace covey::certify
