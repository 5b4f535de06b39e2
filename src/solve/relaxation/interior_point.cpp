#include "solve/relaxation/interior_point.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

using Stage = NewtonRequest::Stage;

constexpr int kMostIterations = 120;
constexpr int kMostIdle = 12;  // Iterations in which neither the gap nor the violation halves.
// The few agents that are near a bound would hold back all the others. If they alone take shorter
// steps, the prices converge far sooner, though the point then hardly does.
constexpr double kLaggards = 0.1;
constexpr double kSettled =
    0.05;  // What a full step changes the prices by, as a part of their size.
constexpr int kSettledSteps = 2;
constexpr double kSmallGap = 0.01;
constexpr int kFreeSteps = 15;  // See choose_step() and open_gap().
constexpr int kLeastCurvedIterations = 20;
// Once only the rows are left to mend, a modest aim allows a whole step, which mends them all.
constexpr double kMendingFall = 0.8;
// A bound this many times past any cost seen means that the rows cannot all hold.
constexpr double kRunaway = 100;
constexpr double kToBoundary = 0.995;
// Agents are asked to factor in batches, whose responses should stay in the nearest cache that
// still leaves enough agents for every thread and lane.
struct Batching {
  std::size_t numbers, least_agents;
};
constexpr std::array kBatchings{Batching{40'000, 128}, Batching{1'000'000, 16}};

std::size_t count_batches(std::span<const std::vector<int>> touched) {
  std::size_t numbers = 0;
  for (const std::vector<int>& own : touched) numbers += own.size() * own.size() / 2;
  std::size_t batches = 1;
  for (const Batching size : kBatchings)
    batches =
        std::max(batches, std::min(numbers / size.numbers, touched.size() / size.least_agents));
  return batches;
}

}  // namespace

InteriorPoint::InteriorPoint(NewtonChannel& channel, const Problem& problem, double most_work)
    : channel_(channel),
      problem_(problem),
      most_work_(most_work),
      batches_(count_batches(problem.touched)),
      system_(problem.touched, problem.scales, most_work),
      right_(problem.limits.size()) {}

// Each batch takes agents from all over the fleet, so that it keeps every rank busy.
bool InteriorPoint::ask(const NewtonRequest& request,
                        const std::function<void(int, const NewtonReply&)>& take) {
  const std::size_t size = problem_.agents.size();
  const std::size_t batches = request.stage == Stage::kFactor ? batches_ : 1;
  std::vector<int> agents;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    agents.clear();
    for (std::size_t k = batch; k < size; k += batches) agents.push_back(problem_.agents[k]);
    for (std::size_t k = batch; const NewtonReply& reply : channel_.newton(request, agents)) {
      if (reply.work == kInfinity) return false;
      take(static_cast<int>(k), reply);
      k += batches;
    }
  }
  return true;
}

void InteriorPoint::add_to(std::vector<double>& sums, int agent,
                           std::span<const double> values) const {
  const std::vector<int>& own = problem_.touched[agent];
  for (std::size_t k = 0; k < own.size(); ++k)
    sums[own[k]] += problem_.counts[agent] * values[k] / problem_.scales[own[k]];
}

bool InteriorPoint::start() {
  iteration_work_ = system_.work();
  if (iteration_work_ > most_work_) return false;
  std::vector<double> use(right_.size());
  bounds_ = 0;
  // An agent may be several times as costly as the average.
  const double each =
      most_work_ * std::min(1.0, 10.0 / static_cast<double>(problem_.agents.size()));
  const NewtonRequest request{.cost_unit = problem_.cost_unit, .most_work = each};
  const bool ready = ask(request, [&](int agent, const NewtonReply& reply) {
    add_to(use, agent, reply.use);
    bounds_ += problem_.counts[agent] * reply.bounds;
    iteration_work_ += reply.work;
  });
  work_ += 4 * iteration_work_;
  limits_ = {};
  for (std::size_t j = 0; j < use.size(); ++j) {
    const auto [lower, upper] = problem_.limits[j];
    limits_.add({lower / problem_.scales[j], upper / problem_.scales[j]}, use[j]);
  }
  bounds_ += limits_.barrier().bounds();
  primal_step_ = dual_step_ = 0;
  iterations_ = 0;
  factored_ = false;
  bound_ = -kInfinity;
  return ready && iteration_work_ <= most_work_;
}

