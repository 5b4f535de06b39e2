// How a CurveBlock keeps hard limits: it finds each agent's floors, trades allowances on the
// Ledger, and puts in force a decision that is within them.
#include <functional>
#include <utility>

#include "base/wide.h"
#include "track/algorithm/workspace.h"
#include "track/curves/curve_block.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::greater;
using newton::LaneArray;
using newton::lesser;

// A use that passes its allowance by this share of it is within it, but for rounding.
constexpr double kAllowanceRounding = 1e-12;
// Bisection finds how far a decision must retreat to within 2⁻³⁰ of the whole way.
constexpr int kBisections = 30;

}  // namespace

// Where rows or a curved share hide the floors, a decision with the least use shows them. It also
// serves as the last resort.
void CurveBlock::find_floors(Tile tile, Workspace& work) {
  if (!local_.least) return;
  LocalSolver& solver = work.curves.solver;
  LaneArray& point = work.curves.market.point;
  for (const double sign : {-1.0, 1.0}) {
    if (std::ranges::count(coupling_.sides, sign, &Coupling::Side::sign) == 0) continue;
    point.copy_lanes(point_, tile.first, tile.count);
    std::fill_n(point[0], m_ * tile.count, 0);
    for (const Coupling::Side side : coupling_.sides) {
      const double* range = ranges_[side.component] + tile.first;
      for (std::size_t j = 0; side.sign == sign && j < tile.count; ++j)
        point[side.component][j] = sign / (range[j] > 0 ? range[j] : 1);
    }
    prepare(tile, 0, work);
    solver.task.proximal = false;
    solver.solve(*local_.least);
    for (std::size_t j = 0; j < tile.count; ++j) {
      for (std::size_t k = 0; k < n_; ++k) {
        sparest_[k][tile.first + j] =
            solver.task.solved[j] != 0 ? solver.task.x[k][j] : wanted_[k][tile.first + j];
      }
    }
    context_.costs.run(Output::kShare, {step_, tile, count_, sparest_[0] + tile.first},
                       work.results, work.costs);
    for (std::size_t k = 0; k < coupling_.sides.size(); ++k) {
      const Coupling::Side side = coupling_.sides[k];
      for (std::size_t j = 0; side.sign == sign && j < tile.count; ++j) {
        const double use = sign * work.results[side.component * tile.count + j];
        floors_[k][tile.first + j] = solver.task.solved[j] != 0 ? use : -kInfinity;
      }
    }
  }
}

// After a solve. An agent that found no answer keeps its last needs.
COVEY_WIDE void CurveBlock::state_needs(Tile tile, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  const LaneArray& reach = work.curves.reach;
  const Coupling::Layout& layout = coupling_.layout;
  local_.free->measure_stake(task, vector_[layout.stake] + tile.first);
  for (std::size_t p = 0; p < m_; ++p)
    std::copy_n(reach[p], tile.count, vector_[layout.range + p] + tile.first);
  for (std::size_t k = 0; const Coupling::Side side : coupling_.sides) {
    const double* share = task.slope[side.component];
    const double* back = reach[(side.sign > 0 ? m_ : 2 * m_) + side.component];
    double* use = vector_[layout.needs + k] + tile.first;
    double* floor = box_floors_[k++] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const bool solved = task.solved[j] != 0;
      use[j] = solved ? side.sign * share[j] : use[j];
      floor[j] = solved ? use[j] - back[j] : -kInfinity;
    });
  }
}

void CurveBlock::trade(Tile tile, Workspace& work) {
  const std::size_t sides = coupling_.sides.size();
  if (sides == 0) return;
  CurveWork& scratch = work.curves;
  scratch.over.resize(1 + 4 * sides);
  const std::span needs = std::span(scratch.over).first(1 + 2 * sides);
  const std::span floors = std::span(scratch.over).subspan(needs.size(), sides);
  const std::span allowances = std::span(scratch.over).last(sides);
  scratch.allowances.resize(sides, tile.count);
  needs[0] = 1;
  for (std::size_t j = 0; j < tile.count; ++j) {
    const std::size_t lane = tile.first + j;
    for (std::size_t k = 0; k < sides; ++k) {
      const double use = needs[1 + k] = vector_[coupling_.layout.needs + k][lane];
      floors[k] = lesser(use, greater(floors_[k][lane], box_floors_[k][lane]));
      needs[1 + sides + k] = vector_[coupling_.layout.needs + sides + k][lane] =
          lesser(use - floors[k], ranges_[coupling_.sides[k].component][lane]);
    }
    ledger_->trade(lane, {round_.number, round_.departures, side_limits_}, {needs, sides}, floors,
                   allowances, scratch.sum);
    for (std::size_t k = 0; k < sides; ++k) scratch.allowances[k][j] = allowances[k];
  }
}

// Bounds the shares by the allowances, but never below what the boxes can reach. An aggregate that
// must equal its limit has no room to share out.
void CurveBlock::allow(Tile tile, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  for (std::size_t k = 0; k < coupling_.sides.size(); ++k) {
    const Coupling::Side side = coupling_.sides[k];
    if (limits_[side.component] == limits_[m_ + side.component]) continue;
    const std::size_t row =
        std::ranges::lower_bound(coupling_.limited, side.component) - coupling_.limited.begin();
    double* bound = side.sign > 0 ? solver.most_share(row) : solver.least_share(row);
    for (std::size_t j = 0; j < tile.count; ++j)
      bound[j] = side.sign * greater(work.curves.allowances[k][j], box_floors_[k][tile.first + j]);
  }
}

