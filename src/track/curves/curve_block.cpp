#include "track/curves/curve_block.h"

#include "base/wide.h"
#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::LaneArray;

// So many agents are solved at once that their arrays hold about this many numbers.
constexpr std::size_t kBatchNumbers = 1 << 14;
constexpr std::size_t kLargestBatch = 256;
constexpr std::size_t kLearnerTile = 16;  // Learners are slow, and threads must share them evenly.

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
constexpr double kCalm = 0.1;  // At a higher softness prices still swing, and strides must wait.
// A point at which a cost is undefined moves half way back to the last, at most so many times.
constexpr int kMostRetreats = 30;
// A wish is wild at kWildWish times its limit and its last size. Each narrowing divides the widths.
constexpr double kWildWish = 1e3;
constexpr double kNarrowing = 4;
constexpr int kMostNarrowings = 12;

void copy_in(const LaneArray& from, std::size_t rows, Tile tile, LaneArray& into) {
  for (std::size_t k = 0; k < rows; ++k) std::copy_n(from[k], tile.count, into[k] + tile.first);
}

}  // namespace

CurveBlock::CurveBlock(const Context& context, std::size_t kind, const Fleet& fleet)
    : Block(context),
      coupling_(fleet.coupling),
      local_(coupling_.locals[kind]),
      batch_(std::clamp(kBatchNumbers / (local_.free->size() + coupling_.layout.width) /
                            newton::kFewLanes * newton::kFewLanes,
                        newton::kFewLanes, kLargestBatch)),
      pace_(fleet.roughness.pace),
      changing_(context.asking.learns() || context.costs.cost_moves || context.costs.shares_move ||
                context.costs.set_moves),
      limits_(2 * m_),
      terms_(context, local_),
      sizes_(context.costs) {
  const std::size_t sides = coupling_.sides.size();
  const std::size_t width = fleet.message_width();
  links_ = std::make_unique<Links>(
      fleet.graph, context.costs.roll, Links::Widths{width + Ledger::private_width(sides), width},
      fleet.roughness.patience,
      [&](int a, int b) { return !fleet.tree || fleet.tree->joins(a, b); });
  tree_ = std::make_unique<SpanningTree>(fleet.origin, context.costs.roll, *links_,
                                         coupling_.layout.width);
  Ledger::Setup setup{width - Ledger::message_width(sides), sides, fleet.leases, pace_};
  for (std::size_t k = 0; k + 1 < sides; ++k) {
    if (coupling_.sides[k].component == coupling_.sides[k + 1].component) setup.bands.push_back(k);
  }
  ledger_ = std::make_unique<Ledger>(*tree_, *links_, std::move(setup));
  wanted_.assign(n_, count_, 0);
  point_.assign(2 * m_, count_, 0);
  vector_.assign(coupling_.layout.width, count_, 0);
  ranges_.assign(m_, count_, 0);
  box_floors_.assign(sides, count_, -kInfinity);
  floors_ = box_floors_;
  sparest_.assign(sides > 0 ? 2 * n_ : 0, count_, 0);
  largest_.assign(coupling_.limited.size(), count_, 0);
  spans_.assign(sides > 0 ? n_ : 0, count_, 1);
  numbers_.assign(kNumbers, count_, 0);

  const Tile all{0, count_};
  Workspace work;
  read_limits();
  context.costs.run(Output::kStart, {0, all}, wanted_[0], count_, work.costs);
  centre_ = wanted_;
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
  read_limits();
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
  work.curves.market.point.copy_lanes(point_, tile.first, tile.count);
  prepare(tile, coupling_.limited.size(), work);
  solver.task.proximal = false;
  solver.solve(*local_.nearest);
  for (std::size_t j = 0; j < tile.count; ++j) {
    if (solver.task.solved[j] == 0) solver.rescue(j);
  }
  copy_in(solver.task.x, n_, tile, wanted_);
  put_in_force(solver.task.x[0], tile.count, tile);
  if (coupling_.sides.empty()) return;
  find_floors(tile, work);
  work.curves.allowances.resize(coupling_.sides.size(), tile.count);
  for (std::size_t k = 0; k < coupling_.sides.size(); ++k)
    std::fill_n(work.curves.allowances[k], tile.count, side_limits_[k]);
  guard(tile, *local_.nearest, work);
  apply_guarded(tile, work);
}

