#include "solve/coordinator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solve/heuristics/best_response.h"
#include "solve/heuristics/dive.h"
#include "solve/heuristics/peaks.h"
#include "solve/heuristics/repair.h"
#include "solve/heuristics/rounding.h"
#include "solve/heuristics/sequence.h"
#include "solve/master/first_prices.h"
#include "solve/master/limit_cuts.h"

namespace covey::fleet {
namespace {

using End = ColumnGeneration::End;

// One group converges slowly, and one for each agent of a large fleet makes the master the
// bottleneck. So a fleet with more kinds of agent than this, or than this for each limit, is
// grouped.
constexpr int kFewAgents = 64;
constexpr int kAgentsPerLimit = 12;
constexpr int kGroups = 32;
constexpr int kManyLimits = 500;  // Then even a first master takes long.

constexpr double kFirstReach = 0.1;  // Of the box around zero, in price units.
constexpr double kCutsReach = 0.2;   // Cuts move the prices far.
constexpr int kRootRounds = 5000;
// As parts of the gap allowed. The coarse root is often enough for a large fleet.
constexpr double kCoarse = 0.4;
constexpr double kFine = 0.05;
constexpr int kCutRounds = 25;
// A looser gap than this would hide the small gains of early rounds, on which later ones build.
constexpr double kCoarsestCutGap = 1e-3;
constexpr double kCutGain = 0.03;  // The part of the open gap that a round of cuts should close.

// The root is solved in turns, between which a plan is sought if there is none.
constexpr double kRootTurn = 0.5 * kSecond;
constexpr double kRootTurnPerEntry = 3000;
constexpr double kLeastTurn = 0.002 * kSecond;
constexpr double kLongestDive = 12;       // In turns.
constexpr double kLeastDiveTurn = 0.125;  // Of those turns, as a part of all the root's work.
constexpr double kFirstResponses = 8;     // In turns.
// The agents that a large fleet's first dive moves, for every two limits. Lumps need more choice.
constexpr int kSmoothCore = 3;
constexpr int kLumpyCore = 6;
constexpr int kLumpyPerFollower = 8;
constexpr double kOverrun = 4;  // Of a neighbourhood's first dive, in its own turns.
constexpr double kDiveShare = 0.25;
constexpr int kMostRedives = 4;
constexpr double kNearMiss = 3;           // In gaps allowed...
constexpr double kWideAllowance = 0.004;  // ...where that is more than this part of the cost.
constexpr double kMostShare = 0.9;        // Of a turn, for the search or the neighbourhoods.
constexpr double kIdleShare = 0.7;        // For the search, while neither gains.
constexpr int kTiny = 16;  // The search starts with that in a fleet of at most so many agents.
constexpr double kTurnGrowth = 1.3;

int count_kinds(const ColumnPool& pool) {
  return static_cast<int>(
      std::ranges::count_if(pool.everyone(), [&](int agent) { return pool.kind(agent) == agent; }));
}

bool is_large(const ColumnPool& pool, int agents) {
  return agents > std::max(kFewAgents, kAgentsPerLimit * pool.limits());
}

bool has_long_searches(const ColumnPool& pool) {
  constexpr double kLongSearch = 0.002 * kSecond;
  double work = 0;
  for (const int agent : pool.everyone()) work += pool.answer_work(agent);
  return work > kLongSearch * pool.agents();
}

// As where chargers are on or off, and a site with a battery takes up what they leave.
bool has_few_followers(const ColumnPool& pool) {
  int lumpy = 0;
  int followers = 0;
  for (const int agent : pool.everyone()) {
    const Profile& profile = pool.profile(agent);
    lumpy += profile.is_smooth() ? 0 : 1;
    // A cost of each limit's use has an agent for each limit, and those count as one.
    if (profile.is_smooth() && (profile.entries > 0 || profile.curved))
      followers = std::max(1, followers + (profile.uses.size() > 1 ? 1 : 0));
  }
  return followers > 0 && lumpy >= kLumpyPerFollower * followers;
}

bool has_offers(const ColumnPool& pool) {
  return std::ranges::any_of(pool.everyone(), [&](int agent) {
    return pool.profile(agent).entries == 0 && pool.profile(agent).variables > 0;
  });
}

}  // namespace

void Coordinator::start_root() {
  pool_.channel().report_phase("column generation");
  const int groups = is_large(pool_, count_kinds(pool_)) ? kGroups : 0;
  ColumnGeneration::Start start;
  if (!setting_.start.prices.empty()) {
    start = ColumnGeneration::around(pool_, setting_.start.prices, setting_.reach);
  } else if (pool_.limits() > kManyLimits) {
    start = ascend_by_subgradients(pool_);
  } else if (groups > 0) {
    start = sample_prices(pool_, groups);
  } else {
    start = ColumnGeneration::in_units(pool_, std::vector<double>(pool_.limits()), kFirstReach);
  }
  root_.prices = start.prices;
  generation_ = std::make_unique<ColumnGeneration>(
      pool_, ColumnGeneration::Layout{pool_.everyone(), pool_.whole(), groups}, std::move(start));
  if (groups == 0)
    generation_->seed(setting_.start.plan.empty() ? pool_.plan() : setting_.start.plan);
  if (groups == 0 && !setting_.start.plan.empty() && pool_.has_plan())
    generation_->seed(pool_.plan());
  turn_ = kRootTurn;
  for (const int agent : pool_.everyone())
    turn_ += kRootTurnPerEntry * pool_.profile(agent).entries;
  if (pool_.limits() > kManyLimits) respond(kFirstResponses * turn_);
  if (pool_.agents() <= kTiny) search_share_ = kMostShare;
}

// Each run is slower than the last, and so tends to find a better plan.
bool Coordinator::respond(double work) {
  if (pool_.is_smooth() || has_offers(pool_) || setting_.is_neighbourhood) return false;
  pool_.channel().report_phase("rounding");
  const double pace = 2.0 / (2 + responses_++);
  return respond_in_turn(pool_, root_, {.pace = pace, .until = pool_.work() + work}, random_);
}

bool Coordinator::sequence(double work) {
  if (setting_.is_neighbourhood) return false;
  pool_.channel().report_phase("sequence");
  const SequenceStyle style{.shuffled = sequences_++ > 0, .until = pool_.work() + work};
  return plan_in_sequence(pool_, root_, style, random_) && pool_.has_plan();
}

// False if the master has no mixtures to give.
bool Coordinator::read_root() {
  root_.prices = generation_->prices();
  doubt_ = generation_->doubt() > pool_.allowance(pool_.bound()) ? generation_->doubt() : 0;
  if (!generation_->master().solved()) return false;
  std::vector<Mixture> plan(pool_.agents());
  generation_->mixtures(plan);
  // Beside a huge limit, the master's tolerance can lose an agent altogether.
  if (std::ranges::any_of(plan, &Mixture::empty)) return false;
  root_.plan = std::move(plan);
  return true;
}

void Coordinator::round_root() {
  pool_.channel().report_phase("rounding");
  if (generation_->master().groups() < std::ssize(generation_->master().slots()))
    move_to_vertex(pool_, root_.prices, root_.plan);
  if (std::ranges::all_of(pool_.everyone(),
                          [&](int agent) { return pool_.is_pure(agent, root_.plan[agent]); }) &&
      generation_->master().feasible())
    pool_.offer(root_.plan);
  if (!pool_.done() && has_peak(pool_, root_))
    lower_peak(pool_, root_, /*from_plan=*/false, random_);
  if (!pool_.done() && pool_.is_wide_open() && has_few_followers(pool_)) sequence(0);
  const int movers = std::min(pool_.agents(), 200 + 10 * pool_.limits());
  if (pool_.done() || !can_repair(pool_, movers)) return;
  round_and_repair(pool_, root_.prices, most_flexible(pool_, root_.plan, root_.prices, movers),
                   root_.plan);
}

// Where agents' searches are long, a dive is too. Holding their integers costs no search at all.
void Coordinator::settle_root() {
  if (!pool_.is_smooth() || doubt_ == 0) return;
  pool_.channel().report_phase("rounding");
  Relaxation rounded = root_;
  round_mixtures(pool_, rounded.plan);
  settle(pool_, rounded.prices, pool_.everyone(), rounded.plan);
}

void Coordinator::advance_root(double until) {
  const double started = pool_.work();
  for (const double accuracy : {kCoarse, kFine}) {
    if (accuracy > accuracy_ || (accuracy == kFine && setting_.is_neighbourhood)) continue;
    accuracy_ = accuracy;
    pool_.channel().report_phase("column generation");
    const End end = generation_->run({.accuracy = accuracy,
                                      .rounds = kRootRounds,
                                      .cut_off = true,
                                      .global = true,
                                      .work = until});
    if (end == End::kInfeasible) pool_.raise_bound(kInfinity);
    if (end == End::kStalled) refute(pool_, generation_->prices());
    exhausted_ = unbounded_ = end == End::kUnbounded;
    if (unbounded_ || pool_.bound() == kInfinity) return;
    const bool mixed = read_root();
    if (mixed && !pool_.done()) settle_root();
    if (pool_.done() || end == End::kPaused) return;
    exhausted_ = !mixed;
    if (!mixed) return;
    if (accuracy == kFine || setting_.is_neighbourhood || end == End::kStalled ||
        is_large(pool_, pool_.agents()))
      round_root();
    if (pool_.done()) return;
    if (end == End::kStalled) break;
  }
  root_solved_ = true;
  generation_.reset();
  neighbourhoods_.reset();
  add_cuts();
  turn_ = std::max(kLeastTurn, (pool_.work() - started + setting_.work_before) / 2);
}

// The relaxation's prices are the better start if they prove more than the master's have so far.
bool Coordinator::restart_root() {
  setting_.patience = kInfinity;
  const double before = pool_.bound();
  std::vector<double> prices = pool_.done() ? std::vector<double>{} : setting_.relax();
  if (prices.empty() || pool_.bound() <= before) return false;
  setting_.start.prices = std::move(prices);
  accuracy_ = kInfinity;
  start_root();
  return true;
}

// Each round makes the tighter problem anew, with the new cuts and those that have a price.
void Coordinator::add_cuts() {
  if (is_large(pool_, count_kinds(pool_))) return;
  Relaxation relaxed = root_;
  for (int round = 0, idle = 0; round < kCutRounds && !pool_.done(); ++round) {
    std::vector<LimitCut> fresh = separate_cuts(pool_, relaxed.plan, pool_.limits());
    if (fresh.empty()) return;
    pool_.channel().report_phase("cuts");
    Subfleet::Part part{Subfleet::Role::kWhole, pool_.everyone(), std::vector<int>(pool_.limits()),
                        pool_.whole()};
    std::iota(part.limits.begin(), part.limits.end(), 0);
    std::vector<double> prices = relaxed.prices;
    for (std::size_t k = 0; tightened_ && k < tightened_->part().cuts.size(); ++k) {
      const double price = tight_root_.prices[pool_.limits() + k];
      if (price == 0 && round % 3 == 0) continue;
      part.cuts.push_back(tightened_->part().cuts[k]);
      prices.push_back(price);
    }
    std::ranges::move(fresh, std::back_inserter(part.cuts));
    auto next = std::make_unique<Subfleet>(pool_, std::move(part), relaxed);
    ColumnPool& pool = next->pool();
    prices.resize(pool.limits());
    ColumnGeneration generation(pool, {pool.everyone(), pool.whole()},
                                ColumnGeneration::around(pool, prices, kCutsReach));
    generation.seed(next->start().plan);
    const double before = pool_.bound();
    const double allowance = std::min(pool_.allowance(before), kCoarsestCutGap * std::abs(before));
    const End end = generation.run(
        {.slack = 2 * kFine * allowance, .rounds = kRootRounds, .cut_off = true, .global = true});
    if (end == End::kInfeasible) pool_.raise_bound(kInfinity);
    std::vector<Mixture> plan(pool.agents());
    if (end == End::kConverged) generation.mixtures(plan);
    if (std::ranges::any_of(plan, &Mixture::empty)) return;
    const double open = std::min(pool_.best_cost() - before, 10 * allowance);
    const bool gained = pool_.bound() - before > kCutGain * open;
    idle = gained ? 0 : idle + 1;
    if (!gained && !tightened_) return;
    tight_root_ = {generation.prices(), std::move(plan)};
    tightened_ = std::move(next);
    relaxed.prices.assign(tight_root_.prices.begin(), tight_root_.prices.begin() + pool_.limits());
    tightened_->export_plan(tight_root_.plan, relaxed.plan);
    if (idle > (pool_.agents() <= kTiny ? 2 : 0)) return;
  }
}

// A dive among smooth agents is partly luck, and their neighbourhoods are slow. So one that ends
// just short of a wide gap is best tried again at once.
bool Coordinator::is_near_miss() const {
  const double allowed = pool_.allowance(pool_.best_cost());
  return dived_ && attempts_ < kMostRedives && pool_.is_smooth() && !setting_.is_neighbourhood &&
         pool_.has_plan() && allowed > kWideAllowance * std::abs(pool_.best_cost()) &&
         pool_.best_cost() - pool_.bound() < kNearMiss * allowed;
}

// The methods take turns, each time with other random choices.
void Coordinator::seek_plan(double work) {
  ColumnPool& pool = tight_pool();
  const Relaxation& root = tight_root();
  const bool again = is_near_miss();
  const int attempt = attempts_++;
  const bool lumpy = !pool.is_smooth();
  if (!pool_.has_plan() && (attempt > 0 || !root_solved_) &&
      (respond(work / 2) || pool.done() || sequence(work / 4)))
    return;
  if (pool_.has_plan() && root_solved_ && attempt % 3 < 2 && has_peak(pool_, root_)) {
    pool_.channel().report_phase("rounding");
    lower_peak(pool_, root_, /*from_plan=*/attempt % 3 == 0, random_);
    return;
  }
  // Where each limit concerns only a few of many agents, neighbourhoods do the same far sooner.
  if (pool_.has_plan() && pool_.limits() > kManyLimits && pool_.agents() > pool_.limits() / 2)
    return;
  if (root.plan.empty() || (!root_solved_ && !generation_->master().feasible())) return;
  pool.channel().report_phase("dive");
  using enum DiveStyle::Rule;
  std::array rules{kHeavier, kNearer, kLeaning, kHeavier};
  // Whole patterns suit agents that must cover things between them, and not those that only pack.
  const bool packs = std::ranges::count(pool.whole().min, -kInfinity) == pool.limits();
  if (lumpy) rules = {packs ? kLeaning : kPatterns, kLeaning, kPatterns, kNearer};
  if (!lumpy && again) rules.fill(kHeavier);
  if (!lumpy && has_long_searches(pool_)) rules = {kPatterns, kPatterns, kHeavier, kPatterns};
  const std::size_t turn =
      setting_.is_neighbourhood ? static_cast<std::size_t>(2 * random_.uniform()) : attempt;
  const DiveStyle style{.rule = rules[turn % rules.size()],
                        .backtracks = setting_.is_neighbourhood ? 4 : 20,
                        .noise = attempt > 0 || setting_.is_neighbourhood ? &random_ : nullptr};
  const int core_size = (32 + (pool.is_smooth() ? kSmoothCore : kLumpyCore) * pool.limits() / 2)
                        << std::min(attempt, 16);
  if (!is_large(pool, pool.agents()) && (!pool.is_smooth() || 2 * core_size > pool.agents())) {
    // A dive that drags on is left, for methods that work from the plan at hand, or for another
    // rule.
    const double deadline = pool.deadline();
    const bool needed =
        !pool.has_plan() || (attempt == 0 && pool.is_wide_open() && !setting_.is_neighbourhood);
    const double turns = kLongestDive * (needed ? 2 + attempt : 1);
    pool.set_deadline(
        std::min(deadline, pool.work() + turns * std::max(work, kLeastDiveTurn * root_work_)));
    dive(pool, root, style);
    pool.set_deadline(deadline);
    return;
  }
  // A large fleet's dive moves only the agents that are undecided, and some that are cheap to move.
  Subfleet::Part part{Subfleet::Role::kNeighbourhood,
                      most_flexible(pool, root.plan, root.prices, core_size),
                      std::vector<int>(pool.limits())};
  std::iota(part.limits.begin(), part.limits.end(), 0);
  part.others = root.plan;
  round_mixtures(pool, part.others);
  part.remainder = pool.remainder(part.others, part.agents);
  Subfleet core(pool, std::move(part), root);
  dive(core.pool(), core.start(), style);
}

void Coordinator::search_neighbourhoods(double work) {
  pool_.channel().report_phase("neighbourhoods");
  const auto by_prices = [this](ColumnPool& part, const Relaxation& start) {
    Coordinator coordinator(part, {.start = start, .reach = 0.03, .is_neighbourhood = true});
    coordinator.random_ =
        Random(static_cast<std::uint64_t>(1e9 * random_.uniform()), Purpose::kSample);
    // A dive that is cut short has nothing to show, so it may run over.
    const double until = part.deadline();
    if (part.is_smooth()) part.set_deadline(part.work() + kOverrun * (until - part.work()));
    coordinator.run(until);
  };
  if (!neighbourhoods_)
    neighbourhoods_.emplace(pool_, root_, Neighbourhoods::Solvers{by_prices, setting_.seconds});
  neighbourhoods_->run(pool_.work() + work);
  if (tightened_) tightened_->follow_plan();
}

// Neighbourhoods lower the cost and the search raises the bound. The one that has closed more of
// the gap gets the longer turn next time.
void Coordinator::improve(double work) {
  if (tightened_) tightened_->follow_plan();
  ColumnPool& pool = tight_pool();
  const auto gap = [&] { return pool_.best_cost() - pool_.bound(); };
  const bool branches = root_solved_ && (!is_large(pool, pool.agents() / 4) || !pool.has_plan() ||
                                         idle_turns_ > 2 || setting_.is_neighbourhood);
  double by_neighbourhoods = 0;
  if (pool_.has_plan() && !setting_.is_neighbourhood && pool.agents() > 2) {
    const double before = gap();
    const double share = branches ? 1 - search_share_ : 1;
    const double until = pool.work() + share * work - overrun_;
    search_neighbourhoods(until - pool.work());
    overrun_ = branches ? std::max(0.0, pool.work() - until) : 0;
    by_neighbourhoods = (before - gap()) / share;
    if (by_neighbourhoods == 0 && !branches) ++idle_turns_;
  }
  if (!branches || pool_.done()) return;
  pool.channel().report_phase("branch and price");
  if (!search_) search_.emplace(pool, tight_root(), doubt_);
  const double before = gap();
  search_->run(pool.work() + search_share_ * work);
  const double by_search = (before - gap()) / search_share_;
  if (std::isfinite(by_search) && by_search != by_neighbourhoods)
    search_share_ =
        std::lerp(search_share_, by_search > by_neighbourhoods ? kMostShare : 1 - kMostShare, 0.5);
  // A plan that no longer improves is probably waiting for its proof.
  if (by_search == 0 && by_neighbourhoods == 0 && search_share_ < kIdleShare)
    search_share_ = std::lerp(search_share_, kIdleShare, 0.5);
  exhausted_ = search_->exhausted();
}

void Coordinator::run(double until) {
  if (!generation_ && !root_solved_) start_root();
  while (!exhausted_ && !pool_.done() && pool_.work() < until) {
    if (tightened_) tight_pool().set_accuracy(pool_.accuracy());
    if (const double before = pool_.work(); !root_solved_) {
      advance_root(std::min(before + turn_, setting_.patience));
      root_work_ += pool_.work() - before;
    }
    if (!root_solved_ && !exhausted_ && pool_.work() >= setting_.patience && restart_root())
      continue;
    if (exhausted_ || pool_.done()) return;
    if (tightened_) tight_pool().set_deadline(pool_.deadline());
    // A dive takes many turns after a slow root, and a crude plan should not wait for that.
    if (root_solved_ && !dived_ && turn_ > kRootTurn / 2 && pool_.has_plan() &&
        pool_.is_wide_open() && !setting_.is_neighbourhood)
      search_neighbourhoods(turn_);
    // The first dive is worth it even beside a plan from rounding, and more get a share of the
    // work.
    if (!pool_.has_plan() ||
        (root_solved_ && (!dived_ || is_near_miss() || dive_work_ < kDiveShare * improve_work_))) {
      const double before = pool_.work();
      seek_plan(turn_);
      dive_work_ += pool_.work() - before;
      dived_ = root_solved_;
      if (!dived_) attempts_ = 0;
      if (pool_.work() >= until && pool_.has_plan()) return;
    } else if (!root_solved_ && pool_.limits() > kManyLimits &&
               pool_.agents() < pool_.limits() / 2) {
      respond(turn_);
    }
    if (pool_.done()) return;
    improve(turn_);
    improve_work_ += turn_;
    turn_ *= kTurnGrowth;
  }
}

}  // namespace covey::fleet
