#include "solve/relaxation/block.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/wide.h"

namespace covey::fleet {
namespace {

using Stage = NewtonRequest::Stage;

template <class Real>
void deal(const std::vector<Real>& values, std::span<NewtonReply* const> replies,
          std::vector<double> NewtonReply::* field) {
  for (int l = 0; NewtonReply* reply : replies) {
    (reply->*field).resize(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) (reply->*field)[k] = lane(values[k], l);
    ++l;
  }
}

// The least of slope × v + square × v² within the range.
double least_cost(double slope, double square, double lower, double upper, double value) {
  const double best = Range<double>{lower, upper}.clamp(-slope / (2 * square));
  return square == 0 ? least_product(slope, {lower, upper}, value) : (slope + square * best) * best;
}

}  // namespace

std::unique_ptr<Block<double>> start_block(const Program& program, const NewtonRequest& request,
                                           NewtonReply& reply) {
  reply.work = kInfinity;
  if (!std::ranges::equal(program.lower, program.upper, std::less_equal())) return nullptr;
  ScaledBlock<double> own = scale_block(program, request.cost_unit);
  const int limits = own.limits();
  auto shape = LdlShape::find(own.variables() + own.rows.size() + limits, limits, find_pattern(own),
                              request.most_work);
  if (shape->work == kInfinity) return nullptr;
  reply.work = shape->work + 30.0 * own.variables() + limits * (limits / 2.0);
  reply.bounds = own.barrier.bounds() + own.rows.barrier().bounds();
  reply.use.resize(limits);
  for (int j = 0; j < limits; ++j)
    reply.use[j] = own.use_constants[j] + own.activity(own.rows.size() + j);
  return std::make_unique<Block<double>>(std::move(own), Block<double>::Limits{program.limits},
                                         std::move(shape));
}

std::unique_ptr<Block<Lanes>> join_blocks(std::span<const Block<double>* const> blocks) {
  ScaledBlock<Lanes> own;
  Block<Lanes>::Limits limits;
  for (int l = 0; l < kLanes;
       ++l) {  // A spare lane repeats another, so that its numbers stay tame.
    const Block<double>& block = *blocks[l % blocks.size()];
    put(block.scaled(), l, own);
    limits[l] = block.limits()[0];
  }
  return std::make_unique<Block<Lanes>>(std::move(own), limits, blocks[0]->ldl_shape());
}

template <class Real>
Block<Real>::Block(ScaledBlock<Real> scaled, const Limits& limits,
                   std::shared_ptr<const LdlShape> shape)
    : own_(std::move(scaled)), limits_(limits), ldl_(std::move(shape)) {}

template <class Real>
void Block<Real>::answer(const NewtonRequest& request, Replies replies,
                         const std::function<bool()>& stop) {
  if (request.stage == Stage::kFactor) factor(request, replies, stop);
  if (request.stage == Stage::kAim) aim(request, replies);
  if (request.stage == Stage::kDirection) direction(request, replies);
}

// Each lane's own of these numbers. They last until the next call.
template <class Real>
std::span<const Real> Block<Real>::gather(std::span<const double> by_limit) const {
  thread_local std::vector<Real> values;
  values.resize(own_.limits());
  for (int l = 0; const std::span<const int> numbers : limits_) {
    for (std::size_t j = 0; j < numbers.size(); ++j) lane(values[j], l) = by_limit[numbers[j]];
    ++l;
  }
  return values;
}

template <class Real>
void Block<Real>::forward(Replies replies) {
  thread_local std::vector<Real> tail;
  tail.resize(own_.limits());
  ldl_.forward(right_, tail);
  deal(tail, replies, &NewtonReply::right);
}

// Each is linear for the r at hand, which gives the bound.
template <class Real>
void Block<Real>::price_perspectives(Real& cost) {
  for (const auto& [gate, square, ratio, change] : own_.perspectives) {
    const Real& v = own_.barrier.values()[gate.variable];
    const Real& z = own_.barrier.values()[gate.binary];
    const Real best = own_.columns[gate.variable].range.clamp(v / z);
    cost += square * best * (2 * v - best * z);
    right_[gate.variable] += 2 * square * ratio;
    right_[gate.binary] -= square * ratio * ratio;
  }
}

// Newton's step for v = r z has dr = (v − r z + dv − r dz) / z. With that put in, the slopes gain
// 2 q (v / z − r) (1, −r), and H gains 2 q / z (1, −r)ᵀ (1, −r).
template <class Real>
void Block<Real>::linearize_perspectives(std::span<Real> diagonal) {
  for (std::size_t entry = own_.indices.size();
       const auto& [gate, square, ratio, change] : own_.perspectives) {
    const Real& z = own_.barrier.values()[gate.binary];
    const Real curvature = 2 * square / z;
    const Real pull = curvature * (own_.barrier.values()[gate.variable] - ratio * z);
    right_[gate.variable] += pull;
    right_[gate.binary] -= pull * ratio;
    diagonal[gate.variable] -= curvature;
    diagonal[gate.binary] -= curvature * ratio * ratio;
    own_.entries[entry++] = curvature * ratio;
  }
}

template <class Real>
void Block<Real>::step(const NewtonRequest& request) {
  // A step that is too long for this agent takes it most of its own way.
  const auto within = [](double asked, double longest) {
    constexpr double kOwnWay = 0.9;
    return asked < longest ? asked : kOwnWay * longest;
  };
  const Real primal = by_lane(within, Real(request.primal), longest_.primal);
  const Real dual = by_lane(within, Real(request.dual), longest_.dual);
  own_.barrier.step(primal, dual);
  own_.rows.step(primal, dual);
  for (auto& own : own_.perspectives)
    own.ratio = own_.columns[own.gate.variable].range.clamp(own.ratio + dual * own.change);
}

template <class Real>
COVEY_WIDE void Block<Real>::factor(const NewtonRequest& request, Replies replies,
                                    const std::function<bool()>& stop) {
  thread_local std::vector<Real> activities;
  thread_local std::vector<Real> diagonal;
  thread_local std::vector<Real> use;
  thread_local std::vector<Real> response;
  if (request.primal > 0 || request.dual > 0) step(request);
  const int variables = own_.variables();
  const int rows = own_.rows.size();
  const int limits = own_.limits();
  right_.resize(variables + rows);
  diagonal.resize(variables + rows);
  activities.resize(rows);
  use.resize(limits);

  // The variables' right side is the slope of the Lagrangian, c − Aᵀ y − Uᵀ π + 2 q v.
  Real bound = own_.constant;
  const std::span<const Real> prices = gather(request.multipliers);
  for (int k = 0; k < variables; ++k) right_[k] = own_.columns[k].cost;
  for (int row = 0; row < rows + limits; ++row) {
    const int j = row - rows;
    const Real y = j < 0 ? own_.rows.multipliers()[row] : prices[j];
    for (int k = own_.starts[row]; k < own_.starts[row + 1]; ++k)
      right_[own_.indices[k]] -= y * own_.entries[k];
    if (j < 0) {
      activities[row] = own_.activity(row);
    } else {
      use[j] = own_.use_constants[j] + own_.activity(row);
      bound -= y * own_.use_constants[j];
    }
  }
  const auto standing = own_.rows.linearize(activities, std::span(diagonal).subspan(variables),
                                            std::span(right_).subspan(variables));
  const Real products =
      standing.products + own_.barrier.linearize(std::span(diagonal).first(variables));
  bound += standing.bound;
  Real cost = own_.constant;
  price_perspectives(cost);
  for (int k = 0; k < variables; ++k) {
    const Real& v = own_.barrier.values()[k];
    const auto& [shift, unit, slope, square, range] = own_.columns[k];
    cost += (slope + square * v) * v;
    diagonal[k] = -(diagonal[k] + 2 * square + kRegularization);
    bound += by_lane([](auto... numbers) { return least_cost(numbers...); }, right_[k], square,
                     range.lower, range.upper, v);
    right_[k] += 2 * square * v;
  }
  linearize_perspectives(diagonal);
  response.assign(static_cast<std::size_t>(limits) * (limits + 1) / 2, 0);
  if (!ldl_.factor(own_.entries, diagonal, response, stop)) {
    for (NewtonReply* reply : replies) reply->work = kInfinity;
    return;
  }
  forward(replies);
  deal(use, replies, &NewtonReply::use);
  deal(response, replies, &NewtonReply::response);
  for (int l = 0; NewtonReply* reply : replies) {
    reply->cost = lane(cost, l);
    reply->bound = lane(bound, l);
    reply->products = lane(products, l);
    reply->violation = lane(standing.violation, l++);
  }
}

template <class Real>
COVEY_WIDE void Block<Real>::aim(const NewtonRequest& request, Replies replies) {
  thread_local std::vector<Real> pulls;
  const int variables = own_.variables();
  pulls.assign(variables, 0);
  own_.barrier.aim(request.target, request.weight, pulls);
  for (int k = 0; k < variables; ++k) right_[k] -= pulls[k];
  own_.rows.aim(request.target, request.weight, std::span(right_).subspan(variables));
  forward(replies);
}

template <class Real>
COVEY_WIDE void Block<Real>::direction(const NewtonRequest& request, Replies replies) {
  thread_local std::vector<Real> solution;
  solution.resize(right_.size());
  ldl_.backward(gather(request.multipliers), solution);
  std::copy_n(solution.begin(), own_.variables(), own_.barrier.direction().begin());
  for (auto& own : own_.perspectives) {
    const auto [k, binary] = own.gate;
    const Real& z = own_.barrier.values()[binary];
    own.change = (own_.barrier.values()[k] + solution[k] - own.ratio * (z + solution[binary])) / z;
  }
  longest_ = own_.barrier.measure();
  longest_.add(own_.rows.follow(std::span(solution).subspan(own_.variables())), 1);
  for (int l = 0; NewtonReply* reply : replies) {
    reply->step = {lane(longest_.primal, l), lane(longest_.dual, l), lane(longest_.primal_slope, l),
                   lane(longest_.dual_slope, l), lane(longest_.curvature, l)};
    ++l;
  }
}

template <class Real>
std::vector<double> Block<Real>::point(int of_lane) const {
  std::vector<double> x(own_.variables());
  for (std::size_t k = 0; k < x.size(); ++k) {
    x[k] = lane(own_.columns[k].shift, of_lane) +
           lane(own_.columns[k].unit, of_lane) * lane(own_.barrier.values()[k], of_lane);
  }
  return x;
}

template class Block<double>;
template class Block<Lanes>;

}  // namespace covey::fleet
