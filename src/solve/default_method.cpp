#include "solve/default_method.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "solve/central/central_assist.h"
#include "solve/coordinator.h"
#include "solve/districts.h"
#include "solve/master/first_prices.h"
#include "solve/relaxation/relaxation.h"

namespace covey::fleet {
namespace {

// Without a time limit, a run stalls when the gap has not shrunk to this part for as long as the
// run took until then, and for so much more work: with a plan, with none, and with HiGHS at hand.
constexpr double kProgress = 0.8;
constexpr double kPatience = 4 * kSecond;
constexpr double kPatienceWithoutPlan = 120 * kSecond;
constexpr double kPatienceWithHighs = 60 * kSecond;

constexpr double kFirstTurn = 0.002 * kSecond;  // Of each independent part.
constexpr int kFewIntegers = 30;
constexpr double kLeastHighsTurn = 0.2 * kSecond;
// How far off given prices may be, as a part of their size, and rough ones.
constexpr double kReach = 0.005;
constexpr double kRoughReach = 0.02;
// The interior point method gets its turn after all, once column generation has taken so many times
// as long as that would, and at least this long.
constexpr double kRootWait = 1.5;
constexpr double kLeastRootWait = 0.3 * kSecond;

class Patience {
 public:
  explicit Patience(const DefaultMethodOptions& options) : options_(options) {}

  bool is_over(const ColumnPool& pool, double work) {
    const double gap = pool.best_cost() - pool.bound();
    if (gap < kProgress * gap_ || (pool.has_plan() && !std::exchange(planned_, true))) {
      gap_ = gap;
      progress_ = work;
    }
    const double patience = options_.may_pool ? kPatienceWithHighs : kPatience;
    return !options_.has_time_limit &&
           work > 2 * progress_ + (planned_ ? patience : kPatienceWithoutPlan);
  }

 private:
  const DefaultMethodOptions& options_;
  double gap_ = kInfinity;
  double progress_ = 0;
  bool planned_ = false;
};

// An agent in no limit is a part of its own. A small one goes with the first, where it costs
// nothing.
std::vector<Subfleet::Part> find_independent_parts(const ColumnPool& pool) {
  std::vector<Subfleet::Part> parts =
      connect(pool, std::vector<bool>(pool.limits(), true), Subfleet::Role::kComponent);
  for (const int agent : pool.everyone()) {
    if (!pool.profile(agent).uses.empty()) continue;
    const bool alone = pool.profile(agent).integers > kFewIntegers && pool.twins(agent) == 1;
    if (alone) parts.push_back({Subfleet::Role::kComponent});
    (alone ? parts.back() : parts[0]).agents.push_back(agent);
  }
  std::ranges::sort(parts[0].agents);
  if (parts[0].agents.empty() && parts.size() > 1) {  // It has only limits that nobody uses.
    parts[0].agents = std::move(parts.back().agents);
    parts.pop_back();
  }
  return parts;
}

Coordinator::Setting make_setting(std::vector<double> prices, const DefaultMethodOptions& options) {
  return {.start = {std::move(prices)},
          .reach = kReach,
          .seconds = options.may_pool ? options.seconds_left : nullptr};
}

Verdict solve_whole(ColumnPool& pool, Coordinator::Setting setting,
                    const DefaultMethodOptions& options) {
  const std::vector<double> prices = setting.start.prices;
  setting.work_before = pool.work();
  Coordinator coordinator(pool, std::move(setting));
  std::optional<CentralAssist> assist;
  if (options.may_pool)
    assist.emplace(pool, options.seconds_left, [&] {
      return CentralAssist::Standing{coordinator.is_opening(), coordinator.is_in_doubt()};
    });
  Patience patience(options);
  const auto work = [&] { return pool.work() + (assist ? assist->search().work() : 0); };
  // One agent has nothing to coordinate.
  const bool alone = assist && pool.agents() == 1 && pool.limits() == 0;
  while (!pool.done() && !coordinator.unbounded() && !patience.is_over(pool, work())) {
    if (!coordinator.exhausted() && (!alone || assist->search().finished())) {
      coordinator.run(pool.work() + kPatience / 8);
    } else if (assist && !assist->search().finished()) {
      pool.channel().report_phase("HiGHS");
      assist->search().allow_heuristics(true);
      assist->search().advance(kPatience);
    } else {
      break;
    }
  }
  return {coordinator.unbounded(), coordinator.prices().empty() ? prices : coordinator.prices()};
}

std::vector<double> try_columns(ColumnPool& pool, double work) {
  Coordinator coordinator(pool, {});
  pool.set_deadline(pool.work() + work);
  while (!coordinator.has_root() && !coordinator.exhausted() && !pool.done())
    coordinator.run(pool.work() + kFirstTurn);
  pool.set_deadline(kInfinity);
  return coordinator.has_root() || pool.done() ? coordinator.prices() : std::vector<double>{};
}

std::vector<double> try_districts(ColumnPool& pool, std::vector<double> prices,
                                  const DefaultMethodOptions& options) {
  const std::vector<int> trunk = find_trunk(pool);
  if (trunk.empty()) return prices;
  if (prices.empty()) prices = ascend_by_subgradients(pool).prices;
  std::optional<CentralAssist> assist;
  if (options.may_pool)
    assist.emplace(pool, options.seconds_left,
                   [] { return CentralAssist::Standing{.opening = true}; });
  Patience patience(options);
  return solve_in_districts(pool, trunk, std::move(prices),
                            [&] { return patience.is_over(pool, pool.work()); });
}

// The parts take turns that grow, the one with the widest gap first.
class Parts {
 public:
  Parts(ColumnPool& pool, std::vector<Subfleet::Part> parts, const std::vector<double>& prices,
        const DefaultMethodOptions& options)
      : pool_(pool), options_(options), verdict_{false, prices} {
    verdict_.prices.resize(pool.limits());
    for (Subfleet::Part& part : parts) {
      Member& member = members_.emplace_back();
      member.fleet = std::make_unique<Subfleet>(pool, std::move(part), Relaxation{verdict_.prices});
      member.coordinator = std::make_unique<Coordinator>(
          member.fleet->pool(),
          make_setting(prices.empty() ? prices : member.fleet->start().prices, options));
    }
  }

