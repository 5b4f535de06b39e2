#include "solve/pricing/lattice.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>

#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

constexpr double kMostValues = 4096;

using Ranges = std::vector<std::pair<double, double>>;

// Narrows the integers' ranges by one side of a row: Σ sign × terms ≤ bound.
void narrow_by_row(const Model& model, const Row& row, double sign, double bound, Ranges& ranges) {
  const auto least = [&](Term term) {
    const double a = sign * term.coefficient;
    return a == 0 ? 0 : a * (a > 0 ? ranges[term.index].first : ranges[term.index].second);
  };
  double room = bound;
  int open = 0;
  for (const Term term : row.terms) {
    if (std::isfinite(least(term))) {
      room -= least(term);
    } else {
      ++open;
    }
  }
  for (const Term term : row.terms) {
    const double a = sign * term.coefficient;
    const bool finite = std::isfinite(least(term));
    if (a == 0 || !model.variables[term.index].integer || open > (finite ? 0 : 1)) continue;
    const double limit = (room + (finite ? least(term) : 0) + 1e-6) / a;
    auto& [lower, upper] = ranges[term.index];
    if (a > 0) upper = std::min(upper, std::floor(limit + 1e-6));
    if (a < 0) lower = std::max(lower, std::ceil(limit - 1e-6));
  }
}

Ranges find_ranges(const Model& model) {
  Ranges ranges;
  ranges.reserve(model.variables.size());
  bool wide = false;
  for (const Variable& variable : model.variables) {
    ranges.push_back(range(variable));
    wide = wide || (variable.integer && ranges.back().second - ranges.back().first > 16);
  }
  for (int pass = 0; wide && pass < 3; ++pass) {
    for (const Row& row : model.rows) {
      if (std::isfinite(row.upper)) narrow_by_row(model, row, 1, row.upper, ranges);
      if (std::isfinite(row.lower)) narrow_by_row(model, row, -1, -row.lower, ranges);
    }
  }
  return ranges;
}

class Eliminator {
 public:
  explicit Eliminator(const Model& model)
      : model_(model),
        roles_(model.variables.size(), Role::kLoose),
        place_(model.variables.size()),
        spent_(model.rows.size()) {}

  std::optional<Lattice> run(std::size_t most) {
    if (!classify()) return std::nullopt;
    const std::size_t width = lattice_.digits.size();
    if (model_.rows.size() * width > most) return std::nullopt;
    lattice_.coefficients.reserve(model_.rows.size() * width);
    // Each pinned variable's bounds become a row, which doubles as its expansion in digits.
    for (bool progress = true; free_ > 0 && progress;) {
      progress = false;
      for (std::size_t r = 0; r < model_.rows.size(); ++r) progress = pin(r) || progress;
    }
    if (free_ > 0) return std::nullopt;
    for (std::size_t r = 0; r < model_.rows.size(); ++r) {
      const Row& row = model_.rows[r];
      if (!spent_[r]) add_row(row.terms, -1, 1, 0, row.lower, row.upper);
    }
    return std::move(lattice_);
  }

 private:
  enum class Role : char { kLoose, kDigit, kFree, kPinned };

  bool classify() {
    for (const Row& row : model_.rows) {
      for (const auto [index, coefficient] : row.terms) {
        if (coefficient != 0) roles_[index] = Role::kFree;
      }
    }
    const Ranges ranges = find_ranges(model_);
    for (int k = 0; k < std::ssize(roles_); ++k) {
      const auto [lower, upper] = ranges[k];
      if (roles_[k] == Role::kLoose) {
        lattice_.loose.push_back(k);
      } else if (model_.variables[k].integer || lower == upper) {
        if (!(upper - lower < kMostValues)) return false;
        roles_[k] = Role::kDigit;
        place_[k] = lattice_.digits.size();
        lattice_.digits.push_back({k, static_cast<int>(std::max(0.0, upper - lower + 1)), lower});
      } else {
        ++free_;
      }
    }
    return true;
  }

  bool pin(std::size_t r) {
    const Row& row = model_.rows[r];
    if (spent_[r] || row.lower != row.upper) return false;
    const Term* only = nullptr;
    for (const Term& term : row.terms) {
      if (term.coefficient == 0 || roles_[term.index] != Role::kFree) continue;
      if (only) return false;
      only = &term;
    }
    if (!only) return false;
    const Variable& variable = model_.variables[only->index];
    place_[only->index] = lattice_.rows();
    add_row(row.terms, only->index, -1 / only->coefficient, row.lower / only->coefficient,
            variable.lower, variable.upper);
    lattice_.pins.add(only->index, row);
    roles_[only->index] = Role::kPinned;
    spent_[r] = true;
    --free_;
    return true;
  }

