// Whether certificates are wrong as rarely as they claim: from files to plan and certificate, on
// samples uniform in [0, 1], where each plan's true risk has a closed form.
#include <fmt/format.h>

#include <boost/math/distributions/binomial.hpp>

#include "covey/certify.h"
#include "covey/files.h"
#include "covey/solve.h"
#include "risk/certify/bounds.h"
#include "support.h"

namespace covey::test {
namespace {

constexpr double kBeta = 0.2;

// As wide an interval as every sample of d allows: x ≤ d ≤ y.
constexpr auto kBothEnds = "min\n y - x\nst\n low: x <= 0\n high: y >= 0\n s: x <= 0\nend\n";
constexpr auto kBothRows = R"(rhs = { low = "d", high = "d" })";
double outside(const Plan& plan) { return 1 - (plan[0][0] - plan[0][1]); }

struct Trials {
  std::vector<std::string> models;
  std::vector<std::string> rules;  // One for each model.
  std::string settings;
  int samples = 0;
  std::function<double(const Plan&)> true_risk;
  bool same_draws = false;
  int held_out = 0;
  int count = 400;
};

struct Outcome {
  std::vector<double> risks;
  int failures = 0;  // Trials whose true risk is above the certified one.
  Certificate last;

  int above(double epsilon) const {
    return static_cast<int>(
        std::ranges::count_if(risks, [&](double risk) { return risk > epsilon; }));
  }
  // The 99.9% interval of the failures, if each trial fails with probability β.
  double edge(double tail) const {
    return quantile(boost::math::binomial(static_cast<double>(risks.size()), kBeta), tail);
  }
  bool at_most_beta(int count) const { return count <= edge(0.9995); }
  bool about_beta(int count) const { return count >= edge(0.0005) && at_most_beta(count); }
};

std::string draw(Dice& dice, int samples) {
  std::string text = "d,e\n";
  for (int j = 0; j < samples; ++j) {
    const double d = dice.uniform();
    text += fmt::format("{},{}\n", d, dice.uniform());
  }
  return text;
}

Outcome run(const Trials& trials) {
  const Folder folder;
  folder.write("limits.csv", "row,min,max\ns,,1000\n");
  std::string toml = fmt::format("coupling = 'limits.csv'\n[certificate]\nbeta = {}\n{}\n", kBeta,
                                 trials.settings);
  for (std::size_t i = 0; i < trials.models.size(); ++i) {
    folder.write(fmt::format("a{}.lp", i), trials.models[i]);
    toml += fmt::format("[[agents]]\nmodels = 'a{}.lp'\n{}\n", i, trials.rules[i]);
  }
  const std::filesystem::path file = folder.write("fleet.toml", toml);
  Dice dice(11);
  Outcome outcome;
  for (int trial = 0; trial < trials.count; ++trial) {
    std::string samples;
    for (std::size_t i = 0; i < trials.models.size(); ++i) {
      if (i == 0 || !trials.same_draws) samples = draw(dice, trials.samples);
      folder.write(fmt::format("a{}.csv", i), samples);
      if (trials.held_out > 0)
        folder.write(fmt::format("unseen/a{}.csv", i), draw(dice, trials.held_out));
    }
    const FleetInput input =
        read_fleet(file, {1, true, trials.held_out > 0 ? folder.path() / "unseen" : ""});
    const SolveSummary summary = solve(input.fleet, {.gap = 1e-9, .threads = 1});
    REQUIRE(summary.usable());
    outcome.last =
        trials.held_out > 0
            ? certify_plan(input.fleet, summary.plan, {input.holdout, false, 1}).certificate
            : summary.certificate;
    REQUIRE(outcome.last.epsilon < 0.9);
    outcome.risks.push_back(trials.true_risk(summary.plan));
    outcome.failures += outcome.risks.back() > outcome.last.epsilon ? 1 : 0;
  }
  return outcome;
}

// One agent keeps below d and the other above it, so that they fail on different draws.
Trials opposite_agents(const std::string& settings, int samples) {
  return {{"max\n x\nst\n r: x <= 0\n s: x <= 0\nend\n",
           "max\n - y\nst\n r: y >= 0\n s: y <= 0\nend\n"},
          {2, "rhs = { r = 'd' }"},
          settings,
          samples,
          [](const Plan& plan) { return plan[0][0] + 1 - plan[1][0]; }};
}

}  // namespace

TEST_CASE("The rhs bound fails about as often as beta, and would not if its tail were off by one") {
  const Outcome outcome = run({{kBothEnds}, {kBothRows}, "", 30, outside, false, 0, 1000});
  CHECK(outcome.last.agents[0].bound == Bound::kRhs);
  CHECK(outcome.about_beta(outcome.failures));
  CHECK_FALSE(outcome.at_most_beta(outcome.above(certify::tail_epsilon(0, 30, kBeta))));
  CHECK_FALSE(outcome.about_beta(outcome.above(certify::tail_epsilon(2, 30, kBeta))));
}

TEST_CASE("With discards it still fails about as often as beta") {
  const Outcome outcome =
      run({{kBothEnds}, {kBothRows}, "epsilon = 0.2\ndiscard = true", 40, outside, false, 0, 1500});
  REQUIRE(outcome.last.agents[0].discards == 4);
  CHECK(outcome.about_beta(outcome.failures));
  CHECK_FALSE(outcome.at_most_beta(outcome.above(certify::tail_epsilon(4, 40, kBeta))));
  CHECK_FALSE(outcome.about_beta(outcome.above(certify::tail_epsilon(6, 40, kBeta))));
}

TEST_CASE(
    "Stacked datasets fail about as often as beta, and would not if the tail were off by one") {
  Trials trials = opposite_agents("datasets = 'stacked'", 200);
  trials.count = 1000;
  const Outcome outcome = run(trials);
  CHECK(outcome.last.datasets == Datasets::kStacked);
  CHECK(outcome.about_beta(outcome.failures));
  CHECK_FALSE(
      outcome.at_most_beta(outcome.above(-std::log1p(-certify::tail_epsilon(0, 200, kBeta)))));
  CHECK_FALSE(
      outcome.about_beta(outcome.above(-std::log1p(-certify::tail_epsilon(2, 200, kBeta)))));
}

TEST_CASE("A common dataset fails about as often as beta, and Theorem 2 no more") {
  Trials trials = opposite_agents("datasets = 'common'", 30);
  trials.same_draws = true;
  const Outcome common = run(trials);
  CHECK(common.about_beta(common.failures));
  trials.settings = "";
  const Outcome separate = run(trials);
  CHECK(separate.at_most_beta(separate.failures));
}

TEST_CASE("Independent agents fail no more often than beta") {
  for (const std::string bound : {"auto", "rhs"}) {
    Trials trials = opposite_agents("datasets = 'independent'\nbound = '" + bound + "'", 12);
    trials.true_risk = [](const Plan& plan) { return 1 - (1 - plan[0][0]) * plan[1][0]; };
    const Outcome outcome = run(trials);
    CHECK(outcome.failures > 0);
    CHECK(outcome.at_most_beta(outcome.failures));
  }
}

TEST_CASE("Rows that one formula tightens in opposite ways fail no more often than beta") {
  // x ≤ 2d and y ≤ −2d, which fail on different draws.
  const Outcome outcome =
      run({{"max\n x + y\nst\n p1: x <= 1\n p2: y <= -3\n s: x <= 0\nbounds\n y free\nend\n"},
           {"rhs = { 'p*' = 'd * (1 + nominal)' }"},
           "",
           30,
           [](const Plan& plan) { return plan[0][0] / 2 + 1 + plan[0][1] / 2; }});
  CHECK(outcome.last.agents[0].right_sides == 2);
  CHECK(outcome.about_beta(outcome.failures));
}

TEST_CASE("The bounds for uncertain coefficients fail no more often than beta") {
  // d·x ≤ 1 fails with probability 1 − 1/x, and y ≤ e with probability y, independently.
  Trials trials{{"max\n x + y\nst\n r: x <= 1\n t: y <= 0\n s: x <= 0\nend\n"},
                {"coefficients = { r = { x = 'd' } }\nrhs = { t = 'e' }"},
                "",
                0,
                [](const Plan& plan) { return 1 - (1 - plan[0][1]) / plan[0][0]; }};
  for (const auto& [bound, samples] : std::vector<std::pair<std::string, int>>{
           {"paper", 600}, {"ghost", 30}, {"rhs", 30}, {"posterior", 15}}) {
    CAPTURE(bound);
    trials.settings = "bound = '" + bound + "'";
    trials.samples = samples;
    const Outcome outcome = run(trials);
    CHECK(outcome.at_most_beta(outcome.failures));
  }
}

TEST_CASE("The finite bound fails no more often than beta") {
  // (10d) n ≤ 27 fails with probability 1 − 2.7/n, for n of 3 or 4.
  const Outcome outcome =
      run({{"max\n n\nst\n r: 10 n <= 27\n s: n <= 0\nbounds\n 2 <= n <= 4\ngeneral\n n\nend\n"},
           {"coefficients = { r = { n = 'nominal * d' } }"},
           "",
           7,
           [](const Plan& plan) { return std::max(0.0, 1 - 2.7 / plan[0][0]); }});
  CHECK(outcome.last.agents[0].bound == Bound::kFinite);
  CHECK(outcome.failures > 0);
  CHECK(outcome.at_most_beta(outcome.failures));
}

TEST_CASE("Hold-out validation fails no more often than beta") {
  const Outcome outcome = run({{kBothEnds}, {kBothRows}, "", 25, outside, false, 150});
  CHECK(outcome.last.agents[0].bound == Bound::kHoldout);
  CHECK(outcome.failures > 20);
  CHECK(outcome.at_most_beta(outcome.failures));
}

}  // namespace covey::test
