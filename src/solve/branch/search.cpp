#include "solve/branch/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "solve/heuristics/repair.h"

namespace covey::fleet {
namespace {

constexpr double kAccuracy = 0.1;   // Of a node, as a part of the gap allowed...
constexpr double kOpenPart = 0.02;  // ...or of that still open, if that is more.
constexpr double kRefinement = 0.4;
constexpr int kNodeRounds = 300;
// A plunge ends once its bound has gone this part of the way from its start to the best plan.
constexpr double kPlungeDepth = 0.3;
constexpr unsigned kGreedyEvery = 256;
constexpr std::size_t kMostOpen =
    500'000;  // Beyond, the worst nodes are closed, for memory's sake.

}  // namespace

Search::Search(ColumnPool& pool, const Relaxation& root, double doubt)
    : pool_(pool), solver_(pool, root), doubt_(doubt) {
  open_.emplace(pool.bound(),
                Node{.prices = std::make_shared<std::vector<double>>(solver_.prices()),
                     .bound = pool.bound()});
}

void Search::run(double until) {
  while (!exhausted() && !pool_.done() && pool_.work() < until) {
    if (!plunge_) {
      // Most plunges end once they look unpromising, which raises the bound. A few follow the
      // mixture's lead all the way down, which finds plans.
      plunges_ += pool_.has_plan() ? 1 : 0;
      greedy_ = !pool_.has_plan() || std::has_single_bit(plunges_) || plunges_ % kGreedyEvery == 0;
      plunge_ = std::move(open_.extract(open_.begin()).mapped());
      ceiling_ = greedy_ ? kInfinity
                         : plunge_->bound + kPlungeDepth * (pool_.best_cost() - plunge_->bound);
    }
    const double before = pool_.work();
    plunge_ = visit(*std::move(plunge_));
    work_ += pool_.work() - before;
    if (plunge_ && plunge_->bound > ceiling_) {
      const double key = plunge_->bound;
      open_.emplace(key, *std::move(plunge_));
      plunge_.reset();
    }
    while (open_.size() > kMostOpen)
      closed_ = std::min(closed_, open_.extract(std::prev(open_.end())).key());
    double bound = open_.empty() ? closed_ : std::min(closed_, open_.begin()->first);
    if (plunge_) bound = std::min(bound, plunge_->bound);
    pool_.raise_bound(bound);
  }
}

// Solves the node, and returns the child to go on with, or the node itself if it must wait.
std::optional<Search::Node> Search::visit(Node node) {
  using End = ColumnGeneration::End;
  const auto close = [&] {
    closed_ = std::min(closed_, node.bound);
    return std::nullopt;
  };
  if (pool_.closes(pool_.best_cost(), node.bound)) return close();
  const double open = pool_.best_cost() - node.bound;
  ColumnGeneration::Goal goal{.accuracy = kAccuracy,
                              .slack = std::isfinite(open) ? kOpenPart * open : 0,
                              .rounds = kNodeRounds,
                              .thorough = true,
                              .cut_off = true,
                              .global = node.decisions.empty()};
  // Where proofs are dear, the root is first solved coarsely, and then ever more finely.
  if (std::isfinite(open) && doubt_ > goal.slack) {
    goal.slack = std::exchange(doubt_, kRefinement * doubt_);
    if (solver_.solve({}, *node.prices, goal) == End::kConverged)
      node.prices = std::make_shared<std::vector<double>>(solver_.prices());
    node.bound = std::max(node.bound, pool_.bound());
    return node;
  }
  doubt_ = 0;
  std::vector<NodeSolver::Candidate> candidates;
  for (const std::vector<double>* prices = node.prices.get(); candidates.empty();
       prices = &solver_.prices()) {
    const End end = solver_.solve(node.decisions, *prices, goal);
    if (end == End::kPaused) return node;
    learn(node, end == End::kConverged ? solver_.cost() : pool_.best_cost());
    node.variable.first = -1;
    if (end == End::kInfeasible) return std::nullopt;
    node.bound = std::max(node.bound, solver_.bound());
    if (end != End::kConverged) return close();
    candidates = solver_.find_candidates();
    // A plan closes its node only if that was solved finely.
    if (candidates.empty() &&
        (std::exchange(goal.slack, 0) == 0 || pool_.closes(pool_.best_cost(), node.bound)))
      return close();
  }
  const NodeSolver::Candidate choice = choose(candidates);
  node.prices = std::make_shared<std::vector<double>>(solver_.prices());
  node.variable = {pool_.kind(choice.slot), choice.split.bound.variable};
  node.parent_cost = solver_.cost();
  std::array<Node, 2> children{node, std::move(node)};
  for (const bool up : {false, true}) {
    Node& child = children[up ? 1 : 0];
    for (const Decision& decision : solver_.side(choice, up)) child.decisions.push_back(decision);
    child.up = up;
    child.change = up ? 1 - choice.split.weight : choice.split.weight;
  }
  impacts_ += choice.split.impact;
  try_swaps();
  const int first = choice.split.weight >= (greedy_ ? 0.25 : 0.5) ? 1 : 0;
  open_.emplace(children[0].bound, std::move(children[1 - first]));
  return std::move(children[first]);
}

void Search::learn(const Node& node, double cost) {
  if (node.variable.first < 0 || !std::isfinite(cost)) return;
  const double rise = std::max(0.0, cost - node.parent_cost);
  PseudoCost& known = pseudo_costs_[node.variable];
  known.sums[node.up ? 1 : 0] += rise / std::max(node.change, 0.01);
  ++known.counts[node.up ? 1 : 0];
  rises_ += rise;
}

const NodeSolver::Candidate& Search::choose(
    const std::vector<NodeSolver::Candidate>& candidates) const {
  const double rise_per_impact = rises_ > 0 && impacts_ > 0 ? rises_ / impacts_ / 2 : 1;
  const double least = 1e-6 * pool_.cost_unit();
  const auto score = [&](const NodeSolver::Candidate& candidate) {
    const Split& split = candidate.split;
    const auto known = pseudo_costs_.find({pool_.kind(candidate.slot), split.bound.variable});
    double product = 1;
    for (const int up : {0, 1}) {
      const double change = up == 1 ? 1 - split.weight : split.weight;
      // The guess counts as half a measurement.
      double sum = 0.5 * rise_per_impact * split.impact * 2 * change;
      double count = 0.5;
      if (known != pseudo_costs_.end()) {
        sum += known->second.sums[up] * change;
        count += known->second.counts[up];
      }
      product *= least * change + sum / count;
    }
    return product;
  };
  return *std::ranges::max_element(candidates, {}, score);
}

// It gets an ever smaller share of the work while it does not help.
void Search::try_swaps() {
  if (swap_work_ > swap_share_ * work_ || !can_repair(pool_, pool_.agents())) return;
  const double cost = pool_.best_cost();
  const double before = pool_.work();
  round_and_repair(pool_, solver_.prices(), pool_.everyone(), solver_.plan());
  swap_work_ += pool_.work() - before;
  swap_share_ = pool_.best_cost() < cost ? 0.3 : std::max(0.03, 0.9 * swap_share_);
}

}  // namespace covey::fleet
