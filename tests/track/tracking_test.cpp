#include <algorithm>
#include <cmath>
#include <numeric>

#include "covey/files.h"
#include "plain_network.h"
#include "ranks.h"
#include "support.h"
#include "track/spread.h"

namespace covey::test {
namespace {

using Values = std::vector<double>;

constexpr int kAgents = 5;
constexpr std::array<double, kAgents> kTarget{1, 9, 4, 7, 2};
constexpr std::array<double, kAgents> kGain{1, 0.5, 2, 1.5, 1};
constexpr std::array<double, kAgents> kWish{3, 5, 8, 1, 6};

// V = ½(x − target − speed·t)² + ½σ², U = ½(x − wish)² + ½(σ − wish)², φ = (gain + speed·t/10) x.
TrackingProblem small_problem(double speed, Learner learner = Learner::kExact) {
  AgentKind kind;
  kind.agents = {kAgents,
                 {{"target", {kTarget.begin(), kTarget.end()}},
                  {"gain", {kGain.begin(), kGain.end()}},
                  {"wish", {kWish.begin(), kWish.end()}}}};
  kind.definitions = {{"shift", {std::to_string(speed) + " * t"}}};
  kind.decisions = {{"x", 1, {"wish"}}};
  kind.aggregates = {{"load", {"(gain + shift / 10) * x"}}};
  kind.known_cost = {"0.5 * (x - target - shift)^2 + 0.5 * load^2"};
  kind.user = {.simulated = {{"0.5 * (x - wish)^2 + 0.5 * (load - wish)^2"}},
               .learner = learner,
               .hidden = {6, 6},
               .train_steps = 4};
  return {{kind}};
}

// Solves 2x_i − target_i − wish_i + gain_i (2σ − mean wish) = 0.
Values frozen_optimum() {
  const double wish = std::accumulate(kWish.begin(), kWish.end(), 0.0) / kAgents;
  double pull = 0;
  double spread = 1;
  for (int i = 0; i < kAgents; ++i) {
    pull += kGain[i] * (kTarget[i] + kWish[i] + kGain[i] * wish) / 2 / kAgents;
    spread += kGain[i] * kGain[i] / kAgents;
  }
  Values x(kAgents);
  for (int i = 0; i < kAgents; ++i) {
    x[i] = (kTarget[i] + kWish[i] - kGain[i] * (2 * pull / spread - wish)) / 2;
  }
  return x;
}

double frozen_cost(std::span<const double> x) {
  const double load = std::inner_product(x.begin(), x.end(), kGain.begin(), 0.0) / kAgents;
  double cost = 0;
  for (int i = 0; i < kAgents; ++i) {
    for (const double d : {x[i] - kTarget[i], load, x[i] - kWish[i], load - kWish[i]})
      cost += d * d / 2;
  }
  return cost;
}

User& user_of(TrackingProblem& problem) {
  REQUIRE(problem.kinds[0].user);
  return *problem.kinds[0].user;  // NOLINT(bugprone-unchecked-optional-access)
}

// Algorithm 2 for small_problem(0.05) on a ring, in the box [0, 6]. `learn` gives ∇Û at step t.
Values algorithm_two(int steps, const std::function<Values(int, int, double, double)>& learn) {
  const auto gain = [](int i, int t) { return kGain[i] + 0.005 * t; };
  const auto mix = [](const Values& y, int i) {
    return (y[(i + kAgents - 1) % kAgents] + y[i] + y[(i + 1) % kAgents]) / 3;
  };
  Values x(kAgents);
  Values s = x;
  Values r = x;
  Values g1 = x;
  Values g2 = x;
  for (int t = 0; t <= steps; ++t) {
    const Values old_s = s;
    const Values old_r = r;
    for (int i = 0; i < kAgents; ++i) {
      const double old_share = gain(i, t - 1) * x[i];
      const double aim = std::clamp(x[i] - 0.1 * (g1[i] + gain(i, t - 1) * old_r[i]), 0.0, 6.0);
      x[i] = t == 0 ? std::min(kWish[i], 6.0) : x[i] + 0.1 * (aim - x[i]);
      s[i] = mix(old_s, i) + gain(i, t) * x[i] - old_share;
      const Values learned = learn(t, i, x[i], s[i]);
      r[i] = mix(old_r, i) + (s[i] + learned[1]) - g2[i];
      g1[i] = x[i] - kTarget[i] - 0.05 * t + learned[0];
      g2[i] = s[i] + learned[1];
    }
  }
  return x;
}

TrackingProblem boxed_problem(Learner learner = Learner::kExact) {
  TrackingProblem problem = small_problem(0.05, learner);
  problem.kinds[0].decisions[0].min = {"0"};
  problem.kinds[0].decisions[0].max = {"6"};
  return problem;
}

void check_close(const Values& actual, const Values& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k) {
    CHECK_THAT(actual[k], WithinAbs(expected[k], tolerance));
  }
}

}  // namespace

