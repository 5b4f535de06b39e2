#pragma once

#include "track/algorithm/block.h"
#include "track/curves/first_tree.h"
#include "track/curves/ledger.h"
#include "track/curves/sizes.h"
#include "track/curves/terms.h"

namespace covey::tracking {

// Agents that follow the method of demand curves: see coupling.h. In each round an agent
//
//   1. adds its own curve to the sums that it has heard, and clears that market for (l, s);
//   2. minimizes its own cost at that point, and finds its new curve there;
//   3. with limits, trades allowances, and applies the best decision that its own permit;
//   4. sends its neighbours on the tree their sums.
//
// If its cost has changed, it first finds its curve again at the last point. At rest these are the
// conditions for an optimum whatever the curves' second derivatives are: those set only the speed.
class CurveBlock final : public Block {
 public:
  // The coupling must outlive it.
  struct Fleet {
    const Coupling& coupling;
    const Graph& graph;
    SpanningTree::Origin origin;
    const FirstTree* tree;  // Null unless the network is perfect. Then only its edges are used.
    Roughness roughness;
    bool leases;  // Whether an agent may vanish unannounced.

    std::size_t message_width() const {
      return origin.header() + coupling.layout.width + Ledger::message_width(coupling.sides.size());
    }
  };
  CurveBlock(const Context& context, std::size_t kind, const Fleet& fleet);
  // Goes on from another method's decisions and estimates, with what it has learned.
  void succeed(Block& other);

  void compose(std::size_t lane, std::size_t link, std::span<double> message) const override;
  void begin(const Round& round, Messages inbox) override;
  void advance(Tile tile, Workspace& work) override;
  Trouble find_trouble(Tile tile) const override;
  Condition condition() const override;
  std::size_t tile_size() const override;
  Lanes lanes(Tile tile) const override;
  void keep(Archive& archive, int format) override;

  // For the residual, a value's size counts as at least this share of its range.
  static constexpr double kLeastSize = 1e-3;
  // A correction may recur in each round until news has crossed the tree. On a tall tree, a slight
  // one thus leaves much to come.
  static double residual_of(double correction, double height) {
    constexpr double kShortTree = 10;
    return lesser(1, correction * greater(1, height / kShortTree));
  }
  // A share's size, as a scale for the rounding of its limits. On a side with no limit, a price can
  // send it arbitrarily far, so there it counts only up to the other side's limit, or 1.
  static double size_under(double share, double min, double max) {
    if (newton::finite(share > 0 ? max : min)) return std::abs(share);
    return lesser(std::abs(share), greater(1, std::abs(share > 0 ? min : max)));
  }

 private:
  enum Number { kSoftness, kResidual, kStuck, kConcave, kWaited, kSomeOver, kNumbers };
  enum class Occasion { kFirst, kNewCost, kNewPoint };

  template <class Work>
  void in_batches(Tile tile, Work work) const;
  bool set_is_new() const { return round_.news || (round_.first && context_.costs.set_moves); }
  void start();
  void find_start(Tile tile, Workspace& work);
  void open(Tile tile, Workspace& work);
  void prepare(Tile tile, std::size_t shares, Workspace& work) const;
  void gather(Tile tile, Workspace& work) const;
  void clear(Tile tile, Workspace& work);
  void solve(Tile tile, Occasion occasion, Workspace& work);
  bool narrow_wild_wishes(Tile tile, Workspace& work) const;
  void respond(Tile tile, Occasion occasion, Workspace& work);
  void learn_sizes(Tile tile, Workspace& work);
  void measure_reach(Tile tile, Workspace& work);
  void compare_with_curve(Tile tile, Workspace& work);
  void redraw_curve(Tile tile, Occasion occasion, Workspace& work);
  void adopt(Tile tile, Occasion occasion, Workspace& work);
  void read_limits();
  void read_in_force(Tile tile, newton::LaneArray& decisions) const;
  void put_in_force(const double* decisions, std::size_t stride, Tile tile);
  void finish(Tile tile, Workspace& work);
  static double size_of(double value, double range) {
    return lesser(range, std::abs(value) + kLeastSize * range);
  }

  // In lending.cpp.
  void find_floors(Tile tile, Workspace& work);
  void state_needs(Tile tile, Workspace& work);
  void lend(Tile tile, Workspace& work);
  void trade(Tile tile, Workspace& work);
  void withhold(Tile tile, Workspace& work);
  bool find_withholders(Tile tile, Workspace& work);

  // In guard.cpp.
  void guard(Tile tile, const newton::Minimizer& problem, Workspace& work);
  void stay_if_within(Tile tile, Workspace& work);
  void apply_guarded(Tile tile, Workspace& work);
  void allow(Tile tile, Workspace& work) const;
  void measure_excess(const newton::LaneArray& decisions, Tile tile, newton::LaneValues& excess,
                      Workspace& work) const;
  void retreat(Tile tile, Workspace& work);
  void bisect(Tile tile, newton::LaneArray& within, const newton::LaneValues& least_over,
              Workspace& work) const;
  double* sparest(double sign, std::size_t k) { return sparest_[sign > 0 ? n_ + k : k]; }
  void cut_back(Tile tile, const newton::Minimizer& problem, Workspace& work) const;

  const Coupling& coupling_;
  const LocalProblem& local_;
  std::size_t batch_;  // Agents that are solved at once.
  double pace_;        // The share of a perfect network's speed.
  bool changing_;      // Whether the cost may differ from step to step.
  Round round_;
  std::vector<double> limits_;       // Now: the lower, then the upper.
  std::vector<double> side_limits_;  // The same for each side, times its sign.
  std::unique_ptr<SpanningTree> tree_;
  std::unique_ptr<Ledger> ledger_;
  Terms terms_;
  Sizes sizes_;

  newton::LaneArray
      wanted_;  // The decision at the point. With limits, the one in force may be less.
  newton::LaneArray centre_;  // To which a flat variable is pulled.
  newton::LaneArray point_;   // (l, s)
  newton::LaneArray vector_;  // What the agent adds to the sums.
  newton::LaneArray ranges_;  // How far each component of its share can move.
  // For each side of a limit: the least use that its box allows, and that of its sparest decision.
  newton::LaneArray box_floors_, floors_;
  newton::LaneArray sparest_;  // That decision for the mins, and then for the maxes.
  newton::LaneArray largest_;  // The size of each limited share in force, so far.
  newton::LaneArray spans_;    // With limits: the decisions' widths, as the last solve took them.
  newton::LaneArray numbers_;
};

}  // namespace covey::tracking
