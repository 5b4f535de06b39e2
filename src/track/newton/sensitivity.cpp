// How the least value answers the passive inputs p. With the Lagrangian's Hessian H, the rows'
// slopes J, and K the quadratic program's matrix for springs in place of the binding constraints,
//
//   slope = ∂F/∂p + H_pv d + J_pᵀ y,   bend = H_pp − Rᵀ K⁻¹ R,   R = (H_vp; J_p).
#include "base/wide.h"
#include "track/newton/minimizer.h"

namespace covey::newton {
namespace {

// Where curvature has faded, it promises an answer to a price that no move could give. So crossing
// a variable's width counts as changing its slope by at least this share of the forces on it.
constexpr double kFlattest = 1e-5;

}  // namespace

COVEY_WIDE void Minimizer::differentiate(Task& task, const Blocks& blocks,
                                         const double* softness) const {
  const std::size_t lanes = task.lanes;
  QuadraticProgram::Data& qp = task.qp;
  // Calls visit(passive, node, values) for each entry of R.
  const auto for_each_coupling = [&](auto visit) {
    for (std::size_t e = mixed_start(); const Entry at : mixed_)
      visit(at.row, at.column, task.second[e++]);
    for (std::size_t e = first_.outputs() - row_slopes_.size(); const Entry at : row_slopes_)
      visit(at.row, variables_ + at.column, task.first[e++]);
  };

  task.slope.resize(passive_, lanes);
  std::copy_n(task.first[variables_], passive_ * lanes, task.slope[0]);
  for_each_coupling([&](std::size_t p, std::size_t node, const double* entry) {
    const double* change = node < variables_ ? qp.step[node] : qp.multiplier[node];
    each(lanes, [&](std::size_t j) { task.slope[p][j] += entry[j] * change[j]; });
  });

  qp.weight.assign(variables_ + rows_, lanes, 0);
  for (std::size_t c = 0; c < variables_ + rows_; ++c) {
    if (!blocks.rows_join && c >= variables_ && c < variables_ + own_rows_) continue;
    each(lanes, [&](std::size_t j) {
      const double range = lesser(task.span[c][j], qp.upper[c][j] - qp.lower[c][j]);
      const double rigid =
          QuadraticProgram::kStiffest * qp.cost_unit[j] / (qp.unit[c][j] * qp.unit[c][j]);
      qp.weight[c][j] =
          lesser(rigid, std::abs(qp.multiplier[c][j]) / (lesser(1, softness[j]) * range));
    });
  }
  for (std::size_t k = 0; !piecewise_quadratic_ && k < n_; ++k)
    each(lanes,
         [&](auto j) { qp.weight[k][j] += kFlattest * task.force[k][j] / task.width[k][j]; });
  qp_.factor(qp);

  task.bend.assign(blocks.entries, lanes, 0);
  for (std::size_t e = mixed_start() + mixed_.size(); const Entry at : passive_pairs_)
    std::copy_n(task.second[e++], lanes, task.bend[blocks.at(at.row, at.column)]);
  // Blocks do not touch, so one solve serves a column of each.
  for (std::size_t rank = 0; rank < blocks.widest; ++rank) {
    qp.change.assign(variables_ + rows_, lanes, 0);
    for_each_coupling([&](std::size_t p, std::size_t node, const double* entry) {
      if (blocks.places[p].rank == rank)
        each(lanes, [&](std::size_t j) { qp.change[node][j] += entry[j]; });
    });
    qp_.system().solve(qp.matrix, lanes, qp.change);
    for_each_coupling([&](std::size_t p, std::size_t node, const double* entry) {
      if (blocks.places[p].rank < rank) return;
      double* bend = task.bend[blocks.places[p].start + rank];
      each(lanes, [&](std::size_t j) { bend[j] -= entry[j] * qp.change[node][j]; });
    });
  }
}

void Minimizer::measure_stake(const Task& task, double* stakes) const {
  LaneArray own;
  own.resize(variables_, task.lanes);
  std::copy_n(task.first[0], variables_ * task.lanes, own[0]);
  for_each_price_slope(task, [&](std::size_t price, std::size_t k, const double* entry) {
    const double* prices = task.inputs[passive_inputs_[price]].values;
    each(task.lanes, [&](std::size_t j) { own[k][j] -= prices[j] * entry[j]; });
  });
  std::fill_n(stakes, task.lanes, 0);
  for (std::size_t k = 0; k < variables_; ++k) {
    const double* width = task.span[k];
    each(task.lanes, [&](std::size_t j) {
      stakes[j] += width[j] * (std::abs(own[k][j]) + std::abs(task.second[k][j]) * width[j]);
    });
  }
}

}  // namespace covey::newton
