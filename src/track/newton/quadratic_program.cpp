#include "track/newton/quadratic_program.h"

#include <utility>

#include "base/wide.h"

namespace covey::newton {
namespace {

constexpr double kLoosest = 1e-30;  // The stiffness of a row that does not bind, in its units.
constexpr double kDigits = 1e14;    // A pivot so far below its diagonal is rounding.

COVEY_WIDE void clip_each(std::size_t variables, QuadraticProgram::Data& data) {
  for (std::size_t k = 0; k < variables; ++k) {
    each(data.lanes, [&](std::size_t j) {
      const double free = -data.gradient[k][j] / data.hessian[k][j];
      const double step = lesser(greater(free, data.lower[k][j]), data.upper[k][j]);
      data.step[k][j] = step;
      data.multiplier[k][j] = data.hessian[k][j] * (free - step);
    });
  }
}

}  // namespace

QuadraticProgram::QuadraticProgram(std::size_t variables, std::size_t rows,
                                   std::vector<Entry> hessian, std::vector<Entry> jacobian)
    : variables_(variables),
      rows_(rows),
      hessian_(std::move(hessian)),
      jacobian_(std::move(jacobian)) {
  std::vector<Entry> entries = hessian_;
  for (const auto [row, column] : jacobian_)
    entries.push_back({static_cast<std::uint32_t>(variables + row), column});
  system_ = Ldl(variables + rows, entries);
}

COVEY_WIDE void QuadraticProgram::factor(Data& data) const {
  const std::size_t lanes = data.lanes;
  LaneArray& matrix = data.matrix;
  matrix.assign(system_.slots(), lanes, 0);
  for (std::size_t k = 0; k < variables_; ++k) {
    double* pivot = matrix[system_.diagonal(k)];
    each(lanes, [&](std::size_t j) { pivot[j] = data.hessian[k][j] + data.weight[k][j]; });
  }
  for (std::size_t c = variables_; c < variables_ + rows_; ++c) {
    double* pivot = matrix[system_.diagonal(c)];
    each(lanes, [&](std::size_t j) {
      data.weight[c][j] += kLoosest * data.cost_unit[j] / (data.unit[c][j] * data.unit[c][j]);
      pivot[j] = -1 / data.weight[c][j];
    });
  }
  for (std::size_t e = 0; e < hessian_.size(); ++e)
    std::copy_n(data.hessian[variables_ + e], lanes, matrix[system_.slot(e)]);
  for (std::size_t e = 0; e < jacobian_.size(); ++e)
    std::copy_n(data.jacobian[e], lanes, matrix[system_.slot(hessian_.size() + e)]);
  // In exact arithmetic a pivot is at least the constraint's own part of it.
  system_.factor(matrix, lanes, data.column, [&](std::size_t node, double* pivot) {
    const double* weight = data.weight[node];
    if (node >= variables_) {
      each(lanes, [&](std::size_t j) { pivot[j] = lesser(pivot[j], -1 / weight[j]); });
    } else {
      each(lanes, [&](std::size_t j) {
        pivot[j] = greater(std::abs(pivot[j]), weight[j] + data.hessian[node][j] / kDigits);
      });
    }
  });
}

COVEY_WIDE void QuadraticProgram::measure_activity(Data& data) const {
  LaneArray& activity = data.activity;
  activity.assign(variables_ + rows_, data.lanes, 0);
  std::copy_n(data.step[0], variables_ * data.lanes, activity[0]);
  for (std::size_t e = 0; const Entry at : jacobian_) {
    const double* entry = data.jacobian[e++];
    each(data.lanes, [&](std::size_t j) {
      activity[variables_ + at.row][j] += entry[j] * activity[at.column][j];
    });
  }
}

COVEY_WIDE void QuadraticProgram::measure_stationarity(Data& data) const {
  LaneArray& residual = data.residual;
  const LaneArray& d = data.step;
  residual.resize(variables_, data.lanes);
  for (std::size_t k = 0; k < variables_; ++k) {
    each(data.lanes, [&](std::size_t j) {
      residual[k][j] = data.hessian[k][j] * d[k][j] + data.gradient[k][j] + data.multiplier[k][j];
    });
  }
  for (std::size_t e = variables_; const Entry at : hessian_) {
    const double* entry = data.hessian[e++];
    each(data.lanes, [&](std::size_t j) {
      residual[at.row][j] += entry[j] * d[at.column][j];
      residual[at.column][j] += entry[j] * d[at.row][j];
    });
  }
  for (std::size_t e = 0; const Entry at : jacobian_) {
    const double* entry = data.jacobian[e++];
    each(data.lanes, [&](std::size_t j) {
      residual[at.column][j] += entry[j] * data.multiplier[variables_ + at.row][j];
    });
  }
}

void QuadraticProgram::solve(Data& data) const {
  if (rows_ == 0 && hessian_.empty()) {
    data.solved.assign(data.lanes, 1);
    data.step.resize(variables_, data.lanes);
    data.multiplier.resize(variables_, data.lanes);
    clip_each(variables_, data);
    return;
  }
  guess_active_set(data);
  if (std::ranges::count(data.solved, 0.0) == 0) return;
  data.guessed = data.solved;
  std::swap(data.step, data.guessed_step);
  std::swap(data.multiplier, data.guessed_multiplier);
  follow_central_path(data);
  const auto restore = [&](LaneArray& into, const LaneArray& from) {
    for (std::size_t k = 0; k < into.rows(); ++k)
      each(data.lanes,
           [&](std::size_t j) { into[k][j] = data.guessed[j] != 0 ? from[k][j] : into[k][j]; });
  };
  restore(data.step, data.guessed_step);
  restore(data.multiplier, data.guessed_multiplier);
}

}  // namespace covey::newton
