#include "track/curves/local_solver.h"

namespace covey::tracking {
namespace {

// Each pass adds a sampled row that the answer breaks. After so many, the answer is projected.
constexpr int kMostPasses = 100;

}  // namespace

void LocalSolver::prepare(const Context& context, const LocalProblem& local, const Lanes& at,
                          const newton::LaneArray& point, const newton::LaneArray& terms,
                          std::size_t shares) {
  const Costs& costs = context.costs;
  const std::size_t n = costs.n;
  const std::size_t lanes = task.lanes = at.agents.count;
  const std::size_t rows = costs.formulas.rows.size();
  context_ = &context;
  at_ = at;
  cuts_ = local.cuts;
  first_cut_ = n + rows;
  first_share_ = first_cut_ + cuts_;

  task.lower.assign(first_share_ + shares, lanes, -kInfinity);
  task.upper.assign(first_share_ + shares, lanes, kInfinity);
  context.sets.evaluate(at.step, at.agents, sets_, costs_, Output::kBox);
  std::copy_n(sets_.shapes.data(), n * lanes, task.lower[0]);
  std::copy_n(sets_.shapes.data() + n * lanes, n * lanes, task.upper[0]);
  costs.run(Output::kRowSides, {at.step, at.agents}, sides_, costs_);
  std::copy_n(sides_.data(), rows * lanes, task.lower[n]);
  std::copy_n(sides_.data() + rows * lanes, rows * lanes, task.upper[n]);

  start_.resize(n, lanes);
  task.close = task.repriced = false;
  for (std::size_t k = 0; k < n; ++k) std::copy_n(at.x + k * at.stride, lanes, start_[k]);

  costs.bind({at.step, at.agents, lanes, start_[0], point[costs.m]}, costs_);
  task.inputs = costs_.inputs;
  for (std::size_t k = 0; k < costs.m; ++k) task.inputs.push_back({point[k]});
  for (std::size_t k = 0; k < local.terms; ++k) task.inputs.push_back({terms[k] + at.agents.first});
  coefficients_.assign(cuts_ * n, lanes, 0);
  for (std::size_t k = 0; k < cuts_ * n; ++k) task.inputs.push_back({coefficients_[k]});
}

void LocalSolver::solve(const newton::Minimizer& problem) {
  // What an earlier call found would depend on how often other lanes made it repeat.
  std::fill_n(task.lower[first_cut_], cuts_ * task.lanes, -kInfinity);
  std::fill_n(task.upper[first_cut_], cuts_ * task.lanes, kInfinity);
  std::ranges::fill(coefficients_.values(), 0);
  for (int pass = 0;; ++pass) {
    task.x = start_;
    problem.solve(task);
    if (cuts_ == 0 || !add_cuts()) break;
    if (pass < kMostPasses) continue;
    project({0, task.lanes});
    return;
  }
  // Steps along a ball's tangents end outside it: by rounding, or by far if they ran out.
  if (!context_->costs.balls.empty()) project({0, task.lanes});
  if (context_->costs.rows == 0) return;
  problem.find_broken_rows(task, first_cut_ - context_->costs.n, broken_);
  for (std::size_t j = 0; j < task.lanes; ++j) {
    if (broken_[j] * task.solved[j] != 0) rescue(j);
  }
}

void LocalSolver::close_in(const newton::LaneArray& decisions) {
  std::copy_n(decisions[0], start_.rows() * task.lanes, start_[0]);
  task.centre = start_;
  task.close = true;
}

// A broken row takes an empty place, or that of the row that matters least.
bool LocalSolver::add_cuts() {
  const std::size_t n = context_->costs.n;
  const std::size_t first = task.qp.multiplier.rows() - task.duals.rows() + first_cut_ - n;
  bool added = false;
  point_.resize(n);
  for (std::size_t j = 0; j < task.lanes; ++j) {
    for (std::size_t k = 0; k < n; ++k) point_[k] = task.x[k][j];
    if (task.solved[j] == 0 || !context_->sets.find_broken_row(at_.agents.first + j, point_, row_))
      continue;
    const auto worth = [&](std::size_t cut) {
      return std::abs(task.qp.multiplier[first + cut][j]) * task.qp.unit[first + cut][j];
    };
    std::size_t place = 0;
    for (std::size_t cut = 1; cut < cuts_; ++cut) place = worth(cut) < worth(place) ? cut : place;
    for (std::size_t k = 0; k < n; ++k) coefficients_[place * n + k][j] = row_[k];
    task.lower[first_cut_ + place][j] = row_[n];
    task.upper[first_cut_ + place][j] = row_[n + 1];
    added = true;
  }
  return added;
}

void LocalSolver::project(Tile lanes) {
  const Tile agents{at_.agents.first + lanes.first, lanes.count};
  context_->sets.evaluate(at_.step, agents, sets_, set_costs_);
  context_->sets.project(at_.step, agents, task.x[0] + lanes.first, task.lanes, sets_);
}

}  // namespace covey::tracking
