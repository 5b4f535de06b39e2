#include "track/algorithm/sets.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/wide.h"

namespace covey::tracking {
namespace {

constexpr double kRowRounding = 1e-11;      // A row's excess, over the size of its terms.
constexpr std::size_t kBoxesAtOnce = 4096;  // So that checking a large fleet takes little memory.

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
  for (std::size_t lane = 0; lane < sampled.size(); ++lane)
    sampled_.emplace_back(costs, sampled[lane], costs.kind.sets[costs.roll.row(lane)].states);
}

void Sets::evaluate(int step, Tile tile, SetScratch& scratch, CostScratch& costs,
                    Output shapes) const {
  costs_.run(shapes, {step, tile}, scratch.shapes, costs);
  for (std::size_t j = 0; !sampled_.empty() && j < tile.count; ++j) {
    double* lower = &scratch.shapes[j];
    sampled_[tile.first + j].narrow(lower, lower + costs_.n * tile.count, tile.count);
  }
}

void Sets::check_boxes(int step) const {
  SetScratch scratch;
  CostScratch costs;
  for (std::size_t first = 0; first < costs_.agents; first += kBoxesAtOnce) {
    const Tile tile{first, std::min(kBoxesAtOnce, costs_.agents - first)};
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
  SampledSet& set = sampled_[agent];
  const std::vector<double> from = scratch.point;
  const std::size_t fixed = polytope.rows.size();
  do {
    polytope.rows.resize(fixed);
    polytope.rows.insert(polytope.rows.end(), set.rows().begin(), set.rows().end());
    scratch.point = from;
    if (!polytope.project(scratch.point)) return false;
  } while (set.add_broken_samples(scratch.point, tolerance_ / 2));
  return true;
}

bool Sets::find_broken_row(std::size_t agent, std::span<const double> point,
                           std::vector<double>& found) {
  SampledSet& set = sampled_[agent];
  set.add_broken_samples(point, tolerance_ / 2);
  const std::size_t n = costs_.n;
  found.clear();
  double most = kRowRounding;
  for (std::size_t first = 0; first < set.rows().size(); first += n + 2) {
    const std::span<const double> row = set.rows().subspan(first, n + 2);
    double activity = 0;
    double size = 0;
    for (std::size_t k = 0; k < n; ++k) {
      activity += row[k] * point[k];
      size += std::abs(row[k] * point[k]);
    }
    const double excess = std::max(row[n] - activity, activity - row[n + 1]);
    if (!(excess > 0) || excess / (size + excess) <= most) continue;
    most = excess / (size + excess);
    found.assign(row.begin(), row.end());
  }
  return !found.empty();
}

void Sets::keep(Archive& archive) {
  for (SampledSet& set : sampled_) set.keep(archive);
}

}  // namespace covey::tracking
