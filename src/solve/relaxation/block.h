#pragma once

#include <memory>
#include <vector>

#include "solve/relaxation/ldl.h"
#include "solve/relaxation/newton.h"
#include "solve/relaxation/slack_rows.h"

namespace covey::fleet {

// One agent's part of the interior point method: its linear relaxation, and its block
//
//   [ −H  Aᵀ  Uᵀ ] [ dx ]
//   [  A  D   0  ] [ dy ]      of Newton's system, with A its rows and U its shares.
//   [  U  0   ·  ] [ dπ ]
//
// It eliminates dx and dy, and the coordinator solves for dπ. A quadratic cost would add to H.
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
    double cost;
    Interval range;  // That v is known to keep.
  };

  void add_columns(double cost_unit);
  void add_rows();
  double activity(int row) const;
  void forward(NewtonReply& reply);

  const Program& program_;
  int variables_;
  int limits_;
  std::vector<Column> columns_;
  double constant_ = 0;
  std::vector<double> use_constants_, row_factors_;
  // The scaled rows, and then the shares.
  std::vector<int> starts_{0}, indices_;
  std::vector<double> entries_;

  StepReport longest_;  // Along the last direction.
  Barrier barrier_;
  SlackRows rows_;
  std::unique_ptr<Ldl> ldl_;
  std::vector<double> right_;  // For the variables and the rows.
};

}  // namespace covey::fleet
