#pragma once

#include <functional>
#include <map>
#include <vector>

#include "base/random.h"
#include "solve/master/subfleet.h"

namespace covey::fleet {

// Large neighbourhood search. It frees some agents of the best plan, solves that small fleet, and
// learns which kinds of neighbourhood pay and how large they may be.
class Neighbourhoods {
 public:
  struct Solvers {
    // Works on a part until its pool is done.
    std::function<void(ColumnPool&, const Relaxation&)> by_prices;
    // The seconds left, if the models may be pooled for HiGHS.
    std::function<double()> seconds;
  };
  // The pool and the root must outlive it.
  Neighbourhoods(ColumnPool& pool, const Relaxation& root, Solvers solvers);

  void run(double until);  // The pool's total of work. It needs a plan.

 private:
  struct Arm {
    // Whether agents keep the integers on which their plan and the root's mixture agree (RINS).
    bool agreement = false;
    bool pooled = false;
    bool in_sequence = false;   // Whether its agents plan one after another, and not by prices.
    double size = 0;            // How many agents it frees.
    double work = 0, gain = 0;  // Both fade.
    double spent = 0;
    double patience = 1;  // Multiplies the work that a part may take.
  };

  enum class Freedom { kFree, kAgreed, kHeld };

  double note_uses(int agent);
  void add_held(std::size_t count, std::map<int, Freedom>& members);
  void pull(Arm& arm);
  void survey();
  std::vector<int> choose_related(std::size_t count);
  int draw(const std::vector<double>& cumulative);
  Subfleet::Part make_part(const Arm& arm);
  void set_limits(Subfleet::Part& part, std::vector<Hold>& holds);

  ColumnPool& pool_;
  const Relaxation& root_;
  Solvers solvers_;
  Random random_{0, Purpose::kSample, 1};
  std::vector<Arm> arms_;

  // Of the plan that was surveyed last:
  double surveyed_ = kInfinity;
  int pulls_since_ = 0;
  std::vector<std::vector<int>> users_;  // Of each limit: in the plan, or in the root's mixtures.
  std::vector<std::vector<int>> used_;   // The same, by agent.
  std::vector<double> regrets_;          // Cumulative: what each agent's plan loses at the prices.
  Remainder room_;
  double room_cost_ = kInfinity;
};

}  // namespace covey::fleet