// Draws the first curves, for the first messages, once a trial has shown the sizes.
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
    work.curves.market.point.copy_lanes(point_, batch.first, batch.count);
    solve(batch, Occasion::kFirst, work);
    learn_sizes(batch, work);
    respond(batch, Occasion::kFirst, work);
    find_floors(batch, work);
    if (!coupling_.sides.empty()) lend(batch, work);
    tree_->send(batch, vector_, work.curves.sum);
  });
  if (!local_.function.entries.empty()) std::ranges::copy(x_, wanted_[0]);
  std::fill_n(numbers_[kResidual], count_, 1);
}

void CurveBlock::begin(const Round& round, Messages inbox) {
  Block::begin(round, inbox);
  round_ = round;
  if (!coupling_.sides.empty()) read_limits();
}

void CurveBlock::read_limits() {
  CostScratch scratch;
  context_.costs.limits(step_, limits_, scratch);
  side_limits_.clear();
  for (const auto [component, sign] : coupling_.sides)
    side_limits_.push_back(sign * limits_[component + (sign > 0 ? m_ : 0)]);
}

void CurveBlock::open(Tile tile, Workspace& work) {
  if (people_ && (round_.first || round_.news)) terms_.learn(lanes(tile), *people_, work);
  if (local_.function.entries.empty()) return;
  Lanes at = lanes(tile);
  at.x = wanted_[0] + tile.first;
  terms_.expand_functions(at, ranges_, work);
}

void CurveBlock::advance(Tile tile, Workspace& work) {
  const bool functions = !local_.function.entries.empty();
  const bool changed = functions || round_.news || (round_.first && changing_);
  open(tile, work);
  const bool new_floors = set_is_new() || (round_.first && context_.costs.shares_move);
  in_batches(tile, [&](Tile batch) {
    tree_->mend(batch);
    // A round without news proves little.
    double* residual = numbers_[kResidual] + batch.first;
    each(batch.count, [&](std::size_t j) { residual[j] = lesser(1, residual[j]) * (1 - pace_); });
    if (new_floors) find_floors(batch, work);
    work.curves.market.point.copy_lanes(point_, batch.first, batch.count);
    if (changed && m_ > 0) respond(batch, Occasion::kNewCost, work);
    if (m_ > 0) clear(batch, work);
    respond(batch, Occasion::kNewPoint, work);
    if (!functions) finish(batch, work);
  });
  if (functions) {
    terms_.check_functions(step_, tile, wanted_[0] + tile.first, point_[m_] + tile.first, work);
    in_batches(tile, [&](Tile batch) { finish(batch, work); });
  }
  if (!people_ || !round_.last) return;
  if (context_.asking.queries > 0) context_.sets.evaluate(step_, tile, work.sets, work.costs);
  people_->ask(lanes(tile), absent_, work);
}

void CurveBlock::finish(Tile tile, Workspace& work) {
  if (coupling_.sides.empty()) {
    put_in_force(wanted_[0] + tile.first, count_, tile);
  } else {
    lend(tile, work);
    guard(tile, *local_.guarded, work);
    if (coupling_.limited.size() > 1) withhold(tile, work);
    apply_guarded(tile, work);
  }
  tree_->send(tile, vector_, work.curves.sum);
}

void CurveBlock::read_in_force(Tile tile, LaneArray& decisions) const {
  decisions.resize(n_, tile.count);
  for (std::size_t k = 0; k < n_; ++k)
    std::copy_n(&x_[k * count_ + tile.first], tile.count, decisions[k]);
}

void CurveBlock::put_in_force(const double* decisions, std::size_t stride, Tile tile) {
  for (std::size_t k = 0; k < n_; ++k) {
    double* x = &x_[k * count_ + tile.first];
    const double* next = decisions + k * stride;
    each(tile.count, [&](std::size_t j) { x[j] = is_absent(tile.first + j) ? x[j] : next[j]; });
  }
}

void CurveBlock::clear(Tile tile, Workspace& work) {
  MarketWork& market = work.curves.market;
  tree_->find_means(tile, vector_, market.means, work.curves.sum);
  market.own_range.copy_lanes(ranges_, tile.first, tile.count);
  clear_market(coupling_, step_, limits_, tile.count, market);
  terms_.shorten(tile, point_, market.point);
  std::ranges::copy(market.stuck, numbers_[kStuck] + tile.first);
  if (!coupling_.sides.empty())
    std::copy_n(market.means[coupling_.layout.over], tile.count, numbers_[kSomeOver] + tile.first);
}

