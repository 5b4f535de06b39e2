#pragma once

#include <optional>
#include <vector>

#include "solve/master/master.h"

namespace covey::fleet {

// Column generation with a box step (Marsten, Hogan and Blankenship 1975). It climbs
//
//   L(μ) = Σ_i min (cost_i + μ·use_i) − max_{min ≤ u ≤ max} μ·u,
//
// a lower bound at any prices μ, until the master's mixture costs little more than that. Twins with
// the same bounds are asked once, and are one slot of the master.
class ColumnGeneration {
 public:
  enum class End { kConverged, kCutOff, kInfeasible, kUnbounded, kStalled, kPaused };

  // The box in which the search for prices starts.
  struct Start {
    std::vector<double> prices;
    std::vector<double> reach;
  };
  // A box whose half-widths are this part of the prices' scales, or of the pool's price units.
  static Start around(const ColumnPool& pool, std::vector<double> prices, double part);
  static Start in_units(const ColumnPool& pool, std::vector<double> prices, double part);

  struct Layout {
    std::vector<int> agents;  // In increasing order.
    Remainder remainder;
    int groups = 0;         // At most so many. With 0, each slot is a group...
    bool branches = false;  // ...and with this too, bounds may change between runs.
  };

  struct Goal {
    double accuracy = 0;  // As a part of the gap that the user allows...
    double slack = 0;     // ...or in the cost's units, if that is more.
    int rounds = 0;
    bool thorough = false;       // Whether the agents must prove their answers.
    bool cut_off = false;        // Whether to stop once the bound rules out a better plan...
    double ceiling = kInfinity;  // ...or passes this.
    bool global = false;         // Whether the bound holds for the whole problem.
    double work = kInfinity;     // The pool's total at which to pause.
  };

  ColumnGeneration(ColumnPool& pool, Layout layout, Start start);

  // Adds these mixtures' proposals, and others that are cheap at the start. Groups must be of one.
  void seed(const std::vector<Mixture>& plan);
  // Confines each agent, by its position, and starts again. If the prices are those of prices(),
  // only the agents whose bounds have changed are asked.
  void restrict(const std::vector<BranchBounds>& bounds, Start start);

  // After kPaused, another run goes on.
  End run(const Goal& goal);

  const std::vector<int>& agents() const { return agents_; }
  const Master& master() const { return master_; }
  std::span<const int> twins_in(int slot) const;
  void mixtures(std::vector<Mixture>& plan) const;  // Sets those of its agents.
  double bound() const { return bound_; }
  // By how much the agents' best points at prices() may be above their best possible, in all.
  double doubt() const { return std::isfinite(bound_) ? std::max(0.0, value_ - bound_) : 0; }
  const std::vector<double>& prices() const { return centre_; }
  const std::vector<double>& reach() const { return reach_; }

 private:
  struct Answer {  // Of one twin of a slot.
    double bound = 0, value = 0;
  };
  struct Round {
    double value = 0;           // L(μ) by the proposals, and...
    double bound = 0;           // ...by the agents' bounds, less any rounding.
    bool complete = true;       // Every agent proposed a point.
    bool news = false;          // The master gained a column.
    bool alike = false;         // The agents seem to be of a few kinds.
    std::vector<double> use{};  // Of each limit.
  };

  static std::vector<Master::Slot> make_slots(const ColumnPool& pool, const Layout& layout,
                                              std::vector<int>& slot_of);
  void list_twins();
  void regroup_twins(const std::vector<BranchBounds>& bounds);
  bool add_columns(std::span<const int> slots, const std::vector<Bid>& bids);
  void scatter();
  std::optional<Round> ask(const std::vector<double>& prices, bool with_cost,
                           std::span<const int> slots, std::vector<Answer>& answers);
  std::optional<End> step(const Goal& goal);
  std::optional<End> try_prices(const Goal& goal, const std::vector<double>& prices,
                                std::span<const int> slots, Round& round);
  void revise_centre(std::span<const int> slots, const std::vector<Bid>& bids);
  void adapt_box(const std::vector<double>& from, const Round& round, double kept);
  bool proves_infeasible();

  ColumnPool& pool_;
  std::vector<int> agents_;
  std::vector<int> slot_of_;  // By position.
  Master master_;
  std::vector<int> active_;  // The slots that have twins.
  std::vector<int> twin_starts_, twins_;
  std::vector<BranchBounds> bounds_;  // By slot; empty if there are none.
  std::vector<std::uint8_t> has_rays_;

  std::vector<double> centre_, reach_;
  std::vector<Answer> answers_;  // At the centre.
  std::vector<int> unasked_;     // The slots that have no such answer yet.
  bool started_ = false;
  double value_ = -kInfinity;  // At the centre.
  double bound_ = -kInfinity;
  Effort effort_;
  int pushes_ = 0;  // Rounds in a row in which the box had to grow.
  int scatters_ = 0;
};

}  // namespace covey::fleet
