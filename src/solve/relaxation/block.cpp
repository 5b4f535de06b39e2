#include "solve/relaxation/block.h"

#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

// The program's variables are about 1 in size. Here each is counted in its range, within these.
constexpr double kNarrowest = 1e-3;
constexpr double kWidest = 16;

}  // namespace

Block::Block(const Program& program, const NewtonRequest& start, NewtonReply& reply)
    : program_(program), variables_(program.variables()), limits_(program.uses.size()) {
  for (int k = 0; k < variables_; ++k) {
    if (program.lower[k] > program.upper[k]) reply.work = kInfinity;
  }
  if (reply.work == kInfinity) return;
  find_perspectives();
  add_columns(start.cost_unit);
  add_rows();
  std::vector<Ldl::Entry> pattern;
  pattern.reserve(indices_.size());
  for (int row = 0; row + 1 < std::ssize(starts_); ++row) {
    for (int k = starts_[row]; k < starts_[row + 1]; ++k)
      pattern.push_back({variables_ + row, indices_[k]});
  }
  for (Perspective& own : perspectives_) {
    own.square = std::exchange(columns_[own.gate.variable].square, 0);
    own.ratio = barrier_.values()[own.gate.variable] / barrier_.values()[own.gate.binary];
    pattern.push_back({own.gate.variable, own.gate.binary});
    entries_.push_back(0);
  }
  right_.resize(variables_ + rows_.size());
  ldl_ =
      std::make_unique<Ldl>(variables_ + rows_.size() + limits_, limits_, pattern, start.most_work);
  reply.work = ldl_->work() + 30.0 * variables_ + limits_ * (limits_ / 2.0);
  reply.bounds = barrier_.bounds() + rows_.barrier().bounds();
  for (int j = 0; j < limits_; ++j)
    reply.use.push_back(use_constants_[j] + activity(rows_.size() + j));
}

void Block::find_perspectives() {
  for (const Gate gate : program_.gates) {
    const auto [k, z] = gate;
    const bool open = program_.integer[z] != 0 && program_.lower[z] == 0 &&
                      program_.upper[z] == 1 && program_.least(z) == 0 && program_.most(z) == 1;
    if (open && program_.integer[k] == 0 && program_.lower[k] < program_.upper[k] &&
        std::isfinite(program_.most(k) - program_.least(k)))
      perspectives_.push_back({gate});
  }
}

void Block::add_columns(double cost_unit) {
  std::vector<bool> gated(perspectives_.empty() ? 0 : variables_);
  for (const Perspective& own : perspectives_) gated[own.gate.variable] = true;
  constant_ = program_.constant / cost_unit;
  columns_.reserve(variables_);
  for (int k = 0; k < variables_; ++k) {
    const double cost = program_.cost[k];
    const double square = program_.square(k);
    const auto add = [&](double shift, double unit, Interval range) {
      columns_.push_back({shift, unit, (cost + 2 * square * shift) * unit / cost_unit,
                          square * unit * unit / cost_unit, range});
      constant_ += (cost + square * shift) * shift / cost_unit;
    };
    if (program_.lower[k] == program_.upper[k]) {  // It gets a stand-in that touches nothing.
      add(program_.lower[k], 0, {0, 1});
      barrier_.add({0, 1}, 0.5, 0);
      continue;
    }
    const Interval known{program_.least(k), program_.most(k)};
    // Implied bounds would only slow it down, unless there are no others and no square.
    Interval bounds{program_.lower[k], program_.upper[k]};
    if (bounds == Interval{} && known.lower < known.upper && square == 0) bounds = known;
    const double width = known.upper - known.lower;
    const double widest = program_.integer[k] != 0 ? kWidest * kWidest : kWidest;
    const double unit = width < kInfinity ? std::clamp(width, kNarrowest, widest) : 1;
    const bool shifts = gated.empty() || !gated[k];
    double shift = width <= widest ? known.lower : std::clamp(0.0, known.lower, known.upper);
    if (!shifts) shift = 0;
    const auto scaled = [&](Interval range) {
      return Interval{(range.lower - shift) / unit, (range.upper - shift) / unit};
    };
    add(shift, unit, scaled(known));
    bounds = scaled(bounds);
    const double margin = std::min(0.5, (bounds.upper - bounds.lower) / 2);
    const double middle = width <= widest && shifts ? width / unit / 2 : 0;
    const double start = std::min(std::max(middle, bounds.lower + margin), bounds.upper - margin);
    barrier_.add(bounds, start, columns_.back().cost + 2 * columns_.back().square * start);
  }
}

