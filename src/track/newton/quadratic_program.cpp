#include "track/newton/quadratic_program.h"

#include <utility>

#include "base/wide.h"

namespace covey::newton {
namespace {

constexpr double kLoosest = 1e-30;  // The stiffness of a row that does not bind, in its units.
constexpr double kMeets = 1e-11;    // Bounds that cross by so little, in their units, are equal.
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
  std::vector<int> sizes(rows);
  for (const Entry at : jacobian_) ++sizes[at.row];
  for (std::size_t e = 0; e < jacobian_.size(); ++e) {
    if (sizes[jacobian_[e].row] == 1) lone_.push_back(e);
  }
}

COVEY_WIDE void QuadraticProgram::factor(Data& data) const {
  LaneArray& matrix = data.matrix;
  matrix.assign(system_.slots(), data.lanes, 0);
  with_count<kFewLanes>(data.lanes, [&](auto lanes) {
    const auto put = [&](const double* from, std::size_t e) {
      double* into = matrix[system_.slot(e)];
      each(lanes, [&](std::size_t j) { into[j] = from[j]; });
    };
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
    for (std::size_t e = 0; e < hessian_.size(); ++e) put(data.hessian[variables_ + e], e);
    for (std::size_t e = 0; e < jacobian_.size(); ++e) put(data.jacobian[e], hessian_.size() + e);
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
  with_count<kFewLanes>(data.lanes, [&](auto lanes) {
    for (std::size_t e = variables_; const Entry at : hessian_) {
      const double* entry = data.hessian[e++];
      each(lanes, [&](std::size_t j) {
        residual[at.row][j] += entry[j] * d[at.column][j];
        residual[at.column][j] += entry[j] * d[at.row][j];
      });
    }
  });
  for (std::size_t e = 0; const Entry at : jacobian_) {
    const double* entry = data.jacobian[e++];
    each(data.lanes, [&](std::size_t j) {
      residual[at.column][j] += entry[j] * data.multiplier[variables_ + at.row][j];
    });
  }
}

// A row of one variable is a bound on it. Left as a row, it could bind together with the variable's
// own bound, and neither method copes well with that. One that leaves the variable no room at all
// stays a row, for the methods to refuse.
COVEY_WIDE void QuadraticProgram::fold_rows(Data& data) const {
  data.given_lower = data.lower;
  data.given_upper = data.upper;
  for (const std::size_t e : lone_) {
    const std::size_t k = jacobian_[e].column;
    const std::size_t c = variables_ + jacobian_[e].row;
    each(data.lanes, [&](std::size_t j) {
      const double slope = data.jacobian[e][j];
      const double from = (slope > 0 ? data.lower[c][j] : data.upper[c][j]) / slope;
      const double to = (slope > 0 ? data.upper[c][j] : data.lower[c][j]) / slope;
      const double lower = data.lower[k][j];
      const double upper = data.upper[k][j];
      const double gap = greater(from - upper, lower - to);
      const double folds =
          flag(slope != 0) * flag(from <= to) * flag(gap <= kMeets * data.unit[k][j]);
      data.lower[k][j] = folds != 0 ? lesser(greater(from, lower), upper) : lower;
      data.upper[k][j] = folds != 0 ? greater(lesser(to, upper), lower) : upper;
      data.lower[c][j] = folds != 0 ? -HUGE_VAL : data.lower[c][j];
      data.upper[c][j] = folds != 0 ? HUGE_VAL : data.upper[c][j];
    });
  }
}

// A variable's multiplier passes to the row that gave the bound at which it acts.
COVEY_WIDE void QuadraticProgram::unfold_rows(Data& data) const {
  for (const std::size_t e : lone_) {
    const std::size_t k = jacobian_[e].column;
    const std::size_t c = variables_ + jacobian_[e].row;
    each(data.lanes, [&](std::size_t j) {
      const double slope = data.jacobian[e][j];
      const double force = data.multiplier[k][j];
      const double side = force * slope > 0 ? data.given_upper[c][j] : data.given_lower[c][j];
      const double bound = force > 0 ? data.upper[k][j] : data.lower[k][j];
      const double passes = flag(force * slope != 0) * flag(side / slope == bound);
      data.multiplier[c][j] += passes != 0 ? force / slope : 0;
      data.multiplier[k][j] = passes != 0 ? 0 : force;
    });
  }
  std::swap(data.lower, data.given_lower);
  std::swap(data.upper, data.given_upper);
}

void QuadraticProgram::solve(Data& data) const {
  if (!lone_.empty()) fold_rows(data);
  search(data);
  if (!lone_.empty()) unfold_rows(data);
}

void QuadraticProgram::search(Data& data) const {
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
