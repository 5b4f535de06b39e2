#include "solve/presolve/scaling.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {
namespace {

// A range up to this many times the sizes that a variable's rows suggest is believed. Beyond, it
// may be a stand-in for infinity, and the unit is a geometric mean of the two.
constexpr double kBelievable = 100;
constexpr double kHuge =
    1e6;  // A bound from here on is taken for such a stand-in, if sides are less.
// A row is scaled for its continuous terms, which carry the rounding, unless that would make a big
// M larger than this.
constexpr double kLargestEntry = 1e4;
constexpr double kFaint = 0.01;  // Of the largest coefficient in a row, or in a column.
constexpr int kSweeps = 6;       // In which sizes spread to variables that have none.

double finite_size(double a, double b) {
  return std::max(std::isfinite(a) ? std::abs(a) : 0, std::isfinite(b) ? std::abs(b) : 0);
}

double largest_coefficient(std::span<const Term> terms) {
  double largest = 0;
  for (const Term term : terms) largest = std::max(largest, std::abs(term.coefficient));
  return largest;
}

struct Balance {  // A row, and an amount that each of its terms might have to match.
  std::span<const Term> terms;
  double amount;
};

// For each variable, the largest value at which it would match an amount; 0 if there is none. A
// coefficient that is faint both in its row and in its column does not count: a solar plant's at
// dusk would make its capacity enormous.
std::vector<double> find_hints(int variables, std::vector<Balance> balances) {
  std::erase_if(balances, [](const Balance& balance) { return balance.amount == 0; });
  std::vector<double> strongest(variables);
  for (const Balance& balance : balances) {
    for (const auto [k, a] : balance.terms) strongest[k] = std::max(strongest[k], std::abs(a));
  }
  std::vector<double> hints(variables);
  for (const auto& [terms, amount] : balances) {
    const double in_row = largest_coefficient(terms);
    for (const auto [k, a] : terms) {
      if (std::abs(a) >= kFaint * std::min(in_row, strongest[k]))
        hints[k] = std::max(hints[k], amount / std::abs(a));
    }
  }
  return hints;
}

std::vector<double> hints_from_sides(const Program& program, std::span<const Limit> limits) {
  std::vector<Balance> balances;
  balances.reserve(program.rows.size() + program.uses.size());
  for (int row = 0; row < program.rows.size(); ++row)
    balances.push_back(
        {program.rows[row], finite_size(program.row_lower[row], program.row_upper[row])});
  for (int k = 0; !limits.empty() && k < program.uses.size(); ++k) {
    const Limit& limit = limits[program.limits[k]];
    balances.push_back(
        {program.uses[k], finite_size(limit.min, limit.max) + std::abs(program.use_constants[k])});
  }
  return find_hints(program.variables(), std::move(balances));
}

// A variable of unknown size (0) takes that at which it balances its rows' largest known terms.
void spread_sizes(const Program& program, std::vector<double>& sizes) {
  for (int sweep = 0; sweep < kSweeps && std::ranges::count(sizes, 0.0) > 0; ++sweep) {
    std::vector<Balance> balances;
    for (const SparseRows* matrix : {&program.rows, &program.uses}) {
      for (int row = 0; row < matrix->size(); ++row) {
        double largest = 0;
        for (const auto [k, a] : (*matrix)[row])
          largest = std::max(largest, std::abs(a) * sizes[k]);
        balances.push_back({(*matrix)[row], largest});
      }
    }
    const std::vector<double> found = find_hints(program.variables(), std::move(balances));
    for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = sizes[k] > 0 ? sizes[k] : found[k];
  }
}

double believable_size(double size, double hint) {
  if (size >= kHuge && hint > 1 / kHuge) return std::min(size, kBelievable * kBelievable * hint);
  if (hint < size / (kHuge * kHuge)) return size;  // The hint is from a side that is dust.
  return std::min(size, std::sqrt(kBelievable * size * hint));
}

}  // namespace

std::vector<double> scale(Program& program, std::span<const Limit> limits) {
  std::vector<double> units = hints_from_sides(program, limits);
  for (int k = 0; k < program.variables(); ++k) {
    const double hint = units[k];
    const double size = finite_size(program.least(k), program.most(k));
    if (program.integer[k] != 0) {
      units[k] = 1;
    } else if (!std::isfinite(program.most(k) - program.least(k))) {
      units[k] = std::max(size, hint);
      if (units[k] == 0 && program.square(k) > 0)  // Where its own cost would have it.
        units[k] = std::abs(program.cost[k]) / (2 * program.square(k));
    } else {
      units[k] = believable_size(size, hint);
    }
  }
  spread_sizes(program, units);
  for (int k = 0; k < program.variables(); ++k) {
    units[k] = power_of_two(units[k]);
    program.cost[k] *= units[k];
    if (program.is_curved()) program.squares[k] *= units[k] * units[k];
    for (auto* bounds :
         {&program.lower, &program.upper, &program.implied_lower, &program.implied_upper}) {
      if (!bounds->empty()) (*bounds)[k] /= units[k];
    }
  }
  for (SparseRows* matrix : {&program.rows, &program.uses}) {
    for (Term& term : matrix->terms) term.coefficient *= units[term.index];
  }
  double largest = 1;
  for (int row = 0; row < program.rows.size(); ++row)
    largest = std::max(largest, scale_row(program, row));
  program.tolerance /= largest;
  return units;
}

double scale_row(Program& program, int row) {
  double largest = 0;
  double continuous = 0;
  for (const auto [k, a] : program.rows[row]) {
    largest = std::max(largest, std::abs(a));
    if (program.integer[k] == 0) continuous = std::max(continuous, std::abs(a));
  }
  if (largest == 0) largest = finite_size(program.row_lower[row], program.row_upper[row]);
  const double size =
      power_of_two(continuous > 0 ? std::max(continuous, largest / kLargestEntry) : largest);
  for (Term& term : program.rows[row]) term.coefficient /= size;
  program.row_lower[row] /= size;
  program.row_upper[row] /= size;
  return size;
}

bool is_well_scaled(const Program& program) {
  constexpr double kFarthest = 256;  // From 1.
  const auto fits = [](double size) { return size >= 1 / kFarthest && size <= kFarthest; };
  for (int k = 0; k < program.variables(); ++k) {
    if (!fits(std::max(std::abs(program.lower[k]), std::abs(program.upper[k])))) return false;
  }
  return std::ranges::all_of(program.rows.terms,
                             [&](Term term) { return fits(std::abs(term.coefficient)); });
}

}  // namespace covey::fleet
