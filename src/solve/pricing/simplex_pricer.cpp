// Prices any agent by depth-first branching on a simplex that keeps its basis between questions.
// Whatever that cannot settle within its budget goes to HiGHS.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "solve/pricing/cuts/cut_pool.h"
#include "solve/pricing/pricer.h"
#include "solve/simplex/simplex.h"

namespace covey::fleet {
namespace {

// A search may take about as long as HiGHS would: so much, and this much more for each entry.
constexpr double kLeastBudget = 0.03 * kSecond;
constexpr double kBudgetPerEntry = 1e5;
// One that need not be thorough ends after its first plunge, or after this work if that is later.
constexpr double kQuickWork = 2e6;
constexpr int kDeepest = 1000;
constexpr int kMostFailures = 3;  // In a row, before an agent stops paying for the attempt.
constexpr double kDust = 1e-13;
// An agent starts to cut once a search has taken so many nodes. Its rounds of cuts go on while each
// closes this part of the gap that the last search found at its root.
constexpr int kHardSearch = 12;
constexpr int kMostCutRounds = 10;
constexpr double kCutGain = 0.05;
constexpr int kLongestRest = 32;  // In questions, after cuts that did not pay.

// An implied bound serves where there is no other, so that the dual method can flip to it. It is
// widened so that it is never met.
Interval boxed(Interval own, Interval implied) {
  const double margin = 1e-3 * (1 + std::max(std::abs(implied.lower), std::abs(implied.upper)));
  if (!(margin < 1e3)) return own;
  return {own.lower > -kInfinity ? own.lower : implied.lower - margin,
          own.upper < kInfinity ? own.upper : implied.upper + margin};
}

class SimplexPricer final : public Pricer {
 public:
  SimplexPricer(const Program& program, const PricerOptions& options)
      : program_(program),
        options_(options),
        simplex_(program.rows.size()),
        tolerance_(std::clamp(program.tolerance / 10, 1e-12, 1e-9)) {
    const SparseRows columns = program.rows.transposed(program.variables());
    for (int k = 0; k < program.variables(); ++k) {
      simplex_.add_column(0, {0, 0}, columns[k]);
      if (program.integer[k] != 0) integers_.push_back(k);
    }
    for (int row = 0; row < program.rows.size(); ++row) {
      const Interval sides = boxed({program.row_lower[row], program.row_upper[row]},
                                   activity_range(program, program.rows[row]));
      crossed_ = crossed_ || sides.lower > sides.upper;
      simplex_.set_row_bounds(row, sides);
    }
  }

  Answer minimize(const Question& question, std::span<double> x) override {
    if (crossed_) return {kInfinity, false, 0, PricerKind::kSimplex};
    work_ = 0;
    if (failures_ < kMostFailures || !question.effort.thorough) {
      const std::optional<Answer> answer = search(question, x);
      if (question.effort.thorough) failures_ = answer ? 0 : failures_ + 1;
      if (answer) return *answer;
    }
    Answer answer = make_highs_pricer(program_, options_)->minimize(question, x);
    answer.work += work_;
    answer.searched = true;
    return answer;
  }

 private:
  struct Branch {
    int variable = 0;
    bool up = false;
    double change = 0, parent_bound = 0;
  };
  // A fading mean of the bound's rise for each unit by which a split moved the variable down, and
  // up.
  using PseudoCost = std::array<float, 2>;

  void learn(const Branch& branch, double bound) {
    constexpr double kNewest = 0.3;
    pseudo_costs_.resize(program_.variables(), {-1, -1});
    const double rise =
        unit_ * std::max(0.0, bound - branch.parent_bound) / std::max(branch.change, 0.01);
    float& known = pseudo_costs_[branch.variable][branch.up ? 1 : 0];
    known = static_cast<float>(known < 0 ? rise : std::lerp(known, rise, kNewest));
    usual_rise_ = std::lerp(usual_rise_, rise, 0.05);
  }

  // Between 0 and 1. A variable that has not been split yet is hoped to do well.
  double promise(int k, double part) const {
    if (usual_rise_ == 0) return part * (1 - part);
    const auto rise = [&](int up) {
      const double known = pseudo_costs_[k][up];
      return (known < 0 ? 2 : known / usual_rise_ + 0.01) * (up == 1 ? 1 - part : part);
    };
    const double product = rise(0) * rise(1);
    return product / (1 + product);
  }