// At the workspace's point, from the wanted decisions.
void CurveBlock::prepare(Tile tile, std::size_t shares, Workspace& work) const {
  LocalSolver& solver = work.curves.solver;
  solver.prepare(context_, local_, {step_, tile, count_, wanted_[0] + tile.first},
                 work.curves.market.point, terms_.values(), shares);
  solver.task.proximal = m_ > 0;
  solver.task.centre.copy_lanes(centre_, tile.first, tile.count);
  sizes_.apply(tile, solver.task);
}

void CurveBlock::solve(Tile tile, Occasion occasion, Workspace& work) {
  LocalSolver& solver = work.curves.solver;
  newton::Task& task = solver.task;
  LaneArray& point = work.curves.market.point;
  work.curves.lags.resize(tile.count);
  each(tile.count, [&](auto j) { work.curves.lags[j] = tree_->height(tile.first + j) / pace_; });
  prepare(tile, 0, work);
  task.repriced = occasion == Occasion::kNewPoint;
  const bool confined = !local_.learned.entries.empty();
  if (confined) {
    work.curves.lower = task.lower;
    work.curves.upper = task.upper;
    terms_.confine(tile, task);
  }
  solver.solve(*local_.free);
  for (int attempt = 0; attempt < kMostNarrowings && narrow_wild_wishes(tile, work); ++attempt)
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
  if (std::ranges::count(task.solved, 0.0) == 0 && !newton::any(task.undefined)) return;
  for (std::size_t j = 0; j < tile.count; ++j) {
    if (task.undefined[j] != 0) {
      task.x[0][j] = NAN;
    } else if (task.solved[j] == 0) {
      solver.rescue(j);
    }
  }
}

// A steep share, such as an exponential, can grow by any factor within a width that was guessed.
// Newton's method would then need a round for each factor of e to bring it back.
bool CurveBlock::narrow_wild_wishes(Tile tile, Workspace& work) const {
  if (context_.costs.formulas.linear_shares || coupling_.sides.empty()) return false;
  newton::Task& task = work.curves.solver.task;
  std::vector<double>& before = work.slopes;
  context_.costs.run(Output::kShare, {step_, tile, tile.count, task.centre[0]}, before, work.costs);
  context_.costs.run(Output::kShare, {step_, tile, tile.count, task.x[0]}, work.results,
                     work.costs);
  bool any = false;
  for (std::size_t j = 0; j < tile.count; ++j) {
    bool wild = false;
    for (std::size_t k = 0; const Coupling::Side side : coupling_.sides) {
      const std::size_t at = side.component * tile.count + j;
      const double size = std::abs(before[at]) + std::abs(side_limits_[k++]);
      wild = wild || (size > 0 && side.sign * work.results[at] > kWildWish * size);
    }
    for (std::size_t k = 0; wild && k < n_; ++k) task.width[k][j] /= kNarrowing;
    any = any || wild;
  }
  return any;
}

void CurveBlock::respond(Tile tile, Occasion occasion, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  solve(tile, occasion, work);
  local_.free->differentiate(task, coupling_.blocks, numbers_[kSoftness] + tile.first);
  // That gives the shares to first order in the last step, which may have been long. A limit also
  // needs them without that step's rounding.
  if (!context_.costs.formulas.linear_shares || !coupling_.sides.empty())
    context_.costs.run(Output::kShare, {step_, tile, tile.count, task.x[0]}, task.slope[0],
                       tile.count, work.costs);
  measure_reach(tile, work);
  if (occasion == Occasion::kNewPoint) compare_with_curve(tile, work);
  redraw_curve(tile, occasion, work);
  if (occasion == Occasion::kNewPoint) learn_sizes(tile, work);
  adopt(tile, occasion, work);
  local_.weights.run(task.inputs, tile.count,
                     vector_[coupling_.layout.weights + local_.first_weight] + tile.first, count_,
                     task.scratch);
  if (!coupling_.sides.empty()) state_needs(tile, work);
}