TEST_CASE("With true gradients a frozen problem reaches its optimum on every graph") {
  using enum Network::Shape;
  for (const auto shape : {kRing, kComplete, kErdosRenyi, kGrid}) {
    TrackingProblem problem = small_problem(0);
    problem.network.shape = shape;
    const TrackSummary summary = track(problem, TrackOptions{3000});
    check_close(summary.decisions[0], frozen_optimum(), 1e-9);
    CHECK(value_of(summary.relative_error) < 1e-9);
    CHECK(summary.queries == 0);
  }
}

TEST_CASE("The paper's problem, frozen, converges with some bounds active") {
  TrackingInput input = read_tracking(COVEY_SOURCE_DIR "/examples/paper/ann_pat.toml");
  input.problem.kinds[0].definitions = {{"beta", {"0.4"}}, {"circle", {"[1, 0]"}}, {"l", {"l0"}}};
  user_of(input.problem).learner = Learner::kExact;
  input.options.steps = 2500;
  const TrackSummary summary = track(input.problem, input.options);
  CHECK(value_of(summary.relative_error) < 1e-9);
  CHECK(std::ranges::min(summary.decisions[0]) < 1e-9);
}

TEST_CASE("Regret and error match their closed forms") {
  TrackOptions options{30};
  const Values best = frozen_optimum();
  double regret = 0;
  options.on_step = [&](const TrackStep& step) {
    double distance = 0;
    for (int i = 0; i < kAgents; ++i) distance += std::pow(step.decisions[0][i] - best[i], 2);
    const double size = std::inner_product(best.begin(), best.end(), best.begin(), 0.0);
    CHECK_THAT(value_of(step.relative_error), WithinRel(std::sqrt(distance / size), 1e-10));
    if (step.step > 0) regret += frozen_cost(step.decisions[0]) - frozen_cost(best);
  };
  const TrackSummary summary = track(small_problem(0, Learner::kNone), options);
  CHECK_THAT(value_of(summary.regret), WithinRel(regret, 1e-10));
  CHECK_THAT(value_of(summary.average_regret), WithinRel(regret / 30, 1e-10));
}

TEST_CASE("PAT takes the steps of Algorithm 2") {
  TrackOptions options{60};
  options.method = TrackMethod::kPat;
  const auto exact = [](int, int i, double x, double s) {
    return Values{x - kWish[i], s - kWish[i]};
  };
  check_close(track(boxed_problem(), options).decisions[0], algorithm_two(60, exact), 1e-12);
}

TEST_CASE("ANN-PAT takes the steps of Algorithm 2") {
  TrackOptions options{15};
  options.method = TrackMethod::kAnnPat;
  TrackingProblem problem = boxed_problem(Learner::kAuto);
  user_of(problem).radius = 3;
  options.seed = 9;
  std::vector<PlainNetwork> networks;
  const auto learn = [&](int t, int i, double x, double s) {
    if (t == 0) {
      networks.emplace_back(learn::Mlp(2, std::vector{6, 6}, Random(9, Purpose::kWeights, i)),
                            std::vector{2, 6, 6, 1});
      return Values{0, 0};
    }
    Random random(9, Purpose::kQueries, i, t);
    std::vector<Values> points(100, {x, s});
    Values ratings(100);
    for (int k = 0; k < 200; ++k) {
      const double u = points[k % 100][k / 100] += random.uniform(-3, 3);
      ratings[k % 100] += (u - kWish[i]) * (u - kWish[i]) / 2;
    }
    networks[i].train(points, ratings, 4, 1e-3);
    Values unused(networks[i].parameters().size());
    return networks[i].backward({x, s}, 1, unused);
  };
  const TrackSummary summary = track(problem, options);
  check_close(summary.decisions[0], algorithm_two(15, learn), 1e-5);
  CHECK(summary.queries == 15 * 100 * kAgents);
}

