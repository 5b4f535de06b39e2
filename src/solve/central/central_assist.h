#pragma once

#include "solve/central/central_search.h"

namespace covey::fleet {

// While it lives, HiGHS takes turns with whatever else works on the pool. Decomposition has a head
// start. After that, the one that has the better bound or is closing the gap gets the longer turns.
class CentralAssist {
 public:
  struct Standing {        // Of decomposition.
    bool opening = false;  // It has yet to finish its first dive.
    bool in_doubt =
        false;  // Its agents have yet to prove their answers, which will raise its bound.
  };

  CentralAssist(ColumnPool& pool, std::function<double()> seconds,
                std::function<Standing()> standing);
  ~CentralAssist();
  CentralAssist(const CentralAssist&) = delete;
  CentralAssist& operator=(const CentralAssist&) = delete;

  CentralSearch& search() { return search_; }

 private:
  double choose_ratio() const;
  void take_turn();

  ColumnPool& pool_;
  CentralSearch search_;
  std::function<Standing()> standing_;
  double turn_;       // Of decomposition.
  double ratio_ = 1;  // Of HiGHS's turn to that.
  int turns_ = 0;
  bool gained_ = false;  // Whether HiGHS's last turn helped.
  double gap_;           // After HiGHS's last turn.
  bool idle_;  // Decomposition began with a plan and a bound, and has gained nothing on them.
};

}  // namespace covey::fleet