  Verdict run() {
    Patience patience(options_);
    for (double turn = kFirstTurn; !pool_.done() && !verdict_.unbounded; turn *= 2) {
      std::vector<Member*> open = find_open();
      if (open.empty()) break;
      for (Member* member : open) {
        take_turn(*member, turn);
        if (pool_.done() || verdict_.unbounded) break;
      }
      if (patience.is_over(pool_, pool_.work())) break;
    }
    for (const Member& member : members_) {
      const std::vector<double>& prices = member.coordinator->prices();
      for (std::size_t j = 0; j < prices.size(); ++j)
        verdict_.prices[member.fleet->part().limits[j]] = prices[j];
    }
    return verdict_;
  }

 private:
  struct Member {
    std::unique_ptr<Subfleet> fleet;
    std::unique_ptr<Coordinator> coordinator;
    bool central_finished = false;
    double bound = -kInfinity;

    double gap() const { return fleet->pool().best_cost() - fleet->pool().bound(); }
  };

  // Each part may have its share of the whole gap. That is known only once all have a plan.
  std::vector<Member*> find_open() {
    std::vector<Member*> open;
    double size = 0;
    for (const Member& member : members_) size += std::abs(member.fleet->pool().best_cost());
    for (Member& member : members_) {
      ColumnPool& own = member.fleet->pool();
      if (pool_.has_plan() && size > 0) {
        own.set_accuracy(
            {own.accuracy().tolerance, 0,
             0.99 * pool_.allowance(pool_.best_cost()) * std::abs(own.best_cost()) / size});
      }
      const bool hopeless =
          member.coordinator->exhausted() && (!options_.may_pool || member.central_finished);
      if (!own.solved() && !hopeless && (pool_.has_plan() || !own.has_plan()))
        open.push_back(&member);
    }
    std::ranges::stable_sort(open, std::greater{}, &Member::gap);
    return open;
  }

  void take_turn(Member& member, double turn) {
    ColumnPool& own = member.fleet->pool();
    // One agent has nothing to coordinate, once it has a plan.
    const bool alone =
        options_.may_pool && own.limits() == 0 && own.has_plan() && !member.central_finished;
    // The fleet has no plan until every part has one, so no part improves its own before that.
    own.stop_at_any_plan(!pool_.has_plan());
    if (!alone) member.coordinator->run(pool_.work() + turn);
    verdict_.unbounded = member.coordinator->unbounded();
    // A paused search for each part would need too many threads, so HiGHS starts anew each turn.
    if (options_.may_pool && !member.central_finished && !own.done() &&
        (alone || turn >= kLeastHighsTurn || member.coordinator->exhausted())) {
      pool_.channel().report_phase("HiGHS");
      CentralSearch search(own, options_.seconds_left);
      search.advance(4 * std::max(turn, kLeastHighsTurn));
      pool_.spend(search.work());
      member.central_finished = search.finished();
    }
    if (own.bound() == kInfinity) pool_.raise_bound(kInfinity);
    if (!std::isfinite(own.bound())) return;
    if (member.bound == -kInfinity) ++bounded_;
    if (member.bound > -kInfinity) bound_.add(-member.bound);
    bound_.add(member.bound = own.bound());
    if (bounded_ == members_.size()) pool_.raise_bound(bound_.value());
  }

  ColumnPool& pool_;
  const DefaultMethodOptions& options_;
  std::vector<Member> members_;
  Verdict verdict_;
  Sum bound_;
  std::size_t bounded_ = 0;
};

}  // namespace

Verdict solve_by_default(ColumnPool& pool, NewtonChannel& blocks,
                         const DefaultMethodOptions& options) {
  std::vector<Subfleet::Part> parts = find_independent_parts(pool);
  std::vector<double> prices = options.prices;
  // From rough prices, column generation among smooth agents is about as slow as from none.
  const bool has_prices = !prices.empty() && !(options.rough && pool.is_smooth());
  RelaxedPrices relaxed;
  if (!pool.done()) {
    relaxed =
        relax_and_round(pool, blocks,
                        {.may_pool = options.may_pool,
                         .has_prices = has_prices,
                         .parts = static_cast<int>(parts.size()),
                         .try_columns = [&](double work) { return try_columns(pool, work); }});
  }
  if (!relaxed.prices.empty()) prices = std::move(relaxed.prices);
  if (!pool.done()) prices = try_districts(pool, std::move(prices), options);
  if (pool.done()) return {false, prices};
  if (parts.size() > 1) return Parts(pool, std::move(parts), prices, options).run();
  Coordinator::Setting setting = make_setting(prices, options);
  if (options.rough || relaxed.rough) setting.reach = kRoughReach;
  setting.patience = pool.work() + std::max(kLeastRootWait, kRootWait * relaxed.put_off);
  setting.relax = [&] {
    return relax_and_round(pool, blocks, {.may_pool = options.may_pool, .late = true}).prices;
  };
  return solve_whole(pool, std::move(setting), options);
}

}  // namespace covey::fleet
