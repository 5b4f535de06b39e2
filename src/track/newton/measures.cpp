// What a Minimizer's answer shows of its own size and accuracy.
#include "base/wide.h"
#include "track/newton/minimizer.h"

namespace covey::newton {

// A row or a factor of size S and slope a suggests the size S / |a|. Each sort's suggestions are
// fitted by least squares, so that a slight slope counts for little, and the largest fit is taken.
COVEY_WIDE void Minimizer::measure_sizes(Task& task, const LaneArray& factors,
                                         LaneArray& sizes) const {
  const std::size_t lanes = task.lanes;
  sizes.resize(n_, lanes);
  each(n_ * lanes, [&](auto at) {
    const double size = std::abs(task.x[0][at]);
    sizes[0][at] = task.pull[0][at] > 0 ? lesser(size, std::abs(task.centre[0][at])) : size;
  });
  const auto for_each_slope = [&](std::size_t first_row, std::size_t end, auto visit) {
    for (std::size_t e = 0; const Entry at : qp_.jacobian()) {
      if (at.row >= first_row && at.row < end && at.column < n_)
        visit(at.row, at.column, task.qp.jacobian[e]);
      ++e;
    }
  };
  // A row's size is that of its largest term. A kink's terms include half the constant by which its
  // branches differ.
  LaneArray& rows = task.trial_values;
  rows.assign(rows_, lanes, 0);
  for (std::size_t r = own_rows_; r < rows_; ++r) {
    const double* values = task.first[variables_ + passive_ + r];
    const double* other = task.first[variables_ + passive_ + own_rows_ + ((r - own_rows_) ^ 1)];
    each(lanes, [&](std::size_t j) { rows[r][j] = values[j] - other[j]; });
  }
  for_each_slope(own_rows_, rows_, [&](std::size_t r, std::size_t k, const double* slope) {
    double* other = rows[own_rows_ + ((r - own_rows_) ^ 1)];
    each(lanes, [&](std::size_t j) {
      rows[r][j] -= slope[j] * task.point[k][j];
      other[j] += slope[j] * task.point[k][j];
    });
  });
  for (double& size : rows.values()) size = std::abs(size) / 2;
  for_each_slope(0, rows_, [&](std::size_t r, std::size_t k, const double* slope) {
    each(lanes,
         [&](auto j) { rows[r][j] = greater(rows[r][j], std::abs(slope[j]) * sizes[k][j]); });
  });

  LaneArray& sums = task.trial;
  const auto fit = [&](const LaneArray& of, auto for_each) {
    sums.assign(2 * n_, lanes, 0);
    for_each([&](std::size_t r, std::size_t k, const double* slope) {
      each(lanes, [&](std::size_t j) {
        sums[k][j] += std::abs(slope[j]) * of[r][j];
        sums[n_ + k][j] += slope[j] * slope[j];
      });
    });
    each(n_ * lanes,
         [&](auto at) { sizes[0][at] = greater(sizes[0][at], sums[0][at] / sums[n_][at]); });
  };
  fit(factors, [&](auto visit) { for_each_price_slope(task, visit); });
  if (own_rows_ > 0) fit(rows, [&](auto visit) { for_each_slope(0, own_rows_, visit); });
  if (rows_ > own_rows_) fit(rows, [&](auto visit) { for_each_slope(own_rows_, rows_, visit); });
}

COVEY_WIDE void Minimizer::find_broken_rows(Task& task, std::size_t rows,
                                            LaneValues& broken) const {
  LaneArray& sums = task.trial_values;  // The rows' values, and then their sizes.
  sums.assign(2 * rows, task.lanes, 0);
  std::copy_n(task.first[variables_ + passive_], rows * task.lanes, sums[0]);
  for (std::size_t e = 0; const Entry at : qp_.jacobian()) {
    if (at.row >= rows) break;
    const double* slope = task.qp.jacobian[e++];
    const std::size_t k = at.column;
    each(task.lanes, [&](std::size_t j) {
      const double x = task.x[k][j];
      sums[at.row][j] += slope[j] * (x - task.point[k][j]);
      sums[rows + at.row][j] += std::abs(slope[j]) * greater(std::abs(x), task.least_size[k][j]);
    });
  }
  broken.assign(task.lanes, 0);
  for (std::size_t r = 0; r < rows; ++r) {
    each(task.lanes, [&](std::size_t j) {
      const double excess =
          greater(task.lower[n_ + r][j] - sums[r][j], sums[r][j] - task.upper[n_ + r][j]);
      broken[j] = greater(broken[j], flag(excess > kFeasible * sums[rows + r][j]));
    });
  }
}

bool Minimizer::was_coarse(const Task& task, std::size_t lane) {
  for (std::size_t k = 0; k < task.least_size.rows(); ++k) {
    const double size = greater(std::abs(task.x[k][lane]), task.least_size[k][lane]);
    if (task.qp.unit[k][lane] > kFar * size) return true;
  }
  return false;
}

}  // namespace covey::newton
