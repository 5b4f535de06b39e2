#include "track/curves/curve_block.h"

#include "base/wide.h"
#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::greater;
using newton::LaneArray;
using newton::lesser;

// So many agents are solved at once that their arrays hold about this many numbers.
constexpr std::size_t kBatchNumbers = 1 << 15;
constexpr std::size_t kLeastBatch = 16;
constexpr std::size_t kLargestBatch = 256;

// A constraint that binds is taken to give way by this share of its range if the force on it ends.
// This *softness* rises whenever an agent answers a price by more than its curve said, and past 1
// it multiplies the whole answer. That is the safeguard: it ends with curves that never understate
// an answer, for which each price is an ascent of the dual. Otherwise it falls, towards Newton's
// method.
constexpr double kFirstSoftness = 0.01;
constexpr double kLeastSoftness = 1e-4;
constexpr double kMostSoftness = 1000;
constexpr double kFastestSoftening = 10;  // The factor in one round.
// Past 1, it rises by kCaution in a round whose answer passes the curve's by the share kUnstable,
// as steps diverge at twice the curve's. It falls by up to kFastestFall in one that stays below.
constexpr double kUnstable = 0.5;
constexpr double kCaution = 1.5;
constexpr double kFastestFall = 0.1;
// It falls by e in so many rounds and so many lags.
constexpr double kSoftnessRounds = 8;
constexpr double kSoftnessLags = 0.3;
// A curve that would become steeper than this share of the last in some component moves there only
// by the share kRelaxation in a round. Plain Newton steps cycle when bounds come and go.
constexpr double kSuddenChange = 0.8;
constexpr double kRelaxation = 0.25;
constexpr double kRemade = 1e-6;  // No constraint alone shrinks an answer to this share.
// A flat variable's centre follows it by this share in each lag, so that prices can keep up.
constexpr double kCentreRate = 0.5;
// A value's size counts as at least this share of its range.
constexpr double kLeastSize = 1e-3;
constexpr int kMostRetreats = 30;
constexpr int kEndlessPatience = 1 << 28;

void copy_out(const LaneArray& from, Tile tile, LaneArray& into) {
  into.resize(from.rows(), tile.count);
  for (std::size_t k = 0; k < from.rows(); ++k)
    std::copy_n(from[k] + tile.first, tile.count, into[k]);
}

void copy_in(const LaneArray& from, std::size_t rows, Tile tile, LaneArray& into,
             std::size_t first_row = 0) {
  for (std::size_t k = 0; k < rows; ++k)
    std::copy_n(from[k], tile.count, into[first_row + k] + tile.first);
}

double size_of(double value, double range) {
  return lesser(range, std::abs(value) + kLeastSize * range);
}

}  // namespace

CurveBlock::CurveBlock(const Context& context, std::size_t kind, const Fleet& fleet)
    : Block(context),
      coupling_(fleet.coupling),
      local_(coupling_.locals[kind]),
      batch_(std::clamp(kBatchNumbers / (local_.free->size() + coupling_.layout.width) /
                            kLeastBatch * kLeastBatch,
                        kLeastBatch, kLargestBatch)),
      pace_(fleet.roughness.pace),
      lag_(fleet.plan.height / pace_),
      changing_(context.asking.learns() ||
                std::ranges::any_of(context.costs.parameters(), &Parameter::by_step)),
      limits_(2 * m_),
      terms_(context, local_) {
  const std::size_t sides = coupling_.sides.size();
  const std::size_t width = coupling_.message_width();
  const int patience = fleet.roughness.patience;
  links_ = std::make_unique<Links>(fleet.links, context.costs.roll,
                                   Links::Widths{width + Ledger::private_width(sides), width},
                                   patience > 0 ? patience : kEndlessPatience);
  tree_ = std::make_unique<SpanningTree>(fleet.plan, context.costs.roll, *links_,
                                         coupling_.layout.width);
  ledger_ =
      std::make_unique<Ledger>(*tree_, *links_, SpanningTree::kSum + coupling_.layout.width, sides);
  wanted_.assign(n_, count_, 0);
  point_.assign(2 * m_, count_, 0);
  vector_.assign(coupling_.layout.width, count_, 0);
  ranges_.assign(m_, count_, 0);
  floors_.assign(sides, count_, -kInfinity);
  numbers_.assign(kNumbers, count_, 0);

  const Tile all{0, count_};
  Workspace work;
  context.costs.limits(0, limits_, work.costs);
  context.costs.run(Output::kStart, {0, all}, wanted_[0], count_, work.costs);
  in_batches(all, [&](Tile batch) { find_start(batch, work); });
  context.costs.run(Output::kShare, lanes(all), point_[m_], count_, work.costs);
  if (context.asking.learns())
    people_ = std::make_unique<People>(context.costs, context.sets, context.asking, context.seed,
                                       lanes(all));
  start();
}