bool InteriorPoint::factor() {
  if (primal_step_ > 0 || dual_step_ > 0) limits_.step(primal_step_, dual_step_);
  NewtonRequest request{.stage = Stage::kFactor, .primal = primal_step_, .dual = dual_step_};
  const std::size_t limits = right_.size();
  for (std::size_t j = 0; j < limits; ++j)
    request.multipliers.push_back(limits_.multipliers()[j] / problem_.scales[j]);
  std::vector<double> use(limits);
  std::vector<double> pushed(limits);
  double bound = 0;
  double size = 0;
  cost_ = products_ = violation_ = 0;
  system_.clear();
  const bool answered = ask(request, [&](int agent, const NewtonReply& reply) {
    const double count = problem_.counts[agent];
    add_to(use, agent, reply.use);
    add_to(pushed, agent, reply.right);
    system_.add(agent, reply.response, count);
    cost_ += count * reply.cost * problem_.cost_unit;
    bound += count * reply.bound;
    size += count * std::abs(reply.bound);
    products_ += count * reply.products;
    violation_ = std::max(violation_, reply.violation);
  });
  if (!answered) return false;
  std::vector<double> diagonal(limits);
  const auto standing = limits_.linearize(use, diagonal, right_);
  for (std::size_t j = 0; j < limits; ++j) right_[j] += pushed[j];
  if (!system_.factor(diagonal, [&] { return channel_.stopped(); })) return false;
  products_ += standing.products;
  violation_ = std::max(violation_, standing.violation);
  // Less what rounding may have added, which is much once the multipliers run off.
  // The constants of squares make it large too, and must not keep a small gap open.
  bound = (bound + standing.bound - (problem_.curved ? 1e-12 : 1e-10) * size) * problem_.cost_unit;
  if (bound > bound_ || bound_ == -kInfinity) {
    bound_ = std::max(bound_, bound);
    prices_ = std::move(request.multipliers);
    for (double& price : prices_) price *= -problem_.cost_unit;
  }
  work_ += iteration_work_;
  return std::isfinite(cost_ + products_);
}

std::optional<StepReport> InteriorPoint::find_direction() {
  system_.solve(right_);
  StepReport report = limits_.follow(right_);
  NewtonRequest request{Stage::kDirection, right_};
  for (std::size_t j = 0; j < right_.size(); ++j) request.multipliers[j] /= problem_.scales[j];
  const StepReport own = report;
  std::vector<double> primals;
  std::vector<double> duals;
  if (!ask(request, [&](int agent, const NewtonReply& reply) {
        report.add(reply.step, problem_.counts[agent]);
        primals.push_back(reply.step.primal);
        duals.push_back(reply.step.dual);
      }))
    return std::nullopt;
  const auto late = static_cast<std::ptrdiff_t>(laggards_ * static_cast<double>(primals.size()));
  for (auto* steps : {&primals, &duals}) std::ranges::nth_element(*steps, steps->begin() + late);
  report.primal = std::min(own.primal, primals[late]);
  report.dual = std::min(own.dual, duals[late]);
  return report;
}

// The step that aims at zero shows how far the products can fall. The real one aims at σ times
// their mean, with σ the square of that fall, and makes up for the first one's curvature.
bool InteriorPoint::choose_step() {
  const std::optional<StepReport> trial = find_direction();
  if (!trial) return false;
  const double primal = std::min(1.0, trial->primal);
  const double dual = std::min(1.0, trial->dual);
  const double reached = products_ + primal * trial->primal_slope + dual * trial->dual_slope +
                         primal * dual * trial->curvature;
  const double fall = products_ > 0 ? std::clamp(reached / products_, 0.0, 1.0) : 0;
  // A short step's curvature is that of one that cannot be taken.
  return aim(fall, std::min(1.0, 4 * std::sqrt(primal * dual)));
}

