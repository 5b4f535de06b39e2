#include "solve/presolve/presolve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "solve/presolve/propagator.h"
#include "solve/presolve/scaling.h"

namespace covey::fleet {
namespace {

constexpr int kMostPasses = 8;
constexpr int kWorthAPass = 20;      // Another follows if one in so many rows or variables went.
constexpr double kRounding = 1e-14;  // As a part of the sizes of what was added up.
// Tightening a coefficient by less than this part gains nothing, and spoils round numbers.
constexpr double kLeastTightening = 0.01;
// As parts of an equation's largest coefficient. Dividing by a smaller one magnifies the rounding
// of the others, and a square magnifies that again.
constexpr double kLeastPivot = 1e-9;
constexpr double kLeastCurvedPivot = 1e-3;

// a − b, without the dust that cancellation leaves.
double difference(double a, double b, double size) {
  return std::abs(a - b) <= kRounding * size ? 0 : a - b;
}

}  // namespace

// Each pass propagates bounds, looks at every row once, and then rewrites the matrix in one sweep.
// Variables keep their numbers until the end.
class Presolver {
 public:
  Presolver(Program& program, const PresolveOptions& options)
      : program_(program),
        options_(options),
        formula_of_(program.variables(), kPresent),
        places_(program.variables(), -1) {}

  Postsolve run() {
    for (int pass = 0; pass < kMostPasses && propagate(); ++pass) {
      const int before = size();
      reduce();
      rewrite();
      if (kWorthAPass * (before - size()) < before) break;
    }
    renumber();
    result_.units_ = scale(program_, options_.limits);
    result_.changed_ = true;
    return std::move(result_);
  }

 private:
  static constexpr int kPresent = -1;

  int size() const {
    return program_.rows.size() + program_.variables() - result_.formulas_.size();
  }
  bool present(int k) const { return formula_of_[k] == kPresent; }

  // After a conflict the program is left to the pricers, whose proofs allow for rounding.
  bool propagate() {
    for (int k = 0; k < program_.variables(); ++k) {
      if (program_.lower[k] > program_.upper[k]) return false;
    }
    Propagator propagator(program_);
    if (!propagator.propagate_all()) return false;
    program_.implied_lower = propagator.lower();
    program_.implied_upper = propagator.upper();
    return true;
  }

  // Makes a variable's implied bounds its own, as the rows that imply them may go.
  void adopt(int k) {
    program_.lower[k] = program_.least(k);
    program_.upper[k] = program_.most(k);
  }
  void adopt_ends(std::span<const Term> terms, double sign) {
    for (const auto [k, a] : terms) {
      if (sign * a > 0) program_.upper[k] = program_.most(k);
      if (sign * a < 0) program_.lower[k] = program_.least(k);
    }
  }

  void remove(int k, double constant, std::span<const Term> terms) {
    formula_of_[k] = result_.formulas_.size();
    result_.removed_.push_back(k);
    result_.constants_.push_back(constant);
    result_.formulas_.add_row(terms);
    double cost = std::exchange(program_.cost[k], 0);
    program_.constant += cost * constant;
    if (const double square = program_.square(k); square > 0) {  // Then there is at most one term.
      program_.squares[k] = 0;
      program_.constant += square * constant * constant;
      cost += 2 * square * constant;
      for (const auto [other, factor] : terms) program_.squares[other] += square * factor * factor;
    }
    for (const auto [other, factor] : terms) program_.cost[other] += cost * factor;
  }

  void reduce() {
    const int variables = program_.variables();
    entries_.assign(variables, 0);
    shared_.assign(variables, 0);
    busy_.assign(variables, 0);
    for (const Term term : program_.rows.terms) ++entries_[term.index];
    for (const Term term : program_.uses.terms) shared_[term.index] = 1;
    for (int k = 0; k < variables; ++k) {
      if (program_.integer[k] != 0 || program_.least(k) == program_.most(k)) adopt(k);
    }
    for (int row = 0; row < program_.rows.size(); ++row) simplify(row);
    if (!options_.may_grow) fix_unwanted();
    for (int k = 0; k < variables; ++k) {
      if (present(k) && program_.lower[k] == program_.upper[k]) remove(k, program_.lower[k], {});
    }
    for (int row = 0; row < program_.rows.size(); ++row) {
      if (program_.row_lower[row] == program_.row_upper[row]) eliminate(row);
    }
  }