void CurveBlock::succeed(Block& other) {
  const Lanes last = other.lanes({0, count_});
  std::copy_n(last.s, m_ * count_, point_[m_]);
  std::copy_n(last.r, m_ * count_, point_[0]);
  take_over(other);
  start();
}

template <class Work>
void CurveBlock::in_batches(Tile tile, Work work) const {
  for (std::size_t done = 0; done < tile.count; done += batch_)
    work(Tile{tile.first + done, std::min(batch_, tile.count - done)});
}

// The feasible point nearest to the start, and within the limits if there is one.
void CurveBlock::find_start(Tile tile, Workspace& work) {
  LocalSolver& solver = work.curves.solver;
  copy_out(point_, tile, work.curves.market.point);
  prepare(tile, coupling_.limited.size(), work);
  solver.task.proximal = false;
  solver.solve(*local_.nearest);
  for (std::size_t j = 0; j < tile.count; ++j) {
    if (solver.task.solved[j] == 0) solver.rescue(j);
  }
  copy_in(solver.task.x, n_, tile, wanted_);
  work.curves.holdings.assign(coupling_.sides.size(), tile.count, 0);
  guard(tile, *local_.nearest, work);
}

// Draws the first curves, for the first messages.
void CurveBlock::start() {
  const Tile all{0, count_};
  Workspace work;
  std::ranges::copy(x_, wanted_[0]);
  centre_ = wanted_;
  std::fill_n(vector_[0], count_, 1);
  std::fill_n(numbers_[kSoftness], count_, kFirstSoftness);
  round_.news = true;
  open(all, work);
  in_batches(all, [&](Tile batch) {
    copy_out(point_, batch, work.curves.market.point);
    respond(batch, Occasion::kFirst, work);
    send(batch, work);
  });
  if (!local_.function.entries.empty()) std::ranges::copy(x_, wanted_[0]);
  std::fill_n(numbers_[kResidual], count_, 1);
}

void CurveBlock::begin(const Round& round) {
  Block::begin(round);
  round_ = round;
  CostScratch scratch;
  if (!coupling_.sides.empty()) context_.costs.limits(step_, limits_, scratch);
}

void CurveBlock::open(Tile tile, Workspace& work) {
  if (people_ && (round_.first || round_.news)) terms_.learn(lanes(tile), *people_, work);
  if (local_.function.entries.empty()) return;
  Lanes at = lanes(tile);
  at.x = wanted_[0] + tile.first;
  terms_.expand_functions(at, ranges_, work);
}

void CurveBlock::advance(Messages /*inbox*/, Tile tile, Workspace& work) {
  const bool functions = !local_.function.entries.empty();
  const bool changed = functions || round_.news || (round_.first && changing_);
  open(tile, work);
  const auto finish = [&](Tile batch) {
    send(batch, work);
    guard(batch, coupling_.sides.empty() ? *local_.free : *local_.guarded, work);
  };
  in_batches(tile, [&](Tile batch) {
    for (std::size_t lane = batch.first; lane < batch.first + batch.count; ++lane) {
      tree_->mend(lane, round_.number);
      // A round without news proves little.
      numbers_[kResidual][lane] *= 1 - pace_;
    }
    copy_out(point_, batch, work.curves.market.point);
    if (changed && m_ > 0) respond(batch, Occasion::kNewCost, work);
    if (m_ > 0) clear(batch, work);
    respond(batch, Occasion::kNewPoint, work);
    if (!functions) finish(batch);
  });
  if (functions) {
    terms_.check_functions(step_, tile, wanted_[0] + tile.first, point_[m_] + tile.first, work);
    in_batches(tile, finish);
  }
  if (!people_ || !round_.last) return;
  if (context_.asking.queries > 0) context_.sets.evaluate(step_, tile, work.sets, work.costs);
  people_->ask(lanes(tile), absent_, work);
}

