#include "solve/pricing/cuts/cut_pool.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

constexpr std::size_t kLongestPath = 6;  // In rows.
constexpr double kAtBound = 1e-6;
constexpr double kLeastPart = 0.02;   // The fraction of an integer whose tableau row is tried.
constexpr double kDust = 1e-9;        // Of a tableau row's largest weight.
constexpr double kLeastDepth = 1e-3;  // Of a retired cut that comes back.
constexpr double kMostCosine = 0.9;   // Between two cuts of a round.
constexpr int kMostIdle = 3;
// Each pivot pays for each cut. So a cut has at most this many terms, a round adds at most a cut
// for so many of the program's rows, and so many cuts for each of those rows are remembered.
constexpr std::size_t kMostTerms = 60;
constexpr int kRowsPerCut = 4;
constexpr std::size_t kLeastCuts = 10;
constexpr std::size_t kMostCuts = 400;
constexpr std::size_t kRetiredPerRow = 4;
constexpr double kMostWork = 5e7;  // Of a round. It cannot be interrupted.

double length(std::span<const Term> terms) {
  double squares = 0;
  for (const Term term : terms) squares += term.coefficient * term.coefficient;
  return std::sqrt(squares);
}

}  // namespace

CutPool::CutPool(const Program& program, Simplex& simplex)
    : program_(program),
      simplex_(simplex),
      columns_(program.rows.transposed(program.variables())),
      rows_{program.rows, {}} {
  for (int row = 0; row < program.rows.size(); ++row)
    rows_.sides.push_back({program.row_lower[row], program.row_upper[row]});
}

void CutPool::recall(std::vector<Cut>& found) {
  for (Cut& cut : retired_) {
    const double excess = dot(cut.terms, simplex_.values()) - cut.max;
    cut.depth = excess > 0 ? excess / length(cut.terms) : 0;
    work_ += 5 + static_cast<double>(cut.terms.size());
    if (cut.depth >= kLeastDepth) found.push_back(cut);
  }
}

// Adds the tight row that cancels the continuous variable which is farthest from its bounds, as
// that would weaken the cut most. `sum` has the continuous terms.
bool CutPool::extend_path(std::vector<Term>& weights, std::vector<Term>& sum) {
  Term best{-1, 0};
  double farthest = kAtBound;
  for (const auto [k, a] : sum) {
    if (rounding_.distance(k) <= farthest) continue;
    std::size_t shortest = kMostTerms;
    for (const auto [row, b] : columns_[k]) {
      const std::size_t size = program_.rows[row].size();
      if (size >= shortest || rounding_.row_distance(row) > kAtBound ||
          std::ranges::count(weights, row, &Term::index) > 0)
        continue;
      shortest = size;
      farthest = rounding_.distance(k);
      best = {row, -a / b};
    }
    work_ += 5.0 * static_cast<double>(columns_[k].size());
  }
  if (best.index < 0) return false;
  weights.push_back(best);
  for (const auto [k, a] : program_.rows[best.index]) {
    if (program_.integer[k] != 0) continue;
    auto known = std::ranges::find(sum, k, &Term::index);
    if (known == sum.end()) known = sum.insert(known, {k, 0});
    known->coefficient += best.coefficient * a;
  }
  std::erase_if(sum, [](Term term) { return std::abs(term.coefficient) < kDust; });
  return true;
}

// From each tight row that a fractional integer touches, along the balances of stocks and flows.
void CutPool::follow_paths(std::vector<Cut>& found) {
  std::vector<Term> weights;
  std::vector<Term> sum;
  for (int row = 0; row < program_.rows.size() && work_ < kMostWork / 2; ++row) {
    work_ += rounding_.take_work();
    const std::span<const Term> terms = program_.rows[row];
    if (rounding_.row_distance(row) > kAtBound || terms.size() < 3 ||
        std::ranges::none_of(terms, [&](Term term) { return rounding_.is_fractional(term.index); }))
      continue;
    weights = {{row, 1}};
    sum.assign(terms.begin(), terms.end());
    std::erase_if(sum, [&](Term term) { return program_.integer[term.index] != 0; });
    do {
      if (std::optional<Cut> cut = rounding_.round(weights)) found.push_back(*std::move(cut));
    } while (weights.size() < kLongestPath && extend_path(weights, sum));
  }
}