bool InteriorPoint::aim(double fall, double weight) {
  const NewtonRequest request{.stage = Stage::kAim,
                              .target = fall * fall * products_ / std::max(bounds_, 1.0),
                              .weight = weight};
  limits_.aim(request.target, request.weight, right_);
  if (!ask(request,
           [&](int agent, const NewtonReply& reply) { add_to(right_, agent, reply.right); }))
    return false;
  const std::optional<StepReport> step = find_direction();
  if (!step) return false;
  primal_step_ = std::min(1.0, kToBoundary * step->primal);
  dual_step_ = std::min(1.0, kToBoundary * step->dual);
  // A square puts the variables into the dual's equations, which only a common step then keeps.
  // Until that matters, separate steps get further.
  if (problem_.curved && iterations_ >= kFreeSteps)
    primal_step_ = dual_step_ = std::min(primal_step_, dual_step_);
  return std::isfinite(step->curvature);
}

bool InteriorPoint::find_prices() {
  laggards_ = kLaggards;
  std::vector<double> last(right_.size());
  for (int settled = 0; iterations_ < kMostIterations && factor(); ++iterations_) {
    double change = 0;
    double size = 0;
    for (std::size_t j = 0; j < last.size(); ++j) {
      const double now = limits_.multipliers()[j];
      change += std::abs(now - std::exchange(last[j], now));
      size += std::abs(now);
    }
    const double gap = products_ * problem_.cost_unit;
    settled = change < kSettled * dual_step_ * size ? settled + 1 : 0;
    // Prices that are all zero never settle.
    if (settled >= kSettledSteps || gap < kSmallGap * std::abs(bound_)) return true;
    if (!choose_step()) break;
  }
  return false;
}

// An unbounded variable can spoil the bound, and the products then stand in for the gap. They say
// nothing of a square's variable, which need have no bounds, until steps have been taken.
double InteriorPoint::open_gap() const {
  const double gap = cost_ - bound_;
  if (!problem_.curved)
    return std::min(gap, 100 * products_ * problem_.cost_unit) - 1e-9 * problem_.cost_unit;
  const bool spoilt = bound_ == -kInfinity && iterations_ > kLeastCurvedIterations;
  return (spoilt ? 100 * products_ * problem_.cost_unit : gap) - 1e-12 * problem_.cost_unit;
}

bool InteriorPoint::run(const Goal& goal) {
  double least_products = kInfinity;
  double least_violation = kInfinity;
  for (int idle = 0; iterations_ < kMostIterations && idle < kMostIdle; ++iterations_) {
    if (!std::exchange(factored_, true) && !factor()) return false;
    if (iterations_ == 0) first_gap_ = products_ * problem_.cost_unit;
    if (bound_ >= std::min(goal.cutoff, cost_ + kRunaway * (std::abs(cost_) + first_gap_)))
      return false;
    const double gap = open_gap();
    if (violation_ <= goal.violation && gap <= goal.allowance(cost_)) return true;
    ++idle;
    const bool spent =
        problem_.curved && products_ * problem_.cost_unit < 1e-6 * gap && gap < kInfinity;
    if (violation_ < least_violation / 2 ||
        (products_ < least_products / 2 && gap > goal.allowance(cost_) && !spent)) {
      least_violation = std::min(least_violation, violation_);
      least_products = std::min(least_products, products_);
      idle = 0;
    }
    const bool mends = problem_.curved && std::abs(gap) <= goal.allowance(cost_);
    if (!(mends ? aim(kMendingFall, 0) : choose_step())) return false;
    factored_ = false;
  }
  return false;
}

}  // namespace covey::fleet