TEST_CASE("The default learner finds the optimum from ratings alone") {
  const TrackSummary summary = track(small_problem(0, Learner::kAuto), TrackOptions{1500});
  check_close(summary.decisions[0], frozen_optimum(), 1e-5);
}

TEST_CASE("Threads and blocks never change a bit") {
  for (const Learner learner : {Learner::kExact, Learner::kMlp, Learner::kLocal, Learner::kVotes}) {
    const TrackingProblem problem = boxed_problem(learner);
    TrackOptions options{.steps = 20, .threads = 1, .drift = 0.05};
    const Values alone = track(problem, options).decisions[0];
    options.threads = 2;
    CHECK(track(problem, options).decisions[0] == alone);
    for (const std::vector<int>& ranks :
         {std::vector{0, 0, 1, 1, 2}, {1, 2, 1, 2, 1}, {4, 3, 2, 1, 0}}) {
      const auto spread = on_ranks(std::ranges::max(ranks) + 1, [&](Link& link) {
        return tracking::track(problem, options, {&link, ranks}, true);
      });
      CHECK(spread[0].decisions[0] == alone);
    }
  }
}

TEST_CASE(
    "Drift, which the gradient method chooses, removes the lag behind a steadily moving optimum") {
  TrackingProblem problem = small_problem(0.05);
  problem.kinds[0].aggregates[0].formula = {"gain * x"};
  const double lagging = value_of(track(problem, {.steps = 1500, .drift = 0}).relative_error);
  CHECK(value_of(track(problem, {.steps = 1500, .method = TrackMethod::kGradient}).relative_error) <
        lagging / 3);
}

TEST_CASE("Decisions and, by default, queries stay in a moving box") {
  TrackingProblem problem = small_problem(0, Learner::kAuto);
  problem.series = {40, {{"cap", Values(40, 5)}}};
  problem.series.columns[0].values[20] = 1;
  problem.kinds[0].decisions[0].min = {"0"};
  problem.kinds[0].decisions[0].max = {"cap"};
  user_of(problem).simulated = {"(x - wish)^2 + 1e-9 * sqrt(x * (cap - x))"};
  TrackOptions options{.alpha = 0.1, .delta = 0.1, .regret = false};
  options.on_step = [](const TrackStep& step) {
    CHECK(std::ranges::max(step.decisions[0]) <= (step.step == 20 ? 1 : 5));
  };
  CHECK(track(problem, options).steps == 40);
  user_of(problem).confine = false;
  CHECK(track(problem, options).status == TrackStatus::kDiverged);
}

TEST_CASE("Chosen steps settle on random problems and graphs") {
  using enum Network::Shape;
  for (int seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const auto scale = [&] { return std::to_string(std::pow(10, dice.uniform(-1, 0.7))); };
    AgentKind kind{.agents = {static_cast<std::size_t>(dice.roll(2, 24))},
                   .random = {{"a", 0.3, 3}, {"g", dice.chance(0.5) ? -2.0 : 0.5, 2}, {"c", -5, 5}},
                   .decisions = {{"x"}},
                   .aggregates = {{"s", {"g * x"}}},
                   .known_cost = {"a * (x - c)^2 + " + scale() + " * (x - s)^2 + " + scale() +
                                  " * a * (s - 1)^2"}};
    const TrackingProblem problem{
        {kind}, {}, {}, {std::array{kRing, kComplete, kErdosRenyi, kGrid}[seed % 4]}};
    const TrackSummary summary = track(problem, {.steps = 20'000,
                                                 .seed = static_cast<std::uint64_t>(seed),
                                                 .threads = 1,
                                                 .method = TrackMethod::kGradient,
                                                 .regret = false});
    std::optional<double> error;
    TrackingProblem finished = problem;
    finished.kinds[0].agents.columns = {{"end", summary.decisions.at(0)}};
    finished.kinds[0].decisions[0].start = {"end"};
    track(finished, {.steps = 1,
                     .seed = static_cast<std::uint64_t>(seed),
                     .on_step = [&](const TrackStep& step) {
                       if (step.step == 0) error = step.relative_error;
                     }});
    CHECK(value_of(error) < 1e-3);
  }
}

