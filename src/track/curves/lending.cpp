// How a CurveBlock finds what each agent needs of a limit and can spare, and trades that on the
// Ledger.
#include "base/wide.h"
#include "track/algorithm/workspace.h"
#include "track/curves/curve_block.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::LaneArray;

// A floor that a program found has that program's error. So an agent keeps a sliver above it, of
// the limit's size, in which a slight excess can be undone by a slight move. A wish that is below
// the floor by less than kRoughAnswer of its range is such an error too, and no room to lend.
constexpr double kSliver = 1e-7;
constexpr double kRoughAnswer = 1e-6;
// An agent is in a deadlock once it has withheld for so many lags, while no decision moved by the
// share kStill of its span.
constexpr double kDeadlockLags = 10;
constexpr double kStill = 1e-6;

}  // namespace

// For each sign of the limits, a decision with the least use. It is the last resort, and shows the
// floors where rows or a curved share hide them. A search that fails leaves them too high, which is
// safe: an agent lends only what it is known to be able to spare.
void CurveBlock::find_floors(Tile tile, Workspace& work) {
  const Costs& costs = context_.costs;
  LocalSolver& solver = work.curves.solver;
  LaneArray& point = work.curves.market.point;
  LaneArray& in_force = work.curves.own;  // A wish may be much further from the least use.
  read_in_force(tile, in_force);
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
    solver.close_in(in_force);
    solver.solve(*local_.least);
    solver.close_in(solver.task.x);
    solver.solve(*local_.least);
    for (std::size_t j = 0; j < tile.count; ++j) {
      if (solver.task.solved[j] == 0) solver.rescue(j);
    }
    for (std::size_t k = 0; k < n_; ++k)
      std::copy_n(solver.task.x[k], tile.count, sparest(sign, k) + tile.first);
    if (context_.sets.are_boxes() && costs.formulas.linear_shares) continue;
    costs.run(Output::kShare, {step_, tile, tile.count, solver.task.x[0]}, work.results,
              work.costs);
    for (std::size_t k = 0; k < coupling_.sides.size(); ++k) {
      const Coupling::Side side = coupling_.sides[k];
      for (std::size_t j = 0; side.sign == sign && j < tile.count; ++j)
        floors_[k][tile.first + j] = sign * work.results[side.component * tile.count + j];
    }
  }
}

// After a solve. An agent that found no answer keeps its last needs.
COVEY_WIDE void CurveBlock::state_needs(Tile tile, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  const LaneArray& reach = work.curves.reach;
  const Coupling::Layout& layout = coupling_.layout;
  for (std::size_t k = 0; k < n_; ++k)
    std::copy_n(task.span[k], tile.count, spans_[k] + tile.first);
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

void CurveBlock::lend(Tile tile, Workspace& work) {
  if (coupling_.limited.size() > 1) ledger_->save(tile, work.curves.accounts);
  work.curves.kept.assign(coupling_.sides.size(), tile.count, -kInfinity);
  trade(tile, work);
}

void CurveBlock::trade(Tile tile, Workspace& work) {
  const std::size_t sides = coupling_.sides.size();
  CurveWork& scratch = work.curves;
  scratch.terms.resize(1 + 5 * sides);
  const std::span needs = std::span(scratch.terms).first(1 + 2 * sides);
  const std::span floors = std::span(scratch.terms).subspan(needs.size(), sides);
  const std::span least = std::span(scratch.terms).subspan(needs.size() + sides, sides);
  const std::span allowances = std::span(scratch.terms).last(sides);
  scratch.allowances.resize(sides, tile.count);
  needs[0] = 1;
  for (std::size_t j = 0; j < tile.count; ++j) {
    const std::size_t lane = tile.first + j;
    for (std::size_t k = 0; k < sides; ++k) {
      const double range = ranges_[coupling_.sides[k].component][lane];
      const double found = floors_[k][lane];
      const double size = lesser(greater(std::abs(found), std::abs(side_limits_[k])), range);
      const double kept = newton::finite(found) ? found + kSliver * size : found;
      double& use = vector_[coupling_.layout.needs + k][lane];
      needs[1 + k] = use = use < kept && found - use < kRoughAnswer * range ? kept : use;
      floors[k] = lesser(use, greater(found, box_floors_[k][lane]));
      least[k] = greater(floors[k], scratch.kept[k][j]);
      needs[1 + sides + k] = vector_[coupling_.layout.needs + sides + k][lane] =
          lesser(use - greater(floors[k], lesser(use, kept)), range);
    }
    ledger_->trade(lane, {round_.number, round_.departures, side_limits_}, {needs, sides}, floors,
                   least, allowances, scratch.sum);
    for (std::size_t k = 0; k < sides; ++k) scratch.allowances[k][j] = allowances[k];
  }
}

// An agent may be able to cut each component of its share, but not all at once: a vehicle that
// gives up one hour needs another. If its gifts have left it no decision, it takes them back before
// they are sent, chooses within what it holds, and gives what that leaves free.
void CurveBlock::withhold(Tile tile, Workspace& work) {
  if (!find_withholders(tile, work)) return;
  CurveWork& scratch = work.curves;
  ledger_->restore(tile, scratch.accounts);
  trade(tile, work);
  guard(tile, *local_.guarded, work);
  stay_if_within(tile, work);
  for (std::size_t k = 0; const Coupling::Side side : coupling_.sides) {
    const double* share = &work.results[side.component * tile.count];
    double* kept = scratch.kept[k++];
    each(tile.count, [&](std::size_t j) {
      kept[j] = kept[j] > 0 && scratch.over[j] == 0 ? side.sign * share[j] : -kInfinity;
    });
  }
  ledger_->restore(tile, scratch.accounts);
  trade(tile, work);

  double* waited = numbers_[kWaited] + tile.first;
  for (std::size_t k = 0; k < n_; ++k) {
    const double* last = &x_[k * count_ + tile.first];
    const double* span = spans_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const bool moves = std::abs(scratch.own[k][j] - last[j]) > kStill * span[j];
      waited[j] = moves && scratch.kept[0][j] > -kInfinity ? 0 : waited[j];
    });
  }
}

// They are to keep everything. Where a limit leaves the fleet no slack, each may wait for another's
// gift for ever. So nobody withholds in a narrow band, and once some agent has been over, one in a
// deadlock gives way.
bool CurveBlock::find_withholders(Tile tile, Workspace& work) {
  const std::size_t sides = coupling_.sides.size();
  bool any = false;
  for (std::size_t j = 0; j < tile.count; ++j) {
    const std::size_t lane = tile.first + j;
    double& waited = numbers_[kWaited][lane];
    waited = work.curves.over[j] > 0 ? waited + 1 : 0;
    bool narrow = false;
    for (std::size_t k = 0; waited > 0 && k + 1 < sides; ++k) {
      if (coupling_.sides[k].component != coupling_.sides[k + 1].component) continue;
      const std::size_t room = coupling_.layout.needs + sides + k;
      narrow = narrow || Ledger::is_narrow(side_limits_[k] + side_limits_[k + 1],
                                           vector_[room][lane] + vector_[room + 1][lane]);
    }
    if (waited == 0 || narrow) continue;
    const double patience = kDeadlockLags * (1 + tree_->height(lane)) / pace_;
    if (waited > patience && numbers_[kSomeOver][lane] > 0) continue;
    for (std::size_t k = 0; k < sides; ++k) work.curves.kept[k][j] = kInfinity;
    any = true;
  }
  return any;
}

}  // namespace covey::tracking
