#include <cmath>
#include <numbers>

#include "base/formula/parser.h"
#include "base/formula/program.h"
#include "support.h"

namespace covey::test {
namespace {

using Point = std::array<double, 4>;

// The value and gradient of a formula of x and the vector v, of three components.
std::array<double, 5> evaluate(const std::string& text, const Point& point) {
  formula::Expressions all;
  const formula::Vector inputs{all.input(0), all.input(1), all.input(2), all.input(3)};
  const auto find = [&](std::string_view name) {
    if (name == "x") return formula::Vector{inputs[0]};
    return name == "v" ? formula::Vector(inputs.begin() + 1, inputs.end()) : formula::Vector{};
  };
  const auto names = [] { return std::vector<std::string>{"x", "v"}; };
  formula::Vector outputs = formula::parse({text, "p.toml:3"}, {find, names}, all);
  REQUIRE(outputs.size() == 1);
  for (const formula::Id id : all.gradient(outputs[0], inputs)) outputs.push_back(id);
  std::vector<formula::Lanes> lanes;
  for (const double& value : point) lanes.push_back({&value, false});
  std::array<double, 5> results{};
  formula::Scratch scratch;
  formula::Program(all, outputs).run(lanes, 1, results.data(), 1, scratch);
  return results;
}

double value(const std::string& text) { return evaluate(text, {2, 3, -4, 12})[0]; }

}  // namespace

TEST_CASE("Formulas follow the usual precedence") {
  CHECK(value("1 + 2 * x ^ 3") == 17);
  CHECK(value("-x^2") == -4);
  CHECK(value("x^-1") == 0.5);
  CHECK(value("x^3^2") == 512);
  CHECK(value("x**4") == 16);
  CHECK(value("12 / x / 3") == 2);
  CHECK(value("1 - x - 3") == -4);
  CHECK(value("1.5e1 + .5") == 15.5);
  CHECK(value("pi") == std::numbers::pi);
}

TEST_CASE("Formulas work on vectors") {
  CHECK(value("sum(x * v)") == 22);
  CHECK(value("norm(v)") == 13);
  CHECK(value("mean([v, x])") == 3.25);
  CHECK(value("min(v) + max(v)") == 8);
  CHECK(value("sum(max(v, 0, x))") == 17);
  CHECK(value("sum(v[1:] - v[:2])") == 9);
  CHECK(value("v[1 + 1]") == 12);
  CHECK(std::isnan(value("max(log(-x), 1) + 0")));
  CHECK(std::isnan(value("min(1, sqrt(-x))")));
}

TEST_CASE("Gradients match central differences") {
  Dice dice(5);
  for (const std::string text :
       {"x * x * v[0] - v[1] / x", "sqrt(x) + exp(-x * v[0]) + log(sum(v))",
        "x ^ v[0] + v[1] ^ 2.5", "sin(x * v[1]) * cos(v[2]) + tanh(x - v[0])",
        "abs(x - v[0]) + min(x, v[1])^3 - max(v)", "norm(v - x) / mean(v)",
        "-(x - x / x)^4 + 2^x"}) {
    for (int trial = 0; trial < 20; ++trial) {
      Point point;
      for (double& coordinate : point) coordinate = dice.uniform(0.5, 2);
      for (std::size_t k = 0; k < point.size(); ++k) {
        Point above = point;
        Point below = point;
        above[k] += 1e-6;
        below[k] -= 1e-6;
        CAPTURE(text, k);
        CHECK_THAT(evaluate(text, point)[1 + k],
                   WithinAbs((evaluate(text, above)[0] - evaluate(text, below)[0]) / 2e-6, 1e-6));
      }
    }
  }
}

TEST_CASE("Gradients are finite at kinks") {
  CHECK(evaluate("norm(v) + norm(v)^2 + abs(x)", {0, 0, 0, 0}) == std::array<double, 5>{});
  CHECK(evaluate("max(x, 0)^1.5 + sqrt(max(x, 0))", {-1, 0, 0, 0}) == std::array<double, 5>{});
}

TEST_CASE("A lane's result does not depend on its place") {
  formula::Expressions all;
  const auto find = [&](std::string_view name) {
    return formula::Vector{all.input(name == "x" ? 0 : 1)};
  };
  const auto outputs = formula::parse({"x * x * t + x / 3 + exp(x) * cos(t)"}, {find, {}}, all);
  const formula::Program program(all, outputs);
  Dice dice(2);
  std::vector<double> x(301);
  for (double& entry : x) entry = dice.normal();
  const double t = 0.7;
  std::vector<double> together(x.size());
  formula::Scratch scratch;
  program.run({{{x.data(), false}, {&t, true}}}, x.size(), together.data(), 0, scratch);
  for (std::size_t j = 0; j < x.size(); ++j) {
    double alone = 0;
    program.run({{{&x[j], true}, {&t, false}}}, 1, &alone, 0, scratch);
    CHECK(alone == together[j]);
  }
}

TEST_CASE("A bad formula is refused with its place and a cure") {
  const auto refusal = [](const std::string& text) { return error_of([&] { value(text); }); };
  CHECK(refusal("1 + y") ==
        "p.toml:3: in '1 + y', at character 5: unknown name 'y'. Choose from 'x', 'v'.");
  CHECK_THAT(refusal("sqr(x)"), ContainsSubstring("Did you mean 'sqrt'?"));
  CHECK_THAT(refusal("(x + 1"), ContainsSubstring("')' is missing"));
  CHECK_THAT(refusal("2 x"), ContainsSubstring("unexpected 'x'"));
  CHECK_THAT(refusal("1,5 * x"), ContainsSubstring("unexpected ',5"));
  CHECK_THAT(refusal("x +"), ContainsSubstring("a value is missing"));
  CHECK_THAT(refusal("x \u2013 1"), ContainsSubstring("typographic"));
  CHECK_THAT(refusal("v + [1, 2]"), ContainsSubstring("3 and 2 components"));
  CHECK_THAT(refusal("v[3]"), ContainsSubstring("from 0 to 2"));
  CHECK_THAT(refusal("v[x]"), ContainsSubstring("bad index"));
  CHECK_THAT(refusal("log(x, 2)"), ContainsSubstring("Give it one"));
  CHECK_THAT(refusal(std::string(100'000, '(')), ContainsSubstring("nested over 200"));
}

}  // namespace covey::test
