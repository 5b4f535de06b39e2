#pragma once

#include "track/algorithm/block.h"
#include "track/curves/ledger.h"
#include "track/curves/terms.h"

namespace covey::tracking {

// Agents that follow the method of demand curves: see coupling.h. In each round an agent
//
//   1. adds its own curve to the sums that it has heard, and clears that market for (l, s);
//   2. minimizes its own cost at that point, and finds its new curve there;
//   3. with limits, trades holdings, and applies the best decision that its holding allows;
//   4. sends its neighbours on the tree their sums.
//
// If its cost has changed, it first finds its curve again at the last point. At rest these are the
// conditions for an optimum whatever the curves' second derivatives are: those set only the speed.
class CurveBlock final : public Block {
 public:
  // All must outlive it.
  struct Fleet {
    const Coupling& coupling;
    const TreePlan& plan;
    const Graph& links;  // Who may hear whom.
    Roughness roughness;
  };
  CurveBlock(const Context& context, std::size_t kind, const Fleet& fleet);
  // Goes on from another method's decisions and estimates, with what it has learned.
  void succeed(Block& other);

  void compose(std::size_t lane, std::size_t link, std::span<double> message) const override;
  void begin(const Round& round) override;
  void advance(Messages inbox, Tile tile, Workspace& work) override;
  Trouble find_trouble(Tile tile) const override;
  Lanes lanes(Tile tile) const override;
  void keep(Archive& archive, int format) override;

  // The worst of the agents present.
  struct Condition {
    double residual = 0;   // How much the last round still changed, relative to the values' sizes.
    bool stuck = false;    // No price can keep some limit.
    bool concave = false;  // A cost has been seen not to be convex.
    void merge(const Condition& other);
    void keep(Archive& archive);
  };
  Condition condition() const;
  std::span<const double> limits() const { return limits_; }  // Now: the lower, then the upper.
  std::size_t batch() const { return batch_; }                // Agents that are solved at once.

 private:
  enum Number { kSoftness, kResidual, kStuck, kConcave, kNumbers };
  enum class Occasion { kFirst, kNewCost, kNewPoint };

  template <class Work>
  void in_batches(Tile tile, Work work) const;
  void start();
  void find_start(Tile tile, Workspace& work);
  void open(Tile tile, Workspace& work);
  void prepare(Tile tile, std::size_t shares, Workspace& work) const;
  void gather(Tile tile, Workspace& work) const;
  void clear(Tile tile, Workspace& work);
  void solve(Tile tile, Occasion occasion, Workspace& work);
  void respond(Tile tile, Occasion occasion, Workspace& work);
  void measure_reach(Tile tile, Workspace& work);
  void compare_with_curve(Tile tile, Workspace& work);
  void redraw_curve(Tile tile, Occasion occasion, Workspace& work);
  void adopt(Tile tile, Occasion occasion, Workspace& work);
  double unit(const Coupling::Side& side) const;
  double limit(const Coupling::Side& side) const {
    return limits_[side.component + (side.sign > 0 ? m_ : 0)];
  }
  void state_needs(Tile tile, Workspace& work);
  void send(Tile tile, Workspace& work);
  void guard(Tile tile, const newton::Minimizer& problem, Workspace& work);
  void solve_within_holdings(const newton::Minimizer& problem, Workspace& work) const;
  void allow(const newton::LaneArray& holdings, Tile tile, Workspace& work) const;

  const Coupling& coupling_;
  const LocalProblem& local_;
  std::size_t batch_;
  double pace_;    // The share of a perfect network's speed.
  double lag_;     // Rounds for news to reach the far end of the tree from its root.
  bool changing_;  // Whether the cost may differ from step to step.
  Round round_;
  std::vector<double> limits_;
  std::unique_ptr<SpanningTree> tree_;
  std::unique_ptr<Ledger> ledger_;
  Terms terms_;

  newton::LaneArray
      wanted_;  // The decision at the point. With limits, the one in force may be less.
  newton::LaneArray centre_;  // To which a flat variable is pulled.
  newton::LaneArray point_;   // (l, s)
  newton::LaneArray vector_;  // What the agent adds to the sums.
  newton::LaneArray ranges_;  // How far each component of its share can move...
  newton::LaneArray floors_;  // ...and for each side of a limit, how far it can cut back.
  newton::LaneArray numbers_;
};

}  // namespace covey::tracking
