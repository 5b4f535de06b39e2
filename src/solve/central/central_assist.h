#pragma once

#include "solve/central/central_search.h"

namespace covey::fleet {

// While it lives, HiGHS takes turns with whatever else works on the pool. Decomposition has a head
// start, and after that the one that has lately closed more of the gap gets the longer turns.
class CentralAssist {
 public:
  CentralAssist(ColumnPool& pool, std::function<double()> seconds);
  ~CentralAssist();
  CentralAssist(const CentralAssist&) = delete;
  CentralAssist& operator=(const CentralAssist&) = delete;

  CentralSearch& search() { return search_; }

 private:
  void take_turn();

  ColumnPool& pool_;
  CentralSearch search_;
  double turn_;       // Of decomposition.
  double ratio_ = 2;  // Of HiGHS's turn to that.
  int turns_ = 0;
  double gap_ = kInfinity;
};

}  // namespace covey::fleet
