#include "risk/certify/certificate.h"

#include <cmath>
#include <numbers>

#include "covey/certify.h"
#include "risk/certify/risk_split.h"
#include "risk/scenario/counts.h"
#include "risk/scenario/reduce.h"
#include "support.h"

namespace covey::test {
namespace {

using certify::Facts;

Complexity example() { return {10, 15, std::log(32)}; }

Facts facts_of(const Complexity& counts, std::int64_t samples) {
  return {.samples = samples, .paper = counts, .uncertain = {counts, counts, counts}};
}

SamplesSummary ask(Bound bound, Datasets datasets, const Complexity& counts, std::int64_t agents,
                   double epsilon, double beta) {
  return count_samples({counts, agents, {}, {epsilon, beta, 1e-6, bound, datasets}});
}

// Variables: x and `idle` are continuous, `on` and `n` integer, and `open` an unbounded integer.
Agent agent_with(std::vector<Row> rows, const std::vector<std::string>& formulas, int term) {
  Agent agent{"a",
              {{{"x", 0, 1},
                {"idle"},
                {"on", 0, 1, 0, true},
                {"n", -1, 3.5, 0, true},
                {"open", 0, kInfinity, 0, true}},
               std::move(rows)}};
  for (int k = 0; k < std::ssize(formulas); ++k) {
    agent.uncertain.push_back({k, term, k});
    agent.formulas.push_back({formulas[k]});
  }
  agent.samples = {4, {{"p", {4, 1, 3, 2}}, {"q", {1, 9, 8, 0}}, {"zero", {0, 0, 0, 0}}}};
  return agent;
}

Facts count(const Agent& agent) {
  return scenario::count(scenario::SampledRows(agent, agent.samples));
}

std::int64_t right_sides(std::vector<Row> rows, const std::vector<std::string>& formulas) {
  return count(agent_with(std::move(rows), formulas, Uncertain::kRightSide)).right_sides;
}

}  // namespace

TEST_CASE("Each bound gives the risks of 50-digit arithmetic") {
  using namespace certify;
  CHECK_THAT(paper_epsilon(example(), 1e6, 1e-6), WithinAbs(0.00650515, 5e-9));
  CHECK_THAT(ghost_epsilon({{{example(), 1}}}, 2000, 1e-6), WithinAbs(0.0678745, 5e-8));
  CHECK_THAT(tail_epsilon(14, 2000, 1e-6), WithinAbs(0.0203729, 5e-8));
  CHECK_THAT(tail_epsilon(14 + 15, 2000, 1e-6), WithinAbs(0.0315003, 5e-8));
  CHECK_THAT(support_epsilon(15, 2000, 1e-6), WithinAbs(0.0236931, 5e-8));
  CHECK_THAT(tail_epsilon(3, 2000, 1e-6), WithinAbs(0.0106264, 5e-8));
  CHECK_THAT(finite_epsilon(std::log(32), 2000, 1e-6),
             WithinRel(1 - std::pow(1e-6 / 32, 1.0 / 2000), 1e-10));
  CHECK(paper_epsilon(example(), 44, 1e-6) == 1);
  CHECK(tail_epsilon(5, 5, 0.5) == 1);
  CHECK(support_epsilon(5, 5, 0.5) == 1);
}

TEST_CASE("Problem (30) has the split of 50-digit arithmetic") {
  std::vector<Facts> agents{facts_of({2, 4, std::log(8)}, 0), facts_of(example(), 0),
                            facts_of({24, 48, 24 * std::numbers::ln2}, 0)};
  const std::array epsilons{0.00677189, 0.01624068, 0.02698743};
  const std::array betas{5.99557e-7, 2.49998e-7, 1.50445e-7};
  const std::array samples{152'725, 359'569, 592'419};
  const auto shares = certify::allocate(agents, 0.05, 1e-6);
  const CertificateOptions options{.epsilon = 0.05, .bound = Bound::kPaper};
  const Certificate empty = certify::certify(agents, options);
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK_THAT(shares[i].epsilon, WithinAbs(epsilons[i], 5e-9));
    CHECK_THAT(shares[i].beta, WithinAbs(betas[i], 5e-13));
    CHECK(empty.agents[i].samples_needed == samples[i]);
    agents[i].samples = samples[i];
  }
  CHECK(empty.more_samples == 1'104'713);
  CHECK_FALSE(certify::certify(agents, options).short_of_request());
}

TEST_CASE("The paper's conditions, and where its curves cross") {
  const auto each = [](Datasets datasets, double epsilon) {
    return ask(Bound::kPaper, datasets, example(), 100, epsilon, 1e-6).answer.samples_per_agent;
  };
  CHECK(each(Datasets::kPrivate, 0.2114) < each(Datasets::kCommon, 0.2114));
  CHECK(each(Datasets::kPrivate, 0.2116) > each(Datasets::kCommon, 0.2116));
  const SamplesSummary summary = ask(Bound::kPaper, Datasets::kPrivate, example(), 100, 0.01, 1e-6);
  CHECK_THAT(value_of(summary.condition_39), WithinAbs(0.2453, 5e-5));
  CHECK_THAT(value_of(summary.condition_40), WithinAbs(0.2369, 5e-5));
}

TEST_CASE("The samples said to be needed are enough, and no more") {
  for (const Datasets datasets : {Datasets::kPrivate, Datasets::kIndependent, Datasets::kStacked}) {
    std::vector<Facts> agents{facts_of({2, 4, std::log(8)}, 44), facts_of(example(), 900'000'000),
                              facts_of({0, 0, 5}, 1), facts_of({3, 2, 0}, 0)};
    agents[3].right_sides = 2;
    const CertificateOptions options{.epsilon = 0.05, .datasets = datasets};
    const Certificate before = certify::certify(agents, options);
    CHECK_FALSE(before.useful());
    CHECK(before.agents[1].samples_needed == 900'000'000);
    for (std::size_t i = 0; i < agents.size(); ++i) {
      agents[i].samples = static_cast<std::int64_t>(before.agents[i].samples_needed);
    }
    const Certificate after = certify::certify(agents, options);
    CHECK(after.epsilon <= 0.05);
    CHECK(after.epsilon > 0.0495);
  }
}

TEST_CASE("The extremes have answers that agree both ways") {
  for (const Bound bound :
       {Bound::kAuto, Bound::kPaper, Bound::kRhs, Bound::kPosterior, Bound::kHoldout}) {
    for (const Datasets datasets : {Datasets::kPrivate, Datasets::kCommon, Datasets::kIndependent,
                                    Datasets::kStacked, Datasets::kIndependentStacked}) {
      CAPTURE(bound, datasets);
      SamplesQuestion question{
          {10, 15, 1000 * std::numbers::ln2}, 1'000'000, {}, {0.01, 1e-15, 1e-6, bound, datasets}};
      const auto needed =
          static_cast<std::int64_t>(count_samples(question).answer.samples_per_agent);
      question.certificate.epsilon.reset();
      const auto risk = [&](std::int64_t samples) {
        question.samples = samples;
        return value_of(count_samples(question).answer.epsilon);
      };
      CHECK(risk(needed) <= 0.01);
      CHECK(risk(needed - 1 - needed / 10'000'000'000) > 0.01);
      CHECK(risk(1) > 0.999);
      CHECK(risk(0) == 1);
    }
  }
  CHECK(certify::certify({}, {0.01}).epsilon == 0);
}

TEST_CASE("A hundred thousand unlike agents get shares that add up") {
  std::vector<Facts> agents;
  agents.reserve(100'000);
  for (int i = 0; i < 100'000; ++i)
    agents.push_back(facts_of({1 + i % 97, 1 + i % 89, 0.01 * (i % 1009)}, 0));
  double epsilon = 0;
  double beta = 0;
  for (const certify::Share share : certify::allocate(agents, 0.05, 1e-6)) {
    epsilon += share.epsilon;
    beta += share.beta;
  }
  CHECK_THAT(epsilon, WithinRel(0.05, 1e-10));
  CHECK_THAT(beta, WithinRel(1e-6, 1e-10));
}

TEST_CASE("Variables and rows are counted from the model") {
  const Facts facts = count(agent_with({{"two sides", {{0, 1}, {2, 1}}, 0, 1},
                                        {"whole", {{2, 1}, {3, 1}}, 0},
                                        {"unbounded", {{4, 1}}, 0},
                                        {"certain", {{1, 1}}, 0}},
                                       {"p", "zero", "q"}, 0));
  CHECK(facts.paper.continuous == 3);
  CHECK(facts.paper.rows == 3);
  CHECK_THAT(facts.paper.log_combinations, WithinRel(std::log(10), 1e-12));
  CHECK(facts.uncertain[0] == Complexity{2, 3, facts.paper.log_combinations});
  CHECK(facts.uncertain[2] == Complexity{4, 4, 0});
  CHECK(facts.coefficients == facts.uncertain);
  CHECK(facts.right_sides == 0);
}

TEST_CASE("Right sides count once only if the model makes them fail together") {
  const Row x_below{"", {{0, 1}}, -kInfinity, 1};
  const Row x_above{"", {{0, 1}}, 0};
  const Row y_below{"", {{1, 1}}, -kInfinity, 2};
  CHECK(right_sides({x_below, x_below}, {"p", "q"}) == 1);
  CHECK(right_sides({x_below, y_below}, {"nominal * p", "nominal * p"}) == 1);
  CHECK(right_sides({x_below, y_below}, {"p", "q"}) == 2);
  CHECK(right_sides({x_below, x_above}, {"p", "p"}) == 2);
  CHECK(right_sides({x_below, y_below}, {"p", "-nominal * p"}) == 2);
  CHECK(right_sides({x_below, x_below, y_below}, {"p", "q", "q"}) == 2);
  // With the nominal values 1 and 2, these are −p/2 and p/2.
  CHECK(right_sides({x_below, y_below}, {"p * (nominal - 1.5)", "p * (nominal - 1.5)"}) == 2);
  // What the samples happen to hold changes nothing.
  CHECK(right_sides({x_below, y_below}, {"p", "zero"}) == 2);
  CHECK(right_sides({x_below, y_below}, {"nominal * p + zero", "nominal * p + zero"}) == 2);
}

TEST_CASE("Each row discards its own worst samples") {
  const Agent agent = agent_with({{"", {{0, 1}}, -kInfinity, 1}, {"", {{1, 1}}, 0}}, {"p", "q"},
                                 Uncertain::kRightSide);
  scenario::SampledRows sampled(agent, agent.samples);
  CHECK(scenario::count_support(sampled, 4) == 1);
  CHECK(scenario::discard(sampled, 3) == std::vector<std::size_t>{1, 3});
  const scenario::Reduction reduction(sampled);
  CHECK(reduction.model().rows[0].upper == 3);
  CHECK(reduction.model().rows[1].lower == 8);
}

TEST_CASE("Discards are the most that the requested risk allows") {
  std::vector<Facts> agents{facts_of(example(), 2000)};
  agents[0].right_sides = 15;
  CHECK(certify::certify(agents, {.epsilon = 0.0315004, .discard = true}).agents[0].discards == 15);
  CHECK(certify::certify(agents, {.epsilon = 0.0315002, .discard = true}).agents[0].discards == 14);
  agents.resize(3, agents[0]);
  for (const Datasets datasets :
       {Datasets::kPrivate, Datasets::kCommon, Datasets::kIndependent, Datasets::kStacked}) {
    const Certificate certificate =
        certify::certify(agents, {.epsilon = 0.2, .datasets = datasets, .discard = true});
    CHECK(certificate.epsilon <= 0.2);
    CHECK(certificate.epsilon > 0.199);
  }
}

}  // namespace covey::test
