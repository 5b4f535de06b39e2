#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "solve/relaxation/ldl.h"

namespace covey::fleet {

// The coordinator's part of Newton's system: a diagonal and the sum of the agents' responses. It is
// sparse if most pairs of limits have no agent in common.
class LimitSystem {
 public:
  // For each agent, the limits that it uses. They must outlive this. Row j is divided by scales[j].
  LimitSystem(std::span<const std::vector<int>> touched, std::vector<double> scales,
              double most_work);
  ~LimitSystem();
  LimitSystem(const LimitSystem&) = delete;
  LimitSystem& operator=(const LimitSystem&) = delete;

  double work() const;  // Of a factorization; infinite if that is too much.

  void clear();
  void add(int agent, std::span<const double> response, double count);
  bool factor(std::span<const double> diagonal,
              const std::function<bool()>& stop);  // False if stopped.
  void solve(std::span<double> x);

 private:
  struct Dense;

  std::span<const std::vector<int>> touched_;
  std::vector<double> scales_;
  std::unique_ptr<Dense> dense_;
  std::unique_ptr<Ldl<double>> sparse_;
  std::vector<LdlEntry> entries_;         // Sorted.
  std::vector<std::vector<int>> places_;  // In `sums_`, of each entry of each agent's response.
  std::vector<double> sums_;  // If dense, the lower triangle by rows; else entries, then diagonal.
};

}  // namespace covey::fleet
