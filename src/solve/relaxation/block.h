#pragma once

#include <memory>
#include <vector>

#include "solve/relaxation/ldl.h"
#include "solve/relaxation/newton.h"
#include "solve/relaxation/slack_rows.h"

namespace covey::fleet {

// One agent's part of the interior point method: its relaxation, and its block
//
//   [ −H  Aᵀ  Uᵀ ] [ dx ]
//   [  A  D   0  ] [ dy ]      of Newton's system, with A its rows and U its shares.
//   [  U  0   ·  ] [ dπ ]
//
// It eliminates dx and dy, and the coordinator solves for dπ. A square q x² adds 2 q to H.
class Block {
 public:
  // The program must outlive it.
  Block(const Program& program, const NewtonRequest& start, NewtonReply& reply);

  NewtonReply factor(const NewtonRequest& request);
  NewtonReply aim(const NewtonRequest& request);
  NewtonReply direction(const NewtonRequest& request);

  std::vector<double> point() const;
  // What one more unit of the row's sides is worth, in the cost's unit.
  double multiplier(int row) const { return row_factors_[row] * rows_.multipliers()[row]; }

 private:
  struct Column {  // x = shift + unit × v
    double shift, unit;
    double cost, square;
    Interval range;  // That v is known to keep.
  };

  // A square behind a gate z counts as q v² / z: the same where z is whole, and convex. That is the
  // largest of 2 q r v − q r² z, and r is a dual variable of its own, as v / z is wild near z = 0.
  struct Perspective {
    Gate gate;
    double square = 0;
    double ratio = 0, change = 0;  // r, and its direction.
  };

  void find_perspectives();
  void price_perspectives(NewtonReply& reply);
  void linearize_perspectives(std::span<double> diagonal);
  void add_columns(double cost_unit);
  void add_rows();
  double activity(int row) const;
  void forward(NewtonReply& reply);

  const Program& program_;
  int variables_;
  int limits_;
  std::vector<Column> columns_;
  std::vector<Perspective> perspectives_;
  double constant_ = 0;
  std::vector<double> use_constants_, row_factors_;
  // The scaled rows, and then the shares.
  std::vector<int> starts_{0}, indices_;
  std::vector<double> entries_;  // After those, one for each perspective.

  StepReport longest_;  // Along the last direction.
  Barrier barrier_;
  SlackRows rows_;
  std::unique_ptr<Ldl> ldl_;
  std::vector<double> right_;  // For the variables and the rows.
};

}  // namespace covey::fleet
