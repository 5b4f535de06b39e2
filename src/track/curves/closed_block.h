#pragma once

#include "track/curves/closed_form.h"
#include "track/curves/curve_block.h"
#include "track/curves/tree_slots.h"

namespace covey::tracking {

// The rounds of a CurveBlock for agents that have a ClosedForm and need no safeguard, on a network
// that loses nothing. Each curve is exact while the same bounds bind, and also holds the agent's
// part of g(s) − l s. So the market is two linear equations, in sums of five numbers:
//
//   B l + E s = use,   E l − D s = slope.
class ClosedBlock final : public Block {
 public:
  // The form must outlive it.
  ClosedBlock(const Context& context, const ClosedForm& form, const Graph& graph,
              const FirstTree& tree);

  void compose(std::size_t lane, std::size_t link, std::span<double> message) const override;
  const TreeSlots& slots() const { return *slots_; }
  void begin(const Round& round, Messages inbox) override;
  void advance(Tile tile, Workspace& work) override;
  Trouble find_trouble(Tile tile) const override;
  Condition condition() const override;
  // A tile must start at a multiple of this.
  std::size_t tile_size() const override { return 32 * ClosedForm::kWindow; }
  Lanes lanes(Tile tile) const override;
  void keep(Archive& archive, int format) override;

 private:
  template <bool kClears>
  void run_windows(Tile tile, Workspace& work);
  template <bool kClears, class Count>
  double run_window(Tile tile, Count n, const double* const* rows);
  void run_round(Tile tile, Workspace& work);  // A virtual function has only one vector width.

  const ClosedForm& form_;
  int height_;  // Of the tree.
  std::unique_ptr<TreeSlots> slots_;
  newton::LaneArray point_, last_point_;  // (l, s), after the last round and before it.
  std::vector<double> checks_;            // For each window: NaN if some value is not finite.
};

}  // namespace covey::tracking
