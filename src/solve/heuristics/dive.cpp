#include "solve/heuristics/dive.h"

#include <algorithm>
#include <cmath>

#include "solve/branch/node_solver.h"
#include "solve/master/twins.h"

namespace covey::fleet {
namespace {

// As parts of the cost: how finely a step is solved, the rise at which the other side is tried too,
// and that at which a side is given up.
constexpr double kAccuracy = 2e-4;
constexpr double kDoubtfulRise = 3e-4;
constexpr double kHopelessRise = 0.05;
constexpr double kHopelessPart = 0.5;  // Of the way to the best plan, if that is more.
constexpr double kGapPart =
    0.1;  // Of the gap that is left: it serves for the first two, if it is more.
// After this part of its time it takes larger rises without a second look, so as to end with a
// plan.
constexpr double kUnhurried = 0.4;
constexpr double kHurriedRise = 0.01;
// A mixture with less weight than this on its heavier side goes to the lighter one. Hundreds of
// slivers that each went up would add up to per cents. But near the end, nobody is left to take one
// over.
constexpr double kSliver = 0.1;
constexpr std::size_t kManyUndecided = 6;
constexpr int kStepRounds = 60;
// While the cost hardly rises, each step makes so many times more splits, up to this part of those
// that are open.
constexpr double kBatchGrowth = 1.5;
constexpr double kLargestBatch = 0.34;
// Rises that hardly count, as parts of a doubtful one.
constexpr double kSmallRise = 0.5;
constexpr double kFreeRise = 0.1;

class Dive {
 public:
  Dive(ColumnPool& pool, const Relaxation& root, const DiveStyle& style)
      : pool_(pool), style_(style), solver_(pool, root), backtracks_(style.backtracks) {
    if (pool.is_smooth() && pool.deadline() < kInfinity)
      hurry_ = std::lerp(pool.work(), pool.deadline(), kUnhurried);
  }

  bool run() {
    const double before = pool_.best_cost();
    bool going = attempt({}, solver_.prices(), kInfinity);
    while (going && !pool_.done()) {
      std::vector<NodeSolver::Candidate> candidates =
          solver_.find_candidates(style_.rule == Rule::kLeaning || holds_patterns());
      if (candidates.empty()) break;
      going = advance(std::move(candidates)) || backtrack();
    }
    return pool_.best_cost() < before;
  }

 private:
  using Rule = DiveStyle::Rule;
  using Decisions = std::vector<Decision>;
  struct Frame {
    std::size_t depth;  // The number of decisions before it.
    Decisions other;    // The side that is left to try.
    std::vector<double> prices;
  };

  bool holds_patterns() const { return style_.rule == Rule::kPatterns; }
  double doubtful_rise() const {
    if (pool_.work() > hurry_) return kHurriedRise * size();
    const double unspent = pool_.allowance(cost_) - (cost_ - pool_.bound());
    return std::max({kDoubtfulRise * size(), kGapPart * unspent, kGapPart * solver_.doubt()});
  }
  double size() const { return std::abs(cost_) + 10 * pool_.cost_unit(); }

  // Where continuous variables pass a fraction on to the next agent, splits made together each pay
  // for the same fraction. So a batch must then be all but free.
  void adapt_batch(double rise) {
    const bool smooth = pool_.is_smooth() && !holds_patterns();
    if (rise < (smooth ? kFreeRise : kSmallRise) * doubtful_rise()) {
      batch_ *= kBatchGrowth;
    } else if (smooth) {
      batch_ = std::max(1.0, batch_ / kBatchGrowth);
    }
  }

