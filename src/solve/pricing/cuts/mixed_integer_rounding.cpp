#include "solve/pricing/cuts/mixed_integer_rounding.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

constexpr double kFractional = 1e-4;
constexpr double kListed =
    1e-100;  // Stands for a sum that has cancelled, so that it is listed once.
// Of the right side. Nearer to whole, rounding errors would be magnified too much.
constexpr double kLeastFraction = 0.01;
constexpr double kLeastDepth = 1e-3;
constexpr double kLeastDivisor = 1e-4;
constexpr std::size_t kMostDivisors = 6;
constexpr std::size_t kLongestBoundingRow = 4;
// A coefficient below this part of the largest is traded for its variable's bound.
constexpr double kSmallCoefficient = 1e-5;
// A cut's side is eased by this part of its terms' sizes, for the errors in its making.
constexpr double kMargin = 1e-12;
constexpr double kLargestBound = 1e5;  // Shifting by more would lose too many digits.

// With f the fraction of the side: ⌊a⌋ + (frac a − f)⁺ / (1 − f).
double round_coefficient(double a, double fraction) {
  const double whole = std::floor(a);
  return whole + std::max(0.0, a - whole - fraction) / (1 - fraction);
}

}  // namespace

MixedIntegerRounding::MixedIntegerRounding(const Program& program, const Rows& rows)
    : program_(program), rows_(rows) {
  for (int row = 0; row < program.rows.size(); ++row) {
    find_variable_bounds(row, 1, program.row_upper[row]);
    find_variable_bounds(row, -1, -program.row_lower[row]);
  }
}

// A short row with one integer bounds each of its other variables, once the rest are at their
// least.
void MixedIntegerRounding::find_variable_bounds(int row, double sign, double side) {
  const std::span<const Term> terms = program_.rows[row];
  const auto whole = [&](Term term) { return program_.integer[term.index] != 0; };
  if (terms.size() > kLongestBoundingRow || std::ranges::count_if(terms, whole) != 1) return;
  const auto [integer, b] = *std::ranges::find_if(terms, whole);
  for (const auto [k, a] : terms) {
    double room = side;
    for (const auto [other, c] : terms) {
      if (other == k || other == integer) continue;
      room -= sign * c * (sign * c > 0 ? range(other).lower : range(other).upper);
    }
    if (k != integer && std::abs(room / a) < kLargestBound && std::abs(b / a) < kLargestBound)
      variable_bounds_.push_back({k, integer, -b / a, sign * room / a, sign * a > 0});
  }
}

Interval MixedIntegerRounding::range(int variable) const {
  const int row = variable - program_.variables();
  Interval own =
      row < 0 ? Interval{program_.least(variable), program_.most(variable)} : rows_.sides[row];
  if (row < 0 && program_.integer[variable] != 0)
    own = {std::ceil(own.lower - kFractional), std::floor(own.upper + kFractional)};
  if (std::abs(own.lower) > kLargestBound) own.lower = -kInfinity;
  if (std::abs(own.upper) > kLargestBound) own.upper = kInfinity;
  return own;
}

void MixedIntegerRounding::aim_at(std::span<const double> x) {
  values_.assign(x.begin(), x.end());
  for (int row = 0; row < rows_.matrix.size(); ++row) values_.push_back(dot(rows_.matrix[row], x));
  dense_.assign(values_.size(), 0);
  substitutes_.clear();
  for (int k = 0; k < std::ssize(values_); ++k) {
    const auto [lower, upper] = range(k);
    const double above = values_[k] - lower;
    const double below = upper - values_[k];
    substitutes_.push_back(above <= below ? Substitute{-1, 0, lower, 1, above}
                                          : Substitute{-1, 0, upper, -1, below});
  }
  // At a tie the bound with an integer wins, as the cut then also holds more when that changes.
  constexpr double kTie = 1e-9;
  for (const auto& [k, integer, slope, offset, upper] : variable_bounds_) {
    const double sign = upper ? -1 : 1;
    const double distance = sign * (x[k] - slope * x[integer] - offset);
    const bool first = substitutes_[k].integer < 0;
    if (distance < substitutes_[k].distance + (first ? kTie : -kTie))
      substitutes_[k] = {integer, slope, offset, sign, distance};
  }
  work_ += 3.0 * static_cast<double>(rows_.matrix.terms.size() + 3 * values_.size());
}

