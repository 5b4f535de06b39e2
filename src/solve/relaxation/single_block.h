// The interior point method on one program, whose shares it ignores.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "solve/relaxation/block.h"

namespace covey::fleet {

class SingleBlock final : public NewtonChannel {
 public:
  // The program must have no shares, and must outlive it.
  SingleBlock(const Program& program, std::function<bool()> stop)
      : program_(program), stop_(std::move(stop)) {}

  const Block<double>& block() const { return *block_; }
  bool stopped() override { return stop_ && stop_(); }
  std::vector<NewtonReply> newton(const NewtonRequest& request,
                                  std::span<const int> agents) override;

 private:
  const Program& program_;
  std::function<bool()> stop_;
  std::unique_ptr<Block<double>> block_;
};

struct Interior {
  double bound = -kInfinity;
  std::vector<double> point{};   // Within the program's tolerance; empty if it found none.
  std::vector<double> prices{};  // For each row: what one more unit of its activity costs.
  double work = 0;
  bool solved = false;  // Whether the bound is within the slack.
};

// Minimizes over the program's relaxation, to within `slack` or as nearly as it can.
Interior minimize_relaxation(Program program, double slack, const std::function<bool()>& stop);

// The same after presolve, with the integers held at those of x unless that is empty. It gives no
// prices.
Interior minimize_with_held(Program program, std::span<const double> x, double slack,
                            const std::function<bool()>& stop);

}  // namespace covey::fleet