  void simplify(int row) {
    const std::span<Term> terms = program_.rows[row];
    double& lower = program_.row_lower[row];
    double& upper = program_.row_upper[row];
    if (terms.size() == 1 && program_.integer[terms[0].index] == 0) {
      const auto [k, a] = terms[0];
      const double from = (a > 0 ? lower : upper) / a;
      const double to = (a > 0 ? upper : lower) / a;
      if (from <= to) {
        bound(k, from, to);
        lower = -(upper = kInfinity);
      }
      return;
    }
    const Interval range = activity_range(program_, terms);
    const bool low = range.lower >= lower - kRounding * std::abs(lower);
    const bool high = range.upper <= upper + kRounding * std::abs(upper);
    if (low && high) {
      if (lower > -kInfinity) adopt_ends(terms, -1);
      if (upper < kInfinity) adopt_ends(terms, 1);
      lower = -(upper = kInfinity);
    } else if (lower == -kInfinity && range.upper < kInfinity) {
      tighten(terms, 1, upper);
    } else if (upper == kInfinity && range.lower > -kInfinity) {
      tighten(terms, -1, lower);
    }
  }

  // Propagation has shown that these meet the variable's range, up to rounding.
  void bound(int k, double from, double to) {
    double& lower = program_.lower[k];
    double& upper = program_.upper[k];
    lower = std::min(std::max(lower, from), upper);
    upper = std::max(std::min(upper, to), lower);
    program_.implied_lower[k] = std::clamp(program_.implied_lower[k], lower, upper);
    program_.implied_upper[k] = std::clamp(program_.implied_upper[k], lower, upper);
  }

  // In sign × terms ≤ sign × side, a binary whose one value leaves the row slack needs a
  // coefficient only as large as the row's greatest excess. That takes the M out of a big-M row.
  void tighten(std::span<Term> terms, double sign, double& side) {
    const auto most = [&](Term term) {
      const double a = sign * term.coefficient;
      return a * (a > 0 ? program_.most(term.index) : program_.least(term.index));
    };
    // The largest is the only one that a loose M can be.
    Term* largest = nullptr;
    for (Term& term : terms) {
      const int k = term.index;
      if (program_.integer[k] == 0 || program_.upper[k] - program_.lower[k] != 1) continue;
      if (!largest || std::abs(term.coefficient) > std::abs(largest->coefficient)) largest = &term;
    }
    if (!largest) return;
    double others = 0;
    for (const Term& term : terms) others += &term == largest ? 0 : most(term);
    const double a = sign * largest->coefficient;
    const double binding = a > 0 ? program_.upper[largest->index] : program_.lower[largest->index];
    const double room = sign * side - most(*largest);  // For the others, where it binds.
    const double excess = others - room;
    if (!(excess > 0 && excess < (1 - kLeastTightening) * std::abs(a))) return;
    adopt_ends(terms, sign);
    largest->coefficient = sign * std::copysign(excess, a);
    side = sign * room + largest->coefficient * binding;
  }

  // A variable that no price touches, and that neither its cost nor any row pushes one way, goes
  // the other.
  void fix_unwanted() {
    constexpr std::uint8_t kMayRise = 1;
    constexpr std::uint8_t kMayFall = 2;
    std::vector<std::uint8_t> wanted(program_.variables());
    std::vector<int> open;
    for (int row = 0; row < program_.rows.size(); ++row) {
      const bool floor = program_.row_lower[row] > -kInfinity;
      const bool ceiling = program_.row_upper[row] < kInfinity;
      for (const auto [k, a] : program_.rows[row]) {
        if (a > 0 ? floor : ceiling) wanted[k] |= kMayRise;
        if (a > 0 ? ceiling : floor) wanted[k] |= kMayFall;
      }
    }
    for (int k = 0; k < program_.variables(); ++k) {
      if (shared_[k] != 0 || !present(k) || program_.square(k) > 0) continue;
      if ((wanted[k] & kMayRise) == 0 && program_.cost[k] >= 0 && program_.lower[k] > -kInfinity) {
        program_.upper[k] = program_.lower[k];
      } else if ((wanted[k] & kMayFall) == 0 && program_.cost[k] <= 0 &&
                 program_.upper[k] < kInfinity) {
        program_.lower[k] = program_.upper[k];
      } else if ((wanted[k] & kMayFall) == 0 && program_.cost[k] >= 0 && program_.integer[k] == 0 &&
                 program_.upper[k] == kInfinity) {
        open.push_back(k);
      }
    }
    if (!open.empty()) cap(open);
  }

  // Each of these variables only ever rises as far as a row makes it. Where those rows have nothing
  // else but integers, as with a start-up, that bound lets a diagram have it.
  void cap(const std::vector<int>& open) {
    const SparseRows columns = program_.rows.transposed(program_.variables());
    for (const int k : open) {
      double most = program_.least(k);
      for (const auto [row, a] : columns[k]) {
        double side = a > 0 ? program_.row_lower[row] : program_.row_upper[row];
        if (a == 0 || std::isinf(side)) continue;
        for (const auto [other, b] : program_.rows[row]) {
          if (other == k || b == 0) continue;
          if (program_.integer[other] == 0) most = kInfinity;
          side -= b * (a * b > 0 ? program_.lower[other] : program_.upper[other]);
          if (most == kInfinity) break;
        }
        most = std::max(most, side / a);
      }
      if (most == 1) program_.upper[k] = program_.implied_upper[k] = most;
    }
  }