// Gomory's sums, which leave a fractional integer as the only basic variable.
void CutPool::read_tableau(std::vector<Cut>& found) {
  std::vector<double> multipliers;
  std::vector<Term> weights;
  for (int k = 0; k < program_.variables() && work_ < kMostWork; ++k) {
    work_ += rounding_.take_work();
    const double value = rounding_.value(k);
    if (program_.integer[k] == 0 || !simplex_.is_basic(k) ||
        std::abs(value - std::nearbyint(value)) < kLeastPart)
      continue;
    work_ += simplex_.find_multipliers(k, multipliers);
    const double largest =
        std::abs(std::ranges::max(multipliers, {}, [](double y) { return y * y; }));
    weights.clear();
    for (int row = 0; row < std::ssize(multipliers); ++row) {
      if (std::abs(multipliers[row]) > kDust * largest) weights.push_back({row, multipliers[row]});
    }
    if (weights.size() > 2 * kMostTerms) continue;
    if (std::optional<Cut> cut = rounding_.round(weights)) found.push_back(*std::move(cut));
  }
}

// The deepest that are short and point different ways.
std::vector<Cut> CutPool::select(std::vector<Cut> found) {
  std::ranges::stable_sort(found, std::greater{}, &Cut::depth);
  const std::size_t most =
      std::clamp<std::size_t>(program_.rows.size() / kRowsPerCut, kLeastCuts, kMostCuts);
  std::vector<Cut> chosen;
  std::vector<double> lengths;
  std::vector<double> dense(program_.variables());
  for (Cut& cut : found) {
    if (chosen.size() == most || cut.terms.size() > kMostTerms) continue;
    const double own = length(cut.terms);
    for (const auto [k, a] : cut.terms) dense[k] = a / own;
    bool parallel = false;
    for (std::size_t k = 0; k < chosen.size() && !parallel; ++k) {
      parallel = dot(chosen[k].terms, dense) > kMostCosine * lengths[k];
      work_ += static_cast<double>(chosen[k].terms.size());
    }
    for (const Term term : cut.terms) dense[term.index] = 0;
    if (parallel) continue;
    lengths.push_back(own);
    chosen.push_back(std::move(cut));
  }
  return chosen;
}

void CutPool::exchange(std::vector<Cut> fresh) {
  const int first = program_.rows.size();
  std::vector<int> dropped;
  std::vector<Member> kept;
  for (int k = 0; k < std::ssize(active_); ++k) {
    if (active_[k].idle <= kMostIdle) {
      kept.push_back(std::move(active_[k]));
      continue;
    }
    dropped.push_back(first + k);
    retired_.push_back(std::move(active_[k].cut));
  }
  SparseRows added;
  std::vector<Interval> sides;
  for (Cut& cut : fresh) {
    if (std::erase_if(retired_, [&](const Cut& old) {
          return old.max == cut.max && old.terms == cut.terms;
        }) > 0)
      work_ += static_cast<double>(retired_.size());
    added.add_row(cut.terms);
    sides.push_back({-kInfinity, cut.max});
    kept.push_back({std::move(cut)});
  }
  if (const std::size_t most = kRetiredPerRow * first; retired_.size() > most)
    retired_.erase(retired_.begin(), retired_.end() - static_cast<std::ptrdiff_t>(most));
  active_ = std::move(kept);
  simplex_.exchange_rows(dropped, added, sides);

  rows_.matrix.starts.resize(first + 1);
  rows_.matrix.terms.resize(rows_.matrix.starts.back());
  rows_.sides.resize(first);
  for (const Member& member : active_) {
    rows_.matrix.add_row(member.cut.terms);
    rows_.sides.push_back({-kInfinity, member.cut.max});
  }
  work_ += 12.0 * static_cast<double>(rows_.matrix.terms.size());
}

bool CutPool::tighten(bool separates) {
  for (int row = program_.rows.size(); Member& member : active_)
    member.idle = simplex_.is_row_basic(row++) ? member.idle + 1 : 0;
  std::vector<Cut> found;
  recall(found);
  if (separates) {
    rounding_.aim_at(simplex_.values());
    follow_paths(found);
    read_tableau(found);
  }
  if (found = select(std::move(found)); found.empty()) return false;
  exchange(std::move(found));
  return true;
}

double CutPool::take_work() { return std::exchange(work_, 0) + rounding_.take_work(); }

}  // namespace covey::fleet
