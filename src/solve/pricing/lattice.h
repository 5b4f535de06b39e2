#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

// A variable that takes the values first, first + 1, ..., `count` in all.
struct Digit {
  int variable = 0;
  int count = 0;
  double first = 0;
};

// Continuous variables that equalities determine, each from digits and earlier ones.
class Pins {
 public:
  void add(int variable, std::span<const Term> terms, double side);

  // Moves each pinned variable's cost onto those that determine it; returns the constant left.
  double substitute(std::span<double> cost) const;
  // Sets the pinned variables from the digits.
  void complete(std::span<double> x) const;

 private:
  struct Pin {
    int variable;
    int end;  // Of its terms.
    double constant;
  };
  std::vector<Pin> pins_;
  std::vector<Term> terms_;
};

// A model with its continuous variables eliminated: dense rows over digits counted from zero.
struct Lattice {
  std::vector<Digit> digits;
  Pins pins;
  std::vector<int> loose;  // Variables in no row.

  std::vector<double> lower, upper;
  std::vector<double> coefficients;

  std::size_t rows() const { return lower.size(); }
  double at(std::size_t row, std::size_t digit) const {
    return coefficients[row * digits.size() + digit];
  }
};

// For each variable, whether it is an integer or may as well be one, as a continuous start-up may.
std::vector<std::uint8_t> find_whole(const Program& program);

// Empty if some continuous variable stays free, or the rows would have over `most` entries.
std::optional<Lattice> to_lattice(const Program& program, std::size_t most);

// An order of the digits that closes rows early, from the rows' structure alone.
std::vector<int> order_digits(const Lattice& lattice);

}  // namespace covey::fleet