// By how much some decisions pass the bounds that allow() has set, as a sum of shares of the
// ranges. It leaves their shares in work.results.
void CurveBlock::measure_excess(const LaneArray& decisions, Tile tile, newton::LaneValues& excess,
                                Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  context_.costs.run(Output::kShare, {step_, tile, tile.count, decisions[0]}, work.results,
                     work.costs);
  excess.assign(tile.count, 0);
  for (std::size_t row = 0; const std::size_t component : coupling_.limited) {
    const double* share = &work.results[component * tile.count];
    const double* range = ranges_[component] + tile.first;
    const double* least = solver.least_share(row);
    const double* most = solver.most_share(row++);
    each(tile.count, [&](std::size_t j) {
      const double over = greater(share[j] - most[j], least[j] - share[j]);
      const bool counts = over > kAllowanceRounding * std::abs(share[j]);
      excess[j] += counts ? over / (range[j] > 0 ? range[j] : 1) : 0;
    });
  }
}

// Replaces the chosen decisions that are over, where there are others. Where allowances leave
// almost no room, the cost's program may fail though there is such a decision. The nearest to the
// start is then far easier to find.
void CurveBlock::cut_back(Tile tile, const newton::Minimizer& problem, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  newton::Task& task = solver.task;
  newton::LaneValues& over = work.curves.over;
  LaneArray& chosen = work.curves.own;
  for (const newton::Minimizer* next : {&problem, &std::as_const(*local_.nearest)}) {
    if (std::ranges::max(over) == 0) break;
    task.proximal = next != local_.nearest.get();
    solver.solve(*next);
    each(tile.count, [&](std::size_t j) { task.solved[j] *= newton::flag(over[j] > 0); });
    for (std::size_t k = 0; k < n_; ++k)
      each(tile.count,
           [&](auto j) { chosen[k][j] = task.solved[j] != 0 ? task.x[k][j] : chosen[k][j]; });
    each(tile.count, [&](std::size_t j) { over[j] *= 1 - task.solved[j]; });
    if (!task.proximal) break;
  }
}

// For lanes whose programs failed, or had curved rows and so may have ended a little outside them.
// The decision moves towards the sparest, unless that is further over. The chord says how far for a
// convex share. Any other, such as a root, may still be over there, and the rest is bisected.
void CurveBlock::retreat(Tile tile, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  newton::LaneValues& over = work.curves.over;
  LaneArray& chosen = work.curves.own;
  const bool exact = context_.costs.formulas.linear_shares;
  const newton::LaneValues unsolved = over;
  measure_excess(chosen, tile, over, work);
  for (std::size_t j = 0; exact && j < tile.count; ++j) over[j] = unsolved[j];
  if (std::ranges::max(over) == 0) return;
  const std::vector<double> shares = work.results;
  LaneArray& sparest = work.curves.said;
  sparest.copy_lanes(sparest_, tile.first, tile.count);
  newton::LaneValues least_over;
  measure_excess(sparest, tile, least_over, work);
  for (std::size_t j = 0; j < tile.count; ++j) {
    if (!(least_over[j] < over[j])) continue;
    double way = 0;
    for (std::size_t row = 0; row < coupling_.limited.size(); ++row) {
      const std::size_t at = coupling_.limited[row] * tile.count + j;
      const double bound =
          lesser(greater(shares[at], solver.least_share(row)[j]), solver.most_share(row)[j]);
      if (bound != shares[at])
        way = greater(way, lesser(1, (shares[at] - bound) / (shares[at] - work.results[at])));
    }
    for (std::size_t k = 0; k < n_; ++k) chosen[k][j] = std::lerp(chosen[k][j], sparest[k][j], way);
  }
  if (exact) return;

  measure_excess(chosen, tile, over, work);
  if (std::ranges::equal(over, least_over, std::less_equal())) return;
  LaneArray& within = sparest;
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
}

// Puts in force the wanted decision, or the problem's best within the agent's allowances. An agent
// that has no such decision takes what it needs, and the excess is reported.
COVEY_WIDE void CurveBlock::guard(Tile tile, const newton::Minimizer& problem, Workspace& work) {
  LaneArray& chosen = work.curves.own;
  work.curves.market.point.copy_lanes(point_, tile.first, tile.count);
  prepare(tile, coupling_.limited.size(), work);
  allow(tile, work);
  chosen.copy_lanes(wanted_, tile.first, tile.count);
  measure_excess(chosen, tile, work.curves.over, work);
  cut_back(tile, problem, work);
  if (local_.least) retreat(tile, work);
  const LaneArray& width = work.curves.solver.task.width;
  double* residual = numbers_[kResidual] + tile.first;
  for (std::size_t k = 0; k < n_; ++k) {
    const double* wanted = wanted_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double x = chosen[k][j];
      residual[j] = greater(residual[j], std::abs(x - wanted[j]) / size_of(x, width[k][j]));
    });
  }
  put_in_force(chosen[0], tile.count, tile);
}

}  // namespace covey::tracking
