// How a CurveBlock finds a decision within an agent's allowances, and puts it in force.
#include <cfloat>
#include <functional>

#include "base/wide.h"
#include "track/algorithm/workspace.h"
#include "track/curves/curve_block.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::LaneArray;

// A use is within its allowance if it passes it by less than this share of its own size: the limit,
// or the largest share that the agent has had in force. Its bounds have no say in that.
constexpr double kAllowanceRounding = 1e-10;
constexpr double kSetRounding = 1e-8;  // Of a size. The programs keep rows a little more closely.
// Bisection finds how far a decision must retreat to within 2⁻³⁰ of the whole way.
constexpr int kBisections = 30;

}  // namespace

// Bounds the shares by the allowances, but never below what the boxes can reach. Once a band has
// moved, or if it is narrow, an agent may owe more to its min than its max allows. The max
// prevails.
void CurveBlock::allow(Tile tile, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  for (std::size_t k = 0; k < coupling_.sides.size(); ++k) {
    const Coupling::Side side = coupling_.sides[k];
    const std::size_t row =
        std::ranges::lower_bound(coupling_.limited, side.component) - coupling_.limited.begin();
    double* least = solver.least_share(row);
    double* most = solver.most_share(row);
    double* bound = side.sign > 0 ? most : least;
    for (std::size_t j = 0; j < tile.count; ++j) {
      bound[j] = side.sign * greater(work.curves.allowances[k][j], box_floors_[k][tile.first + j]);
      least[j] = lesser(least[j], most[j]);
    }
  }
}

// Leaves the decisions' shares in work.results, and in `beyond` how far each limited one is above
// the bounds that allow() has set, or below them. The excess adds those, as shares of the ranges.
void CurveBlock::measure_excess(const LaneArray& decisions, Tile tile, newton::LaneValues& excess,
                                Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  context_.costs.run(Output::kShare, {step_, tile, tile.count, decisions[0]}, work.results,
                     work.costs);
  excess.assign(tile.count, 0);
  work.curves.beyond.resize(coupling_.limited.size(), tile.count);
  for (std::size_t row = 0; const std::size_t component : coupling_.limited) {
    const double* share = &work.results[component * tile.count];
    const double* range = ranges_[component] + tile.first;
    const double* largest = largest_[row] + tile.first;
    const double* least = solver.least_share(row);
    const double* most = solver.most_share(row);
    double* beyond = work.curves.beyond[row++];
    each(tile.count, [&](std::size_t j) {
      const double over = share[j] - lesser(greater(share[j], least[j]), most[j]);
      const double limit = std::abs(limits_[component + (over > 0 ? m_ : 0)]);
      const double size = greater(greater(largest[j], limit), lesser(std::abs(share[j]), DBL_MAX));
      beyond[j] = std::abs(over) > kAllowanceRounding * size ? over : 0;
      excess[j] += std::abs(beyond[j]) / (range[j] > 0 ? range[j] : 1);
    });
  }
}

// Replaces the chosen decisions that are over, where there are others. A program's tolerances are
// not the allowances', so each answer is measured, and one that is over or coarse is sought again
// from close by. Where allowances leave almost no room, the cost's program may fail though there is
// such a decision. The nearest to the start is then far easier to find.
void CurveBlock::cut_back(Tile tile, const newton::Minimizer& problem, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  newton::Task& task = solver.task;
  newton::LaneValues& over = work.curves.over;
  newton::LaneValues& seeking = work.curves.sum;
  newton::LaneValues& answered = work.curves.answered;
  LaneArray& chosen = work.curves.own;
  seeking.resize(tile.count);
  answered.assign(tile.count, 0);
  const auto attempt = [&](const newton::Minimizer& next, auto wants) {
    for (std::size_t j = 0; j < tile.count; ++j) seeking[j] = newton::flag(wants(j));
    if (!newton::any(seeking)) return;
    task.proximal = &next != local_.nearest.get();
    solver.solve(next);
    each(tile.count, [&](std::size_t j) { answered[j] += seeking[j] *= task.solved[j]; });
    for (std::size_t k = 0; k < n_; ++k)
      each(tile.count,
           [&](auto j) { chosen[k][j] = seeking[j] != 0 ? task.x[k][j] : chosen[k][j]; });
    measure_excess(chosen, tile, over, work);
  };
  attempt(problem, [&](std::size_t j) { return over[j] > 0; });
  solver.close_in(chosen);
  attempt(problem, [&](std::size_t j) {
    return over[j] > 0 || (answered[j] != 0 && newton::Minimizer::was_coarse(task, j));
  });
  attempt(*local_.nearest, [&](std::size_t j) { return over[j] > 0 && answered[j] == 0; });
}

