// The iterations of the primal and the dual simplex method, both with Devex pricing and Harris's
// ratio test. The dual one also flips bounds.
#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/simplex/scratch.h"

namespace covey::fleet {
namespace {

constexpr double kDust = 1e-14;
constexpr double kLeastPivot = 1e-9;
// The pivot is known from its column and from its row. They must agree to this part.
constexpr double kPivotError = 1e-7;
constexpr int kMostStalls = 60;         // Degenerate pivots in a row, before a perturbation.
constexpr double kPerturbation = 2000;  // In tolerances.
// An excess below this may be rounding, and so proves nothing.
constexpr double kLeastProof = 2e-8;
constexpr double kClearProof = 1e-4;  // One above this needs no second look.
constexpr int kMostDrift = 60;        // Pivots after which updated values are worked out anew.
constexpr float kHeaviest = 1e7;      // A Devex weight that starts the weights anew.
constexpr double kPollWork = 5e6;     // Between looks at the clock.

}  // namespace

void Simplex::express_column(int variable, Scratch& scratch) {
  scratch.column.assign(rows_, 0);
  add_to_column(variable, 1, scratch.column);
  factor_.solve(scratch.column);
  scratch.column_nonzeros.resize(rows_);
  int count = 0;
  for (int place = 0; place < rows_; ++place) {
    scratch.column_nonzeros[count] = place;
    count += std::abs(scratch.column[place]) > kDust ? 1 : 0;
  }
  scratch.column_nonzeros.resize(count);
  work_ += 0.8 * rows_ + 0.5 * static_cast<double>(factor_.size()) + 8.0 * count;
}

void Simplex::express_row(int place, Scratch& scratch) {
  std::vector<double>& row = scratch.row;
  std::vector<int>& nonzeros = scratch.row_nonzeros;
  for (const int j : nonzeros) row[j] = 0;
  nonzeros.clear();
  if (std::ssize(row) < variables()) row.resize(variables());
  scratch.unit.assign(rows_, 0);
  scratch.unit[place] = 1;
  factor_.solve_transposed(scratch.unit);

  std::size_t entries = 0;
  for (int i = 0; i < rows_; ++i) {
    if (std::abs(scratch.unit[i]) <= kDust) continue;
    nonzeros.push_back(i);
    row[i] = scratch.unit[i];
    entries += by_rows_[i].size();
  }
  // By rows if few of them matter, else by columns.
  const bool sparse = 2 * entries < by_rows_.terms.size();
  for (std::size_t k = 0, count = nonzeros.size(); sparse && k < count; ++k) {
    const double factor = row[nonzeros[k]];
    for (const auto [column, value] : by_rows_[nonzeros[k]]) {
      double& sum = row[rows_ + column];
      if (sum == 0) nonzeros.push_back(rows_ + column);
      sum += factor * value;
      sum = sum == 0 ? 1e-50 : sum;  // So that it is listed once.
    }
  }
  entries = sparse ? 2 * entries : 0;
  for (int j = rows_ + (sparse ? transposed_ : 0); j < variables(); ++j) {
    if (places_[j] >= 0) continue;
    if (moves_[j] == 0) {
      fixed_known_ = false;
      continue;
    }
    entries += 2 + columns_[j - rows_].size();
    const double value = dot(columns_[j - rows_], scratch.unit);
    if (std::abs(value) <= kDust) continue;
    row[j] = value;
    nonzeros.push_back(j);
  }
  work_ += 0.8 * rows_ + 0.8 * static_cast<double>(factor_.size()) +
           0.6 * static_cast<double>(entries) + 4.0 * static_cast<double>(nonzeros.size());
}

bool Simplex::pivots_agree(int place, int entering, const Scratch& scratch) const {
  const double pivot = scratch.column[place];
  const double error = std::abs(pivot - scratch.row[entering]);
  return error <= (factor_.exchanges() > 0 ? kPivotError : 0.01) * std::abs(pivot);
}

void Simplex::exchange(int place, int entering, bool to_upper, const Scratch& scratch) {
  const int leaving = basic_[place];
  const double pivot = scratch.column[place];
  const double dual_step = reduced_[entering] / pivot;
  for (const int j : scratch.row_nonzeros) reduced_[j] -= dual_step * scratch.row[j];
  reduced_[entering] = 0;
  reduced_[leaving] = -dual_step;

  const double step = (x_[leaving] - (to_upper ? upper_[leaving] : lower_[leaving])) / pivot;
  for (const int i : scratch.column_nonzeros) x_[basic_[i]] -= step * scratch.column[i];
  x_[entering] += step;
  places_[leaving] = -1;
  rest(leaving, to_upper);
  basic_[place] = entering;
  places_[entering] = place;
  moves_[entering] = 0;
  factor_.exchange(place, scratch.column_nonzeros, scratch.column);
}

// The place that first reaches a bound, or −1, and the step to it. Among near ties it is that of
// the largest pivot.
int Simplex::primal_ratio_test(int entering, double& step, Scratch& scratch) const {
  double limit = kInfinity;
  scratch.breakpoints.clear();
  for (const int place : scratch.column_nonzeros) {
    const double rate = moves_[entering] * scratch.column[place];
    const int j = basic_[place];
    const double room = rate > 0 ? x_[j] - lower_[j] : upper_[j] - x_[j];
    const double pivot = std::abs(rate);
    if (pivot < kLeastPivot / 100 || room > limit * pivot || room == kInfinity) continue;
    limit = std::min(limit, (std::max(room, 0.0) + tolerances_.primal / 2) / pivot);
    scratch.breakpoints.push_back({place, room / pivot, pivot});
  }
  int best = -1;
  double largest = 0;
  step = kInfinity;
  for (const auto [place, ratio, pivot] : scratch.breakpoints) {
    if (ratio > limit || pivot <= largest) continue;
    largest = pivot;
    best = place;
    step = ratio;
  }
  return best;
}

Simplex::Step Simplex::primal_step(Scratch& scratch) {
  for (const int j : free_) {
    if (places_[j] < 0) moves_[j] = static_cast<std::int8_t>(reduced_[j] > 0 ? -1 : 1);
  }
  int entering = -1;
  double steepest = 0;
  const double tolerance = tolerances_.dual;
  for (int j = 0, end = variables(); j < end; ++j) {
    const double slope = moves_[j] * reduced_[j];
    if (slope >= -tolerance || slope * slope <= steepest * scratch.weights[j]) continue;
    steepest = slope * slope / scratch.weights[j];
    entering = j;
  }
  work_ += 0.8 * variables();
  if (entering < 0) return Step::kDone;

  express_column(entering, scratch);
  double step = 0;
  const int place = primal_ratio_test(entering, step, scratch);
  if (const double range = upper_[entering] - lower_[entering]; range <= step) {
    if (range == kInfinity) return Step::kNoPivot;
    for (const int i : scratch.column_nonzeros)
      x_[basic_[i]] -= moves_[entering] * range * scratch.column[i];
    rest(entering, moves_[entering] > 0);
    return Step::kPivoted;
  }
  express_row(place, scratch);
  if (!pivots_agree(place, entering, scratch)) return Step::kUnstable;
  stalls_ = step > tolerances_.primal ? 0 : stalls_ + 1;

  const double pivot = scratch.column[place];
  const double weight = scratch.weights[entering] / (pivot * pivot);
  for (const int j : scratch.row_nonzeros) {
    scratch.weights[j] =
        std::max(scratch.weights[j], static_cast<float>(weight * scratch.row[j] * scratch.row[j]));
  }
  const int leaving = basic_[place];
  scratch.weights[leaving] = static_cast<float>(std::max(weight, 1.0));
  if (weight > kHeaviest) std::ranges::fill(scratch.weights, 1.0F);
  // One that is already past its bound leaves where it is: a step back could break others.
  if (step < -tolerances_.primal / 1000 && lower_[leaving] < upper_[leaving])
    widen(leaving,
          {std::min(lower_[leaving], x_[leaving]), std::max(upper_[leaving], x_[leaving])});
  exchange(place, entering, moves_[entering] * pivot < 0, scratch);
  return Step::kPivoted;
}

// The variable whose reduced cost first reaches zero, or −1. A boxed one is passed over, and listed
// to be flipped, while that still leaves an excess.
int Simplex::dual_ratio_test(double direction, double excess, Scratch& scratch) {
  for (const int j : free_) {
    if (places_[j] < 0)
      moves_[j] = static_cast<std::int8_t>(direction * scratch.row[j] > 0 ? 1 : -1);
  }
  auto& points = scratch.breakpoints;
  points.clear();
  scratch.flips.clear();
  for (const int j : scratch.row_nonzeros) {
    const double pivot = direction * moves_[j] * scratch.row[j];
    if (pivot > kLeastPivot) points.push_back({j, moves_[j] * reduced_[j] / pivot, pivot});
  }
  for (std::span rest(points); !rest.empty();) {
    double limit = kInfinity;
    for (const auto& point : rest)
      limit = std::min(limit, std::max(point.ratio, 0.0) + tolerances_.dual / 2 / point.pivot);
    const auto later = std::ranges::partition(rest, [&](auto& p) { return p.ratio <= limit; });
    const std::span ties(rest.begin(), later.begin());
    work_ += 3.0 * static_cast<double>(rest.size());
    for (const auto& point : ties)
      excess -= point.pivot * (upper_[point.variable] - lower_[point.variable]);
    if (excess <= tolerances_.primal)
      return std::ranges::max_element(ties, {}, &Scratch::Breakpoint::pivot)->variable;
    for (const auto& point : ties) scratch.flips.push_back(point.variable);
    rest = later;
  }
  return -1;
}

// What is left of the row's excess after all that its variables can do, tiny pivots included.
double Simplex::lasting_excess(double direction, double excess, const Scratch& scratch) const {
  for (const int j : scratch.row_nonzeros) {
    const double pivot = direction * moves_[j] * scratch.row[j];
    const double range = upper_[j] - lower_[j];
    if (pivot > (range < kInfinity ? 0 : kLeastPivot)) excess -= pivot * range;
  }
  return excess;
}

Simplex::Step Simplex::dual_step(Scratch& scratch) {
  int place = -1;
  double steepest = 0;
  for (int i = 0; i < rows_; ++i) {
    const double amount = excess(basic_[i]);
    if (amount <= tolerances_.primal || amount * amount <= steepest * scratch.weights[i]) continue;
    steepest = amount * amount / scratch.weights[i];
    place = i;
  }
  work_ += 1.5 * rows_;
  if (place < 0) return Step::kDone;

  const int leaving = basic_[place];
  const double direction = x_[leaving] > upper_[leaving] ? 1 : -1;
  express_row(place, scratch);
  const int entering = dual_ratio_test(direction, excess(leaving), scratch);
  if (entering < 0) {
    const double left = lasting_excess(direction, excess(leaving), scratch);
    if (left > kLeastProof) return left > kClearProof ? Step::kClearlyInfeasible : Step::kNoPivot;
    if (excess(leaving) > kLeastProof) return Step::kUnstable;
    tolerances_.primal = 2 * excess(leaving);
    return Step::kPivoted;
  }
  if (!scratch.flips.empty()) {
    scratch.column.assign(rows_, 0);
    for (const int j : scratch.flips) {
      add_to_column(j, moves_[j] * (upper_[j] - lower_[j]), scratch.column);
      rest(j, moves_[j] > 0);
    }
    factor_.solve(scratch.column);
    for (int i = 0; i < rows_; ++i) x_[basic_[i]] -= scratch.column[i];
    work_ += rows_ + 0.5 * static_cast<double>(factor_.size());
  }
  express_column(entering, scratch);
  if (!pivots_agree(place, entering, scratch)) return Step::kUnstable;
  const double slope = moves_[entering] * reduced_[entering];
  stalls_ = slope > tolerances_.dual ? 0 : stalls_ + 1;
  if (slope < -tolerances_.dual / 1000) {  // A step back could break others.
    shifts_.push_back({entering, cost_[entering]});
    cost_[entering] -= std::exchange(reduced_[entering], 0);
  }

  const double pivot = scratch.column[place];
  const double weight = scratch.weights[place] / (pivot * pivot);
  for (const int i : scratch.column_nonzeros) {
    scratch.weights[i] = std::max(
        scratch.weights[i], static_cast<float>(weight * scratch.column[i] * scratch.column[i]));
  }
  scratch.weights[place] = static_cast<float>(std::max(weight, 1.0));
  if (weight > kHeaviest) std::ranges::fill(scratch.weights, 1.0F);
  exchange(place, entering, direction > 0, scratch);
  return Step::kPivoted;
}

// Breaks ties by small random changes: to the basic variables' bounds, or to the others' costs.
void Simplex::perturb(bool primal) {
  const auto amount = [&](double tolerance) {
    noise_ = noise_ * 1664525 + 1013904223;
    return kPerturbation * tolerance * (1 + noise_ * 0x1p-32);
  };
  for (int j = 0; j < variables(); ++j) {
    if (primal && places_[j] >= 0 && lower_[j] < upper_[j]) {
      const double margin = amount(tolerances_.primal);
      if (excess(j) > -margin) widen(j, {lower_[j] - margin, upper_[j] + margin});
    } else if (!primal && moves_[j] != 0 && (lower_[j] > -kInfinity || upper_[j] < kInfinity)) {
      const double change = moves_[j] * amount(tolerances_.dual);
      shifts_.push_back({j, cost_[j]});
      cost_[j] += change;
      reduced_[j] += change;
    }
  }
  stalls_ = 0;
}

// Only a verdict from fresh factors and values counts. Otherwise the caller looks again.
Simplex::Status Simplex::conclude(Step step, bool primal, int pivots) {
  if (step == Step::kDone) {
    if (drift_ > kMostDrift) values_known_ = reduced_known_ = false;
    return Status::kOptimal;
  }
  if (step == Step::kClearlyInfeasible && drift_ <= kMostDrift) return Status::kInfeasible;
  if (factor_.exchanges() == 0 && pivots == 0) {
    if (step == Step::kUnstable) return Status::kFailed;
    return primal ? Status::kUnbounded : Status::kInfeasible;
  }
  refactor();
  values_known_ = reduced_known_ = false;
  return Status::kOptimal;
}

// Factoring moves variables to other places, and the dual weights must follow. False if the basis
// was singular.
bool Simplex::refactor_in_flight(bool primal, Scratch& scratch) {
  std::vector<float> weights(primal ? 0 : variables(), 1.0F);
  for (int i = 0; !primal && i < rows_; ++i) weights[basic_[i]] = scratch.weights[i];
  refactor();
  for (int i = 0; !primal && i < rows_; ++i) scratch.weights[i] = weights[basic_[i]];
  return values_known_;
}

// kOptimal here only means that this method has no more to do.
Simplex::Status Simplex::iterate(bool primal, const Effort& effort, Scratch& scratch) {
  scratch.weights.assign(primal ? variables() : rows_, 1.0F);
  stalls_ = 0;
  double poll = work_ + kPollWork;
  const int most_pivots = 1000 + 30 * variables();
  for (int pivots = 0; pivots < most_pivots; ++pivots) {
    const Step step = primal ? primal_step(scratch) : dual_step(scratch);
    if (step != Step::kPivoted) return conclude(step, primal, pivots);
    ++drift_;
    if (stalls_ > kMostStalls) perturb(primal);
    if (factor_.is_stale() && !refactor_in_flight(primal, scratch)) return Status::kOptimal;
    const bool polls = work_ > poll;
    if (polls) poll = work_ + kPollWork;
    if (work_ > effort.work || (polls && effort.stop && *effort.stop && (*effort.stop)())) {
      values_known_ = reduced_known_ = false;
      return Status::kUnfinished;
    }
  }
  return Status::kFailed;
}

}  // namespace covey::fleet
