#pragma once

#include <vector>

#include "track/curves/closed_form.h"
#include "track/curves/local_solver.h"
#include "track/curves/market.h"
#include "track/gradient/response.h"
#include "track/learn/preference.h"

namespace covey::tracking {

struct CurveWork {
  LocalSolver solver;
  MarketWork market;
  newton::LaneArray lower, upper, reach, own, said, move, change, allowances, beyond, kept;
  std::vector<double> sum, over, answered, accounts, terms;
  newton::LaneValues lags;  // Rounds for news to reach the far end of the tree from its root.
};

// Memory for work on one tile; one for each thread.
struct Workspace {
  CostScratch costs;
  SetScratch sets;
  learn::MlpScratch network;
  learn::Shape shape;
  Response response;
  CurveWork curves;
  ClosedForm::Work closed;
  std::vector<double> results, next, moves, lengths, strides, point, slopes;

  // The tile's questions, agent by agent: coordinate k of question q is at [first + k * count + q].
  struct Asked {
    std::size_t agent, first, count;
  };
  std::vector<Asked> asked;
  std::vector<double> queries;
};

}  // namespace covey::tracking