  // Solves with these decisions too, and keeps them if that works.
  bool attempt(const Decisions& more, const std::vector<double>& prices, double ceiling) {
    if (pool_.done()) return false;
    const std::size_t depth = decisions_.size();
    decisions_.insert(decisions_.end(), more.begin(), more.end());
    const double open = pool_.best_cost() - pool_.bound();
    const ColumnGeneration::Goal goal{
        .accuracy = kGapPart,
        .slack = std::isfinite(cost_) ? std::min(kAccuracy * std::abs(cost_), open / 10) : 0,
        .rounds = kStepRounds,
        .ceiling = std::min(ceiling, pool_.best_cost() - std::max(pool_.cost_step() * 0.999,
                                                                  1e-6 * std::abs(pool_.bound())))};
    const auto end = solver_.solve(decisions_, prices, goal);
    if (end != ColumnGeneration::End::kConverged) {
      decisions_.resize(depth);
      return false;
    }
    cost_ = solver_.cost();
    return true;
  }

  bool advance(std::vector<NodeSolver::Candidate> candidates) {
    for (NodeSolver::Candidate& candidate : candidates)
      candidate.split.impact *=
          style_.noise ? style_.noise->uniform(1, style_.rule == Rule::kLeaning ? 1.3 : 4) : 1;
    std::ranges::stable_sort(candidates, std::greater{}, [](auto& c) { return c.split.impact; });
    std::vector<bool> seen(pool_.agents());
    std::erase_if(candidates, [&](const auto& candidate) {
      const bool second = seen[candidate.slot];
      seen[candidate.slot] = true;
      return second;
    });
    const auto goes_up = [&](const Split& split) {
      if (style_.rule == Rule::kNearer) return split.weight > 0.5;
      const bool sliver = (split.heavier ? split.weight : 1 - split.weight) < kSliver &&
                          candidates.size() >= kManyUndecided;
      return style_.rule == Rule::kHeavier && sliver ? !split.heavier : split.heavier;
    };
    const Decisions first = solver_.side(candidates[0], goes_up(candidates[0].split));
    const Decisions other = solver_.side(candidates[0], !goes_up(candidates[0].split));
    const std::size_t splits = static_cast<std::size_t>(std::max(
        1.0,
        batch_ = std::min(batch_, 1 + kLargestBatch * static_cast<double>(candidates.size()))));
    Decisions batch = holds_patterns() ? hold_pattern(candidates) : Decisions{};
    // Where continuous variables can make up for them, several patterns go at once.
    for (std::size_t k = 1; k < splits && holds_patterns() && pool_.is_smooth() && !batch.empty();
         ++k) {
      std::erase_if(candidates, [&](const auto& candidate) {
        return solver_.twins_in(candidate.slot).back() == batch.back().agent;
      });
      std::ranges::copy(hold_pattern(candidates), std::back_inserter(batch));
    }
    for (std::size_t k = 0; !holds_patterns() && splits > 1 && k < splits; ++k) {
      for (const Decision& one : solver_.side(candidates[k], goes_up(candidates[k].split)))
        batch.push_back(one);
    }
    const double cost = cost_;
    const double scale = size();
    Frame frame{decisions_.size(), other, solver_.prices()};
    if (!batch.empty()) {
      const double rise = holds_patterns() ? kHopelessRise * scale : 2 * doubtful_rise();
      const std::pair held{pool_.kind(batch[0].agent), static_cast<int>(batch[0].bound.floor)};
      if (attempt(batch, frame.prices, cost + rise)) {
        adapt_batch(cost_ - cost);
        if (holds_patterns())
          frames_.push_back({frame.depth, {}, frame.prices}), held_.push_back(held);
        return true;
      }
      if (holds_patterns()) barred_.push_back(held);
      batch_ = std::max(1.0, batch_ / 4);
      if (splits > 4 && !holds_patterns()) return attempt({}, frame.prices, kInfinity);
    }
    return take_better(first, std::move(frame), cost, scale);
  }

