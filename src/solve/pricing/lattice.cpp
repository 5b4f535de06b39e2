#include "solve/pricing/lattice.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>

namespace covey::fleet {
namespace {

constexpr double kMostValues = 4096;
constexpr double kWidestImplied = 16;  // The range of a continuous variable that becomes a digit.

class Eliminator {
 public:
  explicit Eliminator(const Program& program)
      : program_(program),
        roles_(program.variables(), Role::kLoose),
        place_(program.variables()),
        spent_(program.rows.size()) {}

  std::optional<Lattice> run(std::size_t most) {
    if (!classify()) return std::nullopt;
    const std::size_t width = lattice_.digits.size();
    if (spent_.size() * width > most) return std::nullopt;
    lattice_.coefficients.reserve(spent_.size() * width);
    // Each pinned variable's bounds become a row, which doubles as its expansion in digits.
    for (bool progress = true; free_ > 0 && progress;) {
      progress = false;
      for (int r = 0; r < program_.rows.size(); ++r) progress = pin(r) || progress;
    }
    if (free_ > 0) return std::nullopt;
    for (int r = 0; r < program_.rows.size(); ++r) {
      if (!spent_[r])
        add_row(program_.rows[r], -1, 1, 0, program_.row_lower[r], program_.row_upper[r]);
    }
    return std::move(lattice_);
  }

 private:
  enum class Role : char { kLoose, kDigit, kFree, kPinned };

  bool classify() {
    for (const Term term : program_.rows.terms) roles_[term.index] = Role::kFree;
    const std::vector<std::uint8_t> whole = find_whole(program_);
    for (int k = 0; k < std::ssize(roles_); ++k) {
      const double lower = program_.lower[k];
      const double upper = program_.upper[k];
      if (roles_[k] == Role::kLoose) {
        lattice_.loose.push_back(k);
      } else if (whole[k] != 0 || lower == upper) {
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

  bool pin(int r) {
    const std::span<const Term> terms = program_.rows[r];
    const double side = program_.row_lower[r];
    if (spent_[r] || side != program_.row_upper[r]) return false;
    const Term* only = nullptr;
    for (const Term& term : terms) {
      if (roles_[term.index] != Role::kFree) continue;
      if (only) return false;
      only = &term;
    }
    if (!only) return false;
    place_[only->index] = lattice_.rows();
    add_row(terms, only->index, -1 / only->coefficient, side / only->coefficient,
            program_.lower[only->index], program_.upper[only->index]);
    lattice_.pins.add(only->index, terms, side);
    roles_[only->index] = Role::kPinned;
    spent_[r] = true;
    --free_;
    return true;
  }

  // lower ≤ constant + factor × (the terms but `skipped`) ≤ upper
  void add_row(std::span<const Term> terms, int skipped, double factor, double constant,
               double lower, double upper) {
    const std::size_t width = lattice_.digits.size();
    lattice_.coefficients.resize(lattice_.coefficients.size() + width);
    double* row = lattice_.coefficients.data() + lattice_.rows() * width;
    for (const auto [index, coefficient] : terms) {
      if (index == skipped) continue;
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

  const Program& program_;
  std::vector<Role> roles_;
  std::vector<std::size_t> place_;  // Among the digits, or for a pinned variable, the rows.
  std::vector<bool> spent_;
  std::vector<double> constants_;
  int free_ = 0;
  Lattice lattice_;
};

}  // namespace

void Pins::add(int variable, std::span<const Term> terms, double side) {
  const double pivot = std::ranges::find(terms, variable, &Term::index)->coefficient;
  for (const auto [index, coefficient] : terms) {
    if (index != variable) terms_.push_back({index, -coefficient / pivot});
  }
  pins_.push_back({variable, static_cast<int>(terms_.size()), side / pivot});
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

// With the integers held, such a variable is alone in its rows, and they leave it a range with
// whole ends. One of those is best at any cost.
std::vector<std::uint8_t> find_whole(const Program& program) {
  std::vector<std::uint8_t> whole(program.variables());
  for (int k = 0; k < program.variables(); ++k) {
    const bool narrow = program.upper[k] - program.lower[k] <= kWidestImplied;
    whole[k] = program.integer[k] != 0 ||
                       (narrow && is_whole(program.lower[k]) && is_whole(program.upper[k]))
                   ? 1
                   : 0;
  }
  for (int row = 0; row < program.rows.size(); ++row) {
    const std::span<const Term> terms = program.rows[row];
    for (const auto [k, a] : terms) {
      if (program.integer[k] != 0 || whole[k] == 0) continue;
      const auto fits = [&](Term term) {
        return term.index == k ||
               (program.integer[term.index] != 0 && is_whole(term.coefficient / a));
      };
      // An equation pins it, which is better.
      if (program.row_lower[row] == program.row_upper[row] ||
          !is_whole(program.row_lower[row] / a) || !is_whole(program.row_upper[row] / a) ||
          !std::ranges::all_of(terms, fits))
        whole[k] = 0;
    }
  }
  return whole;
}

std::optional<Lattice> to_lattice(const Program& program, std::size_t most) {
  return Eliminator(program).run(most);
}

// Again and again, finishes the started row that has the fewest digits left. Running sums are
// nested, so this finds their order in time however the file lists them.
std::vector<int> order_digits(const Lattice& lattice) {
  const std::size_t width = lattice.digits.size();
  const std::size_t rows = lattice.rows();
  // Agents of one make have the same pattern, and then the same order unless sizes decided it.
  thread_local std::vector<std::uint8_t> pattern;
  thread_local std::vector<std::uint8_t> last_pattern;
  thread_local std::vector<int> last_order;
  pattern.resize(lattice.coefficients.size());
  std::ranges::transform(lattice.coefficients, pattern.begin(), [](double a) { return a != 0; });
  if (last_order.size() == width && pattern == last_pattern) return last_order;
  bool by_size = false;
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
    const auto degree_of = [&](int k) { return degree[k]; };
    by_size = by_size || std::ranges::adjacent_find(order.begin() + first, order.end(), {},
                                                    degree_of) != order.end();
  }
  for (std::size_t k = 0; k < width; ++k) {
    if (placed[k] == 0) order.push_back(static_cast<int>(k));
  }
  if (!by_size) {
    last_pattern = pattern;
    last_order = order;
  }
  return order;
}

}  // namespace covey::fleet
