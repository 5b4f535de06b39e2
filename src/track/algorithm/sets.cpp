#include "track/algorithm/sets.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/wide.h"

namespace covey::tracking {
namespace {

constexpr double kRowRounding = 1e-11;  // A row's excess, over the size of its terms.

// Modelling tools write p[0] as p(0) or p_0.
std::string spelling(std::string name) {
  std::erase_if(name, [](char c) { return c == ']' || c == ')'; });
  std::ranges::replace_if(name, [](char c) { return c == '[' || c == '('; }, '_');
  return name;
}

std::size_t find_component(const Costs& costs, const Agent& agent, const Variable& variable) {
  const std::vector<std::string> names = component_names(costs.kind);
  const std::size_t k = std::ranges::find(names, spelling(variable.name), spelling) - names.begin();
  if (k == names.size()) {
    fail("", "the set {} has a variable {}, which is no decision. {}", quote(agent.name),
         quote(variable.name), suggest(variable.name, names));
  }
  const auto holds = [&](Tile ball) { return k >= ball.first && k < ball.first + ball.count; };
  if (variable.integer || std::ranges::any_of(costs.balls, holds)) {
    fail("", "the set {} confines {}, which is an integer or in a ball. Make it a plain decision.",
         quote(agent.name), quote(variable.name));
  }
  return k;
}

COVEY_WIDE void clip(double* __restrict x, const double* lower, const double* upper,
                     std::size_t count) {
  for (std::size_t j = 0; j < count; ++j) x[j] = std::min(std::max(x[j], lower[j]), upper[j]);
}

}  // namespace

double extent(double start, double lower, double upper) {
  const double width = upper - lower;
  if (width > 0 && std::isfinite(width)) return width;
  return start != 0 ? std::abs(start) : 1;
}

double draw_near(double start, double lower, double upper, Random& random) {
  const double width = extent(start, lower, upper);
  const double inside = std::min(std::max(start, lower), upper);
  return random.uniform(std::max(lower, inside - width), std::min(upper, inside + width));
}

Sets::Sets(const Costs& costs, std::span<const scenario::SampledRows> sampled, double tolerance)
    : costs_(costs), tolerance_(tolerance) {
  for (const scenario::SampledRows& rows : sampled) {
    Sampled& own = sampled_.emplace_back(std::make_unique<scenario::Reduction>(rows));
    for (const Variable& variable : rows.agent().model.variables) {
      own.components.push_back(find_component(costs, rows.agent(), variable));
    }
  }
}

void Sets::evaluate(int step, Tile tile, SetScratch& scratch, CostScratch& costs,
                    Output shapes) const {
  costs_.run(shapes, {step, tile}, scratch.shapes, costs);
  for (std::size_t j = 0; !sampled_.empty() && j < tile.count; ++j) {
    const auto& [reduction, components] = sampled_[tile.first + j];
    for (std::size_t v = 0; v < components.size(); ++v) {
      double& lower = scratch.shapes[components[v] * tile.count + j];
      double& upper = scratch.shapes[(costs_.n + components[v]) * tile.count + j];
      lower = std::max(lower, reduction->model().variables[v].lower);
      upper = std::min(upper, reduction->model().variables[v].upper);
    }
  }
}

void Sets::check_boxes(int step) const {
  SetScratch scratch;
  CostScratch costs;
  for (std::size_t first = 0; first < costs_.agents; first += 4096) {
    const Tile tile{first, std::min<std::size_t>(4096, costs_.agents - first)};
    evaluate(step, tile, scratch, costs, Output::kBox);
    for (std::size_t at = 0; at < costs_.n * tile.count; ++at) {
      const double lower = scratch.shapes[at];
      const double upper = scratch.shapes[costs_.n * tile.count + at];
      if (lower <= upper && lower < kInfinity && upper > -kInfinity) continue;
      auto owner = costs_.kind.decisions.begin();
      for (auto k = static_cast<int>(at / tile.count); k >= owner->size; ++owner) k -= owner->size;
      fail(owner->start.origin,
           "for agent {} at step {}, {} lies from {} to {}. Give it a min that is at most its max.",
           costs_.roll.numbers[first + at % tile.count], step,
           quote(component_names(costs_.kind)[at / tile.count]), lower, upper);
    }
  }
}

void Sets::project(int step, Tile tile, double* x, std::size_t stride, SetScratch& scratch) {
  if (!are_boxes()) {
    for (std::size_t j = 0; j < tile.count; ++j)
      project_lane(step, tile, j, x + j, stride, scratch);
    return;
  }
  for (std::size_t k = 0; tile.count > 0 && k < costs_.n; ++k, x += stride) {
    const double* lower = &scratch.shapes[k * tile.count];
    const double* upper = lower + costs_.n * tile.count;
    clip(x, lower, upper, tile.count);
  }
}

void Sets::project_lane(int step, Tile tile, std::size_t lane, double* x, std::size_t stride,
                        SetScratch& scratch) {
  const std::size_t n = costs_.n;
  std::vector<double>& point = scratch.point;
  point.resize(n);
  for (std::size_t k = 0; k < n; ++k) point[k] = x[k * stride];
  // The driver reports a state that is no longer finite.
  if (!std::ranges::all_of(point, [](double v) { return std::isfinite(v); })) return;
  std::size_t next = 0;
  const auto take = [&](std::vector<double>& values, std::size_t count) {
    values.resize(count);
    for (double& value : values) value = scratch.shapes[next++ * tile.count + lane];
  };
  take(scratch.polytope.lower, n);
  take(scratch.polytope.upper, n);
  // Balls share no component with rows, so each part is projected by itself.
  for (const Tile ball : costs_.balls) {
    std::vector<double>& centre = scratch.values;
    take(centre, ball.count + 1);
    double distance = 0;
    for (std::size_t k = 0; k < ball.count; ++k)
      distance = std::hypot(distance, point[ball.first + k] - centre[k]);
    for (std::size_t k = 0; distance > centre.back() && k < ball.count; ++k) {
      point[ball.first + k] =
          centre[k] + (point[ball.first + k] - centre[k]) * centre.back() / distance;
    }
  }
  take(scratch.polytope.rows, costs_.rows * (n + 2));
  if (!project_onto_rows(tile.first + lane, scratch)) {
    fail(costs_.kind.constraints.empty() ? "" : costs_.kind.constraints[0].row.origin,
         "agent {} has no feasible decision at step {}. Loosen its bounds, constraints or set.",
         costs_.roll.numbers[tile.first + lane], step);
  }
  for (std::size_t k = 0; k < n; ++k) x[k * stride] = point[k];
}

// With sampled rows it projects again until the point is seen to hold under every sample.
bool Sets::project_onto_rows(std::size_t agent, SetScratch& scratch) {
  Polytope& polytope = scratch.polytope;
  if (sampled_.empty()) return polytope.project(scratch.point);
  auto& [reduction, components] = sampled_[agent];
  const std::vector<double> from = scratch.point;
  const std::size_t fixed = polytope.rows.size();
  do {
    polytope.rows.resize(fixed);
    for (const Row& row : reduction->model().rows) {
      const std::size_t first = polytope.rows.size();
      polytope.rows.resize(first + costs_.n);
      for (const auto [index, value] : row.terms) polytope.rows[first + components[index]] += value;
      polytope.rows.insert(polytope.rows.end(), {row.lower, row.upper});
    }
    scratch.point = from;
    if (!polytope.project(scratch.point)) return false;
    scratch.values.clear();
    for (const std::size_t k : components) scratch.values.push_back(scratch.point[k]);
  } while (reduction->add_broken_samples(scratch.values, tolerance_ / 2));
  return true;
}

bool Sets::find_broken_row(std::size_t agent, std::span<const double> point,
                           std::vector<double>& found) {
  auto& [reduction, components] = sampled_[agent];
  std::vector<double> values;
  values.reserve(components.size());
  for (const std::size_t k : components) values.push_back(point[k]);
  reduction->add_broken_samples(values, tolerance_ / 2);
  const Row* worst = nullptr;
  double most = kRowRounding;
  for (const Row& row : reduction->model().rows) {
    double activity = 0;
    double size = 0;
    for (const auto [index, value] : row.terms) {
      activity += value * values[index];
      size += std::abs(value * values[index]);
    }
    const double excess = std::max(row.lower - activity, activity - row.upper);
    if (!(excess > 0) || excess / (size + excess) <= most) continue;
    most = excess / (size + excess);
    worst = &row;
  }
  if (!worst) return false;
  found.assign(costs_.n, 0);
  for (const auto [index, value] : worst->terms) found[components[index]] += value;
  found.insert(found.end(), {worst->lower, worst->upper});
  return true;
}

void Sets::keep(Archive& archive) {
  for (Sampled& own : sampled_) archive("samples", *own.reduction);
}

}  // namespace covey::tracking
