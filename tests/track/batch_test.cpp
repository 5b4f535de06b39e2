// Functions that take many agents at a time, against the same costs as formulas.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "covey/track.h"
#include "support.h"

namespace covey::test {
namespace {

// Both decisions reach the cost through a definition, and the aggregate directly.
AgentKind formula_kind(std::size_t agents, Learner learner) {
  return {.agents = {agents},
          .random = {{"wish", 2, 6}},
          .definitions = {{"gap", {"x - wish - [1, 2] * sin(t / 30)"}}},
          .decisions = {{"x", 2, {"3"}, {{"0"}}, {{"9"}}}},
          .aggregates = {{"load", {"sum(x)"}}},
          .known_cost = {"sum(gap^2) + exp(load / 10)"},
          .user = User{.simulated = {{"(x[0] - wish)^2 + (x[0] - wish)^4 / 50"}},
                       .weight = 2,
                       .learner = learner,
                       .about = learner == Learner::kVotes ? "x[0]" : ""}};
}

bool known_cost(const Batch& batch, bool with_slopes) {
  const auto [gap, by_gap] = batch.arguments[0];
  const auto [load, by_load] = batch.arguments[1];
  const std::size_t count = batch.results.size();
  for (std::size_t j = 0; j < count; ++j) {
    batch.results[j] = gap[j] * gap[j] + gap[count + j] * gap[count + j] + std::exp(load[j] / 10);
    if (!with_slopes || by_load.empty()) continue;
    by_gap[j] = 2 * gap[j];
    by_gap[count + j] = 2 * gap[count + j];
    by_load[j] = std::exp(load[j] / 10) / 10;
  }
  return with_slopes;
}

bool dissatisfaction(const Batch& batch) {
  for (std::size_t j = 0; j < batch.results.size(); ++j) {
    const double off = batch.arguments[0].values[j] - batch.arguments[1].values[j];
    batch.results[j] = off * off + std::pow(off, 4) / 50;
  }
  return false;
}

AgentKind function_kind(std::size_t agents, Learner learner, bool with_slopes) {
  AgentKind kind = formula_kind(agents, learner);
  kind.known_cost = {"0"};
  kind.batch_cost = {{{"gap"}, {"load"}},
                     [=](const Batch& batch) { return known_cost(batch, with_slopes); }};
  User user = kind.user.value_or(User{});
  user.simulated = {"0"};
  user.simulated_batch = {{{"x[0]"}, {"wish"}}, dissatisfaction};
  kind.user = user;
  return kind;
}

TEST_CASE("Batch functions give what formulas do, with their own slopes or without") {
  const TrackOptions options{.steps = 60, .method = TrackMethod::kGradient};
  for (const Learner learner : {Learner::kExact, Learner::kLocal, Learner::kVotes}) {
    const TrackSummary expected = track({{formula_kind(11, learner)}}, options);
    for (const bool with_slopes : {true, false}) {
      CAPTURE(learner, with_slopes);
      const TrackSummary got = track({{function_kind(11, learner, with_slopes)}}, options);
      CHECK(got.ratings == expected.ratings);
      CHECK_THAT(value_of(got.regret), WithinRel(value_of(expected.regret), 1e-5));
      for (std::size_t k = 0; k < 22; ++k)
        CHECK_THAT(got.decisions[0][k], WithinAbs(expected.decisions[0][k], 1e-5));
    }
  }
}

// A function is followed by its second-order expansion, so only the paths' ends are the same.
TEST_CASE("Demand curves reach the optimum of batch functions") {
  for (const bool with_slopes : {true, false}) {
    const AgentKind kind = function_kind(11, Learner::kExact, with_slopes);
    CHECK(value_of(track({{kind}}, {.steps = 20, .rounds = 30}).relative_error) < 1e-6);
  }
}

TEST_CASE("A step calls a batch function a few times, not once an agent") {
  std::atomic<int> calls = 0;
  AgentKind kind = function_kind(500, Learner::kLocal, true);
  User user = kind.user.value_or(User{});
  user.simulated_batch = {{{"x[0]"}, {"wish"}}, [&](const Batch& batch) {
                            ++calls;
                            return dissatisfaction(batch);
                          }};
  kind.user = user;
  std::vector<int> counts;
  TrackOptions options{.steps = 3, .regret = false};
  options.on_step = [&](const TrackStep&) { counts.push_back(calls); };
  track({{kind}}, options);
  CHECK(counts[3] > counts[2]);
  CHECK(counts[3] - counts[2] < 20);
}

TEST_CASE("Differences step round the end of a function's domain") {
  AgentKind kind{.agents = {2}, .decisions = {{"x", 1, {"0"}, {{"0"}}, {{"4"}}}}};
  const auto power = [](const Batch& batch) {
    std::ranges::transform(batch.arguments[0].values, batch.results.begin(),
                           [](double x) { return std::pow(x, 2.5) - 2.5 * x; });
    return false;
  };
  kind.batch_cost = {{{"x"}}, power};
  CHECK_THAT(track({{kind}}, {300}).decisions[0][0], WithinAbs(1, 1e-6));
  kind.batch_cost = {{{"y"}}, power};
  CHECK_THAT(error_of([&] { track({{kind}}, {1}); }), ContainsSubstring("'y'"));
}

}  // namespace
}  // namespace covey::test