bool MixedIntegerRounding::is_fractional(int variable) const {
  const int k = program_.integer[variable] != 0 ? variable : substitutes_[variable].integer;
  return k >= 0 && std::abs(values_[k] - std::nearbyint(values_[k])) > kFractional;
}

void MixedIntegerRounding::add(int variable, double coefficient) {
  double& sum = dense_[variable];
  if (sum == 0) touched_.push_back(variable);
  sum += coefficient;
  if (sum == 0) sum = kListed;
}

// Writes Σ weight × (row·x − activity) = 0 in variables that start from 0. False if one has no
// bound.
bool MixedIntegerRounding::transform(std::span<const Term> weights) {
  const int variables = program_.variables();
  touched_.clear();
  for (const auto [row, weight] : weights) {
    for (const auto [k, a] : rows_.matrix[row]) add(k, weight * a);
    add(variables + row, -weight);
    work_ += 3.0 * static_cast<double>(rows_.matrix[row].size());
  }
  integers_.clear();
  reals_.clear();
  side_ = 0;
  bool bounded = true;
  const auto whole = [&](int k) { return k < variables && program_.integer[k] != 0; };
  // The integers of variable bounds join the list meanwhile, which may move it.
  const std::size_t count = touched_.size();
  for (std::size_t place = 0; place < count; ++place) {
    const int k = touched_[place];
    if (whole(k)) continue;
    const double a = std::exchange(dense_[k], 0);
    const Substitute& own = substitutes_[k];
    if (std::abs(a) <= kListed) continue;
    bounded = bounded && own.distance < kInfinity;
    side_ -= a * own.offset;
    if (own.integer >= 0) add(own.integer, a * own.slope);
    if (const Interval ends = range(k); ends.lower < ends.upper || own.integer >= 0)
      reals_.push_back({k, a * own.sign, std::max(0.0, own.distance), kInfinity, false});
  }
  for (const int k : touched_) {
    const double a = whole(k) ? std::exchange(dense_[k], 0) : 0;
    if (std::abs(a) <= kListed) continue;
    const Substitute& own = substitutes_[k];
    bounded = bounded && own.distance < kInfinity;
    side_ -= a * own.offset;
    integers_.push_back(
        {k, a * own.sign, own.distance, range(k).upper - range(k).lower, own.sign < 0});
  }
  work_ += 15.0 * static_cast<double>(touched_.size());
  return bounded;
}

// Of sign × (the sum) ≤ sign × side, divided by δ, the cut is
//
//   Σ round(a) y + Σ min(c, 0) x / (1 − f) ≤ ⌊b⌋.
//
// Returns by how much the point passes that, over its length.
double MixedIntegerRounding::measure(double sign, double divisor) const {
  const double scale = sign / divisor;
  const double whole = std::floor(scale * side_);
  const double fraction = scale * side_ - whole;
  if (fraction < kLeastFraction || fraction > 1 - kLeastFraction || std::abs(whole) > kLargestBound)
    return 0;
  double excess = -whole;
  double squares = 0;
  for (const Item& item : integers_) {
    const double a = round_coefficient(scale * item.coefficient, fraction);
    excess += a * item.value;
    squares += a * a;
  }
  for (const Item& item : reals_) {
    const double c = std::min(0.0, scale * item.coefficient) / (1 - fraction);
    excess += c * item.value;
    squares += c * c;
  }
  return squares > 0 ? excess / std::sqrt(squares) : 0;
}

void MixedIntegerRounding::complement(Item& item) {
  side_ -= item.coefficient * item.range;
  item = {item.variable, -item.coefficient, item.range - item.value, item.range,
          !item.complemented};
}