TEST_CASE("An agent backs off where the cost is stiffer than it looked") {
  // The stiff part lies far outside the range around the start that is probed.
  AgentKind kind{
      .agents = {3}, .decisions = {{"x"}}, .known_cost = {"(x - 50)^2 + 20 * max(x - 30, 0)^2"}};
  const TrackSummary summary = track({{kind}}, {.steps = 500, .method = TrackMethod::kGradient});
  CHECK(summary.back_offs > 0);
  CHECK_THAT(summary.decisions.at(0)[0], WithinAbs(650.0 / 21, 1e-6));
}

TEST_CASE("Both methods settle on costs that are far from quadratic") {
  struct Case {
    std::string cost;
    std::string start;
    double best;
  };
  for (const auto& [cost, start, best] :
       std::vector<Case>{{"0.1 * (x - 8)^2 + 50 * max(0, s - 4)^2", "0", 401.6 / 100.2},
                         {"sqrt(1 + (x - 20)^2)", "0", 20},
                         {"exp(x) - 20 * x", "0", std::log(20)},
                         {"x * log(x) + 3 * x", "0.5", std::exp(-4)}}) {
    CAPTURE(cost);
    const AgentKind kind{.agents = {4},
                         .decisions = {{"x", 1, {start}}},
                         .aggregates = {{"s", {"x"}}},
                         .known_cost = {cost}};
    for (const TrackMethod method : {TrackMethod::kDefault, TrackMethod::kGradient}) {
      const TrackSummary summary =
          track({{kind}}, {.steps = 2000, .method = method, .regret = false});
      CHECK_THAT(summary.decisions.at(0)[0], WithinRel(best, 1e-6));
    }
  }
}

TEST_CASE("A cost that jumps about is followed, and not taken for oscillation") {
  const AgentKind kind{.agents = {3}, .decisions = {{"x"}}, .known_cost = {"(x - 10 * (-1)^t)^2"}};
  const TrackSummary summary = track({{kind}}, {.steps = 301, .drift = 0});
  CHECK(summary.back_offs == 0);
  CHECK_THAT(summary.decisions.at(0)[0], WithinAbs(10, 1e-6));
}

TEST_CASE("A cost may be a function, whose gradient can be checked") {
  double slip = 1;
  const CostFunction function = [&](int i, int, std::span<const double> point,
                                    std::span<double> gradient) {
    gradient[0] = point[0] - kTarget[i];
    gradient[1] = slip * point[1];
    return (std::pow(point[0] - kTarget[i], 2) + point[1] * point[1]) / 2;
  };
  TrackingProblem problem = small_problem(0);
  problem.kinds[0].known_cost = {"0"};
  problem.kinds[0].cost_function = function;
  const TrackSummary summary = track(problem, {3000});
  check_close(summary.decisions[0], frozen_optimum(), 1e-9);
  CHECK_THAT(value_of(summary.regret),
             WithinRel(value_of(track(small_problem(0), {3000}).regret), 1e-6));
  CHECK(check_gradient(function, 1, 0, Values{2, 3}).error < 1e-8);
  slip = 1.1;
  const GradientCheck check = check_gradient(function, 1, 0, Values{2, 3});
  CHECK(check.component == 1);
  CHECK_THAT(check.error, WithinRel(0.3 / 7, 1e-6));
}

TEST_CASE("Two kinds with the same formulas move as one kind does") {
  const TrackOptions options{.steps = 50, .alpha = 0.1, .delta = 0.2};
  const TrackingProblem one = boxed_problem(Learner::kLocal);
  TrackingProblem two = one;
  two.kinds.push_back(one.kinds[0]);
  two.kinds[0].agents.rows = 2;
  two.kinds[1].agents.rows = 3;
  for (Column& column : two.kinds[0].agents.columns) column.values.resize(2);
  for (Column& column : two.kinds[1].agents.columns)
    column.values.erase(column.values.begin(), column.values.begin() + 2);
  TrackSummary split = track(two, options);
  const TrackSummary whole = track(one, options);
  std::ranges::copy(split.decisions[1], std::back_inserter(split.decisions[0]));
  CHECK(split.decisions[0] == whole.decisions[0]);
  CHECK_THAT(value_of(split.regret), WithinRel(value_of(whole.regret), 1e-9));
}