  std::optional<Answer> search(const Question& question, std::span<double> x) {
    const double unit = power_of_two(cost_size(program_, question.cost));
    for (int k = 0; k < program_.variables(); ++k) {
      const Interval bounds =
          boxed({question.lower[k], question.upper[k]}, {program_.least(k), program_.most(k)});
      if (bounds.lower > bounds.upper) return Answer{kInfinity, false, 0, PricerKind::kSimplex};
      simplex_.set_cost(k, question.cost[k] / unit);
      simplex_.set_bounds(k, bounds);
    }
    simplex_.set_tolerances({.primal = tolerance_});
    question_ = &question;
    unit_ = unit;
    x_ = x;
    best_ = bound_ = kInfinity;
    budget_ = kInfinity;
    plunged_ = false;
    work_ = 12.0 * program_.variables();
    nodes_ = 0;
    const double recalled = recall();
    const bool finished = explore(0, {.variable = -1});
    if (finished && best_ == recalled && bound_ < best_ - slack()) adapt_point();
    if (cuts_ && best_ < kInfinity && nodes_ > 1) guide_.assign(x.begin(), x.end());
    if (best_ < kInfinity) root_gap_ = unit * (best_ - root_bound_);
    if (nodes_ >= kHardSearch && !cuts_) cuts_ = std::make_unique<CutPool>(program_, simplex_);
    if (!finished && !(options_.stop && options_.stop())) return std::nullopt;
    return Answer{unit * std::min(bound_, best_), best_ < kInfinity, work_, PricerKind::kSimplex,
                  nodes_ > 1 || cuts_};
  }

  // The last point that took a search is the one to beat, if it is allowed. Returns its cost.
  double recall() {
    if (guide_.empty() || !std::ranges::equal(question_->lower, guide_, std::less_equal{}) ||
        !std::ranges::equal(guide_, question_->upper, std::less_equal{}))
      return -kInfinity;
    std::ranges::copy(guide_, x_.begin());
    return best_ = std::inner_product(x_.begin(), x_.end(), question_->cost.begin(), 0.0) / unit_;
  }

  // Keeps the point's integers, and finds the best for its other variables.
  void adapt_point() {
    for (const int k : integers_) simplex_.set_bounds(k, {x_[k], x_[k]});
    if (relax() == Simplex::Status::kOptimal) round_or_choose();
  }

  double slack() const { return std::max(question_->effort.slack / unit_, 1e-9 * std::abs(best_)); }

  bool can_prune(double bound) {
    const bool enough = !question_->effort.thorough && plunged_ && work_ > quick_work_;
    if (best_ == kInfinity || (!enough && bound < best_ - slack())) return false;
    bound_ = std::min(bound_, bound);
    return true;
  }

  Simplex::Status relax() {
    const Simplex::Status status = simplex_.solve({budget_ - work_, &options_.stop});
    work_ += simplex_.work() + 4.0 * program_.variables();
    return status;
  }

  bool is_whole() const {
    constexpr double kWhole = 1e-6;
    const std::span<const double> values = simplex_.values();
    return std::ranges::all_of(
        integers_, [&](int k) { return std::abs(values[k] - std::nearbyint(values[k])) < kWhole; });
  }

  // Rounds of cuts, from an optimal root. Old cuts are always looked at, as that is cheap.
  Simplex::Status cut_root() {
    Simplex::Status status = Simplex::Status::kOptimal;
    const bool separates = --rest_ < 0;
    double gap = root_gap_;
    for (int round = 0; round < kMostCutRounds && !is_whole(); ++round) {
      if (options_.stop && options_.stop()) break;
      const double before = simplex_.objective();
      const bool changed = cuts_->tighten(separates && gap > question_->effort.slack);
      work_ += cuts_->take_work();
      if (changed) status = relax();
      if (status != Simplex::Status::kOptimal) break;
      const double rise = changed ? unit_ * (simplex_.objective() - before) : 0;
      const bool paid = rise > kCutGain * gap;
      if (separates && round == 0)
        rest_ = last_rest_ = paid ? 0 : std::min(2 * last_rest_ + 1, kLongestRest);
      if (!paid) break;
      gap = std::max(gap - rise, rise);
    }
    return status;
  }

  // False if it gave up.
  bool explore(int depth, const Branch& branch) {
    ++nodes_;
    Simplex::Status status = relax();
    if (depth == 0 && cuts_ && status == Simplex::Status::kOptimal) status = cut_root();
    if (status == Simplex::Status::kInfeasible) return true;
    if (status != Simplex::Status::kOptimal) {
      bound_ = -kInfinity;
      // An unbounded question is the prices' doing. Without a cost, the next one finds a point.
      return status == Simplex::Status::kUnbounded && depth == 0;
    }
    if (depth == 0) {
      quick_work_ = kQuickWork + (cuts_ ? work_ : 0);
      budget_ =
          work_ + kLeastBudget + kBudgetPerEntry * static_cast<double>(program_.rows.terms.size());
    }
    const double bound = simplex_.proven_bound();
    if (depth == 0) root_bound_ = bound;
    if (branch.variable >= 0) learn(branch, bound);
    if (can_prune(bound)) return true;
    const int k = round_or_choose();
    if (k < 0) bound_ = std::min(bound_, bound);
    if (k < 0 || can_prune(bound)) return true;

    const Interval bounds = simplex_.bounds(k);
    const double value = simplex_.values()[k];
    const double floor = std::floor(value);
    if (floor < bounds.lower || floor >= bounds.upper || depth > kDeepest || work_ > budget_ ||
        (options_.stop && options_.stop())) {
      bound_ = -kInfinity;
      return false;
    }
    for (const bool up : {value - floor > 0.5, value - floor <= 0.5}) {
      if (can_prune(bound)) break;
      simplex_.set_bounds(k,
                          up ? Interval{floor + 1, bounds.upper} : Interval{bounds.lower, floor});
      if (!explore(depth + 1, {k, up, up ? floor + 1 - value : value - floor, bound})) return false;
      plunged_ = true;
    }
    simplex_.set_bounds(k, bounds);
    return true;
  }

