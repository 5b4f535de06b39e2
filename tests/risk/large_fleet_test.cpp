// Shares, profiles, uncertain limits and states: their reference values, and whether they are wrong
// as rarely as they claim. Each trial plans a fleet whose true risk has a closed form.
#include <fmt/format.h>

#include <boost/math/distributions/binomial.hpp>
#include <cmath>
#include <numbers>

#include "covey/certify.h"
#include "covey/solve.h"
#include "risk/scenario/dependence.h"
#include "support.h"

namespace covey::test {
namespace {

constexpr double kBeta = 0.2;
constexpr int kTrials = 400;

// Whether so many failures in kTrials lie in the 99.9% interval for this chance, or below its top.
double edge(double chance, double tail) {
  return quantile(boost::math::binomial(kTrials, chance), tail);
}
bool at_most_beta(int failures) { return failures <= edge(kBeta, 0.9995); }
bool about(double chance, int failures) {
  return failures >= edge(chance, 0.0005) && failures <= edge(chance, 0.9995);
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double cauchy_cdf(double x) { return 0.5 + std::atan(x) / std::numbers::pi; }
double to_cauchy(double z) { return std::tan(std::numbers::pi * (normal_cdf(z) - 0.5)); }

// The correlation between two agents' readings of one day.
constexpr double kApart = 0;
constexpr double kAlike = 0.6;
constexpr double kIdentical = 1;

// Standard normal readings, for each of some series.
std::vector<std::vector<double>> draw(Dice& dice, int series, int days, double correlation) {
  std::vector<std::vector<double>> all(series);
  for (int j = 0; j < days; ++j) {
    const double weather = std::sqrt(correlation) * dice.normal();
    for (std::vector<double>& own : all)
      own.push_back(weather + std::sqrt(1 - correlation) * dice.normal());
  }
  return all;
}

// Each agent raises each of its variables to a right side of its own, which is Cauchy.
Fleet heavy_tailed(Dice& dice, int agents, int rows, int days, double correlation,
                   CertificateOptions options) {
  options.beta = kBeta;
  Fleet fleet{{}, {}, std::move(options)};
  auto series = draw(dice, agents * rows, days, correlation);
  for (int i = 0; i < agents; ++i) {
    Agent& agent = fleet.agents.emplace_back(std::to_string(i), Model{});
    agent.samples.rows = days;
    for (int r = 0; r < rows; ++r) {
      const std::string name = fmt::format("d{}", r);
      agent.model.variables.push_back({name, -kInfinity, kInfinity, -1});
      agent.model.rows.push_back({name, {{r, 1}}, -kInfinity, 0});
      agent.uncertain.push_back({r, Uncertain::kRightSide, r});
      agent.formulas.push_back({name});
      for (double& value : series[i * rows + r]) value = to_cauchy(value);
      agent.samples.columns.push_back({name, series[i * rows + r]});
    }
  }
  return fleet;
}

// Of a plan for such a fleet, if every right side is independent of the others.
struct Risks {
  explicit Risks(const Plan& plan) {
    for (const std::vector<double>& point : plan) {
      double holds = 1;
      for (const double x : point) holds *= 1 - cauchy_cdf(x);
      sum += 1 - holds;
      any += (1 - any) * (1 - holds);
    }
    share = sum / static_cast<double>(plan.size());
  }
  double sum = 0;
  double any = 0;
  double share = 0;
};

struct Failures {
  int sum = 0;  // Trials in which the agents' risks add up to more than epsilon.
  int any = 0;
  int share = 0;
  Certificate last;
};

SolveSummary plan_for(const Fleet& fleet) {
  SolveSummary summary = solve(fleet, {.gap = 1e-9, .threads = 1});
  REQUIRE(summary.usable());
  REQUIRE_FALSE(summary.certificate.withheld);
  return summary;
}

Failures count_failures(int agents, int rows, int days, double correlation,
                        const CertificateOptions& options) {
  Dice dice(5);
  Failures failures;
  for (int trial = 0; trial < kTrials; ++trial) {
    const SolveSummary summary =
        plan_for(heavy_tailed(dice, agents, rows, days, correlation, options));
    const Risks risks(summary.plan);
    failures.last = summary.certificate;
    failures.sum += risks.sum > failures.last.epsilon ? 1 : 0;
    failures.any += risks.any > failures.last.epsilon ? 1 : 0;
    failures.share += risks.share > failures.last.share ? 1 : 0;
  }
  REQUIRE(failures.last.share < 0.5);
  return failures;
}

// Each agent takes what it can of one limit, on top of a normal load of its own. The limit is 10,
// less a normal base load.
Fleet on_one_feeder(Dice& dice, int agents, int days, double correlation) {
  Fleet fleet{{}, {{"feeder", -kInfinity, 10}}, {.beta = kBeta, .datasets = Datasets::kCommon}};
  const auto series = draw(dice, agents + 1, days, correlation);
  const auto rows = static_cast<std::size_t>(days);
  for (int i = 0; i < agents; ++i) {
    fleet.agents.push_back({.name = std::to_string(i),
                            .model = {{{"x", -20, 20, -1.0 - i}}},
                            .shares = {{0, {{0, 1}}}},
                            .formulas = {{"-load"}},
                            .samples = {rows, {{"load", series[i]}}},
                            .uncertain_shares = {{0, Uncertain::kRightSide, 0}}});
  }
  fleet.site = {{{0, true, 0}}, {{"nominal - base"}}, {rows, {{"base", series.back()}}}};
  return fleet;
}

// t0 = u + w0 and t1 = t0/2 + w1, with t1 at least 1 and u as small as can be.
Fleet one_room(Dice& dice, int days) {
  const auto series = draw(dice, 2, days, kApart);
  const Model model{{{"u", -50, 50, 1}, {"t0", -kInfinity}, {"t1", 1}},
                    {{"first", {{1, 1}, {0, -1}}, 3, 3}, {"second", {{2, 1}, {1, -0.5}}, 0, 0}}};
  return {{{.name = "room",
            .model = model,
            .uncertain = {{0, Uncertain::kRightSide, 0}, {1, Uncertain::kRightSide, 1}},
            .formulas = {{"w0"}, {"w1"}},
            .samples = {static_cast<std::size_t>(days), {{"w0", series[0]}, {"w1", series[1]}}},
            .states = {1, 2}}},
          {},
          {.beta = kBeta}};
}

SamplesAnswer for_a_thousand(std::optional<std::int64_t> samples, CertificateOptions options) {
  options.bound = Bound::kRhs;
  return count_samples({{0, 1, 0}, 1000, samples, options}).answer;
}

Certificate of_a_thousand(int days, const CertificateOptions& options) {
  Dice dice(3);
  Fleet fleet = heavy_tailed(dice, 1000, 1, days, kApart, options);
  fleet.certificate.beta = 1e-6;
  return solve(fleet, {.threads = 1}).certificate;
}

}  // namespace

TEST_CASE("A thousand agents get the shares that the formulas give") {
  const CertificateOptions stacked{.datasets = Datasets::kStacked};
  CHECK_THAT(value_of(for_a_thousand(50, {}).share), WithinAbs(0.2564, 5e-5));
  CHECK_THAT(value_of(for_a_thousand(50, stacked).share), WithinAbs(0.0229, 5e-5));
  CHECK(for_a_thousand({}, {.epsilon = 0.05}).samples_per_agent == 296'303);
  CHECK(for_a_thousand({}, {.share = 0.05}).samples_per_agent == 289);
  CHECK(for_a_thousand({}, {.datasets = Datasets::kStacked, .share = 0.05}).samples_per_agent ==
        23);

  const Certificate plain = of_a_thousand(365, {});
  CHECK_THAT(plain.share, WithinAbs(0.0398, 5e-5));
  CHECK_FALSE(plain.useful());
  CHECK_FALSE(plain.at_once);
  CHECK_THAT(of_a_thousand(365, stacked).share, WithinAbs(0.0032, 5e-5));
  CHECK(of_a_thousand(50, {.datasets = Datasets::kIndependentStacked}).at_once == 35);
  CHECK(of_a_thousand(365, {.datasets = Datasets::kIndependentStacked}).at_once == 8);
  const Certificate cheap =
      of_a_thousand(365, {.datasets = Datasets::kStacked, .discard = true, .share = 0.05});
  CHECK(cheap.agents.front().discarded.size() == 16);
  CHECK(cheap.agents.back().discarded.size() == 16);
}

TEST_CASE("A profile makes 192 right sides one") {
  const auto risk = [](Bound bound, std::int64_t days) {
    return value_of(count_samples({{0, 192, 0}, 1, days, {.bound = bound}}).answer.epsilon);
  };
  CHECK_THAT(risk(Bound::kRhs, 365), WithinAbs(0.65, 5e-3));
  CHECK_THAT(risk(Bound::kProfile, 365), WithinAbs(0.049, 5e-4));
  CHECK_THAT(risk(Bound::kProfile, 730), WithinAbs(0.025, 5e-4));
}

TEST_CASE("With no declaration the share and the sum hold, however the agents' days are related") {
  for (const double correlation : {kApart, kAlike, kIdentical}) {
    CAPTURE(correlation);
    const Failures failures = count_failures(6, 1, 40, correlation, {});
    CHECK(at_most_beta(failures.share));
    CHECK(at_most_beta(failures.sum));
    // Identical agents are one agent, which was certified at β/e.
    if (correlation == kIdentical) CHECK(about(kBeta / std::numbers::e, failures.share));
  }
}

TEST_CASE("Independent agents who all plan from one log fail no more often than beta") {
  const Failures failures =
      count_failures(12, 1, 60, kIdentical, {.datasets = Datasets::kIndependent});
  CHECK(failures.any > 0);
  CHECK(at_most_beta(failures.any));
  CHECK(at_most_beta(failures.share));
  // What the agents would earn as one, which needs independent samples too, is less.
  const SamplesQuestion as_one{
      {0, 1, 0}, 12, 60, {.beta = kBeta, .bound = Bound::kRhs, .datasets = Datasets::kCommon}};
  CHECK(value_of(count_samples(as_one).answer.epsilon) < failures.last.epsilon);
}

TEST_CASE("On independent datasets the share fails about as often as beta") {
  const Failures stacked = count_failures(8, 1, 100, kApart, {.datasets = Datasets::kStacked});
  CHECK(about(kBeta, stacked.share));
  CHECK(at_most_beta(stacked.sum));
  const Failures both =
      count_failures(8, 1, 100, kApart, {.datasets = Datasets::kIndependentStacked});
  CHECK(about(kBeta, both.any));
  const Failures discarding = count_failures(
      4, 2, 100, kApart, {.datasets = Datasets::kStacked, .discard = true, .share = 0.1});
  CHECK(discarding.last.agents[0].discards > 4);
  CHECK(discarding.share > 10);
  CHECK(at_most_beta(discarding.share));
}

TEST_CASE("On common days the share holds") {
  for (const double correlation : {kApart, kAlike, kIdentical}) {
    CAPTURE(correlation);
    const Failures failures = count_failures(
        4, 1, 60, correlation, {.datasets = Datasets::kCommon, .discard = true, .share = 0.15});
    CHECK(failures.last.agents[0].discards > 0);
    CHECK(at_most_beta(failures.share));
  }
}

TEST_CASE("A profile is taken when a request needs it, and fails no more often than beta") {
  const Failures kept = count_failures(1, 12, 80, kApart, {.epsilon = 0.1});
  CHECK(kept.last.agents[0].bound == Bound::kProfile);
  CHECK(kept.last.agents[0].discarded.empty());
  CHECK(at_most_beta(kept.any));
  // With discards each row stands at its level, and the bound is exact.
  CHECK(about(kBeta, count_failures(1, 12, 80, kApart, {.epsilon = 0.1, .discard = true}).any));

  Dice dice(1);
  const auto bound_for = [&](double epsilon) {
    return plan_for(heavy_tailed(dice, 1, 12, 80, kApart, {.epsilon = epsilon}))
        .certificate.agents[0]
        .bound;
  };
  CHECK(bound_for(0.3) == Bound::kRhs);
}

TEST_CASE("Profiles with one scale certify a fleet as one right side") {
  const CertificateOptions options{.epsilon = 0.07, .datasets = Datasets::kCommon, .discard = true};
  const Failures apart = count_failures(6, 2, 80, kApart, options);
  CHECK(apart.last.one_scale);
  CHECK(about(kBeta, apart.any));
  CHECK(at_most_beta(apart.share));
  // With one row each, an agent's risk does not depend on how the days are related.
  for (const double correlation : {kAlike, kIdentical})
    CHECK(at_most_beta(count_failures(6, 1, 80, correlation, options).share));
}

TEST_CASE("A profile leaves a row at its cap") {
  Dice dice(2);
  Fleet fleet = heavy_tailed(dice, 1, 12, 200, kApart, {.epsilon = 0.02});
  for (Column& column : fleet.agents[0].samples.columns) {
    for (double& value : column.values) value = dice.normal();
  }
  // Solar power: none at night, and none on many a cloudy day.
  for (double& value : fleet.agents[0].samples.columns[0].values) value = 0;
  for (double& value : fleet.agents[0].samples.columns[1].values) value = std::max(0.0, value);
  const SolveSummary summary = plan_for(fleet);
  REQUIRE(summary.certificate.agents[0].bound == Bound::kProfile);
  CHECK(summary.plan[0][0] == 0);
  CHECK(summary.plan[0][1] == 0);
}

TEST_CASE("An uncertain limit with uncertain shares fails about as often as beta") {
  for (const double correlation : {kApart, kAlike, kIdentical}) {
    CAPTURE(correlation);
    Dice dice(7);
    // Of the sum of three loads and the base load.
    const double deviation = std::sqrt(4 + 12 * correlation);
    int failures = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const SolveSummary summary = plan_for(on_one_feeder(dice, 3, 30, correlation));
      failures +=
          normal_cdf((summary.use[0] - 10) / deviation) > summary.certificate.epsilon ? 1 : 0;
    }
    CHECK(about(kBeta, failures));
  }
}

TEST_CASE("A bound on an uncertain state fails about as often as beta") {
  Dice dice(9);
  int failures = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const SolveSummary summary = plan_for(one_room(dice, 30));
    const double u = summary.plan[0][0];
    REQUIRE_THAT(summary.plan[0][1], WithinAbs(u + 3, 1e-6));  // The nominal state.
    failures += normal_cdf((1 - u / 2) / std::sqrt(1.25)) > summary.certificate.epsilon ? 1 : 0;
  }
  CHECK(about(kBeta, failures));
}

TEST_CASE("Hold-out on common days counts days, and fails no more often than beta") {
  Dice dice(4);
  const Plan plan(10, {-8});
  int failures = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const CertificateOptions options{.datasets = Datasets::kCommon};
    const Fleet fleet = heavy_tailed(dice, 10, 1, 20, kIdentical, options);
    CertifyOptions unseen{.threads = 1};
    for (Agent& agent : heavy_tailed(dice, 10, 1, 300, kIdentical, options).agents)
      unseen.holdout.push_back(std::move(agent.samples));
    const Certificate certificate = certify_plan(fleet, plan, unseen).certificate;
    REQUIRE(certificate.epsilon < 0.12);  // The agents' counts would add up to about 0.4.
    failures += cauchy_cdf(-8) > certificate.epsilon ? 1 : 0;
  }
  CHECK(failures > 20);
  CHECK(at_most_beta(failures));
}