TEST_CASE("The regret bound holds, and is exact for one agent alone") {
  // F = (x − 1)²/2 from 0: the error is (1 − αδ)^t, and so is its bound.
  const AgentKind alone{.agents = {1}, .decisions = {{"x"}}, .known_cost = {"(x - 1)^2 / 2"}};
  const TrackSummary exact =
      track({{alone}}, {.steps = 40, .alpha = 0.5, .delta = 0.2, .drift = 0});
  CHECK_THAT(value_of(exact.regret_bound.bound),
             WithinRel(0.81 * (1 - std::pow(0.81, 40)) / 0.19 / 2, 1e-9));
  CHECK_THAT(value_of(exact.regret), WithinRel(value_of(exact.regret_bound.bound), 1e-9));

  for (const Learner learner : {Learner::kExact, Learner::kLocal, Learner::kNone}) {
    for (const double delta : {1e-4, 0.3}) {
      const TrackSummary run =
          track(boxed_problem(learner), {.steps = 100, .alpha = 0.05, .delta = delta, .drift = 0});
      CHECK(value_of(run.regret) <= value_of(run.regret_bound.bound));
      CHECK(run.regret_bound.paper.has_value() == (delta < 0.1));
    }
  }
  CHECK_THAT(
      track(boxed_problem(), {.steps = 5, .method = TrackMethod::kGradient}).regret_bound.reason,
      ContainsSubstring("drift"));
  CHECK_THAT(track(boxed_problem(), {.steps = 5, .alpha = 1, .delta = 0.01, .drift = 0})
                 .regret_bound.reason,
             ContainsSubstring("1/L1"));
}

TEST_CASE("With an active bound the paper's printed form fails, and the corrected one does not") {
  const AgentKind kind{
      .agents = {1}, .decisions = {{"x", 1, {"0.001"}, {{"0"}}}}, .known_cost = {"(x + 1)^2 / 2"}};
  const TrackSummary run = track({{kind}}, {.steps = 50, .alpha = 0.5, .delta = 0.1, .drift = 0});
  CHECK(value_of(run.regret_bound.paper) < value_of(run.regret));
  CHECK(value_of(run.regret_bound.bound) >= value_of(run.regret));
}

TEST_CASE("Too long a step is a status, not a result") {
  TrackOptions options{300};
  options.alpha = options.delta = 1;
  for (const TrackingProblem& problem : {small_problem(0), boxed_problem()}) {
    const TrackSummary summary = track(problem, options);
    CHECK(summary.status == TrackStatus::kDiverged);
    CHECK_THAT(summary.message, ContainsSubstring("Lower alpha"));
    CHECK(summary.decisions.empty());
    CHECK_FALSE(summary.regret);
  }
}

TEST_CASE("A swing that grows slowly is a divergence too") {
  const TrackingProblem problem{{{.agents = {16},
                                  .random = {{"c", -5, 5}},
                                  .decisions = {{"x"}},
                                  .aggregates = {{"s", {"2 * x"}}},
                                  .known_cost = {"0.1 * (x - c)^2 + (x - s)^2"}}},
                                {},
                                {},
                                {Network::Shape::kRing}};
  TrackOptions options{.steps = 20'000, .regret = false};
  CHECK(track(problem, options).status == TrackStatus::kCompleted);
  options.alpha = options.delta = 0.15;
  CHECK(track(problem, options).status == TrackStatus::kDiverged);
}

TEST_CASE("No regret is claimed where the optimum was not found") {
  TrackingProblem problem = small_problem(0);
  problem.kinds[0].known_cost = {"-2 * x^2"};
  const TrackSummary summary = track(problem, {.steps = 3, .method = TrackMethod::kGradient});
  CHECK_FALSE(summary.regret);
  CHECK_THAT(summary.message, ContainsSubstring("was not found"));
}

TEST_CASE("An interrupt ends a run after the current step") {
  std::atomic<bool> interrupt = false;
  TrackOptions options{100};
  options.interrupt = &interrupt;
  options.on_step = [&](const TrackStep& step) { interrupt = step.step == 7; };
  const TrackSummary summary = track(small_problem(0), options);
  CHECK(summary.status == TrackStatus::kInterrupted);
  CHECK(summary.steps == 7);
}

}  // namespace covey::test