void CurveBlock::clear(Tile tile, Workspace& work) {
  MarketWork& market = work.curves.market;
  std::vector<double>& sum = work.curves.sum;
  sum.resize(vector_.rows());
  copy_out(vector_, tile, market.means);
  for (std::size_t j = 0; j < tile.count; ++j) {
    for (std::size_t k = 0; k < sum.size(); ++k) sum[k] = market.means[k][j];
    tree_->add_heard(tile.first + j, sum);
    const double share = 1 / sum[0];
    for (std::size_t k = 0; k < sum.size(); ++k) market.means[k][j] = sum[k] * share;
  }
  clear_market(coupling_, step_, limits_, tile.count, market);
  terms_.shorten(tile, point_, market.point);
  std::ranges::copy(market.stuck, numbers_[kStuck] + tile.first);
}

// At the workspace's point, from the wanted decisions.
void CurveBlock::prepare(Tile tile, std::size_t shares, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  solver.prepare(context_, local_, {step_, tile, count_, wanted_[0] + tile.first},
                 work.curves.market.point, terms_.values(), shares);
  solver.task.proximal = m_ > 0;
  copy_out(centre_, tile, solver.task.centre);
}

void CurveBlock::solve(Tile tile, Occasion occasion, Workspace& work) {
  LocalSolver& solver = work.curves.solver;
  newton::Task& task = solver.task;
  LaneArray& point = work.curves.market.point;
  prepare(tile, 0, work);
  const bool confined = !local_.learned.entries.empty();
  if (confined) {
    work.curves.lower = task.lower;
    work.curves.upper = task.upper;
    terms_.confine(tile, task);
  }
  solver.solve(*local_.free);
  // An agent's own cost may be undefined at the new aggregate, or its set may have left the part
  // of its box that its learner trusts.
  const int retreats = coupling_.cross && occasion == Occasion::kNewPoint ? kMostRetreats : 0;
  for (int attempt = 0; attempt < retreats + (confined ? 1 : 0); ++attempt) {
    if (!newton::any(task.undefined) && (attempt > 0 || std::ranges::count(task.solved, 0.0) == 0))
      break;
    for (std::size_t j = 0; j < tile.count; ++j) {
      for (std::size_t k = 0; task.undefined[j] != 0 && k < 2 * m_; ++k)
        point[k][j] = (point[k][j] + point_[k][tile.first + j]) / 2;
      for (std::size_t k = 0; confined && attempt == 0 && task.solved[j] == 0 && k < n_; ++k) {
        task.lower[k][j] = work.curves.lower[k][j];
        task.upper[k][j] = work.curves.upper[k][j];
      }
    }
    solver.solve(*local_.free);
  }
  for (std::size_t j = 0; j < tile.count; ++j) {
    if (task.undefined[j] != 0) {
      task.x[0][j] = NAN;
    } else if (task.solved[j] == 0) {
      solver.rescue(j);
    }
  }
}

void CurveBlock::respond(Tile tile, Occasion occasion, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  solve(tile, occasion, work);
  local_.free->differentiate(task, coupling_.blocks, numbers_[kSoftness] + tile.first);
  measure_reach(tile, work);
  if (occasion == Occasion::kNewPoint) compare_with_curve(tile, work);
  redraw_curve(tile, occasion, work);
  adopt(tile, occasion, work);
  local_.weights.run(task.inputs, tile.count,
                     vector_[coupling_.layout.weights + local_.first_weight] + tile.first, count_,
                     task.scratch);
  if (!coupling_.sides.empty()) state_needs(tile, work);
}

