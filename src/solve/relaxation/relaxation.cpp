#include "solve/relaxation/relaxation.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "solve/central/central_search.h"
#include "solve/heuristics/sequence.h"
#include "solve/master/first_prices.h"
#include "solve/relaxation/estimates.h"
#include "solve/relaxation/interior_point.h"
#include "solve/relaxation/interior_rounding.h"
#include "solve/relaxation/single_block.h"

namespace covey::fleet {
namespace {

using Stage = NewtonRequest::Stage;

// As parts of the gap allowed: of the first solve, whose small fractions must be told from zero,
// and of those with integers held.
constexpr double kFirstAccuracy = 0.005;
constexpr double kLaterAccuracy = 0.1;
constexpr double kLooseViolation = 1e-6;
// Thresholds above which a fraction goes up. A first rounding takes them all up, as too much
// capacity is easier to use than too little. The careful one tries both ways.
constexpr double kUp = 0.02;
constexpr double kNearer = 0.3;
constexpr double kDown = 0.5;
// Rises of a stage, as parts of the cost: one that will do, and one that is given up.
constexpr double kSmallRise = 3e-4;
constexpr double kHopeless = 0.02;
constexpr int kCarefulStages = 14;
// It is for fleets that are slow for column generation, or whose solve takes less than this.
constexpr double kCheapSolve = 0.1 * kSecond;
// Where agents' dense responses make a long solve so many times slower, most of the limits may not
// even bind. Column generation then gets a part of that work first.
constexpr double kLongSolve = 1 * kSecond;
constexpr double kDenseSlowdown = 8;
constexpr double kTrialShare = 0.25;
constexpr double kPooledGain =
    3;  // The pooled model is rounded with less care, so it must be this much quicker.
constexpr double kHighsWait = 2;  // In its first steps.
// A plan within a gap g of a curved optimum can be √g away from it. So where an iteration takes
// less than this, the method goes on to this part of the gap.
constexpr double kCheapIteration = 0.002 * kSecond;
constexpr double kFineAccuracy = 1e-7;

InteriorPoint::Problem describe(const ColumnPool& pool, const std::vector<int>& kinds) {
  InteriorPoint::Problem problem{.agents = kinds, .scales = std::vector<double>(pool.limits())};
  double cost_size = 0;
  double costs = 0;
  for (const int agent : kinds) {
    const Profile& profile = pool.profile(agent);
    problem.counts.push_back(pool.twins(agent));
    cost_size += profile.cost_size;
    costs += profile.costs;
    problem.curved = problem.curved || profile.curved;
    std::vector<int>& touched = problem.touched.emplace_back();
    for (const Profile::Use& use : profile.uses) {
      touched.push_back(use.limit);
      problem.scales[use.limit] += pool.twins(agent) * use.size * use.unit;
    }
  }
  for (int j = 0; j < pool.limits(); ++j) {
    problem.limits.push_back({pool.whole().min[j], pool.whole().max[j]});
    problem.scales[j] = problem.scales[j] > 0 ? std::sqrt(problem.scales[j]) : pool.use_unit(j);
  }
  problem.cost_unit = costs > 0 ? cost_size / costs : 1;
  return problem;
}

class Relaxer {
 public:
  Relaxer(ColumnPool& pool, InteriorPoint& method) : pool_(pool), method_(method) {}

  bool solve(double accuracy, double violation, double cutoff = kInfinity) {
    const bool solved = method_.run(
        {[&](double cost) { return accuracy * pool_.allowance(cost) + 1e-9 * std::abs(cost); },
         violation, std::min(cutoff, pool_.best_cost())});
    pool_.spend(method_.take_work());
    return solved;
  }

  // Goes on until the point passes its recheck.
  bool finish(const std::function<bool()>& offer) {
    for (const double violation : {1e-9, 1e-11, 1e-13, 2e-15}) {
      if (!solve(kLaterAccuracy, violation) || method_.cost() >= pool_.best_cost()) return false;
      if (offer()) return true;
    }
    return false;
  }