// A decision that is still over moves towards the sparest, unless that is further over. The chord
// says how far for a convex share. Any other, such as a root, may still be over there, and the rest
// is bisected.
void CurveBlock::retreat(Tile tile, Workspace& work) {
  LocalSolver& solver = work.curves.solver;
  newton::LaneValues& over = work.curves.over;
  if (std::ranges::max(over) == 0) return;
  LaneArray& chosen = work.curves.own;
  const std::vector<double> shares = work.results;
  const LaneArray beyond = work.curves.beyond;
  LaneArray& within = work.curves.said;
  within.resize(n_, tile.count);
  for (std::size_t j = 0; j < tile.count; ++j) {
    double sign = -1;
    for (std::size_t row = 0; row < beyond.rows(); ++row) sign = beyond[row][j] > 0 ? 1 : sign;
    for (std::size_t k = 0; k < n_; ++k) within[k][j] = sparest(sign, k)[tile.first + j];
  }
  // The sparest for one side of a band may well pass the other, where the retreat will not end.
  for (std::size_t row = 0; row < beyond.rows(); ++row) {
    for (std::size_t j = 0; j < tile.count; ++j) {
      if (beyond[row][j] > 0) solver.least_share(row)[j] = -kInfinity;
      if (beyond[row][j] < 0) solver.most_share(row)[j] = kInfinity;
    }
  }
  newton::LaneValues least_over;
  measure_excess(within, tile, least_over, work);
  for (std::size_t j = 0; j < tile.count; ++j) {
    if (!(least_over[j] < over[j])) continue;
    double way = 0;
    for (std::size_t row = 0; row < beyond.rows(); ++row) {
      const std::size_t at = coupling_.limited[row] * tile.count + j;
      if (beyond[row][j] != 0)
        way = greater(way, lesser(1, beyond[row][j] / (shares[at] - work.results[at])));
    }
    for (std::size_t k = 0; k < n_; ++k) chosen[k][j] = std::lerp(chosen[k][j], within[k][j], way);
  }

  measure_excess(chosen, tile, over, work);
  if (!std::ranges::equal(over, least_over, std::less_equal()))
    bisect(tile, within, least_over, work);
}

// Between the chosen decisions that are further over than `within`, and those.
void CurveBlock::bisect(Tile tile, LaneArray& within, const newton::LaneValues& least_over,
                        Workspace& work) const {
  newton::LaneValues& over = work.curves.over;
  LaneArray& chosen = work.curves.own;
  LaneArray middle = chosen;
  newton::LaneValues middle_over;
  for (int pass = 0; pass < kBisections; ++pass) {
    each(n_ * tile.count, [&](auto at) { middle[0][at] = (chosen[0][at] + within[0][at]) / 2; });
    measure_excess(middle, tile, middle_over, work);
    for (std::size_t j = 0; j < tile.count; ++j) {
      LaneArray& end = middle_over[j] <= least_over[j] ? within : chosen;
      for (std::size_t k = 0; over[j] > least_over[j] && k < n_; ++k) end[k][j] = middle[k][j];
    }
  }
  for (std::size_t j = 0; j < tile.count; ++j) {
    for (std::size_t k = 0; over[j] > least_over[j] && k < n_; ++k) chosen[k][j] = within[k][j];
  }
  measure_excess(chosen, tile, over, work);
}

// Chooses the wanted decision, or the problem's best within the agent's allowances. An agent that
// has no such decision takes what it needs, and is left `over`.
void CurveBlock::guard(Tile tile, const newton::Minimizer& problem, Workspace& work) {
  LaneArray& chosen = work.curves.own;
  work.curves.market.point.copy_lanes(point_, tile.first, tile.count);
  prepare(tile, coupling_.limited.size(), work);
  allow(tile, work);
  chosen.copy_lanes(wanted_, tile.first, tile.count);
  measure_excess(chosen, tile, work.curves.over, work);
  cut_back(tile, problem, work);
  retreat(tile, work);
}

// For agents that withhold. A program may fail where the allowances leave room for only the
// decision in force. That must be brought into a new set, unless it is outside by mere rounding.
void CurveBlock::stay_if_within(Tile tile, Workspace& work) {
  CurveWork& scratch = work.curves;
  const auto seeks = [&](std::size_t j) { return scratch.over[j] > 0 && scratch.kept[0][j] > 0; };
  LaneArray& last = scratch.said;
  LaneArray& inside = scratch.solver.task.x;
  read_in_force(tile, last);
  inside = last;
  for (std::size_t j = 0; set_is_new() && j < tile.count; ++j) {
    if (!seeks(j)) continue;
    scratch.solver.rescue(j);
    bool moved = false;
    for (std::size_t k = 0; k < n_; ++k) {
      const double size = greater(std::abs(last[k][j]), scratch.solver.task.least_size[k][j]);
      moved = moved || std::abs(inside[k][j] - last[k][j]) > kSetRounding * size;
    }
    for (std::size_t k = 0; moved && k < n_; ++k) last[k][j] = inside[k][j];
  }
  measure_excess(last, tile, scratch.answered, work);
  for (std::size_t j = 0; j < tile.count; ++j) {
    for (std::size_t k = 0; seeks(j) && scratch.answered[j] == 0 && k < n_; ++k)
      scratch.own[k][j] = last[k][j];
  }
  measure_excess(scratch.own, tile, scratch.over, work);
}

COVEY_WIDE void CurveBlock::apply_guarded(Tile tile, Workspace& work) {
  const LaneArray& chosen = work.curves.own;
  double* was_over = vector_[coupling_.layout.over] + tile.first;
  each(tile.count, [&](auto j) { was_over[j] = work.curves.over[j] > 0 ? 1 : was_over[j]; });
  for (std::size_t row = 0; const std::size_t component : coupling_.limited) {
    const double* share = &work.results[component * tile.count];
    double* largest = largest_[row++] + tile.first;
    each(tile.count, [&](std::size_t j) {
      largest[j] =
          greater(largest[j], size_under(share[j], limits_[component], limits_[m_ + component]));
    });
  }
  double* residual = numbers_[kResidual] + tile.first;
  for (std::size_t k = 0; k < n_; ++k) {
    const double* wanted = wanted_[k] + tile.first;
    const double* span = spans_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double x = chosen[k][j];
      residual[j] = greater(residual[j], std::abs(x - wanted[j]) / size_of(x, span[j]));
    });
  }
  put_in_force(chosen[0], tile.count, tile);
}

}  // namespace covey::tracking