// How far the shares can move as the decisions cross their boxes, and how far from where they are.
COVEY_WIDE void CurveBlock::measure_reach(Tile tile, Workspace& work) {
  const newton::Task& task = work.curves.solver.task;
  LaneArray& reach = work.curves.reach;  // In all, downwards, and upwards.
  const bool limited = !coupling_.sides.empty();
  const bool confined = !local_.learned.entries.empty();
  const LaneArray& lower = confined ? work.curves.lower : task.lower;
  const LaneArray& upper = confined ? work.curves.upper : task.upper;
  reach.assign(limited ? 3 * m_ : m_, tile.count, 0);
  local_.free->for_each_price_slope(task, [&](std::size_t p, std::size_t k, const double* slope) {
    each(tile.count, [&](std::size_t j) { reach[p][j] += std::abs(slope[j]) * task.width[k][j]; });
    if (!limited) return;
    each(tile.count, [&](std::size_t j) {
      const double to_lower = slope[j] != 0 ? slope[j] * (lower[k][j] - task.x[k][j]) : 0;
      const double to_upper = slope[j] != 0 ? slope[j] * (upper[k][j] - task.x[k][j]) : 0;
      reach[m_ + p][j] -= lesser(to_lower, to_upper);
      reach[2 * m_ + p][j] += greater(to_lower, to_upper);
    });
  });
  for (std::size_t p = 0; !context_.costs.formulas.linear_shares && p < m_; ++p) {
    each(tile.count, [&](std::size_t j) { reach[p][j] += std::abs(task.slope[p][j]); });
    for (std::size_t row = m_ + p; row < reach.rows(); row += m_)
      std::fill_n(reach[row], tile.count, kInfinity);
  }
  copy_in(reach, m_, tile, ranges_);
}

// The safeguard, and the residual, from what the last curve said that the new point would bring.
COVEY_WIDE void CurveBlock::compare_with_curve(Tile tile, Workspace& work) {
  const newton::Task& task = work.curves.solver.task;
  const LaneArray& point = work.curves.market.point;
  LaneArray& own = work.curves.own;
  LaneArray& said = work.curves.said;
  LaneArray& move = work.curves.move;
  LaneArray& change = work.curves.change;
  const std::size_t lanes = tile.count;
  copy_out(vector_, tile, own);
  copy_out(point_, tile, move);
  each(2 * m_ * lanes, [&](auto at) { move[0][at] = point[0][at] - move[0][at]; });
  said.resize(coupling_.passive, lanes);
  std::copy_n(own[coupling_.layout.slope], coupling_.passive * lanes, said[0]);
  coupling_.add_product(own, coupling_.layout.bend, point, 1, lanes, said);
  change.assign(coupling_.passive + 2, lanes, 0);
  coupling_.add_product(own, coupling_.layout.bend, move, 1, lanes, change);
  double* expected = change[coupling_.passive];  // −Δlᵀ Δφ
  double* missed = change[coupling_.passive + 1];
  double* residual = numbers_[kResidual] + tile.first;
  for (std::size_t p = 0; p < m_; ++p) {
    each(lanes, [&](std::size_t j) {
      const double error = task.slope[p][j] - said[p][j];
      expected[j] -= move[p][j] * change[p][j];
      missed[j] -= move[p][j] * error;
      const double size = std::abs(point[m_ + p][j]) + kLeastSize * work.curves.reach[p][j];
      residual[j] =
          greater(residual[j], greater(std::abs(error), std::abs(move[m_ + p][j])) / size);
    });
  }
  double* softness = numbers_[kSoftness] + tile.first;
  const double decay = 1 - 1 / (kSoftnessRounds + kSoftnessLags * lag_);
  // A flat variable also moves with its centre, and its prices must not fall behind that.
  double* flat = change[0];
  std::fill_n(flat, lanes, 0);
  for (std::size_t k = 0; k < n_; ++k)
    each(lanes, [&](std::size_t j) { flat[j] += task.pull[k][j]; });
  each(lanes, [&](std::size_t j) {
    const double error = expected[j] > 0 ? missed[j] / expected[j] : 0;
    const double springs =
        lesser(1, softness[j] * lesser(kFastestSoftening, 1 + greater(0, error)));
    const double whole =
        softness[j] * (error > kUnstable ? kCaution : 1 + greater(-kFastestFall, lesser(0, error)));
    const double next = softness[j] >= decay && flat[j] == 0 ? greater(whole, springs) : springs;
    softness[j] = lesser(kMostSoftness, greater(kLeastSoftness, next * decay));
  });
}

