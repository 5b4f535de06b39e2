#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/random.h"
#include "solve/branch/search.h"
#include "solve/heuristics/neighbourhoods.h"

namespace covey::fleet {

// Decomposition, for a fleet whose agents are all connected by limits. Column generation gives
// prices and a bound; rounding and dives give a plan; and then neighbourhoods and branch and price
// take turns. The best plan, the bound and any proof of infeasibility stay with the pool.
class Coordinator {
 public:
  struct Setting {
    Relaxation start{};                 // Its prices may be empty, and its mixtures.
    double reach = 0.01;                // How far off those prices may be, as a part of their size.
    double work_before = 0;             // That those prices took.
    bool is_neighbourhood = false;      // Then it has none of its own.
    std::function<double()> seconds{};  // That are left, if the models may be pooled.
    // If the root is unsolved when the pool's work reaches `patience`, this is asked once for other
    // prices.
    std::function<std::vector<double>()> relax{};
    double patience = kInfinity;
  };
  Coordinator(ColumnPool& pool, Setting setting) : pool_(pool), setting_(std::move(setting)) {}
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;
  ~Coordinator() = default;

  // Works until the pool's total of work is about this. Another run goes on.
  void run(double until);

  bool is_opening() const { return !dived_; }  // It has yet to finish its first dive.
  bool is_in_doubt() const { return (search_ ? search_->doubt() : doubt_) > 0; }
  bool has_root() const { return root_solved_; }
  bool exhausted() const { return exhausted_; }  // More work would not help.
  bool unbounded() const { return unbounded_; }  // The cost falls without end along some rays.
  const std::vector<double>& prices() const {
    return root_.prices;
  }  // Of the best bound, or empty.

 private:
  void start_root();
  void advance_root(double until);
  bool restart_root();
  bool read_root();
  void round_root();
  void settle_root();
  void add_cuts();
  bool respond(double work);
  bool sequence(double work);
  bool is_near_miss() const;
  void seek_plan(double work);
  void search_neighbourhoods(double work);
  void improve(double work);
  // The problem with its cuts, once it has any, and that problem's relaxation.
  ColumnPool& tight_pool() { return tightened_ ? tightened_->pool() : pool_; }
  const Relaxation& tight_root() const { return tightened_ ? tight_root_ : root_; }

  ColumnPool& pool_;
  Setting setting_;
  Random random_{0, Purpose::kSample, 2};
  std::unique_ptr<ColumnGeneration> generation_;  // While the root is being solved.
  double accuracy_ = kInfinity;                   // That it has come to.
  double doubt_ = 0;                              // That quick answers leave there, if it matters.
  bool root_solved_ = false;
  Relaxation root_;
  std::unique_ptr<Subfleet> tightened_;
  Relaxation tight_root_;
  std::optional<Neighbourhoods> neighbourhoods_;
  std::optional<Search> search_;
  bool dived_ = false;
  int attempts_ = 0;    // Of seek_plan().
  int responses_ = 0;   // Runs of best responses.
  int sequences_ = 0;   // Runs of prioritized planning.
  int idle_turns_ = 0;  // In which neighbourhoods gained nothing.
  double turn_ = 0;
  double root_work_ = 0, dive_work_ = 0, improve_work_ = 0;
  double overrun_ = 0;  // By which the neighbourhoods passed their last turn.
  double search_share_ = 0.5;
  bool exhausted_ = false;
  bool unbounded_ = false;
};

}  // namespace covey::fleet