  // Moves a variable if its rows have room for that.
  bool move(int k, double change, std::vector<double>& activities) const {
    const Interval bounds = simplex_.bounds(k);
    const double value = simplex_.values()[k] + change;
    if (value < bounds.lower - 0.5 || value > bounds.upper + 0.5) return false;
    for (const auto [row, a] : simplex_.column(k)) {
      if (row >= program_.rows.size()) continue;  // A cut holds wherever the rows do.
      const double activity = activities[row] + a * change;
      if (a * change > 0 ? activity > program_.row_upper[row] + 2 * tolerance_
                         : activity < program_.row_lower[row] - 2 * tolerance_)
        return false;
    }
    for (const auto [row, a] : simplex_.column(k)) activities[row] += a * change;
    return true;
  }

  // Rounds the integers within their rows' slack, and keeps the point if all of them could be.
  // Returns the one to branch on: first among those that could not, and −1 if none cost anything.
  int round_or_choose() {
    thread_local std::vector<double> activities;
    thread_local std::vector<Term> rounded;
    activities.clear();
    rounded.clear();
    const std::span<const double> values = simplex_.values();
    int choice = -1;
    double urgency = 0;  // Above 1 for one that cannot be rounded.
    double loss = 0;
    for (const int k : integers_) {
      const double nearer = std::nearbyint(values[k]) - values[k];
      if (std::abs(nearer) <= kDust) continue;
      for (int row = static_cast<int>(activities.size()); row < simplex_.rows(); ++row)
        activities.push_back(simplex_.activity(row));
      const double cost = question_->cost[k] / unit_;
      const double farther = nearer - std::copysign(1, nearer);
      const double merit = promise(k, values[k] - std::floor(values[k])) + 1e-15;
      double own = 1 + merit;
      for (const double change : {nearer, farther}) {
        if (!move(k, change, activities)) continue;
        rounded.push_back({k, values[k] + change});
        loss += cost * change;
        own = cost * change > 1e-9 ? merit : 0;
        break;
      }
      if (own > urgency) choice = k;
      urgency = std::max(urgency, own);
    }
    if (urgency <= 1 && simplex_.objective() + loss < best_) {
      best_ = simplex_.objective() + loss;
      keep_point(rounded);
    }
    return choice;
  }

  void keep_point(std::span<const Term> rounded) {
    simplex_.refine();
    std::ranges::copy(simplex_.values(), x_.begin());
    for (const auto [k, value] : rounded) x_[k] = value;
    // Without the dust of rounding errors, the same vertex is known when it comes again.
    for (int k = 0; k < std::ssize(x_); ++k) {
      if (program_.integer[k] != 0 || std::abs(x_[k]) < kDust) x_[k] = std::nearbyint(x_[k]);
      x_[k] = std::clamp(x_[k], question_->lower[k], question_->upper[k]);
    }
  }

  const Program& program_;
  const PricerOptions& options_;
  Simplex simplex_;
  double tolerance_;
  std::vector<int> integers_;
  bool crossed_ = false;
  int failures_ = 0;
  std::vector<PseudoCost> pseudo_costs_;  // By variable, from the first split on.
  double usual_rise_ = 0;
  std::unique_ptr<CutPool> cuts_;
  std::vector<double> guide_;
  double root_gap_ = 0;           // Of the last search, between its root's bound and its point.
  int rest_ = 0, last_rest_ = 0;  // Questions before it seeks new cuts again.

  // Of the search in hand, with costs in `unit_`:
  const Question* question_ = nullptr;
  std::span<double> x_;
  double unit_ = 1;
  double best_ = kInfinity;
  double bound_ = kInfinity;  // The least of a closed node.
  double root_bound_ = 0;
  int nodes_ = 0;
  bool plunged_ = false;
  double work_ = 0;
  double budget_ = 0, quick_work_ = 0;
};

}  // namespace

std::unique_ptr<Pricer> make_simplex_pricer(const Program& program, const PricerOptions& options) {
  return std::make_unique<SimplexPricer>(program, options);
}

}  // namespace covey::fleet