COVEY_WIDE void CurveBlock::redraw_curve(Tile tile, Occasion occasion, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  const std::size_t lanes = tile.count;
  const auto last = [&](std::size_t e) { return vector_[coupling_.layout.bend + e] + tile.first; };
  for (std::size_t e = 0; e < coupling_.blocks.entries; ++e) {
    const double* softness = numbers_[kSoftness] + tile.first;
    if (coupling_.entries[e].row < m_)
      each(lanes, [&](std::size_t j) { task.bend[e][j] *= greater(1, softness[j]); });
  }
  std::vector<double>& share = work.curves.sum;
  share.assign(lanes, 1);
  // A new cost's curve counts at once, unless a constraint may be what has changed it.
  std::vector<double>& slow = work.curves.over;
  slow.assign(lanes, occasion == Occasion::kNewPoint ? kRelaxation : 1);
  for (std::size_t c = 0; occasion == Occasion::kNewCost && c < task.qp.multiplier.rows(); ++c)
    each(lanes, [&](std::size_t j) { slow[j] = task.qp.multiplier[c][j] != 0 ? 0 : slow[j]; });
  for (std::size_t p = 0; occasion != Occasion::kFirst && p < m_; ++p) {
    const std::size_t e = coupling_.blocks.at(p, p);
    each(lanes, [&](std::size_t j) {
      const bool remade = occasion == Occasion::kNewCost && task.bend[e][j] > kRemade * last(e)[j];
      slow[j] = remade ? 1 : slow[j];
      share[j] = task.bend[e][j] <= kSuddenChange * last(e)[j] ? share[j] : slow[j];
    });
  }
  for (std::size_t e = 0; e < coupling_.blocks.entries; ++e) {
    double* kept = last(e);
    each(lanes, [&](std::size_t j) {
      const double fresh = share[j] * task.bend[e][j] + (1 - share[j]) * kept[j];
      task.bend[e][j] = kept[j] = newton::finite(fresh) ? fresh : kept[j];
    });
  }
  LaneArray& constant = work.curves.said;
  constant = task.slope;
  coupling_.add_product(task.bend, 0, work.curves.market.point, -1, lanes, constant);
  // A lane that was not solved keeps its last curve's constant.
  for (std::size_t p = 0; p < coupling_.passive; ++p) {
    double* kept = vector_[coupling_.layout.slope + p] + tile.first;
    each(lanes, [&](std::size_t j) { kept[j] = task.solved[j] != 0 ? constant[p][j] : kept[j]; });
  }
}

COVEY_WIDE void CurveBlock::adopt(Tile tile, Occasion occasion, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  const bool moved = occasion == Occasion::kNewPoint;
  // A formula's answer to a new cost is exact, and so no part of the residual.
  const double counts = newton::flag((moved && m_ > 0) || !local_.function.entries.empty());
  const double rate = moved ? kCentreRate / std::max(kCentreRate, lag_) : 0;
  double* residual = numbers_[kResidual] + tile.first;
  for (std::size_t j = 0; j < tile.count; ++j) {
    for (std::size_t k = 0; is_absent(tile.first + j) && k < n_; ++k)
      task.x[k][j] = wanted_[k][tile.first + j];
    numbers_[kConcave][tile.first + j] =
        greater(numbers_[kConcave][tile.first + j], task.concave[j]);
    residual[j] = greater(residual[j], 1 - task.solved[j]);
  }
  for (std::size_t k = 0; k < n_; ++k) {
    double* wanted = wanted_[k] + tile.first;
    double* centre = centre_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double x = task.x[k][j];
      const double lag = task.pull[k][j] > 0 ? x - centre[j] : 0;
      const double change = greater(counts * std::abs(x - wanted[j]), std::abs(lag));
      residual[j] = greater(residual[j], change / size_of(x, task.width[k][j]));
      centre[j] = x - (1 - rate) * lag;
      wanted[j] = x;
    });
  }
  copy_in(work.curves.market.point, 2 * m_, tile, point_);
}

// Zero for a side that cannot be shared out.
double CurveBlock::unit(const Coupling::Side& side) const {
  if (!std::isfinite(limit(side))) return 0;
  return side.is_scaled ? std::abs(limit(side)) : 1;
}