TEST_CASE("Independent samples keep their certificate, whatever their distribution") {
  Dice dice(6);
  const std::vector<std::function<double()>> laws{
      [&] { return dice.normal(); },
      [&] { return to_cauchy(dice.normal()); },
      [&] { return dice.chance(0.02) ? 1.0 : 0.0; },
      [&] { return dice.roll(1, 3) / 0.93; },
      [&] { return std::round(50 * dice.uniform()); },
      [&] { return 1e9 + std::exp(3 * dice.normal()); }};
  for (const auto& law : laws) {
    for (int trial = 0; trial < 500; ++trial) {
      Column column{"d", std::vector<double>(trial % 2 == 0 ? 365 : 40)};
      std::ranges::generate(column.values, law);
      const std::array<const Column*, 1> series{&column};
      REQUIRE(scenario::bet_on_order(series).wealth < scenario::kRefutingWealth);
      REQUIRE_FALSE(scenario::find_repeats(series, {}).certain);
    }
  }
}

TEST_CASE("Seasons, memory and weeks lose the certificate") {
  Dice dice(8);
  const auto reason = [&](const std::function<double(int, double)>& next) {
    Fleet fleet = heavy_tailed(dice, 1, 1, 730, kApart, {});
    double last = 0;
    for (int j = 0; double& value : fleet.agents[0].samples.columns[0].values)
      last = value = next(j++, last);
    const Certificate certificate = solve(fleet, {.threads = 1}).certificate;
    CHECK(certificate.epsilon == 1);
    CHECK(certificate.share == 1);
    return certificate.withheld.value_or(Withheld{}).reason;
  };
  const auto season = [](int day) { return std::cos(2 * std::numbers::pi * day / 365); };
  CHECK_THAT(reason([&](int day, double) { return season(day) + dice.normal(); }),
             ContainsSubstring("seasons"));
  CHECK_THAT(reason([&](int, double last) { return 0.4 * last + dice.normal(); }),
             ContainsSubstring("line before"));
  CHECK_THAT(reason([&](int day, double) { return (day % 7 < 2 ? 2 : 0) + dice.normal(); }),
             ContainsSubstring("seven"));
  CHECK_THAT(reason([&](int day, double) { return std::exp(season(day)) * dice.normal(); }),
             ContainsSubstring("the spread of"));
}

TEST_CASE("A drift in any one of many columns is seen, and called a drift") {
  Dice dice(9);
  std::vector<Column> columns(50, Column{"steady", std::vector<double>(730)});
  std::vector<const Column*> series;
  for (Column& column : columns) {
    std::ranges::generate(column.values, [&] { return dice.normal(); });
    series.push_back(&column);
  }
  CHECK(scenario::bet_on_order(series).wealth < scenario::kRefutingWealth);
  for (Column& column : columns) {
    const Column steady = column;
    column.name = "rising";
    for (int day = 0; double& value : column.values) value += day++ / 20.0;
    const scenario::OrderEvidence evidence = scenario::bet_on_order(series);
    CHECK(evidence.wealth > scenario::kRefutingWealth);
    CHECK(evidence.sign == "column 'rising' drifts or has seasons");
    column = steady;
  }
}

}  // namespace covey::test
