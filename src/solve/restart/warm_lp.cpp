#include "solve/restart/warm_lp.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

constexpr double kWhole = 1e-11;  // An integer this near to whole is so.
// A fraction of this goes up, as it may be the largest among many ways to do one thing.
constexpr double kLeastRaised = 0.2;

using Standing = Simplex::Standing;

}  // namespace

WarmLp::WarmLp(const Program& program, std::vector<Key> keys, const PricerOptions& options)
    : program_(program),
      keys_(std::move(keys)),
      options_(options),
      simplex_(program.rows.size()),
      unit_(power_of_two(cost_size(program, program.cost))),
      tolerance_(std::clamp(program.tolerance / 10, 1e-12, 1e-9)),
      work_(50.0 * static_cast<double>(program.rows.terms.size())) {
  const SparseRows columns = program.rows.transposed(program.variables());
  for (int k = 0; k < program.variables(); ++k)
    simplex_.add_column(program.cost[k] / unit_, {program.lower[k], program.upper[k]}, columns[k]);
  for (int row = 0; row < program.rows.size(); ++row)
    simplex_.set_row_bounds(row, {program.row_lower[row], program.row_upper[row]});
  simplex_.set_tolerances({.primal = tolerance_});
}

std::vector<Key> WarmLp::all_keys(Key offset) const {
  std::vector<Key> keys(program_.rows.size());
  keys.reserve(keys.size() + keys_.size());
  for (int row = 0; row < program_.rows.size(); ++row) {
    for (const auto [k, a] : program_.rows[row])
      keys[row] += scramble(keys_[k] + offset + (a > 0 ? 1 : 0));
  }
  for (const Key key : keys_) keys.push_back(key + offset);
  return keys;
}

bool WarmLp::optimize() {
  const Simplex::Status status = simplex_.solve({.stop = &options_.stop});
  work_ += simplex_.work();
  return status == Simplex::Status::kOptimal;
}

// What is new at the horizon's end stands as it did there before.
bool WarmLp::solve(KeptBasis& basis, const Horizon& horizon) {
  if (!std::ranges::equal(program_.lower, program_.upper, std::less_equal{}) ||
      !std::ranges::equal(program_.row_lower, program_.row_upper, std::less_equal{}))
    return false;
  std::vector<Key> today = all_keys(0);
  if (!basis.keys.empty()) {
    boost::unordered_flat_map<Key, Standing> known(basis.keys.size());
    for (std::size_t j = 0; j < basis.keys.size(); ++j)
      known.emplace(basis.keys[j], basis.standings[j]);
    const std::vector<Key> then = all_keys(horizon.offset(basis.first));
    std::vector<Standing> standings(today.size(), Standing::kAtLower);
    for (int j = 0; j < std::ssize(today); ++j) {
      auto found = known.find(then[j]);
      if (found == known.end()) found = known.find(today[j]);
      if (found != known.end()) {
        standings[j] = found->second;
      } else if (j < program_.rows.size() && program_.row_lower[j] < program_.row_upper[j]) {
        standings[j] = Standing::kBasic;
      }
    }
    simplex_.set_basis(standings);
  }
  if (!optimize()) return false;
  basis = {std::move(today), simplex_.basis(), horizon.first};
  return true;
}

double WarmLp::bound() const { return program_.constant + unit_ * simplex_.proven_bound(); }

// Rounds the integers that cost nothing, where their rows have room. Returns the one of the others
// with the largest fraction, or −1.
int WarmLp::round_within_rows(std::vector<double>& x) const {
  std::vector<double> activities(simplex_.rows());
  for (int row = 0; row < simplex_.rows(); ++row) activities[row] = simplex_.activity(row);
  const auto move = [&](int k, double value) {
    const double change = value - x[k];
    const bool fits = std::ranges::all_of(simplex_.column(k), [&](Term entry) {
      const double activity = activities[entry.index] + entry.coefficient * change;
      return activity <= program_.row_upper[entry.index] + 2 * tolerance_ &&
             activity >= program_.row_lower[entry.index] - 2 * tolerance_;
    });
    if (!fits || value < program_.lower[k] || value > program_.upper[k]) return false;
    for (const auto [row, a] : simplex_.column(k)) activities[row] += a * change;
    x[k] = value;
    return true;
  };
  int choice = -1;
  double largest = 0;
  for (int k = 0; k < program_.variables(); ++k) {
    if (program_.integer[k] == 0 || std::abs(x[k] - std::nearbyint(x[k])) <= kWhole) continue;
    const double floor = std::floor(x[k]);
    if (program_.cost[k] == 0 && (move(k, floor) || move(k, floor + 1))) continue;
    if (const double fraction = x[k] - floor; fraction > largest) {
      largest = fraction;
      choice = k;
    }
  }
  return choice;
}

std::optional<std::vector<double>> WarmLp::dive() {
  for (int depth = 0; depth <= program_.variables(); ++depth) {
    simplex_.refine();
    std::vector<double> x(simplex_.values().begin(), simplex_.values().end());
    const int k = round_within_rows(x);
    work_ += 10.0 * program_.variables();
    if (k < 0) return x;
    const double floor = std::floor(x[k]);
    Interval first{floor + 1, simplex_.bounds(k).upper};
    Interval second{simplex_.bounds(k).lower, floor};
    if (x[k] - floor < kLeastRaised) std::swap(first, second);
    const auto holds = [&](Interval bounds) {
      if (bounds.lower > bounds.upper) return false;
      simplex_.set_bounds(k, bounds);
      return optimize();
    };
    if (!holds(first) && !holds(second)) break;
  }
  return std::nullopt;
}

}  // namespace covey::fleet
