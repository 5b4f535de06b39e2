#include "solve/pricing/mend.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/sum.h"

namespace covey::fleet {
namespace {

constexpr double kCoarseEnough = 1e-11;  // A tolerance that the pricers keep by themselves.
constexpr int kMostSweeps = 100;
// How readily a variable of an equation moves. Another row would otherwise undo that equation.
constexpr double kHeld = 1e-6;

}  // namespace

// Kaczmarz's method: each broken row in turn projects the variables that are not at a bound.
void mend_point(const Program& program, const Question& question, std::span<double> x) {
  if (program.tolerance >= kCoarseEnough) return;
  std::vector<double> ease(x.size());
  for (int k = 0; k < std::ssize(x); ++k)
    ease[k] =
        program.integer[k] == 0 && x[k] > question.lower[k] && x[k] < question.upper[k] ? 1 : 0;
  for (int row = 0; row < program.rows.size(); ++row) {
    if (program.row_lower[row] != program.row_upper[row]) continue;
    for (const Term term : program.rows[row]) ease[term.index] = std::min(ease[term.index], kHeld);
  }
  bool moved = true;
  for (int sweep = 0; moved && sweep < kMostSweeps; ++sweep) {
    moved = false;
    for (int row = 0; row < program.rows.size(); ++row) {
      Sum activity;
      double squares = 0;
      for (const auto [k, a] : program.rows[row]) {
        activity.add(a * x[k]);
        squares += ease[k] * a * a;
      }
      const double kept =
          std::min(std::max(activity.value(), program.row_lower[row]), program.row_upper[row]);
      const double excess = activity.value() - kept;
      if (std::abs(excess) <= program.tolerance / 2 + activity.noise() || squares == 0) continue;
      moved = true;
      for (const auto [k, a] : program.rows[row]) {
        if (ease[k] > 0)
          x[k] = std::clamp(x[k] - excess * ease[k] * a / squares, question.lower[k],
                            question.upper[k]);
      }
    }
  }
}

}  // namespace covey::fleet
