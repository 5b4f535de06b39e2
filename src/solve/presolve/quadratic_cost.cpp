#include "solve/presolve/quadratic_cost.h"

#include <algorithm>
#include <cmath>

#include "base/squares.h"

namespace covey::fleet {
namespace {

bool is_binary(const Program& program, int k) {
  return program.integer[k] != 0 && program.lower[k] == 0 && program.upper[k] == 1;
}

// With a new variable that equals the sum.
void add_square_of_sum(double weight, std::vector<Term> terms, Program& program) {
  terms.push_back({program.variables(), -1});
  program.add_variable(0, -kInfinity, kInfinity, false);
  program.squares.back() = weight;
  program.add_row(terms, 0, 0);
}

// A binary that holds a variable at 0 when it is 0 itself.
struct Switch {
  int binary = -1;
  Interval on{0, kInfinity};  // Of the variable, when it is 1.
};

// In sign × terms ≤ sign × side, a binary may be all that gives the others room to rise.
void find_switch(const Program& program, std::span<const Term> terms, double sign, double side,
                 std::vector<Switch>& switches) {
  double room = sign * side;
  Term widest{-1, 0};
  for (const auto [k, a] : terms) {
    room -= sign * a * (sign * a > 0 ? program.lower[k] : program.upper[k]);
    if (is_binary(program, k) && -sign * a > widest.coefficient) widest = {k, -sign * a};
  }
  if (widest.index < 0 || room > widest.coefficient) return;
  for (const auto [k, a] : terms) {
    Switch& own = switches[k];
    if (sign * a <= 0 || program.lower[k] != 0 || (own.binary >= 0 && own.binary != widest.index))
      continue;
    own.binary = widest.index;
    own.on.upper = std::min({own.on.upper, program.upper[k], room / (sign * a)});
  }
}

std::vector<Switch> find_switches(const Program& program) {
  std::vector<Switch> switches(program.variables());
  for (int row = 0; row < program.rows.size(); ++row) {
    if (program.row_upper[row] < kInfinity)
      find_switch(program, program.rows[row], 1, program.row_upper[row], switches);
    if (program.row_lower[row] > -kInfinity)
      find_switch(program, program.rows[row], -1, program.row_lower[row], switches);
  }
  for (int row = 0; row < program.rows.size(); ++row) {  // Those such as x ≥ 20 z.
    const std::span<const Term> terms = program.rows[row];
    for (std::size_t t = 0; terms.size() == 2 && t < 2; ++t) {
      const auto [k, a] = terms[t];
      const auto [binary, b] = terms[1 - t];
      const double side = a > 0 ? program.row_lower[row] : program.row_upper[row];
      if (switches[k].binary == binary)
        switches[k].on.lower = std::max(switches[k].on.lower, (side - b) / a);
    }
  }
  return switches;
}

// A relaxation would run a unit half on, at a quarter of its quadratic cost. But if z = 0 forces
// x = 0, then at every point, for any a,
//
//   q x²  =  q (x − a z)² + 2 q a x − q a² z,
//
// and the right side is linear along x = a z. With a the output of least average cost, √(c_z / q),
// tangents then have the bound of the perspective q x² / z wherever nothing else keeps z
// fractional (Frangioni, Furini and Gentile 2016). The interior point method has it everywhere.
void centre_switched_squares(Program& program) {
  const std::vector<Switch> switches = find_switches(program);
  std::vector<int> served(switches.size());
  for (std::size_t k = 0; k < switches.size(); ++k) {
    if (program.squares[k] > 0 && switches[k].binary >= 0) ++served[switches[k].binary];
  }
  const std::vector<double> costs = program.cost;
  for (int k = 0; k < std::ssize(switches); ++k) {
    const auto [binary, on] = switches[k];
    const double q = program.squares[k];
    if (q == 0 || binary < 0) continue;
    const double cheapest = std::sqrt(std::max(0.0, costs[binary]) / served[binary] / q);
    const double a = std::min(std::max(cheapest, on.lower), on.upper);
    program.gates.push_back({a > 0 ? program.variables() : k, binary});
    if (!(a > 0)) continue;
    program.squares[k] = 0;
    program.cost[k] += 2 * q * a;
    program.cost[binary] -= q * a * a;
    add_square_of_sum(q, {{k, 1}, {binary, -a}}, program);
  }
}

}  // namespace

void add_quadratic_cost(const Model& model, Program& program) {
  program.squares.resize(program.cost.size());
  for (auto& [weight, terms] : find_squares(model).squares) {
    if (const int k = terms[0].index; terms.size() == 1) {
      (is_binary(program, k) ? program.cost : program.squares)[k] += weight;
    } else {
      add_square_of_sum(weight, std::move(terms), program);
    }
  }
  if (std::ranges::count(program.integer, 1) > 0) centre_switched_squares(program);
  program.drop_zero_squares();
}

}  // namespace covey::fleet
