// The commonest large fleet has one aggregate, boxes, linear shares, and costs that are quadratic
// with a fixed curvature and no product of two decisions:
//
//   f_i(x, s) = Σ_k (½ h_k x_k² + q_k x_k + b_k x_k s) + r s + ½ d s²,   φ_i(x) = u + Σ_k a_k x_k.
//
// At a price and an aggregate, its best x_k is −(q_k + a_k l + b_k s) / h_k, clipped to the box.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "track/algorithm/settings.h"
#include "track/newton/lanes.h"

namespace covey::tracking {

// Finds those coefficients for one kind's agents.
class ClosedForm {
 public:
  // Absent if the kind's formulas are not of that form, or r moves and is no tariff. `alone` says
  // that there is no other kind. The context must outlive it.
  static std::optional<ClosedForm> of(const Context& kind, bool alone);

  // The rows of coefficients: the agent's, and then each decision's.
  enum Whole { kShare, kSlope, kBend, kWhole };                     // u, r, d
  enum Part { kGive, kLinear, kGain, kCross, kMin, kMax, kParts };  // 1/h, q, a, b, and the box.

  // A parameter of the agents that the coefficients depend on.
  struct Column {
    int input;
    const double* values;
    std::vector<std::size_t> rows;  // That are this very parameter.
  };

  // Agents at a time: enough to hide the formulas' dispatch, with rows that fit the first cache.
  static constexpr std::size_t kWindow = 256;

  struct Work {
    newton::LaneArray values;
    std::vector<const double*> rows;
    CostScratch scratch;
  };
  // Finds the coefficients that all agents share at this step...
  void open(int step, Work& work) const;
  // ...and then those of a window's own, after which work.rows has them all.
  void evaluate(Tile window, Work& work) const;
  std::span<const Column> columns() const { return columns_; }

  const Costs& costs() const { return *costs_; }
  // Whether r moves, is the same for the whole fleet, and no b adds to it. Every agent then knows
  // its mean from the step's own row, and must not wait for the sums.
  bool has_tariff() const { return tariff_; }

 private:
  ClosedForm(const Costs& costs, const formula::Expressions& all, const formula::Vector& rows);

  const Costs* costs_;
  bool tariff_ = false;
  formula::Program shared_, own_;
  std::vector<Column> columns_;
  std::vector<std::size_t> places_;  // Of any other row, among shared_'s outputs and then own_'s.
};

// Whether every cost is strictly convex, and the agents are coupled so weakly that their exact
// curves settle with no safeguard. Every rank calls it.
bool needs_no_safeguard(std::span<const ClosedForm> kinds, const Communicator& communicator);

}  // namespace covey::tracking
