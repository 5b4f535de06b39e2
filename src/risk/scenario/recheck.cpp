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

}  // namespace

std::string recheck_agent(const SampledRows& sampled, std::span<const double> x, double tolerance,
                          bool with_samples) {
  const Agent& agent = sampled.agent();
  for (std::size_t k = 0; k < x.size(); ++k) {
    const Variable& variable = agent.model.variables[k];
    const auto [lower, upper] = range(variable);
    if (!std::isfinite(x[k]) || !within(x[k], lower, upper, tolerance) ||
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
      if (worst.amount <= tolerance) continue;
      return fmt::format("row {} of agent {} is passed by {:g} under the sample at {}",
                         quote(row.name), quote(agent.name), worst.amount,
                         place(sampled.samples(), worst.sample));
    }
    Sum activity;
    for (const auto [index, coefficient] : row.terms) activity.add(coefficient * x[index]);
    if (!within(activity.value(), row.lower, row.upper, tolerance + activity.noise())) {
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
  for (const Share& share : agent.shares) {
    Sum use;
    use.add(share.constant);
    for (const auto [index, coefficient] : share.terms) use.add(coefficient * x[index]);
    if (use.noise() == 0) continue;
    usage.limits.push_back(share.limit);
    usage.use.push_back(use.value());
    usage.noise.push_back(use.noise());
  }
  return usage;
}

void Tally::add(const Usage& usage) {
  objective_.add(usage.cost);
  for (std::size_t k = 0; k < usage.limits.size(); ++k) {
    use_[usage.limits[k]].add(usage.use[k]);
    noise_[usage.limits[k]] += usage.noise[k];
  }
}

Totals Tally::judge(std::span<const Limit> limits, double tolerance) const {
  Totals totals{objective_.value(), {}, {}};
  for (std::size_t j = 0; j < limits.size(); ++j) {
    const auto& [name, min, max] = limits[j];
    const double use = totals.use.emplace_back(use_[j].value());
    if (totals.fault.empty() && !within(use, min, max, tolerance + noise_[j])) {
      totals.fault =
          fmt::format("limit {} is used {}, outside [{}, {}]", quote(name), use, min, max);
    }
  }
  return totals;
}

}  // namespace covey::scenario