void Block::add_rows() {
  indices_.reserve(program_.rows.terms.size() + program_.uses.terms.size());
  entries_.reserve(indices_.capacity());
  // Returns what the shifts add to the terms.
  const auto append = [&](std::span<const Term> terms, double factor) {
    double shift = 0;
    for (const auto [k, a] : terms) {
      indices_.push_back(k);
      entries_.push_back(factor * a * columns_[k].unit);
      shift += a * columns_[k].shift;
    }
    starts_.push_back(static_cast<int>(indices_.size()));
    return shift;
  };
  for (int row = 0; row < program_.rows.size(); ++row) {
    double squares = 0;
    for (const auto [k, a] : program_.rows[row]) squares += std::pow(a * columns_[k].unit, 2);
    const double factor = squares > 0 ? 1 / std::sqrt(squares) : 1;
    row_factors_.push_back(factor);
    const double shift = append(program_.rows[row], factor);
    rows_.add(
        {factor * (program_.row_lower[row] - shift), factor * (program_.row_upper[row] - shift)},
        activity(row));
  }
  for (int j = 0; j < limits_; ++j)
    use_constants_.push_back(program_.use_constants[j] + append(program_.uses[j], 1));
}

double Block::activity(int row) const {
  const std::span<const double> v = barrier_.values();
  double sum = 0;
  for (int k = starts_[row]; k < starts_[row + 1]; ++k) sum += entries_[k] * v[indices_[k]];
  return sum;
}

void Block::forward(NewtonReply& reply) {
  reply.right.resize(limits_);
  ldl_->forward(right_, reply.right);
}

// Each is linear for the r at hand, which gives the bound.
void Block::price_perspectives(NewtonReply& reply) {
  for (const auto& [gate, square, ratio, change] : perspectives_) {
    const double v = barrier_.values()[gate.variable];
    const double z = barrier_.values()[gate.binary];
    const Interval range = columns_[gate.variable].range;
    const double best = std::min(std::max(v / z, range.lower), range.upper);
    reply.cost += square * best * (2 * v - best * z);
    right_[gate.variable] += 2 * square * ratio;
    right_[gate.binary] -= square * ratio * ratio;
  }
}

// Newton's step for v = r z has dr = (v − r z + dv − r dz) / z. With that put in, the slopes gain
// 2 q (v / z − r) (1, −r), and H gains 2 q / z (1, −r)ᵀ (1, −r).
void Block::linearize_perspectives(std::span<double> diagonal) {
  for (std::size_t entry = indices_.size();
       const auto& [gate, square, ratio, change] : perspectives_) {
    const double z = barrier_.values()[gate.binary];
    const double curvature = 2 * square / z;
    const double pull = curvature * (barrier_.values()[gate.variable] - ratio * z);
    right_[gate.variable] += pull;
    right_[gate.binary] -= pull * ratio;
    diagonal[gate.variable] -= curvature;
    diagonal[gate.binary] -= curvature * ratio * ratio;
    entries_[entry++] = curvature * ratio;
  }
}