void CurveBlock::state_needs(Tile tile, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  const LaneArray& reach = work.curves.reach;
  const Coupling::Layout& layout = coupling_.layout;
  local_.free->measure_stake(task, vector_[layout.stake] + tile.first);
  copy_in(reach, m_, tile, vector_, layout.range);
  for (std::size_t k = 0; const Coupling::Side side : coupling_.sides) {
    const double scale = unit(side) > 0 ? 1 / unit(side) : 0;
    const double most = scale > 0 ? limit(side) : 0;
    const double* share = task.slope[side.component];
    const double* back = reach[(side.sign > 0 ? m_ : 2 * m_) + side.component];
    double* excess = vector_[layout.needs + k] + tile.first;
    double* room = vector_[layout.needs + coupling_.sides.size() + k] + tile.first;
    double* floor = floors_[k++] + tile.first;
    each(tile.count, [&](std::size_t j) {
      // A use that is positive is taken to stop at zero, as rows that are not seen here may say.
      const double furthest = side.sign > 0 && most > 0 && share[j] > -kLeastSoftness * most
                                  ? greater(0, share[j])
                                  : reach[side.component][j];
      const bool solved = task.solved[j] != 0;
      excess[j] = solved ? side.sign * (share[j] - most) * scale : 0;
      room[j] = solved ? lesser(back[j], furthest) * scale : 0;
      floor[j] = solved ? side.sign * share[j] - back[j] : -kInfinity;
    });
  }
}

void CurveBlock::send(Tile tile, Workspace& work) {
  CurveWork& scratch = work.curves;
  const std::size_t width = vector_.rows();
  const std::size_t sides = coupling_.sides.size();
  scratch.sum.resize(2 * width + sides);
  const std::span own = std::span(scratch.sum).first(width);
  const std::span all = std::span(scratch.sum).subspan(width, width);
  const std::span holdings = std::span(scratch.sum).last(sides);
  copy_out(vector_, tile, scratch.own);
  scratch.holdings.resize(sides, tile.count);
  for (std::size_t j = 0; j < tile.count; ++j) {
    const std::size_t lane = tile.first + j;
    for (std::size_t k = 0; k < width; ++k) own[k] = scratch.own[k][j];
    if (sides > 0) {
      std::ranges::copy(own, all.begin());
      tree_->add_heard(lane, all);
      ledger_->trade(lane, round_.number, Ledger::needs_in(own, sides),
                     Ledger::needs_in(all, sides), holdings);
      for (std::size_t k = 0; k < sides; ++k) scratch.holdings[k][j] = holdings[k];
    }
    tree_->send(lane, own, all);
    links_->age(lane);
  }
}

// Bounds the shares by the holdings, but never below what the boxes can reach. An aggregate that
// must equal its limit has no room to share out.
void CurveBlock::allow(const LaneArray& holdings, Tile tile, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  for (std::size_t k = 0; k < coupling_.sides.size(); ++k) {
    const Coupling::Side side = coupling_.sides[k];
    if (limits_[side.component] == limits_[m_ + side.component]) continue;
    const std::size_t row =
        std::ranges::lower_bound(coupling_.limited, side.component) - coupling_.limited.begin();
    double* bound = side.sign > 0 ? solver.most_share(row) : solver.least_share(row);
    for (std::size_t j = 0; j < tile.count; ++j)
      bound[j] = side.sign * greater(side.sign * limit(side) + unit(side) * holdings[k][j],
                                     floors_[k][tile.first + j]);
  }
}

// Where holdings leave almost no room, the cost's program may fail though there is a decision. The
// nearest to the start is then far easier to find, and keeps the limit.
void CurveBlock::solve_within_holdings(const newton::Minimizer& problem, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  newton::Task& task = solver.task;
  solver.solve(problem);
  if (std::ranges::count(task.solved, 0.0) == 0 || &problem == local_.nearest.get()) return;
  const LaneArray best = task.x;
  const newton::LaneValues found = task.solved;
  task.proximal = false;
  solver.solve(*local_.nearest);
  for (std::size_t j = 0; j < task.lanes; ++j) {
    for (std::size_t k = 0; found[j] != 0 && k < n_; ++k) task.x[k][j] = best[k][j];
    task.solved[j] = greater(task.solved[j], found[j]);
  }
}

