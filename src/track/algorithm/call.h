// Calls a BatchFunction, and turns its slopes into a gradient by the decisions and aggregates.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/formula/program.h"
#include "track/algorithm/symbols.h"

namespace covey::tracking {

// Arrays hold component k of point j at [k * agents.size() + j].
struct CallScratch {
  std::vector<std::size_t> agents;          // Of the points, within their kind.
  std::vector<double> arguments, jacobian;  // The outputs of Call's programs.
  std::vector<double> results, gradient;

  std::vector<double> slopes, steps, shifted, shifted_results;
  std::vector<Batch::Argument> views;
};

class Call {
 public:
  Call(const BatchFunction& function, Symbols& symbols, const formula::Vector& variables,
       formula::Expressions& all)
      : function_(&function), variables_(variables.size()) {
    if (!function.evaluate) fail("", "a batch function has no `evaluate`. Give it one.");
    formula::Vector components;
    formula::Vector entries;
    for (const Formula& argument : function.arguments) {
      const formula::Vector value = symbols.parse(argument);
      parts_.push_back({components.size(), value.size(), all.degree(value, variables) > 0});
      for (const formula::Id component : value) {
        const formula::Vector row = all.gradient(component, variables);
        for (std::size_t k = 0; k < row.size(); ++k) {
          if (row[k] == all.constant(0)) continue;
          links_.emplace_back(components.size(), k);
          entries.push_back(row[k]);
        }
        components.push_back(component);
      }
    }
    arguments = formula::Program(all, components);
    jacobian = formula::Program(all, entries);
  }

  // From the scratch's agents, arguments and Jacobian, makes its results and gradient.
  void run(bool with_slopes, CallScratch& work) const {
    const std::size_t count = work.agents.size();
    work.results.assign(count, 0);
    work.slopes.assign(with_slopes ? work.arguments.size() : 0, 0);
    const bool given = evaluate(work.arguments, work.slopes, work.results, work);
    if (!with_slopes) return;
    for (const auto [first, size, varies] : parts_) {
      for (std::size_t k = 0; varies && !given && k < size; ++k) differentiate(first + k, work);
    }
    work.gradient.assign(variables_ * count, 0);
    for (const double* entry = work.jacobian.data(); const auto& [component, variable] : links_) {
      for (std::size_t j = 0; j < count; ++j)
        work.gradient[variable * count + j] += work.slopes[component * count + j] * *entry++;
    }
  }

  formula::Program arguments;  // All their components.
  formula::Program jacobian;   // Its entries that are not always zero.
  std::vector<double> ranges;  // A typical change of each component, for each agent of the kind.

 private:
  struct Part {
    std::size_t first, size;
    bool varies;  // With the decisions or aggregates.
  };

  bool evaluate(std::span<const double> values, std::span<double> slopes, std::span<double> results,
                CallScratch& work) const {
    const std::size_t count = results.size();
    work.views.clear();
    for (const auto [first, size, varies] : parts_) {
      work.views.push_back({values.subspan(first * count, size * count), {}});
      if (varies && !slopes.empty())
        work.views.back().slopes = slopes.subspan(first * count, size * count);
    }
    return function_->evaluate({work.views, results});
  }

  // f′ ≈ (8(f₁ − f₋₁) − (f₂ − f₋₂)) / 12h. Where f ends, ±(4f₁ − f₂ − 3f₀) / 2h from the other
  // side.
  void differentiate(std::size_t component, CallScratch& work) const {
    const std::size_t count = work.agents.size();
    const std::size_t agents = ranges.size() / arguments.outputs();
    work.shifted.clear();
    for (auto row = work.arguments.begin(); row != work.arguments.end(); row += count) {
      for (int copy = 0; copy < 4; ++copy)
        work.shifted.insert(work.shifted.end(), row, row + count);
    }
    // Steps, as shares of the value and of its range, that balance rounding and the formula's
    // error.
    constexpr double kOfValue = 1e-4;
    constexpr double kOfRange = 1e-5;
    work.steps.resize(count);
    for (std::size_t j = 0; j < count; ++j) {
      double* value = &work.shifted[4 * component * count + j];
      const double h = work.steps[j] = std::max(
          kOfValue * std::abs(*value), kOfRange * ranges[component * agents + work.agents[j]]);
      for (std::size_t copy = 0; const double shift : {h, 2 * h, -h, -2 * h})
        value[copy++ * count] += shift;
    }
    work.shifted_results.assign(4 * count, 0);
    evaluate(work.shifted, {}, work.shifted_results, work);
    for (std::size_t j = 0; j < count; ++j) {
      const auto rise = [&](std::size_t copy) {
        return work.shifted_results[copy * count + j] - work.results[j];
      };
      double slope = (8 * (rise(0) - rise(2)) - (rise(1) - rise(3))) / 12;
      if (!std::isfinite(slope)) slope = (4 * rise(0) - rise(1)) / 2;
      if (!std::isfinite(slope)) slope = (rise(3) - 4 * rise(2)) / 2;
      work.slopes[component * count + j] = slope / work.steps[j];
    }
  }

  const BatchFunction* function_;
  std::size_t variables_;
  std::vector<Part> parts_;                                 // One for each argument.
  std::vector<std::pair<std::size_t, std::size_t>> links_;  // Each entry's component and variable.
};

}  // namespace covey::tracking
