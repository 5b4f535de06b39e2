// The tolerance is absolute for a row whose size is 1 or more, and relative for a smaller one. So a
// row is never kept just by being small. Its size is the largest of its sides, of its terms at the
// point, and of what its continuous terms could be.
#include "risk/scenario/recheck.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/range.h"
#include "base/sum.h"
#include "base/table.h"

namespace covey::scenario {
namespace {

// Written so that NaN fails.
bool within(double value, double lower, double upper, double tolerance) {
  return value >= lower - tolerance && value <= upper + tolerance;
}

// Beside the tolerance, a sum may be off by this many times its own rounding. In large units that
// is all that a solver can promise.
constexpr double kRoundings = 8;

double finite_size(double lower, double upper) {
  return std::max(std::isfinite(lower) ? std::abs(lower) : 0,
                  std::isfinite(upper) ? std::abs(upper) : 0);
}

// How large each continuous variable could be: by its bounds, or else like the largest of the
// others.
class Sizes {
 public:
  Sizes(const Model& model, std::span<const double> x) : model_(model), x_(x) {
    for (std::size_t k = 0; k < x.size(); ++k) {
      const Variable& variable = model.variables[k];
      if (!variable.integer)
        usual_ = std::max({usual_, std::abs(x[k]), finite_size(variable.lower, variable.upper)});
    }
    if (usual_ == 0) usual_ = 1;
  }

  double of(int k) const {
    const Variable& variable = model_.variables[k];
    if (variable.integer) return std::abs(x_[k]);
    const double own = std::max(std::abs(variable.lower), std::abs(variable.upper));
    return own > 0 && own < kInfinity ? own : usual_;
  }
  double of(std::span<const Term> terms) const {
    double size = 0;
    for (const auto [k, coefficient] : terms) size = std::max(size, std::abs(coefficient) * of(k));
    return size;
  }

 private:
  const Model& model_;
  std::span<const double> x_;
  double usual_ = 0;
};

}  // namespace

std::string recheck_agent(const SampledRows& sampled, std::span<const double> x, double tolerance,
                          bool with_samples) {
  const Agent& agent = sampled.agent();
  const Sizes sizes(agent.model, x);
  const auto allowed = [&](const Row& row) {
    return tolerance *
           std::min(1.0, std::max(sizes.of(row.terms), finite_size(row.lower, row.upper)));
  };
  for (std::size_t k = 0; k < x.size(); ++k) {
    const Variable& variable = agent.model.variables[k];
    const auto [lower, upper] = range(variable);
    if (!std::isfinite(x[k]) ||
        !within(x[k], lower, upper, tolerance * std::min(1.0, sizes.of(static_cast<int>(k)))) ||
        (variable.integer && x[k] != std::round(x[k]))) {
      return fmt::format("variable {} of agent {} cannot be {}", quote(variable.name),
                         quote(agent.name), x[k]);
    }
  }
  std::size_t uncertain = 0;
  for (int r = 0; r < std::ssize(agent.model.rows); ++r) {
    const Row& row = agent.model.rows[r];
    if (uncertain < sampled.rows().size() && sampled.rows()[uncertain].row == r) {
      const SampledRows::Entry& entry = sampled.rows()[uncertain++];
      const Excess worst = with_samples ? sampled.worst_excess(entry, x) : Excess{};
      if (worst.amount <= 0) continue;
      const Row realized = sampled.realize(entry, worst.sample);
      Sum activity;
      for (const auto [index, coefficient] : realized.terms) activity.add(coefficient * x[index]);
      if (worst.amount <= allowed(realized) + kRoundings * activity.noise()) continue;
      return fmt::format("row {} of agent {} is passed by {:g} under the sample at {}",
                         quote(row.name), quote(agent.name), worst.amount,
                         place(sampled.samples(), worst.sample));
    }
    Sum activity;
    for (const auto [index, coefficient] : row.terms) activity.add(coefficient * x[index]);
    if (!within(activity.value(), row.lower, row.upper, 0) &&
        !within(activity.value(), row.lower, row.upper,
                allowed(row) + kRoundings * activity.noise())) {
      return fmt::format("row {} of agent {} is {}, outside [{}, {}]", quote(row.name),
                         quote(agent.name), activity.value(), row.lower, row.upper);
    }
  }
  return {};
}

std::vector<std::uint8_t> find_broken(const SampledRows& sampled, std::span<const double> x,
                                      double tolerance) {
  std::vector<std::uint8_t> broken(sampled.samples().rows);
  for (const SampledRows::Entry& entry : sampled.rows()) {
    sampled.for_each_excess(entry, x, false,
                            [&](std::size_t first, std::span<const double> amounts) {
                              for (std::size_t j = 0; j < amounts.size(); ++j) {
                                if (!(amounts[j] <= tolerance)) broken[first + j] = 1;
                              }
                            });
  }
  return broken;
}

Usage find_usage(const Agent& agent, std::span<const double> x) {
  Usage usage{agent.model.constant, {}, {}, {}};
  for (std::size_t k = 0; k < x.size(); ++k) usage.cost += agent.model.variables[k].cost * x[k];
  for (const auto [first, second, coefficient] : agent.model.products)
    usage.cost += coefficient * x[first] * x[second];
  const Sizes sizes(agent.model, x);
  for (auto* values : {&usage.use, &usage.noise, &usage.size}) values->reserve(agent.shares.size());
  usage.limits.reserve(agent.shares.size());
  for (const Share& share : agent.shares) {
    Sum use;
    use.add(share.constant);
    for (const auto [index, coefficient] : share.terms) use.add(coefficient * x[index]);
    if (use.noise() == 0) continue;
    usage.limits.push_back(share.limit);
    usage.use.push_back(use.value());
    usage.noise.push_back(use.noise());
    usage.size.push_back(std::max(sizes.of(share.terms), std::abs(share.constant)));
  }
  return usage;
}

void Tally::change(const Usage& usage, double sign) {
  objective_.add(sign * usage.cost);
  for (std::size_t k = 0; k < usage.limits.size(); ++k) {
    use_[usage.limits[k]].add(sign * usage.use[k]);
    noise_[usage.limits[k]] += sign * usage.noise[k];
    size_[usage.limits[k]] += sign * usage.size[k];
  }
}

std::string Tally::fault(std::size_t number, const Limit& limit, double tolerance) const {
  const double use = use_[number].value();
  const double size = std::max(size_[number], finite_size(limit.min, limit.max));
  // Removing a usage can leave dust of its size.
  const double dust = 1e-12 * use_[number].noise();
  if (within(use, limit.min, limit.max,
             tolerance * std::min(1.0, size) + kRoundings * std::abs(noise_[number]) + dust))
    return {};
  return fmt::format("limit {} is used {}, outside [{}, {}]", quote(limit.name), use, limit.min,
                     limit.max);
}

Totals Tally::judge(std::span<const Limit> limits, double tolerance) const {
  Totals totals{objective_.value(), {}, {}};
  for (std::size_t j = 0; j < limits.size(); ++j) {
    totals.use.push_back(use_[j].value());
    if (totals.fault.empty()) totals.fault = fault(j, limits[j], tolerance);
  }
  return totals;
}

}  // namespace covey::scenario
