#include <cmath>
#include <map>
#include <sstream>

#include "base/squares.h"
#include "formats/model_file.h"
#include "support.h"

namespace covey::test {
namespace {

using Products = std::map<std::string, double>;

Model lp(const std::string& objective, const std::string& sense = "min") {
  return io::parse_lp(sense + "\n" + objective + "\nst\n c: x + y >= 1\nend\n", "m.lp");
}

// The argument starts on line 6.
Model mps(const std::string& rest) {
  std::istringstream stream("ROWS\n N cost\nCOLUMNS\n x cost 1\n y cost 0\n" + rest + "ENDATA\n");
  return io::parse_mps(stream, "m.mps");
}

Products products_of(const Model& model) {
  Products all;
  for (const auto [first, second, coefficient] : model.products) {
    const auto [a, b] = std::minmax(model.variables[first].name, model.variables[second].name);
    all[a + b] += coefficient;
  }
  return all;
}

TEST_CASE("a quadratic objective is the same in each writer's form") {
  const Products wanted{{"xx", 2}, {"xy", -1}, {"yy", 0.5}};
  for (const char* objective : {
           "obj: x + [ 4 x ^2 - 2 x * y + y ^2 ] / 2",
           "obj:\n+1 x\n+ [\n+4 x ^ 2\n-2 x * y\n+1 y ^ 2\n] / 2\n",
           "obj: +1 x + [ +4 x * x -2 x * y +1 y * y ]/2",
           "obj:[4x^2-x*y-y*x+y*y]/2+x",
           "x - [ 2 * x * y ]\n / 2 + [ 4 x^2 + y^2] / 2.0 + [ ] / 2",
           "2 x^2 + x - x * y + 0.5 y ^ 2",
       }) {
    CAPTURE(objective);
    const Model model = lp(objective);
    CHECK(products_of(model) == wanted);
    CHECK(model.variables[0].cost == 1);
    CHECK(model.variables[1].cost == 0);
    CHECK(model.constant == 0);
  }
  for (const char* section :
       {"QUADOBJ\n x x 4\n y x -1\n y y 1\n", "QSECTION cost\n x x 4 y -1\n y y 1\n",
        "QMATRIX\n x x 4\n x y -1\n y x -1\n y y 1\nBOUNDS\n UP b x 1\n"}) {
    CAPTURE(section);
    CHECK(products_of(mps(section)) == wanted);
  }
  CHECK(products_of(lp("[ p[1,2]^2 + 2 p[1,2]*q(3)]/2")) ==
        Products{{"p[1,2]p[1,2]", 0.5}, {"p[1,2]q(3)", 1}});
}

TEST_CASE("a quadratic objective that could be read in two ways is refused") {
  const auto lp_error = [](const char* objective) { return error_of([&] { lp(objective); }); };
  CHECK_THAT(lp_error("[ x^2 ]"), ContainsSubstring("m.lp:2: solvers disagree"));
  CHECK_THAT(lp_error("[ x^2 ] / 4"), ContainsSubstring("m.lp:2: found '4'"));
  CHECK_THAT(lp_error("[ x^3 ] / 2"), ContainsSubstring("the power 2"));
  CHECK_THAT(lp_error("[ x^2 + y ] / 2"), ContainsSubstring("linear terms go outside"));
  CHECK_THAT(lp_error("[ x * y * x ] / 2"), ContainsSubstring("m.lp:2: found '*'"));
  CHECK_THAT(lp_error("2 ^ x"), ContainsSubstring("m.lp:2: found '^'"));
  CHECK_THAT(lp_error("3 [ x^2 ] / 2"), ContainsSubstring("m.lp:2: found '['"));
  CHECK_THAT(lp_error("[ x^2"), ContainsSubstring("m.lp:3: found 'st'"));
  const auto mps_error = [](const char* rest) { return error_of([&] { mps(rest); }); };
  CHECK_THAT(mps_error("QUADOBJ\n x y 1\n y x 1\n"), ContainsSubstring("m.mps:8: 'y' and 'x'"));
  CHECK_THAT(mps_error("QMATRIX\n x y 1\n"), ContainsSubstring("m.mps:7: QMATRIX has 'x' and 'y'"));
  CHECK_THAT(mps_error("QUADOBJ\n x z 1\n"), ContainsSubstring("m.mps:7: a product with"));
}

TEST_CASE("a cost that is not convex has its term named") {
  const auto fault = [](const char* objective, const char* sense = "min") {
    return find_squares(lp(objective, sense)).fault;
  };
  CHECK_THAT(fault("x^2 - 3 y^2"), ContainsSubstring("not convex, because of its term -3 * 'y'^2"));
  CHECK_THAT(fault("x^2", "max"), ContainsSubstring("not concave, because of its term 1 * 'x'^2"));
  CHECK_THAT(fault("z^2 + x * y"), ContainsSubstring("1 * 'x' * 'y'"));
  CHECK_THAT(fault("x^2 + y^2 + z^2 + 0.1 x * z + 2.001 x * y"),
             ContainsSubstring("2.001 * 'x' * 'y'"));
  // Each pair is convex, and the three together are not.
  CHECK_THAT(fault("x^2 + y^2 + z^2 - 1.5 x * y - 1.5 y * z - 1.5 x * z"),
             ContainsSubstring("-1.5 * "));
  CHECK(fault("- x^2 - y^2 + 2 x * y", "max").empty());
  CHECK(fault("x * y - y * x").empty());
  CHECK(fault("0.3 x^2 - 0.1 x^2 - 0.2 x^2 + 0.3 x * y - 0.1 x * y - 0.2 x * y").empty());
}

TEST_CASE("the squares of a convex cost add up to it, whatever its rank and units") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const int size = dice.roll(1, 12);
    Model model{std::vector<Variable>(size)};
    std::vector<double> units;
    std::vector<double> x;
    for (int k = 0; k < size; ++k) {
      units.push_back(std::pow(10, dice.roll(-4, 4)));
      x.push_back(dice.uniform(-1, 1) / units[k]);
    }
    double value = 0;
    for (int rank = dice.roll(1, size + 2); rank > 0; --rank) {
      std::vector<Term> terms;
      double sum = 0;
      for (int k = 0; k < size; ++k) {
        if (dice.chance(0.5))
          sum += x[k] * terms.emplace_back(k, dice.uniform(-1, 1) * units[k]).coefficient;
      }
      value += sum * sum;
      for (const auto [k, a] : terms) {
        for (const auto [l, b] : terms) model.products.push_back({k, l, a * b});
      }
    }
    const Squares found = find_squares(model);
    REQUIRE(found.fault.empty());
    double total = 0;
    for (const auto& [weight, terms] : found.squares) {
      double sum = 0;
      for (const auto [k, a] : terms) sum += a * x[k];
      total += weight * sum * sum;
    }
    CHECK_THAT(total, WithinAbs(value, 1e-9));
  }
}

}  // namespace
}  // namespace covey::test
