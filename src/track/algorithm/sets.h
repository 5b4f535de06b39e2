#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/random.h"
#include "track/algorithm/costs.h"
#include "track/algorithm/polytope.h"
#include "track/algorithm/sampled_set.h"

namespace covey::tracking {

struct SetScratch {
  std::vector<double> shapes;  // Output::kSet, for the tile at hand.
  std::vector<double> point, values;
  Polytope polytope;
};

// The feasible sets of one kind's agents. Different threads may project different agents.
class Sets {
 public:
  // `sampled` is empty, or has each agent's rows. Throws InputError.
  Sets(const Costs& costs, std::span<const scenario::SampledRows> sampled, double tolerance);

  bool are_boxes() const { return costs_.balls.empty() && costs_.rows == 0 && sampled_.empty(); }

  // Sets the scratch's shapes for a tile, for the calls below. Its boxes come first; kBox has no
  // more.
  void evaluate(int step, Tile tile, SetScratch& scratch, CostScratch& costs,
                Output shapes = Output::kSet) const;

  // Projects the tile's points: component k of lane j is x[k * stride + j]. Throws if a set is
  // empty.
  void project(int step, Tile tile, double* x, std::size_t stride, SetScratch& scratch);
  void project_lane(int step, Tile tile, std::size_t lane, double* x, std::size_t stride,
                    SetScratch& scratch);

  // Writes the coefficients and sides of the sampled row that the point breaks most, if it breaks
  // one.
  bool find_broken_row(std::size_t agent, std::span<const double> point,
                       std::vector<double>& found);

  // Throws if some agent's box is undefined or empty at this step.
  void check_boxes(int step) const;

  void keep(Archive& archive);  // The samples that projections have brought in.

 private:
  bool project_onto_rows(std::size_t agent, SetScratch& scratch);

  const Costs& costs_;
  double tolerance_;
  std::vector<SampledSet> sampled_;
};

// The size of a component's range: its box, or where that is open, its start or 1.
double extent(double start, double lower, double upper);
// A uniform draw from the box, within its extent of the start.
double draw_near(double start, double lower, double upper, Random& random);

}  // namespace covey::tracking
