#include "solve/central/central_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "solve/relaxation/single_block.h"

namespace covey::fleet {
namespace {

// Parts of the gap allowed, for a quadratic cost: HiGHS's own, the error of tangents left out, and
// that of the interior point method.
constexpr double kSearchShare = 0.5;
constexpr double kTangentShare = 0.01;
constexpr double kInteriorShare = 1e-4;

}  // namespace

PooledModel::PooledModel(ColumnPool& pool) : pool_(pool) {
  const std::vector<Program> agents = pool.channel().disclose(pool.everyone(), {});
  Remainder sides = pool.whole();
  std::vector<std::vector<Term>> limits(pool.limits());
  program_.constant = sides.cost;
  for (const Program& agent : agents) {
    const int first = program_.variables();
    sizes_.push_back(agent.variables());
    program_.constant += agent.constant;
    program_.tolerance = std::min(program_.tolerance, agent.tolerance);
    for (int k = 0; k < agent.variables(); ++k)
      program_.add_variable(agent.cost[k], agent.lower[k], agent.upper[k], agent.integer[k] != 0);
    if (agent.is_curved()) {
      program_.squares.resize(first + agent.variables());
      std::ranges::copy(agent.squares, program_.squares.begin() + first);
      for (const auto [k, binary] : agent.gates)
        program_.gates.push_back({first + k, first + binary});
    }
    for (int share = 0; share < agent.uses.size(); ++share) {
      const int j = agent.limits[share];
      if (j < 0) continue;
      sides.min[j] -= agent.use_constants[share];
      sides.max[j] -= agent.use_constants[share];
      for (const auto [k, a] : agent.uses[share])
        limits[j].push_back({first + k, a / pool.use_unit(j)});
    }
  }
  for (int j = 0; j < pool.limits(); ++j) {
    // A cut has no terms here. A limit has none if presolve has fixed all that use it.
    const bool cut = limits[j].empty() && sides.min[j] == -kInfinity &&
                     std::ranges::any_of(pool.everyone(), [&](int agent) {
                       const auto& uses = pool.profile(agent).uses;
                       const auto use = std::ranges::lower_bound(uses, j, {}, &Profile::Use::limit);
                       return use != uses.end() && use->limit == j && use->size > 0;
                     });
    program_.add_row(limits[j], sides.min[j] / pool.use_unit(j),
                     cut ? kInfinity : sides.max[j] / pool.use_unit(j));
  }
  std::vector<Term> terms;
  for (int first = 0; const Program& agent : agents) {
    for (int row = 0; row < agent.rows.size(); ++row) {
      terms.clear();
      for (const auto [k, a] : agent.rows[row]) terms.push_back({first + k, a});
      program_.add_row(terms, agent.row_lower[row], agent.row_upper[row]);
    }
    first += agent.variables();
  }
  pool.spend(40.0 * static_cast<double>(program_.rows.terms.size()));
}

std::vector<double> PooledModel::join(const std::vector<Mixture>& plan) const {
  std::vector<double> x;
  for (const int agent : pool_.everyone()) {
    const std::vector<double> own = pool_.channel().point(agent, plan[agent]);
    x.insert(x.end(), own.begin(), own.end());
  }
  round_integers(program_, x);
  return x;
}

std::vector<Mixture> PooledModel::learn(std::span<const double> x, bool* grew) const {
  Plan points;
  for (const int size : sizes_) {
    points.emplace_back(x.begin(), x.begin() + size);
    x = x.subspan(size);
  }
  return pool_.learn(std::move(points), grew);
}

bool PooledModel::offer(std::span<const double> x, bool* grew) const {
  const std::vector<Mixture> plan = learn(x, grew);
  return !plan.empty() && pool_.offer(plan);
}

// Fitted to its times, which grow faster than the model.
double expected_root_work(const ColumnPool& pool) {
  constexpr double kLeast = 0.03 * kSecond;
  constexpr double kPerEntry = 15e3;
  constexpr double kSmall = 25e3;  // Entries, up to which that holds.
  double entries = 0;
  for (const int agent : pool.everyone())
    entries += pool.profile(agent).entries + static_cast<double>(pool.profile(agent).uses.size());
  return kLeast + kPerEntry * entries * std::max(1.0, std::sqrt(entries / kSmall));
}

CentralSearch::CentralSearch(ColumnPool& pool, std::function<double()> seconds, int nodes)
    : pool_(pool),
      seconds_(std::move(seconds)),
      nodes_(nodes),
      stop_([&pool] { return pool.channel().stopped(); }) {}

// The first tangents stand at the relaxation's optimum, which gives HiGHS that bound at its root.
Program CentralSearch::linearize() {
  const Program& program = model_->program();
  if (!tangents_) {
    tangents_ = std::make_unique<Tangents>(program);
    tangents_->begin(program.cost);
    const bool continuous = std::ranges::count(program.integer, 1) == 0;
    const Interior relaxed = continuous ? minimize_relaxation(program, 0, stop_)
                                        : minimize_with_held(program, {}, 0, stop_);
    for (int j = 0; continuous && relaxed.solved && j < pool_.limits(); ++j)
      prices_.push_back(relaxed.prices[j] / pool_.use_unit(j));
    earlier_work_ += relaxed.work;
    if (!relaxed.point.empty()) {
      tangents_->touch(relaxed.point, 0);
      model_->offer(relaxed.point);
      pool_.raise_bound(bound_ = relaxed.bound);
    }
  }
  if (pool_.has_plan()) tangents_->touch(model_->join(pool_.plan()), 0);
  searched_ = std::make_unique<Tangents>(*tangents_);
  refined_ = false;
  Program linear = tangents_->frame(program);
  linear.constant += tangents_->pose(linear.cost, linear.lower, linear.upper);
  return linear;
}

std::vector<double> CentralSearch::in_search(const std::vector<Mixture>& plan) const {
  return searched_ ? searched_->with_pieces(model_->join(plan)) : model_->join(plan);
}

void CentralSearch::start() {
  earlier_work_ += std::exchange(work_, 0);
  model_ = std::make_unique<PooledModel>(pool_);
  const bool curved = model_->program().is_curved();
  const Program linear = curved ? linearize() : Program{};
  // A little finer than asked, as HiGHS measures its gap on its own, looser plan.
  const double share = curved ? kSearchShare : 0.99;
  HighsGoal goal{.gap = share * pool_.accuracy().gap,
                 .absolute_gap = share * pool_.accuracy().absolute_gap,
                 .nodes = nodes_,
                 .seconds = seconds_(),
                 .heuristics = heuristics_};
  told_ = pool_.best_cost();
  if (pool_.has_plan()) goal.start = in_search(pool_.plan());
  search_ = std::make_unique<HighsSearch>(curved ? linear : model_->program(), goal);
}

// Returns whether a model has grown. HiGHS's tolerances are looser than the recheck's, so a point
// that fails is solved again with its integers held.
bool CentralSearch::take(std::vector<double> point) {
  const Program& program = model_->program();
  double cost = program.constant;
  for (int k = 0; k < program.variables(); ++k) cost += program.cost[k] * point[k];
  told_ = std::min(told_, cost);
  if (cost >= pool_.best_cost() - 1e-9 * std::abs(cost)) return false;
  bool grew = false;
  if (model_->offer(point, &grew) || grew) return grew;
  point = polish(program, point, stop_);
  if (!point.empty()) model_->offer(point, &grew);
  return grew;
}

// Returns whether the search should start anew: if a model has grown, or if the tangents make this
// point so cheap that they can never close the gap.
bool CentralSearch::take_curved(std::vector<double> point) {
  const Program& program = model_->program();
  point.resize(program.variables());
  const double below = std::inner_product(point.begin(), point.end(), program.cost.begin(),
                                          program.constant + searched_->value(point));
  told_ = std::min(told_, below);
  const double allowance = pool_.allowance(below);
  const Interior held = minimize_with_held(program, point, kInteriorShare * allowance, stop_);
  earlier_work_ += held.work;
  bool grew = false;
  if (!held.point.empty()) {
    if (tangents_->touch(held.point, 0)) refined_ = true;
    model_->offer(held.point, &grew);
  }
  if (tangents_->touch(point, kTangentShare * allowance)) refined_ = true;
  if (!grew) model_->offer(point, &grew);
  return grew || (refined_ && pool_.has_plan() && !pool_.closes(pool_.best_cost(), below));
}

// The samples that would bound the model may not be in it yet. A far point breaks them.
bool CentralSearch::grow_unbounded() {
  constexpr double kFar = 1e6;
  Program boxed = model_->program();
  for (double& lower : boxed.lower) lower = std::max(lower, -kFar);
  for (double& upper : boxed.upper) upper = std::min(upper, kFar);
  std::ranges::fill(boxed.integer, 0);
  const HighsProgress far = solve_with_highs(boxed, {}, stop_);
  bool grew = false;
  if (!far.point.empty()) model_->learn(far.point, &grew);
  return grew;
}

void CentralSearch::advance(double work) {
  const double until = this->work() + work;
  while (!finished_ && this->work() < until && !pool_.solved() && !stop_()) {
    if (!search_) start();
    if (pool_.solved()) return;
    if (model_->program().variables() == 0) {
      finished_ = true;
      model_->offer({});
      pool_.raise_bound(kInfinity);  // Or to the cost of that, the only plan.
      return;
    }
    HighsSearch::Turn turn{.work = until - earlier_work_, .heuristics = heuristics_};
    if (pool_.has_plan()) {
      const double best = pool_.best_cost();
      turn.bound = best - std::max(pool_.allowance(best), pool_.cost_step() * (1 - 1e-5)) +
                   1e-9 * std::abs(best);
      if (best < told_ - 1e-9 * std::abs(best)) turn.point = in_search(pool_.plan());
      told_ = std::min(told_, best);
    }
    const double wanted = turn.bound;
    HighsProgress progress = search_->advance(std::move(turn), stop_);
    work_ = progress.work;
    bool grew = !progress.point.empty() && (tangents_ ? take_curved(std::move(progress.point))
                                                      : take(std::move(progress.point)));
    if (progress.unbounded) grew = (tangents_ && tangents_->widen()) || grow_unbounded();
    // A search that ran out of nodes would only do so again.
    if (progress.finished && refined_ && nodes_ == HighsGoal{}.nodes) grew = true;
    // A bound past a rechecked plan shows that HiGHS has erred.
    if (progress.bound >
        pool_.best_cost() + 1e-5 * (std::abs(pool_.best_cost()) + pool_.cost_unit())) {
      finished_ = true;
      return;
    }
    prices_.clear();
    for (int j = 0; j < pool_.limits() && !progress.prices.empty(); ++j)
      prices_.push_back(progress.prices[j] / pool_.use_unit(j) + 0.0);
    bound_ = std::max(bound_, progress.bound);
    pool_.raise_bound(bound_);
    if (progress.bound >= wanted && !pool_.solved() && !progress.finished) work_ += 1e5;
    if (grew) search_.reset();
    finished_ = progress.finished && !grew;
  }
}

}  // namespace covey::fleet
