#include "covey/solver.h"

#include <utility>

#include "solve/restart/memory.h"

namespace covey {

Solver::Solver(Fleet fleet)
    : fleet_(std::move(fleet)), memory_(std::make_unique<fleet::Memory>()) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

SolveSummary Solver::solve(const SolveOptions& options) { return memory_->solve(fleet_, options); }

void Solver::update(Fleet fleet) {
  memory_->note_change(fleet_, fleet);
  fleet_ = std::move(fleet);
}

void Solver::update(const std::function<void(Fleet&)>& edit) {
  memory_->note_change();
  edit(fleet_);
}

void Solver::shift(int steps, int axis) { memory_->shift(steps, axis); }

}  // namespace covey