  // Then a cheap curved problem gets more digits. One whose last steps failed may have a plan.
  void finish_finely(const Estimates& estimates, const std::function<bool()>& offer) {
    const bool planned = finish(offer);
    const bool cheap = estimates.iteration + estimates.responses < kCheapIteration;
    if (!estimates.curved || (planned && !cheap)) return;
    if (planned) solve(kFineAccuracy, 1e-11);
    if (!pool_.channel().stopped() && std::isfinite(method_.cost())) offer();
  }

 private:
  ColumnPool& pool_;
  InteriorPoint& method_;
};

// The pooled model as a single block. An agent with many limits then needs no dense response.
class PooledRelaxation {
 public:
  // `most_work` is for one iteration.
  PooledRelaxation(ColumnPool& pool, const InteriorPoint::Problem& fleet, double most_work)
      : pool_(pool),
        model_(pool),
        block_(model_.program(), [&pool] { return pool.channel().stopped(); }),
        problem_{.agents = {0},
                 .counts = {1},
                 .touched = {{}},
                 .cost_unit = fleet.cost_unit,
                 .curved = fleet.curved},
        method_(block_, problem_, most_work) {}

  InteriorPoint& method() { return method_; }

  // The method has been started. Returns its prices, or none.
  std::vector<double> solve(const Estimates& estimates) {
    Relaxer relaxer(pool_, method_);
    if (!relaxer.solve(estimates.integers ? kLaterAccuracy : kFirstAccuracy, kLooseViolation))
      return {};
    if (!estimates.integers)
      relaxer.finish_finely(estimates, [&] { return model_.offer(block_.block().point()); });
    pool_.raise_bound(method_.bound());
    std::vector<double> prices(pool_.limits());
    for (int j = 0; j < pool_.limits(); ++j)
      prices[j] = -block_.block().multiplier(j) * problem_.cost_unit / pool_.use_unit(j);
    if (estimates.integers && estimates.adjusts) round();
    return prices;
  }

 private:
  void round() {
    pool_.channel().report_phase("rounding");
    const Program& program = model_.program();
    for (const double threshold : {kUp, kNearer}) {
      std::vector<double> x = block_.block().point();
      if (pool_.done() || !round_interior(program, threshold, nullptr, x)) continue;
      const Interior held =
          minimize_with_held(program, x, kLaterAccuracy * pool_.allowance(method_.cost()),
                             [&] { return pool_.channel().stopped(); });
      pool_.spend(held.work);
      if (!held.point.empty()) model_.offer(held.point);
    }
  }

