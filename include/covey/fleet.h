// A fleet: agents with private mixed-integer models and samples, under shared limits.
//
//   minimize     Σ_i cost_i(x_i) + the costs of the uses u_j = Σ_i (share_ij·x_i + constant_ij)
//   subject to   min_j ≤ u_j ≤ max_j, and x_i satisfies agent i's rows under each of its samples.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "covey/certificate.h"
#include "covey/data.h"
#include "covey/model.h"

namespace covey {

struct Limit {
  std::string name;
  double min = -kInfinity;
  double max = kInfinity;
};

// A convex cost of the fleet's total use u of one limit: square × (u − target)², and a price for
// each unit from 0 to u.
struct UseCost {
  int limit = 0;
  double square = 0;
  double target = 0;
  // None, or one more than there are breaks: the first holds up to the first break, and so on.
  // Neither list may fall.
  std::vector<double> prices{};
  std::vector<double> breaks{};
};

// A price for each unit by which the largest use of these limits passes `above`.
struct PeakCharge {
  std::vector<int> limits;
  double price = 0;
  double above = 0;
};

// An agent's use of one limit.
struct Share {
  int limit = 0;
  std::vector<Term> terms;
  double constant = 0;  // Minus the right side of the row that it was written as.
  double moved = 0;     // As in that Row.
};

// A number in an agent's row that changes from sample to sample.
struct Uncertain {
  static constexpr int kRightSide = -1;

  int row = 0;
  int term = kRightSide;  // A position in the row's terms, or its one finite bound.
  int formula = 0;        // A position in the agent's formulas.
};

struct Agent {
  std::string name;
  Model model;
  std::vector<Share> shares{};  // At most one for each limit.

  std::vector<Uncertain> uncertain{};
  std::vector<Formula> formulas{};  // Of the samples' columns and `nominal`, the model's value.
  Table samples{};                  // One a row.

  std::vector<Uncertain> uncertain_shares{};  // Each `row` is a position in `shares`.
  // The variables that the equalities with uncertain right sides determine, by position. A plan
  // gives them their values under the model's own right sides.
  std::vector<int> states{};

  bool needs_samples() const { return !uncertain.empty() || !uncertain_shares.empty(); }
};

// A side of a limit that changes from sample to sample.
struct UncertainLimit {
  int limit = 0;
  bool max = true;  // Or else the min.
  int formula = 0;  // A position in the site's formulas.
};

// What is uncertain in the limits themselves.
struct UncertainSite {
  std::vector<UncertainLimit> uncertain{};
  std::vector<Formula> formulas{};  // Of the samples' columns and `nominal`, the limit's value.
  Table samples{};
};

// How one model became a fleet: see covey/blocks.h.
struct Split {
  bool found = false;   // Whether covey chose the blocks.
  int blocks = 0;       // They are the first agents.
  int shared_rows = 0;  // They are the first limits.
  int linking_variables = 0;
};

struct Fleet {
  std::vector<Agent> agents;  // All with the same sense.
  std::vector<Limit> limits{};
  CertificateOptions certificate{};
  // Whether nothing is private, so that the default method may put all the models in one place.
  bool may_pool = false;
  std::optional<Split> split{};
  UncertainSite site{};
  // A fleet that maximizes has these taken off its objective.
  std::vector<UseCost> use_costs{};
  std::vector<PeakCharge> peak_charges{};
};

// The value of each variable of each agent.
using Plan = std::vector<std::vector<double>>;

}  // namespace covey