// Tries the coefficients of the fractional integers as divisors, then halves of the best, and then
// counts each of those integers from its other bound.
MixedIntegerRounding::Choice MixedIntegerRounding::choose(double sign) {
  Choice best;
  const auto attempt = [&](double divisor) {
    work_ += 10 + 3.0 * static_cast<double>(integers_.size() + reals_.size());
    const double depth = measure(sign, divisor);
    if (depth <= best.depth + 1e-9) return false;
    best = {depth, divisor};
    return true;
  };
  thread_local std::vector<double> tried;
  tried.clear();
  for (const Item& item : integers_) {
    const double divisor = std::abs(item.coefficient);
    const auto near = [&](double other) { return std::abs(other - divisor) < 1e-9 * divisor; };
    if (item.value < kFractional || divisor < kLeastDivisor || std::ranges::any_of(tried, near))
      continue;
    attempt(tried.emplace_back(divisor));
    if (tried.size() == kMostDivisors) break;
  }
  if (best.depth <= 0) return best;
  for (const double divisor = best.divisor; const double part : {2, 4, 8}) attempt(divisor / part);
  for (Item& item : integers_) {
    if (item.value < kFractional || item.range == kInfinity) continue;
    complement(item);
    if (!attempt(best.divisor)) complement(item);
  }
  return best;
}

std::optional<Cut> MixedIntegerRounding::restore(double sign, double divisor) {
  const int variables = program_.variables();
  const double scale = sign / divisor;
  Cut cut{{}, std::floor(scale * side_)};
  const double fraction = scale * side_ - cut.max;
  touched_.clear();
  for (const Item& item : integers_) {
    const double a = round_coefficient(scale * item.coefficient, fraction);
    const auto [lower, upper] = range(item.variable);
    add(item.variable, item.complemented ? -a : a);
    cut.max += item.complemented ? -a * upper : a * lower;
  }
  for (const Item& item : reals_) {
    if (scale * item.coefficient >= 0) continue;
    const Substitute& own = substitutes_[item.variable];
    const double c = own.sign * scale * item.coefficient / (1 - fraction);
    cut.max += c * own.offset;
    if (own.integer >= 0) add(own.integer, -c * own.slope);
    if (item.variable < variables) {
      add(item.variable, c);
    } else {
      for (const auto [k, a] : rows_.matrix[item.variable - variables]) add(k, c * a);
    }
  }
  double largest = 0;
  for (const int k : touched_) largest = std::max(largest, std::abs(dense_[k]));
  const double unit = power_of_two(largest);
  cut.max /= unit;
  double size = std::abs(cut.max);
  double squares = 0;
  std::ranges::sort(touched_);
  for (const int k : touched_) {
    const double a = std::exchange(dense_[k], 0) / unit;
    if (std::abs(a) >= kSmallCoefficient) {
      cut.terms.push_back({k, a});
      size += std::abs(a * values_[k]);
      squares += a * a;
    } else if (std::abs(a) * unit > kListed) {
      cut.max -= a * (a > 0 ? range(k).lower : range(k).upper);
    }
  }
  work_ += 30.0 * static_cast<double>(touched_.size());
  // If its terms have all but cancelled, what is left of them is error.
  if (largest < kLeastDivisor || !std::isfinite(cut.max)) return std::nullopt;
  cut.max += kMargin * size;
  cut.depth = (dot(cut.terms, values_) - cut.max) / std::sqrt(squares);
  if (cut.depth < kLeastDepth) return std::nullopt;
  return cut;
}

std::optional<Cut> MixedIntegerRounding::round(std::span<const Term> weights) {
  if (!transform(weights)) return std::nullopt;
  std::optional<Cut> best;
  for (const double sign : {1.0, -1.0}) {
    const Choice choice = choose(sign);
    if (choice.depth < kLeastDepth / 10) continue;
    std::optional<Cut> cut = restore(sign, choice.divisor);
    if (cut && (!best || cut->depth > best->depth)) best = std::move(cut);
  }
  return best;
}

double MixedIntegerRounding::take_work() { return std::exchange(work_, 0); }

}  // namespace covey::fleet