  // Whether the equation can give this term's variable its value.
  bool can_set(int row, Term pivot) const {
    const double a = pivot.coefficient;
    const double least = program_.is_curved() ? kLeastCurvedPivot : kLeastPivot;
    const auto dwarfs = [&](Term term) { return least * std::abs(term.coefficient) > std::abs(a); };
    if (std::ranges::any_of(program_.rows[row], dwarfs)) return false;
    const bool integer = program_.integer[pivot.index] != 0;
    if (integer && !is_whole(program_.row_lower[row] / a)) return false;
    return !integer || std::ranges::all_of(program_.rows[row], [&](Term term) {
      return program_.integer[term.index] != 0 && is_whole(term.coefficient / a);
    });
  }

  // An equation removes a variable that is in no other row, or one of its only two.
  void eliminate(int row) {
    const std::span<const Term> terms = program_.rows[row];
    const bool pair = terms.size() == 2;
    const auto idle = [&](Term term) { return present(term.index) && busy_[term.index] == 0; };
    if (terms.size() < 2 || (pair && !std::ranges::all_of(terms, idle))) return;
    const auto reach = [&](int k) { return 2 * entries_[k] + shared_[k]; };
    const Term* pivot = nullptr;
    for (const Term& term : terms) {
      const int k = term.index;
      // A cost cannot move to a variable that has gone.
      if (!present(k) && !result_.formulas_[formula_of_[k]].empty()) return;
      const bool lone = entries_[k] == 1 && shared_[k] == 0 && program_.square(k) == 0;
      if (!idle(term) || !(pair || lone)) continue;
      if ((!pivot || reach(k) < reach(pivot->index)) && can_set(row, term)) pivot = &term;
    }
    if (!pivot) return;
    const auto [k, a] = *pivot;
    const double side = program_.row_lower[row];
    double constant = side / a;
    formula_.clear();
    for (const auto [other, b] : terms) {
      if (other == k) continue;
      if (present(other)) formula_.push_back({other, -b / a});
      if (!present(other)) constant -= b / a * result_.constants_[formula_of_[other]];
    }
    // The row stays, as the bounds of the variable that it set. The next pass may drop it.
    program_.row_lower[row] = side - a * (a > 0 ? program_.upper[k] : program_.lower[k]);
    program_.row_upper[row] = side - a * (a > 0 ? program_.lower[k] : program_.upper[k]);
    program_.rows[row][pivot - terms.data()].coefficient = 0;
    if (pair) busy_[formula_[0].index] = 1;
    remove(k, constant, formula_);
  }

  struct Shift {
    double value = 0;
    double size = 0;
  };

  // Appends the terms with this pass's formulas put in, and returns the constant that they leave.
  Shift substitute(std::span<const Term> terms, SparseRows& out) {
    Shift shift;
    const int first = out.starts.back();
    const auto add = [&](int k, double a) {
      const int place = places_[k];
      if (place < first || place >= std::ssize(out.terms) || out.terms[place].index != k) {
        places_[k] = static_cast<int>(out.terms.size());
        out.terms.push_back({k, a});
      } else {
        double& sum = out.terms[place].coefficient;
        sum = difference(sum, -a, std::abs(a));
      }
    };
    for (const auto [k, a] : terms) {
      if (a == 0) continue;
      if (present(k)) {
        add(k, a);
        continue;
      }
      const double part = a * result_.constants_[formula_of_[k]];
      shift.value += part;
      shift.size += std::abs(part);
      for (const auto [other, factor] : result_.formulas_[formula_of_[k]]) add(other, a * factor);
    }
    const auto zeros =
        std::ranges::remove(out.terms.begin() + first, out.terms.end(), 0.0, &Term::coefficient);
    out.terms.erase(zeros.begin(), zeros.end());
    return shift;
  }

  void rewrite() {
    SparseRows rows;
    rows.terms.reserve(program_.rows.terms.size());
    rows.starts.reserve(program_.rows.starts.size());
    for (int row = 0; row < program_.rows.size(); ++row) {
      std::array sides{program_.row_lower[row], program_.row_upper[row]};
      if (sides[0] == -kInfinity && sides[1] == kInfinity) continue;
      const Shift shift = substitute(program_.rows[row], rows);
      for (double& side : sides) side = difference(side, shift.value, shift.size);
      // An empty row may be off by the rounding of all the steps that fixed its variables.
      const double slack = 1e5 * kRounding * shift.size;
      if (std::ssize(rows.terms) == rows.starts.back() && sides[0] <= slack && sides[1] >= -slack)
        continue;
      program_.row_lower[rows.size()] = sides[0];
      program_.row_upper[rows.size()] = sides[1];
      rows.end_row();
    }
    program_.rows = std::move(rows);
    program_.row_lower.resize(program_.rows.size());
    program_.row_upper.resize(program_.rows.size());

    SparseRows uses;
    uses.terms.reserve(program_.uses.terms.size());
    for (int k = 0; k < program_.uses.size(); ++k) {
      program_.use_constants[k] += substitute(program_.uses[k], uses).value;
      uses.end_row();
    }
    program_.uses = std::move(uses);
  }

