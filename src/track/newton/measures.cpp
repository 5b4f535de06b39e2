// What a Minimizer's answer shows of its own size and accuracy.
#include "base/wide.h"
#include "track/newton/minimizer.h"

namespace covey::newton {

// A row or a factor of size S and slope a suggests the size S / |a|. Each sort's suggestions are
// fitted by least squares, so that a slight slope counts for little, and the largest fit is taken.
COVEY_WIDE void Minimizer::measure_sizes(Task& task, const LaneArray& factors, LaneArray& sizes,
                                         LaneArray& hints) const {
  const std::size_t lanes = task.lanes;
  sizes.resize(n_, lanes);
  each(n_ * lanes, [&](auto at) {
    const double size = std::abs(task.x[0][at]);
    sizes[0][at] = task.pull[0][at] > 0 ? lesser(size, std::abs(task.centre[0][at])) : size;
  });
  const auto row_slopes = [&](auto visit) {
    for (std::size_t e = 0; const Entry at : qp_.jacobian()) {
      if (at.column < n_) visit(at.row, at.column, task.qp.jacobian[e]);
      ++e;
    }
  };
  const auto price_slopes = [&](auto visit) { for_each_price_slope(task, visit); };
  const auto fit = [&](auto slopes, const LaneArray& of, LaneArray& into) {
    LaneArray& sums = task.trial;
    sums.assign(2 * n_, lanes, 0);
    slopes([&](std::size_t r, std::size_t k, const double* slope) {
      each(lanes, [&](std::size_t j) {
        sums[k][j] += std::abs(slope[j]) * of[r][j];
        sums[n_ + k][j] += slope[j] * slope[j];
      });
    });
    each(n_ * lanes,
         [&](auto at) { into[0][at] = greater(into[0][at], sums[0][at] / sums[n_][at]); });
  };
  hints.assign(n_, lanes, 0);
  fit(price_slopes, factors, hints);
  if (rows_ == 0) return;

  // A row's size is that of its largest term.
  LaneArray& rows = task.trial_values;
  rows.assign(rows_, lanes, 0);
  row_slopes([&](std::size_t r, std::size_t k, const double* slope) {
    each(lanes,
         [&](auto j) { rows[r][j] = greater(rows[r][j], std::abs(slope[j]) * sizes[k][j]); });
  });
  fit(row_slopes, rows, sizes);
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
      sums[rows + at.row][j] +=
          std::abs(slope[j]) * greater(std::abs(x), task.least_size[k][j] / kFar);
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
