#include "solve/relaxation/ldl.h"

#include <algorithm>
#include <cmath>

#include "support.h"

namespace covey::test {
namespace {

// A quasi-definite matrix, and the same in full.
struct Matrix {
  Matrix(Dice& dice, int nodes, int tail, double density)
      : diagonal(nodes), full(nodes, std::vector<double>(nodes)) {
    for (int row = 0; row < nodes; ++row) {
      if (row < nodes - tail)
        full[row][row] = diagonal[row] = (row % 2 == 0 ? 1 : -1) * dice.uniform(0.5, 2);
      for (int column = 1 - row % 2; column < std::min(row, nodes - tail); column += 2) {
        if (!dice.chance(density)) continue;
        entries.push_back({row, column});
        full[row][column] = full[column][row] = values.emplace_back(dice.uniform(-1, 1));
      }
    }
  }

  std::vector<fleet::LdlEntry> entries;
  std::vector<double> values, diagonal;
  std::vector<std::vector<double>> full;
};

}  // namespace

// With A x = b, the tail's part of x must solve S x = b − (what the forward half leaves there).
TEST_CASE(
    "A factor's two half solves and its Schur complement undo a product, with or without panels") {
  int with_panels = 0;
  for (int seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const int nodes = dice.roll(40, 200);
    const int tail = seed % 3 * 15;
    const int inner = nodes - tail;
    const Matrix matrix(dice, nodes, tail, seed % 2 == 0 ? 0.02 : 0.2);
    std::vector<double> x(nodes);
    for (double& value : x) value = dice.uniform(-1, 1);
    std::vector<double> product(nodes);
    for (int row = 0; row < nodes; ++row) {
      for (int k = 0; k < nodes; ++k) product[row] += matrix.full[row][k] * x[k];
    }

    fleet::Ldl<double> ldl(fleet::LdlShape::find(nodes, tail, matrix.entries, kInfinity));
    const std::vector<int>& ends = ldl.shape()->panel_ends;
    with_panels += std::ranges::adjacent_find(ends) != ends.end() ? 1 : 0;
    std::vector<double> schur(tail * (tail + 1) / 2);
    std::vector<double> left(tail);
    std::vector<double> solution(inner);
    ldl.factor(matrix.values, matrix.diagonal, schur);
    ldl.forward(product, left);
    ldl.backward(std::span(x).subspan(inner), solution);
    for (int k = 0; k < inner; ++k) CHECK_THAT(solution[k], WithinAbs(x[k], 1e-9));
    for (int a = 0; a < tail; ++a) {
      double sum = 0;
      for (int b = 0; b < tail; ++b)
        sum += schur[std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b)] * x[inner + b];
      CHECK_THAT(sum, WithinAbs(product[inner + a] + left[a], 1e-9));
    }
  }
  CHECK(with_panels >= 8);
  CHECK(with_panels <= 20);
}

TEST_CASE("A long factorization ends when it is told to") {
  Dice dice(0);
  const Matrix matrix(dice, 1500, 0, 0.05);
  fleet::Ldl<double> ldl(fleet::LdlShape::find(1500, 0, matrix.entries, kInfinity));
  int looks = 0;
  CHECK_FALSE(ldl.factor(matrix.values, matrix.diagonal, {}, [&] { return ++looks == 3; }));
  CHECK(looks == 3);
}

}  // namespace covey::test