  void renumber() {
    std::vector<int>& kept = result_.kept_;
    for (int k = 0; k < program_.variables(); ++k) {
      places_[k] = static_cast<int>(kept.size());
      if (present(k)) kept.push_back(k);
    }
    const auto compact = [&](auto& values) {
      if (values.empty()) return;
      for (std::size_t k = 0; k < kept.size(); ++k) values[k] = values[kept[k]];
      values.resize(kept.size());
    };
    for (auto* values : {&program_.cost, &program_.lower, &program_.upper, &program_.implied_lower,
                         &program_.implied_upper, &program_.squares})
      compact(*values);
    program_.drop_zero_squares();
    std::erase_if(program_.gates,
                  [&](Gate gate) { return !present(gate.variable) || !present(gate.binary); });
    for (Gate& gate : program_.gates) gate = {places_[gate.variable], places_[gate.binary]};
    compact(program_.integer);
    for (SparseRows* matrix : {&program_.rows, &program_.uses}) {
      for (Term& term : matrix->terms) term.index = places_[term.index];
    }
  }

  Program& program_;
  const PresolveOptions& options_;
  Postsolve result_;
  std::vector<int> formula_of_;  // For each variable.
  std::vector<int> places_;
  std::vector<int> entries_;          // In how many rows each variable is.
  std::vector<std::uint8_t> shared_;  // Whether it is in a limit.
  std::vector<std::uint8_t> busy_;    // Whether it has replaced another in this pass.
  std::vector<Term> formula_;
};

Postsolve presolve(Program& program, const PresolveOptions& options) {
  return Presolver(program, options).run();
}

std::vector<double> Postsolve::restore(std::span<const double> x) const {
  if (!changed_) return {x.begin(), x.end()};
  std::vector<double> whole(kept_.size() + removed_.size());
  for (std::size_t k = 0; k < kept_.size(); ++k) whole[kept_[k]] = units_[k] * x[k];
  for (int k = formulas_.size(); k-- > 0;) {
    double size = 0;
    for (const auto [other, factor] : formulas_[k]) size += std::abs(factor * whole[other]);
    whole[removed_[k]] = difference(constants_[k], -dot(formulas_[k], whole), size / 10);
  }
  return whole;
}

std::vector<double> Postsolve::reduce(std::span<const double> x) const {
  if (!changed_) return {x.begin(), x.end()};
  std::vector<double> reduced(kept_.size());
  for (std::size_t k = 0; k < kept_.size(); ++k) reduced[k] = x[kept_[k]] / units_[k];
  return reduced;
}

void Postsolve::count_in_steps(int variable, double step, Program& program) {
  constexpr double kOnStep = 1e-9;
  if (!std::exchange(changed_, true)) {
    kept_.resize(program.variables());
    std::iota(kept_.begin(), kept_.end(), 0);
    units_.assign(kept_.size(), 1);
  }
  units_[variable] *= step;
  program.integer[variable] = 1;
  program.cost[variable] *= step;
  program.lower[variable] = std::round(program.lower[variable] / step);
  program.upper[variable] = std::floor(program.upper[variable] / step + kOnStep);
  program.implied_lower.clear();
  program.implied_upper.clear();
  for (Term& term : program.uses.terms) term.coefficient *= term.index == variable ? step : 1;
}

void Postsolve::add_row(const Row& row, Program& program) const {
  std::vector<Term> terms = row.terms;
  double shift = 0;
  if (changed_) {
    std::vector<double> dense(kept_.size() + removed_.size());
    for (const auto [k, a] : row.terms) dense[k] = a;
    for (int k = 0; k < formulas_.size(); ++k) {
      const double a = dense[removed_[k]];
      shift += a * constants_[k];
      for (const auto [other, factor] : formulas_[k])
        dense[other] = difference(dense[other], -a * factor, std::abs(a * factor));
    }
    terms.clear();
    for (int k = 0; k < std::ssize(kept_); ++k) terms.push_back({k, units_[k] * dense[kept_[k]]});
  }
  program.add_row(terms, row.lower - shift, row.upper - shift);
  scale_row(program, program.rows.size() - 1);
}

}  // namespace covey::fleet