// A linear share is about as large as the aggregate, or its limit. A curved one's slope gives no
// unit.
void CurveBlock::learn_sizes(Tile tile, Workspace& work) {
  newton::Task& task = work.curves.solver.task;
  LaneArray& shares = work.curves.move;
  shares.assign(m_, tile.count, 0);
  for (std::size_t p = 0; context_.costs.formulas.linear_shares && p < m_; ++p) {
    const double* aggregate = work.curves.market.point[m_ + p];
    const double nearest = lesser(std::abs(limits_[p]), std::abs(limits_[m_ + p]));
    const double limit = newton::finite(nearest) ? nearest : 0;
    each(tile.count, [&](std::size_t j) { shares[p][j] = greater(std::abs(aggregate[j]), limit); });
  }
  local_.free->measure_sizes(task, shares, work.curves.change, work.curves.said);
  std::vector<double>& rates = work.curves.sum;
  rates.resize(tile.count);
  each(tile.count, [&](auto j) { rates[j] = kCentreRate / greater(1, work.curves.lags[j]); });
  sizes_.learn(tile, task, work.curves.change, work.curves.said, rates.data());
  const double* softness = numbers_[kSoftness] + tile.first;
  each(tile.count, [&](std::size_t j) { rates[j] = softness[j] < kCalm ? rates[j] : 0; });
  sizes_.adapt_strides(tile, task, wanted_, rates.data());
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
    each(tile.count, [&](std::size_t j) { reach[p][j] += std::abs(slope[j]) * task.span[k][j]; });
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
  own.copy_lanes(vector_, tile.first, tile.count);
  move.copy_lanes(point_, tile.first, tile.count);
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
  const double* lags = work.curves.lags.data();
  // A flat variable also moves with its centre, and its prices must not fall behind that.
  double* flat = change[0];
  std::fill_n(flat, lanes, 0);
  for (std::size_t k = 0; k < n_; ++k)
    each(lanes, [&](std::size_t j) { flat[j] += task.pull[k][j]; });
  each(lanes, [&](std::size_t j) {
    const double decay = 1 - 1 / (kSoftnessRounds + kSoftnessLags * lags[j]);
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
  const double new_cost = newton::flag(occasion == Occasion::kNewCost);
  for (std::size_t p = 0; occasion != Occasion::kFirst && p < m_; ++p) {
    const std::size_t e = coupling_.blocks.at(p, p);
    each(lanes, [&](std::size_t j) {
      slow[j] = greater(slow[j], new_cost * newton::flag(task.bend[e][j] > kRemade * last(e)[j]));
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
  const double* lags = work.curves.lags.data();
  double* residual = numbers_[kResidual] + tile.first;
  for (std::size_t j = 0; !absent_.empty() && j < tile.count; ++j) {
    for (std::size_t k = 0; is_absent(tile.first + j) && k < n_; ++k)
      task.x[k][j] = wanted_[k][tile.first + j];
  }
  double* concave = numbers_[kConcave] + tile.first;
  each(tile.count, [&](std::size_t j) {
    concave[j] = greater(concave[j], task.concave[j]);
    residual[j] = greater(residual[j], 1 - task.solved[j]);
  });
  for (std::size_t k = 0; k < n_; ++k) {
    double* wanted = wanted_[k] + tile.first;
    double* centre = centre_[k] + tile.first;
    each(tile.count, [&](std::size_t j) {
      const double x = task.x[k][j];
      const double lag = task.pull[k][j] > 0 ? x - centre[j] : 0;
      const double change = greater(counts * std::abs(x - wanted[j]), std::abs(lag));
      residual[j] = greater(residual[j], change / size_of(x, task.span[k][j]));
      const double rate = moved ? kCentreRate / greater(1, lags[j]) : 0;
      centre[j] = x - (1 - rate) * lag;
      wanted[j] = x;
    });
  }
  copy_in(work.curves.market.point, 2 * m_, tile, point_);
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

std::size_t CurveBlock::tile_size() const {
  return std::max(context_.costs.least_tile, people_ ? kLearnerTile : batch_);
}

Block::Condition CurveBlock::condition() const {
  Condition worst;
  for (std::size_t lane = 0; lane < count_; ++lane) {
    if (is_absent(lane)) continue;
    worst.merge({residual_of(numbers_[kResidual][lane], tree_->height(lane)),
                 numbers_[kStuck][lane] != 0, numbers_[kConcave][lane] != 0});
  }
  return worst;
}

void CurveBlock::keep(Archive& archive, int format) {
  archive("step", step_).fixed("x", std::span(x_));
  archive.expect(step_ >= 0 && step_ < INT32_MAX / 2);
  for (LaneArray* array :
       {&wanted_, &centre_, &point_, &vector_, &ranges_, &floors_, &sparest_, &largest_, &numbers_})
    archive.fixed("", array->values());
  archive("terms", terms_)("sizes", sizes_)("links", *links_)("tree", *tree_);
  if (people_) people_->keep(archive, format);
}

}  // namespace covey::tracking