  ColumnPool& pool_;
  PooledModel model_;
  SingleBlock block_;
  InteriorPoint::Problem problem_;
  InteriorPoint method_;
};

// Column generation's prices, if it finds them in a part of the work of a long, dense solve.
std::vector<double> try_columns_first(ColumnPool& pool, const InteriorPoint& method,
                                      const Estimates& estimates,
                                      const RelaxationOptions& options) {
  const double work = kIterations * method.iteration_work();
  if (!options.try_columns || estimates.curved || work <= kLongSolve ||
      method.iteration_work() <= kDenseSlowdown * estimates.iteration)
    return {};
  std::vector<double> prices = options.try_columns(kTrialShare * work);
  pool.channel().report_phase("interior point");
  return prices;
}

// Empty if an iteration on the pooled model would take more than `most_work`.
std::optional<std::vector<double>> relax_pooled(ColumnPool& pool,
                                                const InteriorPoint::Problem& problem,
                                                const Estimates& estimates,
                                                const RelaxationOptions& options,
                                                double most_work) {
  // HiGHS gets no turn meanwhile, so this must not take much longer than its first step would.
  const double most = std::min(estimates.columns,
                               problem.curved ? kInfinity : kHighsWait * expected_root_work(pool));
  PooledRelaxation pooled(pool, problem, std::min(most_work, most / kIterations));
  if (!pooled.method().start()) return std::nullopt;
  std::vector<double> prices = try_columns_first(pool, pooled.method(), estimates, options);
  return prices.empty() ? pooled.solve(estimates) : prices;
}

// Takes half of the agents in doubt out of `free`. If there are none, or `all`, it takes everyone.
std::vector<int> take_most_doubtful(NewtonChannel& channel, std::vector<int>& free, bool all) {
  std::vector<std::pair<double, int>> doubts;
  doubts.reserve(free.size());
  for (const int agent : free) doubts.emplace_back(0, agent);
  if (!all) {
    for (std::size_t k = 0; const NewtonReply& reply : channel.newton({Stage::kMeasure}, free))
      doubts[k++].first = reply.doubt;
    std::ranges::sort(doubts);
  }
  const auto doubtful = std::ranges::count_if(doubts, [](auto& d) { return d.first > 0; });
  const auto taken = doubtful > 2 ? (doubtful + 1) / 2 : 1;
  const auto staying = doubtful == 0 ? 0 : std::ssize(doubts) - taken;
  std::vector<int> held;
  free.clear();
  for (const auto& [doubt, agent] : doubts)
    (std::ssize(free) < staying ? free : held).push_back(agent);
  return held;
}

// Each stage rounds and holds the agents most in doubt. The others stay free to make up for that,
// until the last stage.
bool round_in_stages(ColumnPool& pool, NewtonChannel& channel, InteriorPoint& method,
                     std::vector<int> free, int stages, double relaxed_cost) {
  Relaxer relaxer(pool, method);
  for (int stage = 1; !free.empty(); ++stage) {
    const std::vector<int> held = take_most_doubtful(channel, free, stage == stages);
    const double before = stage == 1 ? relaxed_cost : method.cost();
    const auto attempt = [&](double threshold, double cutoff) {
      for (const NewtonReply& reply :
           channel.newton({.stage = Stage::kRound, .threshold = threshold}, held)) {
        if (reply.work == kInfinity) return kInfinity;
        pool.spend(reply.work);
      }
      const bool solved =
          method.start() && relaxer.solve(free.empty() ? kLaterAccuracy : 4 * kFirstAccuracy,
                                          kLooseViolation, cutoff);
      return solved ? method.cost() : kInfinity;
    };
    if (stages == 1) return attempt(kUp, kInfinity) < kInfinity;
    // Down first, as that is either cheap or soon seen to be hopeless.
    const double down =
        attempt(free.empty() ? kNearer : kDown, before + kHopeless * std::abs(before));
    if (down <= before + kSmallRise * std::abs(before) ||
        pool.closes(down + (down - before) / 2, pool.bound()))
      continue;
    if (attempt(kUp, down) < down) continue;
    if (down == kInfinity || attempt(free.empty() ? kNearer : kDown, kInfinity) == kInfinity)
      return false;
  }
  return true;
}

// The method has been started. Returns its prices, or none.
std::vector<double> solve_and_round(ColumnPool& pool, NewtonChannel& channel, InteriorPoint& method,
                                    const std::vector<int>& kinds, const Estimates& estimates) {
  Relaxer relaxer(pool, method);
  std::vector<Mixture> last;  // That the agents accepted.
  const auto offer = [&] {
    std::vector<Mixture> plan = pool.learn({});
    return !plan.empty() && pool.offer(last = std::move(plan));
  };
  std::vector<double> prices;
  if (relaxer.solve(estimates.curved && !estimates.integers ? kLaterAccuracy : kFirstAccuracy,
                    kLooseViolation)) {
    if (!estimates.integers) relaxer.finish_finely(estimates, offer);
    pool.raise_bound(method.bound());
    prices = method.prices();
    // Those of its points that are whole save column generation many rounds.
    if (estimates.integers && !estimates.continuous && relaxer.solve(kFirstAccuracy, 1e-9))
      pool.learn({});
  } else if (method.bound() > method.cost()) {
    refute(pool, method.prices());
  }
  if (!prices.empty() && estimates.integers && estimates.adjusts && !pool.solved()) {
    pool.channel().report_phase("rounding");
    const double cost = method.cost();
    if (round_in_stages(pool, channel, method, kinds, 1, cost))
      relaxer.finish_finely(estimates, offer);
    const bool slow_dive = !pool.has_plan() && 2 * pool.limits() > pool.agents();
    if (!pool.solved() &&
        (estimates.continuous || slow_dive || kIterations * estimates.iteration < kCheapSolve) &&
        !pool.channel().stopped()) {
      channel.newton({Stage::kReopen}, kinds);
      if (round_in_stages(pool, channel, method, kinds, kCarefulStages, cost))
        relaxer.finish_finely(estimates, offer);
    }
  }
  // Rounding in Newton's steps can leave a limit off by a hair for good. Its last user can mend
  // that.
  if (Random random(0, Purpose::kSample); !pool.has_plan() && !last.empty() && !prices.empty()) {
    const double until = pool.work() + kIterations * method.iteration_work();
    plan_in_sequence(pool, {prices, std::move(last)}, {.until = until, .settles = false}, random);
  }
  if (!pool.solved()) channel.newton({Stage::kRelease}, kinds);
  return prices;
}

}  // namespace

RelaxedPrices relax_and_round(ColumnPool& pool, NewtonChannel& channel,
                              const RelaxationOptions& options) {
  std::vector<int> kinds = pool.everyone();
  std::erase_if(kinds, [&](int agent) { return pool.kind(agent) != agent; });
  Estimates estimates = estimate(pool, kinds, options.parts, pool.limits());
  if (!options.late && estimates.is_worthwhile() && !pool.is_smooth() && !estimates.curved)
    estimates = estimate(pool, kinds, options.parts, count_binding_limits(pool, kinds));
  const double expected = kIterations * (estimates.iteration + estimates.responses);
  if (options.late) estimates.columns = expected;
  if (!options.late && !estimates.is_worthwhile())
    return {.put_off = options.has_prices ? kInfinity : expected};
  if (options.has_prices && !estimates.continuous && !estimates.curved) return {};
  pool.channel().report_phase("interior point");
  const InteriorPoint::Problem problem = describe(pool, kinds);
  if (options.may_pool && pool.is_smooth() && estimates.responses > 2 * estimates.iteration)
    return {
        relax_pooled(pool, problem, estimates, options, kInfinity).value_or(std::vector<double>{})};
  // A first plan must not wait for more than this.
  constexpr double kLongestIteration = 0.2 * kSecond;
  const double longest = (estimates.curved ? 10 : 1) * kLongestIteration;
  if (estimates.responses > std::max(longest, 10 * estimates.iteration)) return {};

  InteriorPoint method(channel, problem, 3 * estimates.columns / kIterations);
  // Rounding such agents' interior point is too crude, and a dive on so few limits is quick.
  if (estimates.committed && pool.is_smooth() && std::ssize(kinds) > 2 * pool.limits() &&
      kIterations * estimates.iteration > kCheapSolve) {
    const bool found = method.start() && method.find_prices();
    pool.spend(method.take_work());
    channel.newton({Stage::kRelease}, kinds);
    if (!found) return {};
    pool.raise_bound(method.bound());
    return {method.prices(), true};
  }
  const auto release = [&](std::vector<double> prices) {
    channel.newton({Stage::kRelease}, kinds);
    return RelaxedPrices{std::move(prices)};
  };
  if (!method.start()) return release({});
  // Where the coordinator's system is the burden, the limits are better eliminated among the rows.
  if (options.may_pool && method.iteration_work() > kDenseSlowdown * estimates.iteration) {
    const double most_work = method.iteration_work() / kPooledGain;
    if (auto prices = relax_pooled(pool, problem, estimates, options, most_work))
      return release(*std::move(prices));
  }
  if (auto prices = try_columns_first(pool, method, estimates, options); !prices.empty())
    return release(std::move(prices));
  return {solve_and_round(pool, channel, method, kinds, estimates)};
}

std::vector<double> price_part(ColumnPool& pool, NewtonChannel& channel,
                               const std::vector<int>& agents, const Remainder& limits,
                               double accuracy) {
  InteriorPoint::Problem problem = describe(pool, agents);
  std::ranges::fill(problem.counts, 1);
  for (int j = 0; j < pool.limits(); ++j) problem.limits[j] = {limits.min[j], limits.max[j]};
  // An agent in many limits sends a dense response, and the method is then too slow for this.
  constexpr double kMostSlowdown = 10;
  const double usual = estimate(pool, agents, 1, pool.limits()).iteration;
  InteriorPoint method(channel, problem, kMostSlowdown * usual);
  const auto allowance = [&](double cost) { return accuracy * pool.allowance(cost); };
  const bool solved = method.start() && method.run({allowance, kLooseViolation});
  pool.spend(method.take_work());
  channel.newton({Stage::kRelease}, agents);
  return solved ? method.prices() : std::vector<double>{};
}

}  // namespace covey::fleet