NewtonReply Block::factor(const NewtonRequest& request) {
  thread_local std::vector<double> activities;
  thread_local std::vector<double> diagonal;
  if (request.primal > 0 || request.dual > 0) {
    // A step that is too long for this agent takes it most of its own way.
    constexpr double kOwnWay = 0.9;
    const double primal =
        request.primal < longest_.primal ? request.primal : kOwnWay * longest_.primal;
    const double dual = request.dual < longest_.dual ? request.dual : kOwnWay * longest_.dual;
    barrier_.step(primal, dual);
    rows_.step(primal, dual);
    for (Perspective& own : perspectives_) {
      const Interval range = columns_[own.gate.variable].range;
      own.ratio = std::min(std::max(own.ratio + dual * own.change, range.lower), range.upper);
    }
  }
  NewtonReply reply{.cost = constant_, .bound = constant_};
  const int rows = rows_.size();
  activities.resize(rows);
  diagonal.resize(variables_ + rows);
  reply.use.resize(limits_);

  // The variables' right side is the slope of the Lagrangian, c − Aᵀ y − Uᵀ π + 2 q v.
  for (int k = 0; k < variables_; ++k) right_[k] = columns_[k].cost;
  for (int row = 0; row < rows + limits_; ++row) {
    const int j = row - rows;
    const double y = j < 0 ? rows_.multipliers()[row] : request.multipliers[program_.limits[j]];
    for (int k = starts_[row]; k < starts_[row + 1]; ++k) right_[indices_[k]] -= y * entries_[k];
    if (j < 0) {
      activities[row] = activity(row);
    } else {
      reply.use[j] = use_constants_[j] + activity(row);
      reply.bound -= y * use_constants_[j];
    }
  }
  const SlackRows::Standing standing = rows_.linearize(
      activities, std::span(diagonal).subspan(variables_), std::span(right_).subspan(variables_));
  reply.products = standing.products + barrier_.linearize(std::span(diagonal).first(variables_));
  reply.violation = standing.violation;
  reply.bound += standing.bound;
  price_perspectives(reply);
  for (int k = 0; k < variables_; ++k) {
    const double v = barrier_.values()[k];
    const auto& [shift, unit, cost, square, range] = columns_[k];
    reply.cost += (cost + square * v) * v;
    diagonal[k] = -(diagonal[k] + 2 * square + kRegularization);
    if (square == 0) {
      reply.bound += least_product(right_[k], range, v);
      continue;
    }
    const double best = std::min(std::max(-right_[k] / (2 * square), range.lower), range.upper);
    reply.bound += (right_[k] + square * best) * best;
    right_[k] += 2 * square * v;
  }
  linearize_perspectives(diagonal);
  reply.response.resize(static_cast<std::size_t>(limits_) * (limits_ + 1) / 2);
  ldl_->factor(entries_, diagonal, reply.response);
  forward(reply);
  return reply;
}

NewtonReply Block::aim(const NewtonRequest& request) {
  thread_local std::vector<double> pulls;
  pulls.assign(variables_, 0);
  barrier_.aim(request.target, request.weight, pulls);
  for (int k = 0; k < variables_; ++k) right_[k] -= pulls[k];
  rows_.aim(request.target, request.weight, std::span(right_).subspan(variables_));
  NewtonReply reply;
  forward(reply);
  return reply;
}

NewtonReply Block::direction(const NewtonRequest& request) {
  thread_local std::vector<double> changes;
  thread_local std::vector<double> solution;
  changes.resize(limits_);
  solution.resize(right_.size());
  for (int j = 0; j < limits_; ++j) changes[j] = request.multipliers[program_.limits[j]];
  ldl_->backward(changes, solution);
  std::copy_n(solution.begin(), variables_, barrier_.direction().begin());
  for (Perspective& own : perspectives_) {
    const auto [k, binary] = own.gate;
    const double z = barrier_.values()[binary];
    own.change = (barrier_.values()[k] + solution[k] - own.ratio * (z + solution[binary])) / z;
  }
  NewtonReply reply{.step = barrier_.measure()};
  reply.step.add(rows_.follow(std::span(solution).subspan(variables_)), 1);
  longest_ = reply.step;
  return reply;
}

std::vector<double> Block::point() const {
  std::vector<double> x(variables_);
  for (int k = 0; k < variables_; ++k)
    x[k] = columns_[k].shift + columns_[k].unit * barrier_.values()[k];
  return x;
}

}  // namespace covey::fleet