  bool take_better(const Decisions& first, Frame frame, double cost, double scale) {
    const double open = pool_.has_plan() ? pool_.best_cost() - cost : 0;
    const double hopeless = cost + std::max(kHopelessRise * scale, kHopelessPart * open);
    if (!attempt(first, frame.prices, hopeless)) {
      if (attempt(frame.other, frame.prices, hopeless)) return true;
      // With no plan to beat, a dear side is better than none.
      return !pool_.has_plan() && (attempt(frame.other, frame.prices, kInfinity) ||
                                   attempt(first, frame.prices, kInfinity));
    }
    if (const double reached = cost_; reached > cost + doubtful_rise()) {
      const std::vector<double> prices = solver_.prices();
      decisions_.resize(frame.depth);
      if (attempt(frame.other, frame.prices, reached) && cost_ < reached) {
        frame.other = first;
      } else {
        decisions_.resize(frame.depth);
        if (!attempt(first, prices, kInfinity)) return false;
      }
    } else {
      adapt_batch(reached - cost);
    }
    frames_.push_back(std::move(frame));
    return true;
  }

  // The pattern that most twins' worth of weight is on, for as many as it fills.
  Decisions hold_pattern(const std::vector<NodeSolver::Candidate>& candidates) {
    Decisions best;
    double heaviest = 0;
    for (const NodeSolver::Candidate& candidate : candidates) {
      const std::span<const int> twins = solver_.twins_in(candidate.slot);
      if (pool_.profile(twins[0]).entries == 0) continue;
      for (const PatternShare& share :
           share_by_pattern(pool_, twins[0], solver_.mean(candidate.slot))) {
        const double weight = share.weight * static_cast<double>(twins.size());
        const double rank = weight * (style_.noise ? style_.noise->uniform(1, 1.3) : 1);
        const Proposal& point = pool_.proposals(twins[0])[share.points[0].index];
        if (rank <= heaviest || (point.use.empty() && twins.size() > 1) || !fits(twins[0], point) ||
            std::ranges::count(barred_, std::pair(pool_.kind(twins[0]), share.pattern)) > 0)
          continue;
        heaviest = rank;
        best.clear();
        for (const int twin : twins.last(static_cast<std::size_t>(std::max(1.0, weight + 1e-6))))
          best.push_back({twin, BranchBound::pattern(share.pattern)});
      }
    }
    return best;
  }

  // Whether a rigid agent's point keeps the limits by itself, if nobody can give any of them back.
  bool fits(int agent, const Proposal& point) {
    if (!pool_.profile(agent).rigid) return true;
    if (least_.empty()) {
      least_.resize(pool_.limits());
      for (const int other : pool_.everyone()) {
        for (const Profile::Use& use : pool_.profile(other).uses)
          least_[use.limit] += std::min(0.0, use.range.lower);
      }
    }
    return std::ranges::all_of(point.use, [&](Term use) {
      return use.coefficient + least_[use.index] <=
             pool_.whole().max[use.index] + pool_.slack(use.index);
    });
  }

  bool backtrack() {
    while (!frames_.empty() && backtracks_-- > 0 && !pool_.done()) {
      const Frame frame = std::move(frames_.back());
      frames_.pop_back();
      decisions_.resize(frame.depth);
      if (frame.other.empty()) {
        barred_.push_back(held_.back());
        held_.pop_back();
      }
      if (attempt(frame.other, frame.prices, kInfinity)) return true;
    }
    return false;
  }

  ColumnPool& pool_;
  const DiveStyle& style_;
  NodeSolver solver_;
  Decisions decisions_;
  std::vector<Frame> frames_;
  // Patterns, each with its kind of agent: those of the frames that hold one, and those that
  // failed.
  std::vector<std::pair<int, int>> held_, barred_;
  std::vector<double> least_;
  double cost_ = kInfinity;
  double batch_ = 1;
  double hurry_ = kInfinity;
  int backtracks_;
};

}  // namespace

bool dive(ColumnPool& pool, const Relaxation& root, const DiveStyle& style) {
  return Dive(pool, root, style).run();
}

}  // namespace covey::fleet
