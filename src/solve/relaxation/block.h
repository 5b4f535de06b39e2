#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "solve/relaxation/newton.h"
#include "solve/relaxation/scaled_block.h"

namespace covey::fleet {

// An agent's part of the interior point method: its relaxation, and its block
//
//   [ −H  Aᵀ  Uᵀ ] [ dx ]
//   [  A  D   0  ] [ dy ]      of Newton's system, with A its rows and U its shares.
//   [  U  0   ·  ] [ dπ ]
//
// It eliminates dx and dy, and the coordinator solves for dπ. A square q x² adds 2 q to H.
template <class Real>
class Block {
 public:
  // For each lane, the numbers of its agent's limits. They must outlive it.
  using Limits = std::array<std::span<const int>, kLanesOf<Real>>;

  Block(ScaledBlock<Real> scaled, const Limits& limits, std::shared_ptr<const LdlShape> shape);

  // To kFactor, kAim or kDirection, for as many of the first lanes as there are replies.
  void answer(const NewtonRequest& request, std::span<NewtonReply* const> replies,
              const std::function<bool()>& stop);

  const ScaledBlock<Real>& scaled() const { return own_; }
  const Limits& limits() const { return limits_; }
  const std::shared_ptr<const LdlShape>& ldl_shape() const { return ldl_.shape(); }

  std::vector<double> point(int of_lane = 0) const;
  // What one more unit of the row's sides is worth, in the cost's unit.
  Real multiplier(int row) const { return own_.row_factors[row] * own_.rows.multipliers()[row]; }

 private:
  using Replies = std::span<NewtonReply* const>;

  void factor(const NewtonRequest& request, Replies replies, const std::function<bool()>& stop);
  void aim(const NewtonRequest& request, Replies replies);
  void direction(const NewtonRequest& request, Replies replies);

  void step(const NewtonRequest& request);
  std::span<const Real> gather(std::span<const double> by_limit) const;
  void price_perspectives(Real& cost);
  void linearize_perspectives(std::span<Real> diagonal);
  void forward(Replies replies);

  ScaledBlock<Real> own_;
  Limits limits_;
  Ldl<Real> ldl_;
  Steps<Real> longest_;      // Along the last direction.
  std::vector<Real> right_;  // For the variables and the rows.
};

// Answers kStart. Null if the agent cannot go on. The program must outlive it.
std::unique_ptr<Block<double>> start_block(const Program& program, const NewtonRequest& request,
                                           NewtonReply& reply);

// Up to kLanes blocks of one shape, as they were started, side by side.
std::unique_ptr<Block<Lanes>> join_blocks(std::span<const Block<double>* const> blocks);

}  // namespace covey::fleet