  // lower ≤ constant + factor × (the terms but `skipped`) ≤ upper
  void add_row(const std::vector<Term>& terms, int skipped, double factor, double constant,
               double lower, double upper) {
    const std::size_t width = lattice_.digits.size();
    lattice_.coefficients.resize(lattice_.coefficients.size() + width);
    double* row = lattice_.coefficients.data() + lattice_.rows() * width;
    for (const auto [index, coefficient] : terms) {
      if (index == skipped || coefficient == 0) continue;
      const double a = factor * coefficient;
      const std::size_t place = place_[index];
      if (roles_[index] == Role::kDigit) {
        row[place] += a;
        constant += a * lattice_.digits[place].first;
      } else {
        const double* expansion = lattice_.coefficients.data() + place * width;
        for (std::size_t k = 0; k < width; ++k) row[k] += a * expansion[k];
        constant += a * constants_[place];
      }
    }
    constants_.push_back(constant);
    lattice_.lower.push_back(lower - constant);
    lattice_.upper.push_back(upper - constant);
  }

  const Model& model_;
  std::vector<Role> roles_;
  std::vector<std::size_t> place_;  // Among the digits, or for a pinned variable, the rows.
  std::vector<bool> spent_;
  std::vector<double> constants_;
  int free_ = 0;
  Lattice lattice_;
};

}  // namespace

void Pins::add(int variable, const Row& equality) {
  const double pivot = std::ranges::find(equality.terms, variable, &Term::index)->coefficient;
  for (const auto [index, coefficient] : equality.terms) {
    if (index != variable && coefficient != 0) terms_.push_back({index, -coefficient / pivot});
  }
  pins_.push_back({variable, static_cast<int>(terms_.size()), equality.lower / pivot});
}

double Pins::substitute(std::span<double> cost) const {
  double constant = 0;
  for (std::size_t p = pins_.size(); p-- > 0;) {
    const double own = cost[pins_[p].variable];
    if (own == 0) continue;
    constant += own * pins_[p].constant;
    for (int k = p > 0 ? pins_[p - 1].end : 0; k < pins_[p].end; ++k) {
      cost[terms_[k].index] += own * terms_[k].coefficient;
    }
  }
  return constant;
}

void Pins::complete(std::span<double> x) const {
  int k = 0;
  for (const Pin& pin : pins_) {
    double value = pin.constant;
    for (; k < pin.end; ++k) value += terms_[k].coefficient * x[terms_[k].index];
    x[pin.variable] = value;
  }
}

std::optional<Lattice> to_lattice(const Model& model, std::size_t most) {
  return Eliminator(model).run(most);
}

// Again and again, finishes the started row that has the fewest digits left. Running sums are
// nested, so this finds their order in time however the file lists them.
std::vector<int> order_digits(const Lattice& lattice) {
  const std::size_t width = lattice.digits.size();
  const std::size_t rows = lattice.rows();
  std::vector<int> holds(width * rows);  // By digit, then row.
  std::vector<int> degree(width);
  std::vector<int> size(rows);
  std::vector<int> crowding(rows);
  for (std::size_t k = 0; k < width; ++k) {
    int* column = holds.data() + k * rows;
    for (std::size_t r = 0; r < rows; ++r) degree[k] += column[r] = lattice.at(r, k) != 0 ? 1 : 0;
    for (std::size_t r = 0; r < rows; ++r) {
      size[r] += column[r];
      crowding[r] += column[r] * degree[k];
    }
  }
  std::vector<int> left = size;
  std::vector<int> order;
  std::vector<char> placed(width);
  while (rows > 0) {
    // Finished rows last, then unstarted ones; ties go to the row whose digits are most shared.
    std::size_t next = 0;
    std::int64_t least = INT64_MAX;
    for (std::size_t r = 0; r < rows; ++r) {
      const std::int64_t tier = 2 * std::int64_t{left[r] == 0} + std::int64_t{left[r] == size[r]};
      const std::int64_t rank = (tier << 60) + (std::int64_t{left[r]} << 32) - crowding[r];
      next = rank < least ? r : next;
      least = std::min(least, rank);
    }
    if (left[next] == 0) break;
    const auto first = std::ssize(order);
    for (std::size_t k = 0; k < width; ++k) {
      if (holds[k * rows + next] <= placed[k]) continue;
      placed[k] = 1;
      order.push_back(static_cast<int>(k));
      for (std::size_t r = 0; r < rows; ++r) left[r] -= holds[k * rows + r];
    }
    // Large coefficients first: they settle a knapsack's fate soonest.
    std::ranges::sort(order.begin() + first, order.end(), {}, [&](int k) {
      return std::tuple(-degree[k], -std::abs(lattice.at(next, k)), k);
    });
  }
  for (std::size_t k = 0; k < width; ++k) {
    if (placed[k] == 0) order.push_back(static_cast<int>(k));
  }
  return order;
}

}  // namespace covey::fleet
