// Completes one square after another, which is the factorization Q = L D Lᵀ of the cost xᵀ Q x:
//
//   Q_kk x_k² + 2 x_k Σ Q_kl x_l  =  Q_kk (x_k + Σ Q_kl / Q_kk x_l)²  −  (Σ Q_kl x_l)² / Q_kk.
//
// Q may be singular, as in (x − y)². It is convex if nothing is left when no square can be taken.
#include "base/squares.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/fail.h"

namespace covey {
namespace {

// As parts of the diagonal that was given. What is left may be this large, as files round.
constexpr double kRounding = 1e-9;
constexpr double kDust = 1e-13;  // Of a sum that should be 0.
// Small pivots magnify that rounding, so they wait for the larger ones.
constexpr std::initializer_list<double> kLeastPivots{1e-2, 1e-4, 1e-7, 1e-10, 1e-13};
// Entries updated: a few seconds' worth, and enough for 1,000 variables that all meet each other.
constexpr double kMostWork = 5e8;

// Without the dust that repeated terms leave when they cancel.
double add(double sum, double term) {
  return std::abs(sum + term) <= kDust * std::abs(term) ? 0 : sum + term;
}

class Completion {
 public:
  explicit Completion(const Model& model)
      : model_(model), diagonal_(model.variables.size()), rows_(model.variables.size()) {
    const double sign = model.sense == Sense::kMaximize ? -1 : 1;
    for (const auto [first, second, coefficient] : model.products) {
      if (first == second) {
        diagonal_[first] = add(diagonal_[first], sign * coefficient);
      } else {
        rows_[first].push_back({second, sign * coefficient / 2});
        rows_[second].push_back({first, sign * coefficient / 2});
      }
    }
    for (std::vector<Term>& row : rows_) add_up_repeats(row);
    given_ = diagonal_;
  }

  Squares run() {
    for (const double least : kLeastPivots) {
      for (int k = 0; k < std::ssize(rows_); ++k) {
        if (diagonal_[k] <= 0) continue;
        rows_[k].empty() ? take(k, least) : void(waiting_.emplace(rows_[k].size(), k));
      }
      // The variable that meets the fewest others goes first, which keeps the squares short.
      while (!waiting_.empty() && work_ <= kMostWork)
        take(waiting_.extract(waiting_.begin()).value().second, least);
    }
    if (work_ <= kMostWork) return {std::move(squares_), find_fault()};
    return {.fault =
                "the quadratic cost joins too many variables to each other; about 1,000 is the "
                "most. Give each sum that is squared a variable of its own."};
  }

 private:
  static void add_up_repeats(std::vector<Term>& row) {
    std::ranges::stable_sort(row, {}, &Term::index);
    std::size_t count = 0;
    for (const Term term : row) {
      if (count > 0 && row[count - 1].index == term.index) {
        row[count - 1].coefficient = add(row[count - 1].coefficient, term.coefficient);
      } else {
        row[count++] = term;
      }
    }
    row.resize(count);
    std::erase_if(row, [](Term term) { return term.coefficient == 0; });
  }

  // Takes out the square that holds all of k's terms, unless it would leave a negative one.
  void take(int k, double least) {
    const double pivot = diagonal_[k];
    const auto overdraws = [&](Term term) {
      const auto [l, entry] = term;
      return entry * entry / pivot > diagonal_[l] + kRounding * given_[l];
    };
    if (pivot < least * given_[k] || std::ranges::any_of(rows_[k], overdraws)) return;
    std::vector<Term> row = std::exchange(rows_[k], {});
    for (auto& [l, entry] : row) {  // What earlier squares have cancelled but for rounding.
      if (std::abs(entry) <= kDust * std::sqrt(given_[k] * given_[l])) entry = 0;
    }
    diagonal_[k] = 0;
    Square& square = squares_.emplace_back(Square{pivot, {{k, 1}}});
    for (const auto [l, entry] : row) {
      if (entry != 0) square.terms.push_back({l, entry / pivot});
      const bool waits = waiting_.erase({rows_[l].size(), l}) > 0;
      diagonal_[l] -= entry * entry / pivot;
      subtract(l, entry / pivot, row, k);
      if (waits) waiting_.emplace(rows_[l].size(), l);
    }
  }

  // Row l loses factor × the pivot's row, and its entry for the pivot.
  void subtract(int l, double factor, const std::vector<Term>& pivot_row, int pivot) {
    merged_.clear();
    auto own = rows_[l].cbegin();
    const auto copy_until = [&](int index) {
      for (; own != rows_[l].cend() && own->index < index; ++own) {
        if (own->index != pivot) merged_.push_back(*own);
      }
    };
    for (const auto [m, entry] : pivot_row) {
      if (m == l) continue;
      copy_until(m);
      const double before = own != rows_[l].cend() && own->index == m ? own++->coefficient : 0;
      merged_.push_back({m, before - factor * entry});
    }
    copy_until(static_cast<int>(rows_.size()));
    work_ += static_cast<double>(merged_.size());
    rows_[l] = merged_;
  }

  std::string find_fault() const {
    for (int k = 0; k < std::ssize(rows_); ++k) {
      if (given_[k] < 0) return describe(k, k);
    }
    for (int k = 0; k < std::ssize(rows_); ++k) {
      for (const auto [l, entry] : rows_[k]) {
        if (std::abs(entry) > kRounding * std::sqrt(given_[k] * given_[l])) return blame(k, l);
      }
    }
    return {};
  }

  // The user's product of k and l or, if elimination made that, the largest that holds k.
  std::string blame(int k, int l) const {
    const auto weight = [&](const Product& product) {
      const auto [first, second, coefficient] = product;
      if (first == second || (first != k && second != k)) return 0.0;
      return first + second == k + l ? kInfinity : std::abs(coefficient);
    };
    const Product& worst = *std::ranges::max_element(model_.products, {}, weight);
    return describe(worst.first, worst.second);
  }

  std::string describe(int k, int l) const {
    double total = 0;
    for (const auto [first, second, coefficient] : model_.products)
      total += std::minmax(first, second) == std::minmax(k, l) ? coefficient : 0;
    const bool maximizes = model_.sense == Sense::kMaximize;
    const std::string head =
        fmt::format("the objective is not {}, because of its term {} * {}",
                    maximizes ? "concave" : "convex", total, quote(model_.variables[k].name));
    if (k == l) {
      return fmt::format(
          "{}^2. Give a square a {} coefficient, or write the curve by pieces with "
          "binaries.",
          head, maximizes ? "negative" : "positive");
    }
    return fmt::format(
        "{} * {}, which outweighs the squares of its variables. Make those larger, "
        "or write the product with binaries.",
        head, quote(model_.variables[l].name));
  }

  const Model& model_;
  std::vector<double> diagonal_, given_;
  std::vector<std::vector<Term>> rows_;            // Off the diagonal, by index.
  std::set<std::pair<std::size_t, int>> waiting_;  // Each variable after the length of its row.
  std::vector<Term> merged_;
  std::vector<Square> squares_;
  double work_ = 0;
};

}  // namespace

Squares find_squares(const Model& model) {
  return model.products.empty() ? Squares{} : Completion(model).run();
}

}  // namespace covey
