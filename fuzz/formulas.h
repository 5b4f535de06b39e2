// Formulas: their parser, their derivatives, and the programs that run both.
#pragma once

#include <array>

#include "base/formula/parser.h"
#include "base/formula/program.h"
#include "target.h"

namespace covey::fuzz {

// A program gives what the expressions give when they are worked out one by one.
inline void check_program(const formula::Expressions& expressions, const formula::Vector& outputs) {
  using formula::Op;
  constexpr std::size_t kLanes = 3;
  constexpr std::array kValues{0.0, -1.5, 2.0, 0.25, 1e300, 7.0};
  std::array<formula::Lanes, 4> inputs;
  for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = {&kValues[k], k == 3};
  std::vector<double> results(outputs.size() * kLanes);
  formula::Scratch scratch;
  formula::Program(expressions, outputs).run(inputs, kLanes, results.data(), kLanes, scratch);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    std::vector<double> values;
    for (formula::Id id = 0; id < static_cast<int>(expressions.size()); ++id) {
      const formula::Node node = expressions[id];
      if (node.op == Op::kConstant) {
        values.push_back(node.value);
      } else if (node.op == Op::kInput) {
        values.push_back(inputs.at(node.a).values[inputs.at(node.a).shared ? 0 : lane]);
      } else {
        values.push_back(formula::with_function(
            node.op, [&](auto f) { return f(values.at(node.a), values.at(node.b)); }));
      }
    }
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      const double got = results[k * kLanes + lane];
      check(got == values[outputs[k]] || (std::isnan(got) && std::isnan(values[outputs[k]])));
    }
  }
}

inline bool accepts_formula(std::string_view input) {
  formula::Expressions expressions;
  const formula::Vector v{expressions.input(0), expressions.input(1), expressions.input(2)};
  const formula::Vector x{expressions.input(3)};
  const formula::Scope scope{[&](std::string_view name) {
                               if (name == "v") return v;
                               return name == "x" || name == "é" ? x : formula::Vector();
                             },
                             [] { return std::vector<std::string>{"v", "x", "é"}; }};
  formula::Vector outputs;
  const Formula given{std::string(input), "p.toml:1"};
  if (!succeeds(given.origin, [&] { outputs = formula::parse(given, scope, expressions); }))
    return false;
  check(!outputs.empty() && expressions.degree(outputs, v) >= 0);
  const formula::Vector slopes = expressions.pull_back(outputs, outputs, v);
  outputs.insert(outputs.end(), slopes.begin(), slopes.end());
  check_program(expressions, outputs);
  return true;
}

inline std::vector<std::string> formula_seeds() {
  return {"0.5 * sum((v - [1, 2e-3, pi])^2) + norm(v[1:]) / mean(v[:2]) - é ** -3",
          "max(min(v), x, 0) + abs(tanh(v[0])) * sqrt(exp(-x)) - log(sin(v)^4 + cos(+v)^x)[1:3]"};
}

inline constexpr Target kFormula{accepts_formula, formula_seeds};

}  // namespace covey::fuzz
