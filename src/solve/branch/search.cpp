#include "solve/branch/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <memory>

#include "solve/heuristics/repair.h"
#include "solve/master/column_generation.h"

namespace covey::fleet {
namespace {

constexpr double kNodeReach = 0.02;
constexpr std::size_t kSeedColumns = 8;

struct Node {
  std::vector<std::pair<int, BranchBound>> cuts;  // By the agent's position.
  std::shared_ptr<const std::vector<double>> prices;
  double bound = -kInfinity;
};

class Search {
 public:
  Search(ColumnPool& pool, std::span<const double> prices, const std::vector<int>& agents,
         std::vector<Mixture> plan)
      : pool_(pool),
        whole_(std::ssize(agents) == pool.agents()),
        plan_(std::move(plan)),
        ascent_(pool, agents, static_cast<int>(agents.size()), pool.remainder(plan_, agents),
                {prices.begin(), prices.end()}, kNodeReach) {
    for (int k = 0; k < std::ssize(agents); ++k) seed(k, prices);
    open_.emplace(-kInfinity, Node{{}, std::make_shared<std::vector<double>>(ascent_.prices())});
  }

  void run(double patience) {
    deadline_ = pool_.work() + patience;
    const auto going = [&] { return !pool_.done() && pool_.work() < deadline_; };
    double gap = kInfinity;
    for (unsigned dive = 1; !open_.empty() && going(); ++dive) {
      // Most dives split evenly and end once they look unpromising, which raises the bound.
      // A few follow the mixture's lead all the way down, which finds plans.
      even_ = whole_ && std::isfinite(pool_.best_cost()) && !std::has_single_bit(dive);
      Node first = std::move(open_.extract(open_.begin()).mapped());
      const double ceiling = even_ ? 0.75 * first.bound + 0.25 * pool_.best_cost() : kInfinity;
      std::optional<Node> node = visit(std::move(first));
      while (node && node->bound <= ceiling && going()) node = visit(std::move(*node));
      if (node) {
        const double key = node->bound;
        open_.emplace(key, std::move(*node));
      }
      const double bound = open_.empty() ? closed_ : std::min(closed_, open_.begin()->first);
      if (whole_) pool_.raise_bound(std::min(bound, pool_.best_cost()));
      if (pool_.best_cost() - pool_.bound() < 0.7 * gap) {
        gap = pool_.best_cost() - pool_.bound();
        deadline_ = pool_.work() + patience;
      }
    }
  }

 private:
  void seed(int position, std::span<const double> prices) {
    const int agent = ascent_.agents()[position];
    for (const Term part : plan_[agent]) ascent_.master().add_proposal(position, part.index);
    const std::vector<Proposal>& proposals = pool_.proposals(agent);
    for (int k = 0; k < std::ssize(proposals); ++k) {
      if (proposals[k].ray) ascent_.master().add_proposal(position, k);
    }
    for (const int k : pool_.cheapest_points(agent, prices, kSeedColumns)) {
      ascent_.master().add_proposal(position, k);
    }
  }

  // Solves the node, and returns the child to dive into.
  std::optional<Node> visit(Node node) {
    pool_.spend(100.0 * static_cast<double>(node.cuts.size()));  // So that an endless dive ends.
    if (pool_.closes(pool_.best_cost(), node.bound)) return close(node);
    std::vector<std::vector<BranchBound>> cuts(ascent_.agents().size());
    for (const auto& [position, cut] : node.cuts) cuts[position].push_back(cut);
    ascent_.restrict(cuts, *node.prices, kNodeReach);
    const ColumnGeneration::End end =
        ascent_.run({.accuracy = 0.1, .rounds = 200, .cut_off = true, .work = deadline_});
    if (end == ColumnGeneration::End::kInfeasible) return std::nullopt;
    node.bound = std::max(node.bound, ascent_.bound());
    if (end != ColumnGeneration::End::kConverged) return close(node);

    ascent_.master().mixtures(plan_);
    const std::optional<std::pair<int, Split>> choice = choose_split();
    if (!choice) {
      pool_.offer(plan_);
      return close(node);
    }
    if (++visits_ % swap_interval_ == 0) try_swaps();
    node.prices = std::make_shared<std::vector<double>>(ascent_.prices());
    node.cuts.emplace_back(choice->first, choice->second.cut);
    Node lower = node;
    lower.cuts.back().second.up = false;
    if (choice->second.weight < 0.25) std::swap(node, lower);
    open_.emplace(lower.bound, std::move(lower));
    return node;
  }

  std::optional<Node> close(const Node& node) {
    closed_ = std::min(closed_, node.bound);
    return std::nullopt;
  }

  std::optional<std::pair<int, Split>> choose_split() {
    std::optional<std::pair<int, Split>> best;
    for (int k = 0; k < std::ssize(ascent_.agents()); ++k) {
      const int agent = ascent_.agents()[k];
      if (pool_.is_pure(agent, plan_[agent])) continue;
      const std::optional<Split> split = pool_.channel().split(agent, plan_[agent], even_);
      if (split && (!best || split->appeal(even_) > best->second.appeal(even_))) best = {k, *split};
    }
    return best;
  }

  // Tried ever less often while it does not help.
  void try_swaps() {
    const double before = pool_.best_cost();
    round_and_repair(pool_, ascent_.prices(), ascent_.agents(), plan_);
    swap_interval_ = pool_.best_cost() < before ? 2 : swap_interval_ + 1;
    visits_ = 0;
  }

  ColumnPool& pool_;
  bool whole_;
  std::vector<Mixture> plan_;
  ColumnGeneration ascent_;
  std::multimap<double, Node> open_;  // By bound.
  double closed_ = kInfinity;         // The least bound of a node that will not be split.
  double deadline_ = 0;
  bool even_ = false;
  int visits_ = 0;
  int swap_interval_ = 2;
};

}  // namespace

void search(ColumnPool& pool, std::span<const double> prices, const std::vector<int>& agents,
            std::vector<Mixture> plan, double patience) {
  Search(pool, prices, agents, std::move(plan)).run(patience);
}

}  // namespace covey::fleet