// Puts in force the wanted decision, or the problem's best within the agent's holdings. An agent
// that has no such decision keeps the wanted one, and the excess is reported.
void CurveBlock::guard(Tile tile, const newton::Minimizer& problem, Workspace& work) {
  LocalSolver& solver = work.curves.solver;
  newton::LaneValues& over = work.curves.over;
  over.assign(tile.count, 0);
  if (!coupling_.sides.empty()) {
    copy_out(point_, tile, work.curves.market.point);
    prepare(tile, coupling_.limited.size(), work);
    solver.task.proximal = &problem != local_.nearest.get();
    allow(work.curves.holdings, tile, work);
    context_.costs.run(Output::kShare, {step_, tile, count_, wanted_[0] + tile.first}, work.results,
                       work.costs);
    for (std::size_t row = 0; row < coupling_.limited.size(); ++row) {
      const double* share = &work.results[coupling_.limited[row] * tile.count];
      for (std::size_t j = 0; j < tile.count; ++j)
        over[j] = share[j] > solver.most_share(row)[j] || share[j] < solver.least_share(row)[j]
                      ? 1
                      : over[j];
    }
    if (newton::any(over)) solve_within_holdings(problem, work);
  }
  for (std::size_t j = 0; j < tile.count; ++j) {
    const std::size_t lane = tile.first + j;
    const bool cut = over[j] != 0 && solver.task.solved[j] != 0;
    for (std::size_t k = 0; !is_absent(lane) && k < n_; ++k) {
      const double x = x_[k * count_ + lane] = cut ? solver.task.x[k][j] : wanted_[k][lane];
      if (!cut) continue;
      double& residual = numbers_[kResidual][lane];
      residual =
          greater(residual, std::abs(x - wanted_[k][lane]) / size_of(x, solver.task.width[k][j]));
    }
  }
}

void CurveBlock::compose(std::size_t /*lane*/, std::size_t link, std::span<double> message) const {
  std::ranges::copy(links_->own(link).first(message.size()), message.begin());
}

Lanes CurveBlock::lanes(Tile tile) const {
  const auto row = [&](std::size_t k) { return m_ > 0 ? point_[k] + tile.first : nullptr; };
  return {step_, tile, count_, x_.data() + tile.first, row(m_), row(0)};
}

Block::Trouble CurveBlock::find_trouble(Tile tile) const {
  std::size_t first = count_;
  for (const LaneArray* array : {&wanted_, &point_}) {
    for (std::size_t k = 0; k < array->rows(); ++k) {
      const double* row = (*array)[k];
      const double* found =
          std::find_if_not(row + tile.first, row + tile.first + tile.count, newton::finite);
      if (found != row + tile.first + tile.count) first = std::min<std::size_t>(first, found - row);
    }
  }
  for (std::size_t lane = tile.first; people_ && lane < tile.first + tile.count; ++lane)
    first = people_->is_broken(lane) ? std::min(first, lane) : first;
  return first < count_ ? Trouble{context_.costs.roll.numbers[first]} : Trouble{};
}

void CurveBlock::Condition::merge(const Condition& other) {
  *this = {std::max(residual, other.residual), stuck || other.stuck, concave || other.concave};
}

void CurveBlock::Condition::keep(Archive& archive) {
  archive("residual", residual)("stuck", stuck)("concave", concave);
}

CurveBlock::Condition CurveBlock::condition() const {
  Condition worst;
  for (std::size_t lane = 0; lane < count_; ++lane) {
    if (is_absent(lane)) continue;
    worst.merge({lesser(1, numbers_[kResidual][lane]), numbers_[kStuck][lane] != 0,
                 numbers_[kConcave][lane] != 0});
  }
  return worst;
}

void CurveBlock::keep(Archive& archive, int format) {
  archive("step", step_).fixed("x", std::span(x_));
  archive.expect(step_ >= 0 && step_ < INT32_MAX / 2);
  for (LaneArray* array : {&wanted_, &centre_, &point_, &vector_, &ranges_, &numbers_})
    archive.fixed("", array->values());
  archive("terms", terms_)("links", *links_)("tree", *tree_);
  if (people_) people_->keep(archive, format);
}

}  // namespace covey::tracking
