#pragma once

#include <vector>

#include "solve/relaxation/ldl.h"
#include "solve/relaxation/slack_rows.h"

namespace covey::fleet {

// An agent's relaxation in the interior point method's own units, and the point that it has
// reached.
template <class Real>
struct ScaledBlock {
  struct Column {  // x = shift + unit × v
    Real shift, unit;
    Real cost, square;
    Range<Real> range;  // That v is known to keep.
  };

  // A square behind a gate z counts as q v² / z: the same where z is whole, and convex. That is the
  // largest of 2 q r v − q r² z, and r is a dual variable of its own, as v / z is wild near z = 0.
  struct Perspective {
    Gate gate;
    Real square = 0;
    Real ratio = 0, change = 0;  // r, and its direction.
  };

  int variables() const { return static_cast<int>(columns.size()); }
  int limits() const { return static_cast<int>(use_constants.size()); }
  Real activity(int row) const {
    Real sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k)
      sum += entries[k] * barrier.values()[indices[k]];
    return sum;
  }

  std::vector<Column> columns;
  std::vector<Perspective> perspectives;
  Real constant = 0;
  std::vector<Real> use_constants, row_factors;
  // The scaled rows, and then the shares.
  std::vector<int> starts{0}, indices;
  std::vector<Real> entries;  // After those, one for each perspective.
  Barrier<Real> barrier;
  SlackRows<Real> rows;
};

// At its starting point. No variable's bounds may cross.
ScaledBlock<double> scale_block(const Program& program, double cost_unit);

// Where `entries` are in Newton's system.
std::vector<LdlEntry> find_pattern(const ScaledBlock<double>& block);

// All but the block's numbers. Blocks of one shape can share lanes.
std::vector<int> find_shape(const ScaledBlock<double>& block);
void put(const ScaledBlock<double>& from, int lane, ScaledBlock<Lanes>& into);

}  // namespace covey::fleet
