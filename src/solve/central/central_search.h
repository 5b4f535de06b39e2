#pragma once

#include <memory>
#include <vector>

#include "solve/central/highs.h"
#include "solve/master/column_pool.h"
#include "solve/pricing/tangents.h"

namespace covey::fleet {

// All of a pool's models in one. Its first rows are the limits.
class PooledModel {
 public:
  explicit PooledModel(ColumnPool& pool);

  const Program& program() const { return program_; }
  std::vector<double> join(const std::vector<Mixture>& plan) const;
  // `grew` is set if the point broke a sample that the model did not have.
  std::vector<Mixture> learn(std::span<const double> x, bool* grew) const;
  bool offer(std::span<const double> x, bool* grew = nullptr) const;

 private:
  ColumnPool& pool_;
  Program program_;
  std::vector<int> sizes_;
};

// About the work before which HiGHS is seldom of use on the pooled model.
double expected_root_work(const ColumnPool& pool);

// HiGHS on the pooled model. It hears of the pool's plans, and gives the pool its own and its
// bound. It sees a quadratic cost as tangents, and starts anew with more once they prove too low.
class CentralSearch {
 public:
  // `seconds` are those left of the time limit.
  CentralSearch(ColumnPool& pool, std::function<double()> seconds, int nodes = HighsGoal{}.nodes);

  // Goes on for about this much work, which is counted here and not on the pool's clock.
  void advance(double work);
  // Whether HiGHS may seek plans in ways that cannot be paused. Once it has started, only on
  // counts.
  void allow_heuristics(bool allowed) { heuristics_ = allowed; }
  double work() const { return earlier_work_ + work_; }
  double bound() const { return bound_; }                        // Its own.
  const std::vector<double>& prices() const { return prices_; }  // Only without integers.
  bool finished() const { return finished_; }

 private:
  void start();
  Program linearize();
  std::vector<double> in_search(const std::vector<Mixture>& plan) const;
  bool take(std::vector<double> point);
  bool take_curved(std::vector<double> point);
  bool grow_unbounded();

  ColumnPool& pool_;
  std::function<double()> seconds_;
  int nodes_;
  Stop stop_;
  std::unique_ptr<PooledModel> model_;
  std::unique_ptr<HighsSearch> search_;
  std::unique_ptr<Tangents> tangents_, searched_;  // All so far, and those that the search has.
  bool refined_ = false;                           // Whether those differ.
  double told_ = kInfinity;                        // The cost of the best plan that HiGHS knows.
  double earlier_work_ = 0, work_ = 0;
  double bound_ = -kInfinity;
  std::vector<double> prices_;
  bool heuristics_ = true;
  bool finished_ = false;
};

}  // namespace covey::fleet
